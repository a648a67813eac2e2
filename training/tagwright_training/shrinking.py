"""What to give up after training has run out of memory."""

from collections.abc import Sequence
from dataclasses import dataclass

from tagwright_training.errors import TrainingError
from tagwright_training.hub import token_counter
from tagwright_training.lessons import Lesson, make_lessons
from tagwright_training.recipe import Recipe
from tagwright_training.snapshot import Snapshot
from tagwright_training.traces import Taught, Trace

_PROMPT_SHARE = 0.6  # of the longest prompt, at each try
_USEFUL_GROUP = 4  # smaller groups often earn the same throughout, and teach nothing
_SMALLEST_GROUP = 2


@dataclass(frozen=True)
class Smaller:
    recipe: Recipe
    lessons: list[Lesson]
    change: str  # in words


def shrink(snapshot: Snapshot, recipe: Recipe, lessons: list[Lesson], in_rl: bool) -> Smaller | None:
    """What costs little first, then shorter prompts, then the smallest group. None if all are spent."""
    if not in_rl and recipe.sft.together and recipe.sft.papers_per_step > 1:
        apart = recipe.model_copy(update={"sft": recipe.sft.model_copy(update={"together": False})})
        return Smaller(apart, lessons, f"one paper at a time in place of {recipe.sft.papers_per_step}")
    group = recipe.rl.num_generations
    if in_rl and group > _USEFUL_GROUP:
        return _with_group(recipe, lessons, max(_USEFUL_GROUP, group // 2))
    if shorter := _with_shorter_prompts(snapshot, recipe, lessons, in_rl):
        return shorter
    return _with_group(recipe, lessons, _SMALLEST_GROUP) if in_rl and group > _SMALLEST_GROUP else None


def longest_prompt(base_model: str, lessons: Sequence[Lesson]) -> int:
    count = token_counter(base_model)
    return max(sum(count(message["content"]) for message in lesson.rl_prompt) for lesson in lessons)


def _with_group(recipe: Recipe, lessons: list[Lesson], size: int) -> Smaller:
    smaller = recipe.model_copy(update={"rl": recipe.rl.model_copy(update={"num_generations": size})})
    return Smaller(smaller, lessons, f"{size} answers a paper in place of {recipe.rl.num_generations}")


def _with_shorter_prompts(snapshot: Snapshot, recipe: Recipe, lessons: list[Lesson], in_rl: bool) -> Smaller | None:
    """No teacher is asked again: a trace stays unless it quotes what is now cut."""
    longest = longest_prompt(recipe.base_model, lessons)
    smaller = recipe.model_copy(update={"max_prompt_tokens": int(_PROMPT_SHARE * longest)})
    traces = {
        each.paper_id: Trace(each.kind, each.completion, each.refusal, each.unasked) for each in lessons if each.kind
    }
    try:
        remade = make_lessons(snapshot, smaller, Taught(teacher="", traces=traces))
    except TrainingError:  # the scheme alone fills such a prompt
        return None
    if in_rl:  # SFT is over, and the card must go on saying what it learnt from
        remade = [
            old.model_copy(update={"rl_prompt": new.rl_prompt, "shortened": new.shortened})
            for old, new in zip(lessons, remade, strict=True)
        ]
    return Smaller(smaller, remade, f"prompts of up to {smaller.max_prompt_tokens:,} tokens in place of {longest:,}")
