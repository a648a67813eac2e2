"""The first pass: one question's likeliest options in a paper, by what its checked papers teach."""

from collections.abc import Iterable, Sequence

import numpy as np

from tagwright_core.engines.base import Example, Marked
from tagwright_core.engines.quick.encoder import Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.spans.finalists import Finalists, finalists_of
from tagwright_core.engines.quick.spans.questions import Question, values_of
from tagwright_core.engines.quick.spans.ranker import Options, Ranker, learn
from tagwright_core.engines.quick.spans.shortlists import Shortlister, is_quoted, sentence_with
from tagwright_core.engines.quick.spans.signals import Shortlist, default_weights, options_of
from tagwright_core.paper import Paper

_ELSEWHERE = 0.01  # the share of its credit that a right value keeps in a sentence that the person did not point to


class Picker:
    def __init__(self, question: Question, checked: Sequence[tuple[Example, Index]], shortlister: Shortlister) -> None:
        self.question, self._shortlister = question, shortlister
        # Both are by the paper's place among the checked ones.
        self.judged = {at: found for at, (each, _) in enumerate(checked) if (found := question.judgement(each))}
        self.held_out: dict[int, Finalists] = {}
        self._query = shortlister.encoder.embed([question.wording])[0]
        self._asked = shortlister.sentence(question.wording, len(self._query))
        self._defaults = default_weights(question, question.asks_a_sentence(self.judged.values()))
        self._ranker: Ranker | None = None
        self._holding: dict[object, Floats] = {}  # by index, the vector of the sentence with the checked value
        for at, judgement in self.judged.items():
            example, index = checked[at]
            for value in values_of(judgement):
                row = sentence_with(value, self._marked(example), example.paper, index, question, self._query)
                if row is not None:
                    self._holding[index.key] = index.stored_vectors[row].astype(np.float32)
        if self.judged:
            self._learn([checked[at] for at in self.judged])

    def finalists(self, paper: Paper, index: Index) -> Finalists:
        shortlist, default, options = self._read(paper, index)
        return finalists_of(shortlist, (self._ranker or default).chances(options))

    def _learn(self, checked: Sequence[tuple[Example, Index]]) -> None:
        lists, defaults, options = zip(*(self._read(each.paper, index) for each, index in checked), strict=True)
        credits = [
            self.question.credit(judgement, shortlist.values) * _pointed_to(shortlist, self._marked(example))
            for judgement, shortlist, (example, _) in zip(self.judged.values(), lists, checked, strict=True)
        ]
        self._ranker, chances = learn(defaults[0].signals, options, credits)
        self.held_out = dict(zip(self.judged, map(finalists_of, lists, chances), strict=True))

    def _marked(self, example: Example) -> Marked:
        return example.marked.get(self.question.records or self.question.field.name, Marked())

    def _read(self, paper: Paper, index: Index) -> tuple[Shortlist, Ranker, Options]:
        # A checked paper's own sentence is left out, or its shortlist would be better than a new paper's.
        usual = unit(sum((each for key, each in self._holding.items() if key != index.key), 0 * self._query))
        shortlist = self._shortlister.shortlist(paper, index, self.question, self._query, usual)
        names, options = options_of(shortlist, self.question, self._asked)
        return shortlist, Ranker(np.array([self._defaults.get(name, 0.0) for name in names])), options


def _pointed_to(shortlist: Shortlist, marked: Marked) -> Floats:
    """A weight for each option. Where a value stands in several sentences, a person's quotes say which one counts."""

    def quoted(quotes: Iterable[str]) -> list[bool]:
        return [is_quoted(each.sentence.text, quotes) for each in shortlist.offers]

    attached, rejected = quoted([quote for _, quote in marked.supporting]), quoted(marked.rejected)
    passed_over = [not own and (any(attached) or refused) for own, refused in zip(attached, rejected, strict=True)]
    return np.array([*(_ELSEWHERE if passed_over[at] else 1.0 for at, _ in shortlist.candidates), 1.0])
