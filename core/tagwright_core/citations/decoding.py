"""From the network's log-probabilities to labels that make sense together."""

from collections.abc import Iterator

import numpy as np

from tagwright_core.citations.tagging import CITATION_TYPES, DISCOURSE, Stretch, Tagging
from tagwright_core.citations.tokens import OUTSIDE, Ints
from tagwright_core.metrics import Floats


def decode(offsets: Ints, discourse: Floats, spans: Floats, types: Floats) -> Tagging:
    return Tagging(
        discourse=tuple(DISCOURSE[index] for index in discourse.argmax(axis=1)),
        spans=tuple(place for place, _ in _stretches(offsets, _best_path(spans))),
        marks=tuple((place, CITATION_TYPES[kind]) for place, kind in _stretches(offsets, _best_path(types))),
    )


def _best_path(scores: Floats) -> list[int]:
    """Viterbi, where a stretch's inside can follow only its own beginning or inside."""
    count = scores.shape[1]
    steps = np.zeros((count, count))
    for inside in range(2, count, 2):
        steps[:, inside] = -np.inf
        steps[inside - 1 : inside + 1, inside] = 0
    best = np.where(np.arange(count) == OUTSIDE, 0, -np.inf)
    sources = []
    for row in scores:
        reached = best[:, None] + steps
        sources.append(reached.argmax(axis=0))
        best = reached.max(axis=0) + row
    path = [int(best.argmax())]
    for source in reversed(sources):
        path.append(int(source[path[-1]]))
    return path[-2::-1]


def _stretches(offsets: Ints, labels: list[int]) -> Iterator[tuple[Stretch, int]]:
    for first, label in enumerate(labels):
        if label % 2:
            last = first
            while labels[last + 1 : last + 2] == [label + 1]:
                last += 1
            yield Stretch(int(offsets[first, 0]), int(offsets[last, 1])), label // 2
