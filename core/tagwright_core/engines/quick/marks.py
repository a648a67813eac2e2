"""What the passages that people attached or rejected teach about which ones to quote. Labels' scores are left alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_

import numpy as np

from tagwright_core.engines.base import Example
from tagwright_core.engines.quick.answers import best_answer, field_relevance
from tagwright_core.engines.quick.encoder import Floats, unit
from tagwright_core.engines.quick.index import Index, Indexer, sections
from tagwright_core.engines.quick.model import Model, Prediction
from tagwright_core.engines.quick.passage_ranker import Choice, PassageRanker
from tagwright_core.engines.quick.targets import Mask
from tagwright_core.names import fold
from tagwright_core.paper import Paper
from tagwright_core.quotes import find_quote, skeleton

_MOST_PAPERS = 200  # those with the most marks are learnt from; this bounds the time and memory of a refit
_LIKENESS = 20.0  # log odds for each unit of similarity to the passages attached to a label
_HALF_LIKENESS = 2  # the papers with such a passage at which it counts half
_REJECTED = 100.0  # log odds that a passage loses in the paper where it was rejected


@dataclass(frozen=True)
class Ranking:
    """The log odds, up to a constant, that a passage is the one to quote."""

    field: Floats  # per passage
    labels: Floats  # passages by the field's labels


class Marks:
    """Ranks passages for quoting. A field on which nobody has marked anything keeps the model's own ranking."""

    def __init__(self, model: Model, examples: Sequence[Example], indexer: Indexer, appendices: bool) -> None:
        self._model = model
        self._columns: dict[int, int] = {}  # the ranker's field for each group that has marks
        self._rejected: dict[tuple[object, int], Mask] = {}  # by index and group
        self._attached: dict[int, list[Floats]] = defaultdict(list)  # by target, a vector for each paper
        papers: list[Index] = []
        choices: list[Choice] = []
        for example in sorted(examples, key=lambda each: (-self._count(each), each.paper.id)):
            if len(papers) == _MOST_PAPERS or not self._count(example):
                break
            index = indexer.index(example.paper, appendices)
            if index and (found := list(self._learn(example, index, len(papers)))):
                papers.append(index)
                choices += found
        self._ranker = PassageRanker(papers, choices, len(self._columns)) if choices else None
        self._likeness = {
            target: _LIKENESS * len(each) / (len(each) + _HALF_LIKENESS) * unit(np.mean(each, axis=0))
            for target, each in self._attached.items()
        }

    def rankings(self, index: Index, prediction: Prediction) -> list[Ranking]:
        """One for each of the model's groups."""
        rankings = [self._given(prediction, number) for number in range(len(self._model.groups))]
        if self._ranker is None:
            return rankings
        corrections, vectors = self._ranker.corrections(index), index.vectors
        for number, column in self._columns.items():
            given, span = rankings[number], self._model.groups[number].span
            rejected = _REJECTED * self._rejected.get((index.key, number), False)
            labels = given.labels + (corrections[:, column] - rejected)[:, None]
            for target in self._likeness.keys() & range(span.start, span.stop):
                labels[:, target - span.start] += vectors @ self._likeness[target]
            field = self._ranker.trust[column] * given.field + corrections[:, column] - rejected
            rankings[number] = Ranking(field, labels)
        return rankings

    def _given(self, prediction: Prediction, number: int) -> Ranking:
        group = self._model.groups[number]
        answer = best_answer(group, prediction.fields[number], self._model.threshold)
        return Ranking(field_relevance(prediction, group, number, answer), prediction.relevance[:, group.span])

    def _count(self, example: Example) -> int:
        marks = filter(None, (example.marked.get(group.field.name) for group in self._model.groups))
        return sum(len(each.supporting) + len(each.rejected) for each in marks)

    def _learn(self, example: Example, index: Index, paper: int) -> Iterator[Choice]:
        """Notes one paper's rejected passages and those of its labels, and yields what the ranker is to learn."""
        under, prediction = cache(_Text(example.paper, index).under), self._model.predict(index)
        vectors = index.vectors
        none, typical = np.zeros(len(index), dtype=bool), vectors.mean(axis=0)
        for number, group in enumerate(self._model.groups):
            if (marked := example.marked.get(group.field.name)) is None:
                continue
            by_label: dict[str, Mask] = {}
            for label, quote in marked.supporting:
                by_label[fold(label)] = by_label.get(fold(label), none) | under(quote)
            for target, each in enumerate(group.targets, group.span.start):
                if (rows := by_label.get(each.key, none)).any():
                    self._attached[target].append(unit(vectors[rows].mean(axis=0)) - typical)
            supporting = reduce(or_, by_label.values(), none)
            rejected = self._rejected[index.key, number] = reduce(or_, map(under, marked.rejected), none) & ~supporting
            for wanted, attached in ((supporting, True), (~rejected, False)):
                if wanted.any() and not wanted.all():
                    column = self._columns.setdefault(number, len(self._columns))
                    yield Choice(paper, column, self._given(prediction, number).field, wanted, attached)


class _Text:
    """A paper's letters and digits, and where its passages lie in them."""

    def __init__(self, paper: Paper, index: Index) -> None:
        self._paper, self._letters = paper, ""
        self._spans = np.zeros((len(index), 2), np.intp)
        for number, section in enumerate(sections(paper)):
            letters, offsets = skeleton(section.text)
            rows = index.spans[:, 0] == number
            self._spans[rows] = len(self._letters) + np.searchsorted(offsets, index.spans[rows, 1:])
            self._letters += letters

    def under(self, quote: str) -> Mask:
        """The passages that hold half of the quote, or lie half within it, wherever it occurs."""
        starts, ends = self._spans.T
        found, letters = np.zeros(len(starts), dtype=bool), skeleton(quote)[0]
        at = self._letters.find(letters) if find_quote(self._paper, quote) else -1
        while at >= 0:
            overlap = np.minimum(ends, at + len(letters)) - np.maximum(starts, at)
            found |= 2 * overlap >= np.clip(ends - starts, 1, len(letters))
            at = self._letters.find(letters, at + len(letters))
        return found
