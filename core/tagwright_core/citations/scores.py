"""Micro-F1 as CORWA's authors compute it: by sentence or token, with no credit for "other" or "outside"."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from tagwright_core.citations.tagging import DISCOURSE, Labelled, Tagging
from tagwright_core.citations.tokens import OUTSIDE, UNKNOWN, Ints, Windower, span_labels, type_labels


class TaggerScores(BaseModel, frozen=True):
    discourse: float
    citation_type: float
    citation_span: float

    @property
    def mean(self) -> float:
        return (self.discourse + self.citation_type + self.citation_span) / 3

    def __str__(self) -> str:
        return ", ".join(f"{name.replace('_', ' ')} {value:.3f}" for name, value in self)


def score(labelled: Sequence[Labelled], predicted: Sequence[Tagging], windower: Windower) -> TaggerScores:
    offsets = [windower.offsets(each.paragraph) for each in labelled]
    sides = ([each.tagging for each in labelled], predicted)
    discourse = (np.array([DISCOURSE.index(name) for each in side for name in each.discourse]) for side in sides)
    types = (np.concatenate(list(map(type_labels, offsets, side))) for side in sides)
    spans = (np.concatenate(list(map(span_labels, offsets, side))) for side in sides)
    return TaggerScores(
        discourse=_micro_f1(*discourse, negative=DISCOURSE.index("other")),
        citation_type=_micro_f1(*types, negative=OUTSIDE),
        citation_span=_micro_f1(*spans, negative=OUTSIDE),
    )


def _micro_f1(truth: Ints, guess: Ints, *, negative: int) -> float:
    truth, guess = truth[truth != UNKNOWN], guess[truth != UNKNOWN]
    positives = np.sum(truth != negative) + np.sum(guess != negative)
    return float(2 * np.sum((truth == guess) & (truth != negative)) / max(1, positives))
