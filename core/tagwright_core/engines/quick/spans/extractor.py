"""What the engine has learnt about a scheme's numbers and texts, and the values that it picks with that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tagwright_core.engines.base import Example, FieldResult, LabelScore
from tagwright_core.engines.quick.abstention import FEWEST_PAPERS, TAG_ABOVE
from tagwright_core.engines.quick.encoder import Encoder
from tagwright_core.engines.quick.index import Index, Indexer, sections
from tagwright_core.engines.quick.spans.answers import Answer, Calibration, answers_of
from tagwright_core.engines.quick.spans.finalists import Finalists, defaults_beside, options_beside
from tagwright_core.engines.quick.spans.picker import Picker
from tagwright_core.engines.quick.spans.questions import Question, questions_of
from tagwright_core.engines.quick.spans.ranker import Options, Ranker, learn
from tagwright_core.engines.quick.spans.shortlists import Shortlister
from tagwright_core.kinds import NONE_APPLIES
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at
from tagwright_core.scheme import Scheme

_MOST_EXAMPLES = 100  # that are learnt from at each refit
_NEIGHBOURS = 5  # questions on either side, in the scheme's order, whose answers are taken into account
_QUOTES = 3
_UNTRIED = f"Only a guess: the quick engine suggests values once you have checked this field on {FEWEST_PAPERS} papers."
_CELLS_REMARK = "Numbers and texts in these rows are picked from this paper, and left empty where that is doubtful."


class Extractor:
    def __init__(
        self,
        scheme: Scheme,
        examples: Sequence[Example],
        encoder: Encoder,
        indexer: Indexer,
        previous: "Extractor | None",
    ) -> None:
        """The sentences that `previous` has read are taken over."""
        self._shortlister: Shortlister = previous._shortlister if previous else Shortlister(encoder)
        questions = questions_of(scheme, examples)
        useful = [each for each in examples if any(question.judgement(each) for question in questions)]
        checked = [(x, index) for x in useful[-_MOST_EXAMPLES:] if (index := indexer.index(x.paper, scheme.appendices))]
        self.papers = len(checked)
        self._pickers = [Picker(question, checked, self._shortlister) for question in questions]
        first = [
            [picker.held_out.get(at) or picker.finalists(each.paper, index) for picker in self._pickers]
            for at, (each, index) in enumerate(checked)
        ]
        self._second = [self._learn_second_pass(number, first) for number in range(len(questions))]

    def complete(
        self, results: Mapping[str, FieldResult], paper: Paper, index: Index, wanted: set[str]
    ) -> dict[str, FieldResult]:
        """The results of the other fields, with the numbers and texts added and the cells of their rows filled."""
        results = dict(results)
        asked = [(each.question.records or each.question.field.name) in wanted for each in self._pickers]
        first = [picker.finalists(paper, index) for picker in self._pickers] if any(asked) else []
        for number in np.flatnonzero(asked).tolist():
            question, (ranker, calibration) = self._pickers[number].question, self._second[number]
            answers = answers_of(question, first[number], ranker.chances(self._options(number, first)))
            result = _result(paper, index, answers, calibration)
            if question.records:
                results[question.records] = _with_cell(results[question.records], question, result)
            else:
                results[question.field.name] = result
        return results

    def _learn_second_pass(self, number: int, first: Sequence[Sequence[Finalists]]) -> tuple[Ranker, Calibration]:
        question, judged = self._pickers[number].question, self._pickers[number].judged
        options = [self._options(number, first[at]) for at in judged]
        credits = [question.credit(each, first[at][number].values) for at, each in judged.items()]
        others = [self._pickers[at].question for at in self._neighbours(number)]
        ranker, held_out = learn(defaults_beside(question, others, len(judged)), options, credits)
        tried = []
        for (at, judgement), chances in zip(judged.items(), held_out, strict=True):
            best = answers_of(question, first[at][number], chances)[0]
            right = bool(question.credit(judgement, [best.value])[0])
            if judgement.settled or judgement.yes or not right:  # a rejection proves no other value right
                tried.append((best.chance, right))
        return ranker, Calibration(tried)

    def _neighbours(self, number: int) -> list[int]:
        return [at for at in range(len(self._pickers)) if 0 < abs(at - number) <= _NEIGHBOURS]

    def _options(self, number: int, first: Sequence[Finalists]) -> Options:
        return options_beside(first[number], [first[at] for at in self._neighbours(number)])


def _result(paper: Paper, index: Index, answers: Sequence[Answer], calibration: Calibration) -> FieldResult:
    parts = sections(paper)

    def quote(passage: int) -> Evidence:
        section, start, end = index.spans[passage].tolist()
        return evidence_at(paper, parts[section], start, end)

    record = f"Tried on your checked papers, the quick engine was right on {calibration.right} of {calibration.papers}."
    reason = "Picked by the words around it. " + (_UNTRIED if calibration.untried else record)
    scored = list(zip(answers, calibration.scores(answers), strict=True))
    scores = tuple(
        LabelScore(each.value, score, tuple(map(quote, each.passages[:_QUOTES])), reason)
        for each, score in scored
        if each.value != NONE_APPLIES
    )
    doubt = _UNTRIED if calibration.untried else "Too unsure to suggest: no value is likelier right than wrong."
    return FieldResult(
        scores=scores,
        answer=() if answers[0].value == NONE_APPLIES else (answers[0].value,),
        none_score=next(score for each, score in scored if each.value == NONE_APPLIES),
        evidence=tuple(dict.fromkeys(each.evidence[0] for each in scores))[:_QUOTES],
        remark="" if scored[0][1] > TAG_ABOVE else doubt,
    )


def _with_cell(records: FieldResult, question: Question, cell: FieldResult) -> FieldResult:
    """A cell shows no score, so it is filled only with a value that is likelier right than wrong."""
    if not (cell.answer and cell.scores[0].score > TAG_ABOVE and any(map(question.is_about, records.rows))):
        return records
    rows = tuple(row | {question.field.name: cell.answer[0]} if question.is_about(row) else row for row in records.rows)
    remark = records.remark if _CELLS_REMARK in records.remark else f"{records.remark} {_CELLS_REMARK}".strip()
    return replace(
        records, rows=rows, evidence=tuple(dict.fromkeys([cell.evidence[0], *records.evidence])), remark=remark
    )
