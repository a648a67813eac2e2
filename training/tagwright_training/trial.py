"""One step of each stage at a recipe's longest prompt and answers, to measure the memory and time that it takes."""

import random
import threading
import time
from pathlib import Path

import psutil
from pydantic import BaseModel

from tagwright_core.engines.base import Example, Judgement
from tagwright_core.files import save_atomically
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Scheme
from tagwright_training.hardware import gpu_count
from tagwright_training.hub import token_counter
from tagwright_training.lessons import make_lessons
from tagwright_training.recipe import Recipe
from tagwright_training.run import Run, Stage, process_count
from tagwright_training.snapshot import Entry, Snapshot

SCHEME = Scheme(
    name="trial", fields=[Field(name="design", kind="single", labels=[{"name": "trial"}, {"name": "survey"}])]
)
_WORDS = ("the", "trial", "of", "sleep", "in", "nurses", "was", "long", "and", "each", "group", "had", "a", "survey")
_SAMPLE_SECONDS = 0.01


class Cost(BaseModel):
    """Memory is the first GPU's, or without one the process's share of main memory."""

    loaded_bytes: int  # before the step, with the model loaded
    peak_bytes: int
    step_seconds: float
    step_cpu_seconds: float


def trial_run(folder: Path, recipe: Recipe) -> Run:
    """A prepared run of one step a stage, on invented papers that fill the prompt, with traces of the full length."""
    once = {"epochs": 1, "max_steps": 1}
    recipe = recipe.model_copy(
        update={"sft": recipe.sft.model_copy(update=once), "rl": recipe.rl.model_copy(update=once)}
    )
    papers = (recipe.sft.papers_per_step if recipe.mode != "rl" else 1) * process_count(recipe)
    snapshot = Snapshot.build(SCHEME, [_entry(number, recipe.max_prompt_tokens) for number in range(papers)])
    lessons, count = make_lessons(snapshot, recipe), token_counter(recipe.base_model)
    for lesson in lessons:
        filler = " so" * ((recipe.traces.max_tokens - count(lesson.completion)) // count(" so"))
        lesson.completion = lesson.completion.replace("</think>", f"{filler}</think>")
    run = Run.create(folder, snapshot, recipe)
    run.save_lessons(lessons)
    (folder / "trial").touch()
    return run


def measure(run: Run, stage: Stage) -> Cost:
    """Trains the stage in a process of its own, so that the peak is the stage's."""
    run.train([stage])
    return Cost.model_validate_json((run.folder / f"{stage}-cost.json").read_bytes())


class Gauge:
    """Runs in the worker of a trial, from before the model is loaded."""

    def __init__(self) -> None:
        self._began: tuple[int, float, float] | None = None
        self._peak = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def begin_step(self) -> None:
        self._began = self._began or (_memory(), time.monotonic(), time.process_time())

    def save(self, run: Run, stage: Stage) -> None:
        assert self._began, "no step was taken"
        loaded, clock, processor = self._began
        cost = Cost(
            loaded_bytes=loaded,
            peak_bytes=max(self._peak, _memory()),
            step_seconds=time.monotonic() - clock,
            step_cpu_seconds=time.process_time() - processor,
        )
        save_atomically(run.folder / f"{stage}-cost.json", cost.model_dump_json().encode())

    def _watch(self) -> None:
        """torch keeps the peak of a GPU, but that of main memory has to be sampled."""
        while not gpu_count():
            self._peak = max(self._peak, _memory())
            time.sleep(_SAMPLE_SECONDS)


def _memory() -> int:
    import torch

    return int(torch.cuda.max_memory_reserved() if gpu_count() else psutil.Process().memory_info().rss)


def _entry(number: int, tokens: int) -> Entry:
    """No word is shorter than a token, so the paper has to be cut to fit."""
    chance = random.Random(number)
    sentences = [" ".join(chance.choices(_WORDS, k=10)).capitalize() + "." for _ in range(tokens // 10 + 1)]
    paper = Paper(f"trial-{number}", f"Invented paper {number}", sections=(Section("Text", "\n\n".join(sentences)),))
    return Entry(Example(paper, {"design": Judgement(frozenset(["trial"]), settled=True)}))
