"""Rewards for RL: pure functions of a completion and what people decided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tagwright_core.engines.base import Judgement
from tagwright_core.engines.llm.prompt import Parsed, parse_completion
from tagwright_core.metrics import compare_answer
from tagwright_core.scheme import Field
from tagwright_training.recipe import Rewards

_TAGS = ("<think>", "</think>", "<answer>", "</answer>")


@dataclass(frozen=True)
class Earned:
    """Each part is between 0 and 1."""

    correct: float
    format: float
    json: float

    def total(self, weights: Rewards) -> float:
        return weights.correct * self.correct + weights.format * self.format + weights.valid_json * self.json


def earned(completion: str, fields: Sequence[Field], judgements: Mapping[str, Judgement], weights: Rewards) -> Earned:
    parsed = parse_completion(completion, fields)
    outcomes = [
        compare_answer(field, judgements[field.name], parsed.answer) for field in fields if field.name in judgements
    ]
    correct = fmean(outcome.exact if weights.match == "exact" else outcome.jaccard for outcome in outcomes)
    return Earned(correct, _format(completion), _json(parsed, fields))


def _format(completion: str) -> float:
    """The share of the four tags that occur once and in order."""
    right = position = 0
    for tag in _TAGS:
        if completion.count(tag) == 1 and (found := completion.find(tag, position)) >= 0:
            right, position = right + 1, found
    return right / len(_TAGS)


def _json(parsed: Parsed, fields: Sequence[Field]) -> float:
    """One share for strict JSON with no invented label, and one for each field that can be read."""
    return ((parsed.json_valid and not parsed.dropped_labels) + len(parsed.answer)) / (1 + len(fields))


def overlong_penalty(tokens: int, limit: int, share: float) -> float:
    """0 up to the last `share` of the limit, then falling evenly to -1 at the limit."""
    return -min(1.0, max(0.0, 1 - (limit - tokens) / (limit * share))) if share else 0.0
