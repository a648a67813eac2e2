"""What is asked of a paper, and what people have answered: a number or text field, or such a cell of a kind of row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import numpy as np

from tagwright_core.engines.base import Example, Judgement, Row
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.targets import groups_of
from tagwright_core.kinds import NONE_APPLIES, cell_texts
from tagwright_core.names import SAME_TEXT, word_overlap, words_of
from tagwright_core.scheme import Field, Scheme

_LONG = 12  # words
_ASKS_A_COUNT = re.compile(r"\bhow many\b|\bnumber of\b|\bsample size\b|^n\b", re.IGNORECASE)
_ASKS_A_STATEMENT = re.compile(
    r"\b(?:aims?|objectives?|purposes?|findings?|conclu\w+|hypothes\w+|limitations?|summar\w+|describe|why|how)\b",
    re.IGNORECASE,
)
_THE_PAPER = re.compile(r" (?:paper|study|article)['’]s| of (?:the|this) (?:paper|study|article)\b")
_MOST_CELLS = 8  # questions for one records field


@dataclass(frozen=True)
class Question:
    field: Field  # or the column
    records: str = ""  # the field that has this column
    kind_of_row: tuple[tuple[str, tuple[str, ...]], ...] = ()  # the labels in its closed columns

    @cached_property
    def name(self) -> str:
        labels = [label for _, cell in self.kind_of_row for label in cell]
        return " ".join([*labels, self.field.name.replace("_", " ")])

    @cached_property
    def wording(self) -> str:
        """Without "the paper's" and the like, which would match every sentence that speaks of the paper."""
        return f"{self.name}: {_THE_PAPER.sub('', self.field.question)}" if self.field.question else self.name

    @cached_property
    def numeric(self) -> bool:
        return self.field.type.numeric

    @property
    def asks_a_count(self) -> bool:
        return self.field.integer or (not self.field.unit and bool(_ASKS_A_COUNT.search(self.wording)))

    def asks_a_sentence(self, checked: Iterable[Judgement]) -> bool:
        lengths = [len(value.split()) for each in checked for value in values_of(each)]
        return median(lengths) >= _LONG if lengths else bool(_ASKS_A_STATEMENT.search(self.wording))

    def names(self, other: "Question") -> bool:
        """Whether this text says what that number belongs to, as "site" does for "site area", or a cell in its row."""
        same_row = bool(self.records) and (self.records, self.kind_of_row) == (other.records, other.kind_of_row)
        return other.numeric and not self.numeric and (same_row or words_of(self.name) < words_of(other.name))

    def is_about(self, row: Row) -> bool:
        return all(tuple(sorted(cell_texts(row.get(name)))) == cell for name, cell in self.kind_of_row)

    def judgement(self, example: Example) -> Judgement | None:
        """None if nobody has said, or if the paper has several rows of this kind."""
        judgement = example.fields.get(self.records or self.field.name)
        if judgement and self.records:
            rows = [row for row in judgement.rows if self.is_about(row)]
            cells = frozenset(cell_texts(rows[0].get(self.field.name))) if len(rows) == 1 else None
            return None if cells is None else Judgement(cells, settled=True)
        return judgement if judgement and (judgement.settled or judgement.yes or judgement.no) else None

    def likeness(self, one: str, other: str) -> float:
        """From 0 to 1. For texts it is the F1 of their words."""
        if self.numeric or NONE_APPLIES in (one, other):
            return float(one == other)
        return word_overlap(one, other)

    def likenesses(self, values: Sequence[str]) -> Floats:
        """`likeness` of every pair."""
        parts = [{each} if self.numeric else words_of(each) for each in values]
        shared, sizes = np.array([[len(one & other) for other in parts] for one in parts]), [*map(len, parts)]
        alike: Floats = 2 * shared / np.maximum(np.add.outer(sizes, sizes), 1)
        return alike

    def credit(self, judgement: Judgement, values: Sequence[str]) -> Floats:
        """How right each value is. A text that the person reworded teaches through the candidates nearest to it."""
        if not (judgement.settled or judgement.yes):
            return np.array([all(self.likeness(each, no) < 1 for no in judgement.no) for each in values], float)
        wanted = min(values_of(judgement), default=NONE_APPLIES)
        alike = np.array([self.likeness(wanted, each) for each in values])
        return np.where(alike >= SAME_TEXT, alike**4, 0)


def values_of(judgement: Judgement) -> frozenset[str]:
    return judgement.yes - {NONE_APPLIES}


def questions_of(scheme: Scheme, examples: Sequence[Example]) -> list[Question]:
    questions = [Question(field) for field in scheme.fields if field.type.extracted]
    for group in groups_of(scheme, examples):
        closed = [column.name for column in group.field.fields if column.closed]
        columns = [column for column in group.field.fields if column.type.extracted]
        # Rows that are found by their names are many of a kind, so a kind's one value would be wrong in most.
        if closed and not group.field.holding("name"):
            kinds = [
                tuple((name, tuple(sorted(cell_texts(target.row.get(name))))) for name in closed)
                for target in group.targets
                if target.row
            ]
            cells = [Question(column, group.field.name, kind) for kind in kinds for column in columns]
            cells.sort(key=lambda cell: -sum(cell.judgement(each) is not None for each in examples))
            questions += cells[:_MOST_CELLS]
    return questions
