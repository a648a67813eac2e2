"""From a snapshot to prompts and targets that fit the model. Needs no torch, and so no GPU."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from tagwright_core.engines.llm.prompt import Message, build_messages
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.paper import Paper
from tagwright_training.drills import Drill, Drills
from tagwright_training.errors import TrainingError
from tagwright_training.hub import context_length, token_counter
from tagwright_training.key_words import KeyWords
from tagwright_training.recipe import Recipe
from tagwright_training.snapshot import Entry, Part, Snapshot, settled_fields
from tagwright_training.traces import Taught, Teacher, TraceKind, make_trace

_TEMPLATE_TOKENS = 64  # what a chat template adds, at most
_TEACHER_REQUESTS = 8
_Result = TypeVar("_Result")


class Lesson(BaseModel):
    """One paper. SFT asks its settled fields; RL asks every field, as in use, and scores what was judged."""

    paper_id: str
    part: Part
    rl_prompt: list[Message]
    sft_prompt: list[Message] = []
    completion: str = ""  # empty where nothing is settled
    drills: list[Drill] = []
    kind: TraceKind | None = None
    shortened: bool = False
    refusal: str = ""  # why none of the teacher's traces was used
    unasked: str = ""  # why the teacher had stopped


def teacher_warning(lessons: Sequence[Lesson]) -> str:
    """Says on how many papers the teacher failed or had stopped, and the commonest reasons; empty if on none."""
    sentences = []
    if reasons := Counter(lesson.refusal for lesson in lessons if lesson.refusal):
        asked = reasons.total() + sum(lesson.kind == "teacher" for lesson in lessons)
        why = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(3))
        sentences.append(
            f"The teacher wrote no usable trace for {reasons.total()} of the {asked} papers put to it, "
            f"so theirs were built from evidence: {why}."
        )
    if stops := [lesson.unasked for lesson in lessons if lesson.unasked]:
        sentences.append(
            f"The teacher stopped with {len(stops)} of the papers left, whose traces were built from evidence. "
            f"{stops[-1]}"
        )
    return " ".join(sentences)


def require_data(snapshot: Snapshot, recipe: Recipe) -> None:
    entries = snapshot.entries("train")
    if not entries:
        raise TrainingError("There is nothing to train on: no training paper has been checked yet.")
    if recipe.mode != "rl" and not any(settled_fields(snapshot.scheme, entry.example) for entry in entries):
        raise TrainingError("No training paper has a settled field, which SFT needs; check some, or use mode 'rl'.")


def make_lessons(
    snapshot: Snapshot,
    recipe: Recipe,
    teacher: Teacher | Taught | None = None,
    cache: Path | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> list[Lesson]:
    """Held-out papers go no further than this."""
    require_data(snapshot, recipe)
    scheme, count = snapshot.scheme, token_counter(recipe.base_model)
    fit = _fitter(snapshot, recipe, count)
    key_words = KeyWords(scheme.fields, snapshot.entries("train")) if recipe.traces.from_key_word else None
    drills = key_words and Drills(scheme.fields, snapshot.entries("train"), key_words, recipe.traces.quote_words)

    def fits(completion: str) -> bool:
        return count(completion) <= recipe.traces.max_tokens

    def lesson(whole: Entry) -> Lesson:
        entry = fit(whole)
        paper = entry.example.paper
        made = Lesson(paper_id=paper.id, part=entry.part, rl_prompt=build_messages(paper, scheme))
        made.shortened = entry is not whole
        if recipe.mode != "rl" and (fields := settled_fields(scheme, entry.example)):
            trace = make_trace(entry, scheme, recipe.traces, teacher, cache, fits, key_words)
            made.sft_prompt = build_messages(paper, scheme, fields)
            made.completion, made.kind = trace.completion, trace.kind
            made.refusal, made.unasked = trace.refusal, trace.unasked
            if drills and entry.part == "train":
                made.drills = drills.draw(recipe.traces.drills, random.Random(f"{recipe.seed} {paper.id}"))
        return made

    return side_by_side(lesson, snapshot.entries("train", "validation"), _TEACHER_REQUESTS, report)


def fit_snapshot(snapshot: Snapshot, recipe: Recipe) -> Snapshot:
    """The papers to learn from, shortened as in training, so that a teacher quotes only what the model will see."""
    fit = _fitter(snapshot, recipe, token_counter(recipe.base_model))
    return Snapshot.build(snapshot.scheme, map(fit, snapshot.entries("train", "validation")))


def side_by_side(
    work: Callable[[Entry], _Result], entries: Sequence[Entry], threads: int, report: Callable[[int, int], None]
) -> list[_Result]:
    """The results in order. `report` may raise, and no further entry is then begun."""
    results: list[_Result] = []
    pool = ThreadPoolExecutor(threads)
    try:
        report(0, len(entries))
        for result in pool.map(work, entries):
            results.append(result)
            report(len(results), len(entries))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return results


def _fitter(snapshot: Snapshot, recipe: Recipe, count: Callable[[str], int]) -> Callable[[Entry], Entry]:
    """Shortens an entry's paper to the recipe's prompt. One that fits is given back itself."""
    scheme, longest_answer = snapshot.scheme, max(recipe.traces.max_tokens, recipe.rl.max_completion_tokens)
    room = min(recipe.max_prompt_tokens, context_length(recipe.base_model) - longest_answer) - _TEMPLATE_TOKENS

    def size(paper: Paper) -> int:
        return sum(count(message["content"]) for message in build_messages(paper, scheme))

    def fit(entry: Entry) -> Entry:
        try:
            paper, how_cut = shorten(entry.example.paper, scheme, scheme.fields, room, size)
        except ValueError:
            raise TrainingError(
                f"The scheme leaves no room for a paper in a prompt of {room} tokens: "
                "raise max_prompt_tokens, shorten the definitions, or use a model with a longer context."
            ) from None
        return replace(entry, example=replace(entry.example, paper=paper)) if how_cut else entry

    return fit
