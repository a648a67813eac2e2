"""From a model's replies to a Coding: scores, quotes that are really in the paper, and what was dropped."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from tagwright_core.engines.base import Coding, FieldResult, LabelScore, Measure
from tagwright_core.engines.llm.answers import loose
from tagwright_core.engines.llm.confidence import NONE, Scores, as_stated, by_agreement
from tagwright_core.engines.llm.prompt import Answer, Citation, labels_of
from tagwright_core.engines.llm.relevance import PassageIndex
from tagwright_core.extracts import numbers_not_in_paper, traced
from tagwright_core.names import fold
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import find_quote
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme
from tagwright_core.verbatim import CheckedRows, check_rows

_ELLIPSIS = re.compile(r"\[?(?:…|\.\.\.)\]?")
_MENTION_WORDS = 3  # a stray phrase this short is a term in quotation marks, and no claim about the paper
_MOST_QUOTES = 3


@dataclass(frozen=True)
class Sample:
    """One reply to one paper."""

    reasoning: str
    answer: Answer
    citations: tuple[Citation, ...]
    scores: Mapping[str, Scores]  # by field, where log-probabilities gave them
    dropped_labels: int
    cut_off: bool

    def has_confidence(self, field: Field) -> bool:
        """Whether this reply alone says how sure its answer to the field is."""
        stated = as_stated(field, self.answer[field.name], self.citations)
        return field.name in self.scores or stated.keys() >= set(labels_of(self.answer[field.name]) or [NONE])


def to_coding(
    paper: Paper, scheme: Scheme, fields: Sequence[Field], samples: Sequence[Sample], model: str, shortened: str
) -> Coding:
    # The most typical sample is shown whole, so that the reasoning and the answer belong together.
    shown = max(samples, key=lambda sample: sum(_overlap(sample.answer, other.answer) for other in samples))
    quotes = _Quotes(paper, scheme, shown.citations)
    reasoning = shown.reasoning
    for quote in quotes.invented:
        reasoning = re.sub(f'["“]{re.escape(quote)}["”]', "(quote not in the paper)", reasoning)
    others = [sample for sample in samples if sample is not shown]
    results, invented = {}, len(quotes.invented)
    for field in fields:
        checked = check_rows(paper, field, (row for row in shown.answer.get(field.name) or () if isinstance(row, dict)))
        results[field.name] = _field_result(field, shown, others, quotes, checked)
        invented += checked.dropped
    return Coding(paper.id, model, results, reasoning, shortened, shown.dropped_labels, invented)


def _overlap(one: Answer, other: Answer) -> float:
    pairs = [(set(labels_of(one[name])), set(labels_of(other[name]))) for name in one.keys() & other.keys()]
    return sum(len(left & right) / len(left | right) if left or right else 1.0 for left, right in pairs)


class _Quotes:
    def __init__(self, paper: Paper, scheme: Scheme, citations: Sequence[Citation]) -> None:
        self.paper = paper
        self._scheme = scheme
        self._citations = citations
        codebook = fold(scheme.model_dump_json())
        claimed = dict.fromkeys(
            quote
            for citation in citations
            for quote in citation.quotes
            if len(quote.split()) > _MENTION_WORDS
            or (citation.field and quote == citation.quotes[0] and fold(quote) != fold(citation.label))
        )
        self._found = {quote: self._find(quote) for quote in claimed}
        # Repeating a definition is not inventing a quote.
        self.invented = [quote for quote in claimed if not self._found[quote] and fold(quote) not in codebook]

    def _find(self, quote: str) -> tuple[Evidence, ...]:
        if whole := find_quote(self.paper, quote):
            return (whole,)
        pieces = [piece for piece in _ELLIPSIS.split(quote) if piece.strip()]
        found = [each for piece in pieces if len(pieces) > 1 and (each := find_quote(self.paper, piece))]
        return tuple(found) if len(found) == len(pieces) else ()

    @cached_property
    def index(self) -> PassageIndex:
        return PassageIndex(self.paper, self._scheme)

    def about(self, field: Field, label: str | None = None) -> list[Citation]:
        """Lines marked so; failing that, unmarked lines that name it, as models write before they are trained."""
        marked = [
            each
            for each in self._citations
            if each.field == field.name and (label is None or loose(each.label) == loose(label))
        ]
        named = re.compile(rf"(?<!\w){re.escape(loose(label or field.name))}(?!\w)")
        return marked or [
            each
            for each in self._citations
            if each.field in ("", field.name)
            and not each.label
            and named.search(loose(" ".join([each.comment, *(q for q in each.quotes if q not in self._found)])))
        ]

    def evidence(self, citations: Sequence[Citation]) -> tuple[Evidence, ...]:
        found = (each for citation in citations for quote in citation.quotes for each in self._found.get(quote, ()))
        return tuple(dict.fromkeys(found))


def _field_result(
    field: Field, shown: Sample, others: Sequence[Sample], quotes: _Quotes, checked: CheckedRows
) -> FieldResult:
    answer = tuple(labels_of(shown.answer.get(field.name)))
    chances, measure, remarks = _chances(field, shown, others)
    scores = []
    for label in dict.fromkeys([*answer, *(each.name for each in field.labels), *chances]):
        if label in answer or (field.label(label) if field.closed else label and chances.get(label, 0.0) >= 0.01):
            lines = quotes.about(field, label) or (
                quotes.about(field) if field.type.extracted and label in answer else []
            )
            reasoning = " ".join(dict.fromkeys(line.comment for line in lines if line.field and line.comment))
            score = LabelScore(label, chances.get(label, 0.0), quotes.evidence(lines)[:_MOST_QUOTES], reasoning)
            scores.append(traced(quotes.paper, field, score) if field.type.extracted else score)
    scores.sort(key=lambda each: -each.score)
    supporting = [each for score in scores if score.label in answer for each in score.evidence]
    evidence = tuple(dict.fromkeys([*supporting, *quotes.evidence(quotes.about(field)), *checked.evidence]))
    if not evidence and (evidence := quotes.index.best(field, answer)):
        remarks.append("The model quoted nothing valid; these passages were found by their words.")
    if checked.dropped:
        remarks.append(f"Cells left empty because the model's words are not in the paper: {checked.dropped}.")
    if any(score.derived for score in scores if score.label in answer):
        remarks.append("Derived: the model's value is not in its quote, so it was worked out or reworded, not read.")
    if unread := numbers_not_in_paper(quotes.paper, field, checked.rows):
        remarks.append(f"Derived, as they are nowhere in the paper: {', '.join(unread)}.")
    if shown.cut_off:
        remarks.append("The model's reply was cut off at its length limit.")
    none_score = chances.get(NONE, 0.0) if field.may_be_none else 0.0
    return FieldResult(tuple(scores), answer, none_score, checked.rows, evidence, " ".join(remarks), measure)


def _chances(field: Field, shown: Sample, others: Sequence[Sample]) -> tuple[Scores, Measure, list[str]]:
    """The scores by the best measure that covers the answer, that measure, and what the user should know of it."""
    if field.name not in shown.answer:
        return {}, "", ["The model gave no usable answer."]
    values = [each.answer[field.name] for each in (shown, *others) if field.name in each.answer]
    if field.type.has_rows:
        none = {} if values[0] else by_agreement(field, [["rows"] if value else [] for value in values])
        return {NONE: none.get(NONE, 0.0)}, "", ["Rows have no confidence."]
    stated = as_stated(field, values[0], shown.citations)
    unstated = [label for label in labels_of(values[0]) or [NONE] if label not in stated]
    if not unstated:
        return stated, "stated", []
    if field.name in shown.scores:
        return shown.scores[field.name], "logprobs", []
    if len(values) > 1:
        return by_agreement(field, values), "agreement", [f"Confidence is the agreement between {len(values)} replies."]
    which = f" for {', '.join(label or NONE_APPLIES for label in unstated)}" if stated else ""
    remark = f"No confidence was measured{which}: the score only marks the model's one answer."
    return by_agreement(field, values) | stated, "unmeasured", [remark]
