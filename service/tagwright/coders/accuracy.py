"""How well the stored suggestions match what people decided, kept apart by what those people had seen."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from pydantic import BaseModel

from tagwright.domain.scoring import Comparison
from tagwright.domain.vocabulary import Vocabulary
from tagwright_core import gate
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm.answers import Answer
from tagwright_core.gate import Interval
from tagwright_core.kinds import cell_texts
from tagwright_core.metrics import wilson_interval
from tagwright_core.names import fold
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme


class FieldAccuracy(BaseModel):
    field: str
    papers: int
    exact: int  # spelling variants and confirmed synonyms count as equal
    exact_match: Interval  # Wilson's, which stays honest on few papers and at 100%
    word_overlap: float | None  # the mean F1 over words; only for free text, where `exact` says little


class Accuracy(BaseModel):
    papers: int
    micro_f1: Interval  # over the fields that are not free text, if there are any; resampling the papers
    fields: list[FieldAccuracy]
    suggestions_shown: int
    suggestions_kept: int


def accuracy(scheme: Scheme, vocabulary: Vocabulary, compared: Sequence[tuple[int, Comparison]]) -> Accuracy:
    """Sums up the comparisons of one setting, each given with its paper's id."""
    by_field = {field.id: [each for _, each in compared if each.field.id == field.id] for field in scheme.fields}
    closed = [(paper_id, each) for paper_id, each in compared if not each.field.type.is_free_text(each.field)]
    return Accuracy(
        papers=len({paper_id for paper_id, _ in compared}),
        micro_f1=_micro_f1(scheme, closed or compared),
        fields=[_of_field(vocabulary, own) for own in by_field.values() if own],
        suggestions_shown=sum(each.shown for _, each in compared),
        suggestions_kept=sum(each.kept for _, each in compared),
    )


def _micro_f1(scheme: Scheme, compared: Sequence[tuple[int, Comparison]]) -> Interval:
    decided: dict[str, dict[str, Judgement]] = defaultdict(dict)
    answers: dict[str, Answer] = defaultdict(dict)
    for paper_id, each in compared:
        decided[str(paper_id)][each.field.name] = each.decided
        if each.answer:
            answers[str(paper_id)][each.field.name] = list(each.answer.rows) or sorted(each.answer.yes)
    examples = [Example(Paper(paper_id, "", "", (), "abstract"), fields) for paper_id, fields in decided.items()]
    pooled = gate.score(scheme, examples, answers).pooled
    assert pooled is not None
    return pooled.metrics["micro_f1"]


def _of_field(vocabulary: Vocabulary, compared: Sequence[Comparison]) -> FieldAccuracy:
    field, hits, count = compared[0].field, sum(each.exact for each in compared), len(compared)
    low, high = wilson_interval(hits, count)
    overlap = fmean(_word_overlap(vocabulary, each) for each in compared) if field.type.is_free_text(field) else None
    interval = Interval(value=hits / count, low=low, high=high)
    return FieldAccuracy(field=field.name, papers=count, exact=hits, exact_match=interval, word_overlap=overlap)


def _word_overlap(vocabulary: Vocabulary, compared: Comparison) -> float:
    if compared.exact or compared.answer is None:
        return float(compared.exact)
    one, other = (_words(vocabulary, compared.field, each) for each in (compared.decided, compared.answer))
    return 2 * (one & other).total() / max(one.total() + other.total(), 1)


def _words(vocabulary: Vocabulary, field: Field, value: Judgement) -> Counter[str]:
    texts = [vocabulary.name(field, field, name) for name in value.yes]
    for column in field.fields:
        texts += [
            vocabulary.name(field, column, text) for row in value.rows for text in cell_texts(row.get(column.name))
        ]
    return Counter(re.findall(r"\w+", fold(" ".join(texts))))
