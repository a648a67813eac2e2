"""Turning a finished run into a model version."""

import math
import shutil
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version as installed
from statistics import fmean

from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import file_hash
from tagwright_training.adapters import WEIGHTS, AdapterStore, Card, Version, outline
from tagwright_training.candidates import candidate_folder, collapse, scored, scoring_lessons, sft_score, stage_scores
from tagwright_training.lessons import teacher_warning
from tagwright_training.run import Run, Stage

_CURVES: dict[str, tuple[Stage, str]] = {
    "sft_loss": ("sft", "loss"),
    "validation_loss": ("sft", "eval_loss"),
    "rl_reward": ("rl", "reward"),
    "rl_signal": ("rl", "signal"),
}


def publish(run: Run, store: AdapterStore, teacher: str | None = None) -> Version:
    snapshot, lessons = run.snapshot, run.lessons()
    with store.staging() as staged:
        for name in WEIGHTS:
            shutil.copyfile(candidate_folder(run) / name, staged / name)
        card = Card(
            created=datetime.now(UTC),
            base_model=run.recipe.base_model,
            scheme_name=snapshot.scheme.name,
            scheme_version=snapshot.scheme.version,
            scheme_outline=outline(snapshot.scheme),
            prompt_version=PROMPT_VERSION,
            data_hash=snapshot.hash,
            recipe=run.recipe.plan(),
            papers=Counter(entry.part for entry in snapshot.entries()),
            shortened_papers=sum(lesson.shortened for lesson in lessons),
            traces={lesson.paper_id: lesson.kind for lesson in lessons if lesson.kind},
            teacher=teacher if any(lesson.kind == "teacher" for lesson in lessons) else None,
            teacher_warning=teacher_warning(lessons),
            training=curves(run),
            curves=by_step(run),
            stages=tuple(stage_scores(run)),
            scored_on=Counter(lesson.part for lesson in scoring_lessons(run)),
            collapse=_stopped_early(run),
            memory_notes=tuple(run.memory_notes),
            libraries={name: installed(name) for name in ("torch", "transformers", "peft", "trl")},
            seen=tuple(
                sorted({mark for each in snapshot.entries("train", "validation") for mark in each.fingerprints})
            ),
            checksums={name: file_hash(staged / name) for name in WEIGHTS},
        )
        (staged / "card.json").write_bytes(card.model_dump_json(indent=1).encode())
        return store.add(staged)


def _stopped_early(run: Run) -> str:
    return collapse([*sft_score(run), *scored(run.log("rl"))]) if "rl" in run.stages else ""


def by_step(run: Run) -> dict[str, list[tuple[int, float]]]:
    found = {}
    for name, (stage, logged) in _CURVES.items():
        if stage in run.stages:
            updates = run.recipe.rl.updates_per_step if stage == "rl" else 1
            lines = [line for line in run.log(stage) if logged in line]
            found[name] = [(math.ceil(line["step"] / updates), round(line[logged], 4)) for line in lines]
    return {name: points for name, points in found.items() if points}


def curves(run: Run) -> dict[str, float]:
    """Means over the first and the last quarter of each stage, since single steps are noisy."""
    figures: dict[str, float] = {}
    for stage in run.stages:
        log, name = run.log(stage), "loss" if stage == "sft" else "reward"
        values = [line[name] for line in log if name in line]
        quarter = max(1, len(values) // 4)
        figures[f"{stage}_steps"] = len(values)
        figures[f"{stage}_{name}_early"] = fmean(values[:quarter])
        figures[f"{stage}_{name}_late"] = fmean(values[-quarter:])
        if losses := [line["eval_loss"] for line in log if "eval_loss" in line]:
            figures["validation_loss"] = min(losses)
    return figures
