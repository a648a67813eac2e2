"""From a snapshot to prompts and targets that fit the model. Needs no torch, and so no GPU."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from tagwright_core.engines.llm.prompt import Message, build_messages
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.paper import Paper
from tagwright_training.errors import TrainingError
from tagwright_training.hub import context_length, token_counter
from tagwright_training.recipe import Recipe
from tagwright_training.snapshot import Entry, Part, Snapshot, settled_fields
from tagwright_training.traces import Teacher, TraceKind, make_trace

_TEMPLATE_TOKENS = 64  # what a chat template adds, at most
_TEACHER_REQUESTS = 8


class Lesson(BaseModel):
    """One paper. SFT asks its settled fields; RL asks every field, as in use, and scores what was judged."""

    paper_id: str
    part: Part
    rl_prompt: list[Message]
    sft_prompt: list[Message] = []
    completion: str = ""  # empty where nothing is settled
    kind: TraceKind | None = None
    shortened: bool = False
    refusal: str = ""  # why none of the teacher's traces was used


def teacher_warning(lessons: Sequence[Lesson]) -> str:
    """Says on how many papers the teacher failed, and the commonest reasons; empty if on none."""
    if not (reasons := Counter(lesson.refusal for lesson in lessons if lesson.refusal)):
        return ""
    asked = reasons.total() + sum(lesson.kind == "teacher" for lesson in lessons)
    why = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(3))
    return (
        f"The teacher wrote no usable trace for {reasons.total()} of the {asked} papers put to it, "
        f"so theirs were built from evidence: {why}."
    )


def require_data(snapshot: Snapshot, recipe: Recipe) -> None:
    entries = snapshot.entries("train")
    if not entries:
        raise TrainingError("There is nothing to train on: no training paper has been checked yet.")
    if recipe.mode != "rl" and not any(settled_fields(snapshot.scheme, entry.example) for entry in entries):
        raise TrainingError("No training paper has a settled field, which SFT needs; check some, or use mode 'rl'.")


def make_lessons(
    snapshot: Snapshot,
    recipe: Recipe,
    teacher: Teacher | None = None,
    cache: Path | None = None,
    report: Callable[[int, int], None] = lambda done, total: None,
) -> list[Lesson]:
    """Held-out papers go no further than this."""
    require_data(snapshot, recipe)
    scheme = snapshot.scheme
    count, context = token_counter(recipe.base_model), context_length(recipe.base_model)
    longest_answer = max(recipe.traces.max_tokens, recipe.rl.max_completion_tokens)
    room = min(recipe.max_prompt_tokens, context - longest_answer) - _TEMPLATE_TOKENS

    def size(paper: Paper) -> int:
        return sum(count(message["content"]) for message in build_messages(paper, scheme))

    def lesson(whole: Entry) -> Lesson:
        try:
            paper, how_cut = shorten(whole.example.paper, scheme, scheme.fields, room, size)
        except ValueError:
            raise TrainingError(
                f"The scheme leaves no room for a paper in a prompt of {room} tokens: "
                "raise max_prompt_tokens, shorten the definitions, or use a model with a longer context."
            ) from None
        entry = replace(whole, example=replace(whole.example, paper=paper))
        made = Lesson(paper_id=paper.id, part=entry.part, rl_prompt=build_messages(paper, scheme))
        made.shortened = bool(how_cut)
        if recipe.mode != "rl" and (fields := settled_fields(scheme, entry.example)):
            trace = make_trace(
                entry, scheme, recipe.traces, teacher, cache, lambda text: count(text) <= recipe.traces.max_tokens
            )
            made.sft_prompt = build_messages(paper, scheme, fields)
            made.completion, made.kind, made.refusal = trace.completion, trace.kind, trace.refusal
        return made

    entries = snapshot.entries("train", "validation")
    lessons: list[Lesson] = []
    pool = ThreadPoolExecutor(_TEACHER_REQUESTS)
    try:
        report(0, len(entries))
        for made in pool.map(lesson, entries):
            lessons.append(made)
            report(len(lessons), len(entries))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return lessons
