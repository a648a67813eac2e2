"""A question's likeliest options, weighed again beside what the paper's other questions have found.

Two fields seldom share one number, are often reported together or not at all, and a number often stands by the
text that names it. Checked papers show how far each holds for each pair.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagwright_core.engines.quick.abstention import FEWEST_PAPERS
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.spans.questions import Question
from tagwright_core.engines.quick.spans.ranker import Options
from tagwright_core.engines.quick.spans.signals import Shortlist
from tagwright_core.kinds import NONE_APPLIES

_FINALISTS = 30
_SCALE = 2.0  # of a signal from another question
_SAME_PLACE, _NAMED = -0.7, 1.5

Place = tuple[int, int]  # a passage and a token


@dataclass(frozen=True)
class Finalist:
    value: str
    chance: float
    place: Place
    naming: frozenset[str]  # stems
    twin: Place | None = None
    twin_naming: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Finalists:
    found: list[Finalist]
    none: float

    @property
    def values(self) -> list[str]:
        return [*(each.value for each in self.found), NONE_APPLIES]

    @cached_property
    def at(self) -> dict[Place | None, float]:
        chances: dict[Place | None, float] = defaultdict(float)
        for each in self.found:
            chances[each.place] += each.chance
        return chances

    @cached_property
    def _by_stem(self) -> dict[str, float]:
        chances: dict[str, float] = defaultdict(float)
        for each in self.found:
            for stem in each.naming:
                chances[stem] += each.chance
        return chances

    def named(self, stems: frozenset[str]) -> float:
        """How likely the answer is to have to do with one of these words."""
        return max((self._by_stem.get(stem, 0.0) for stem in stems), default=0.0)


def finalists_of(shortlist: Shortlist, chances: Floats) -> Finalists:
    def place(option: int) -> Place:
        at, candidate = shortlist.candidates[option]
        return shortlist.passages[at], candidate.first

    found = []
    for option in np.argsort(-chances[:-1], kind="stable")[:_FINALISTS].tolist():
        twin = shortlist.twins.get(option)
        beside = (None, frozenset[str]()) if twin is None else (place(twin), frozenset(shortlist.naming(twin)))
        naming = frozenset(shortlist.naming(option))
        found.append(Finalist(shortlist.values[option], float(chances[option]), place(option), naming, *beside))
    return Finalists(found, float(chances[-1]))


def defaults_beside(question: Question, others: Sequence[Question], checked: int) -> Floats:
    """The default weights: two questions avoid one place, and a number keeps to the text that names it.

    They count in full only once some papers are `checked`. Until then similar questions give the same guess, and would
    all drive each other off it.
    """
    weights = [1.0, 0.0]
    for other in others:
        weights += [_SAME_PLACE * (question.numeric == other.numeric), 0, 0, _NAMED * other.names(question), 0]
    return np.append(weights[:2], min(1, checked / FEWEST_PAPERS) * np.array(weights[2:]))


def options_beside(own: Finalists, others: Sequence[Finalists]) -> Options:
    rows = [
        [np.log(each.chance + 1e-12), 0, *(_SCALE * signal for other in others for signal in _beside(each, other))]
        for each in own.found
    ]
    none = [np.log(own.none + 1e-12), 1, *(x for other in others for x in (0, 0, 0, 0, _SCALE * (other.none - 0.5)))]
    return Options.of_signals(np.array([*rows, none]))


def _beside(one: Finalist, other: Finalists) -> tuple[float, ...]:
    apart = other.named(one.naming - one.twin_naming) - other.named(one.twin_naming - one.naming) if one.twin else 0
    return other.at.get(one.place, 0), other.at.get(one.twin, 0), other.named(one.naming), apart, 0
