"""The kinds of field: all that differs between a single choice, a list, free values and rows.

Other code asks `field.type` and does not compare names of kinds, so a new kind is one class here.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest, tidy

if TYPE_CHECKING:
    from tagwright_core.engines.base import Row
    from tagwright_core.scheme import Field

Kind = Literal["single", "multi", "open", "records"]
NONE_APPLIES = "(none)"
Key = Callable[["Field", str], str]
"""What a name in a field or column is compared by."""


class FieldKind:
    """The defaults describe a list of labels that are written as tags."""

    shape: ClassVar[Literal["one", "list", "rows"]] = "list"  # of a paper's value, and so of a model's answer
    closed: ClassVar[bool] = False  # only the scheme's labels are allowed
    has_tags: ClassVar[bool] = True

    @property
    def one_value(self) -> bool:
        return self.shape == "one"

    @property
    def has_rows(self) -> bool:
        return self.shape == "rows"

    def validate(self, field: "Field") -> None:
        """Raises ValueError if the field's definition does not suit the kind."""
        if self.closed and not field.labels:
            raise ValueError(f"a {field.kind} field needs labels")
        if field.fields:
            raise ValueError("only a records field has fields of its own")

    def parse(self, field: "Field", text: str) -> str:
        """The value that a person's text stands for, in the scheme's spelling. Raises if there is none."""
        if label := field.label(text):
            return label.name
        if fold(text) == NONE_APPLIES:
            return NONE_APPLIES
        if not tidy(text):
            raise TagwrightError("The label is empty.")
        if self.closed:
            closest = nearest(text, (label.name for label in field.labels))
            raise TagwrightError(f"'{text}' is not a label of '{field.name}'. Did you mean '{closest}'?")
        return tidy(text)

    def excludes(self, one: str, other: str) -> bool:
        """Whether a paper cannot have both values."""
        return one != other and (self.one_value or NONE_APPLIES in (one, other))

    def is_free_text(self, field: "Field") -> bool:
        """Whether two right answers may be worded differently."""
        return not self.closed

    def members(self, field: "Field", labels: Iterable[str], rows: Iterable["Row"], key: Key) -> frozenset[Hashable]:
        """The value as a set, for comparing it with another. Empty if none applies."""
        return frozenset(key(field, name) for name in labels if name != NONE_APPLIES)

    def to_json(self, labels: Sequence[str], rows: Sequence["Row"]) -> "str | list[str] | list[Row] | None":
        """The value as a model writes it and as `--json` prints it."""
        return next(iter(labels), None) if self.one_value else list(labels)

    def to_cell(self, texts: list[str]) -> str | list[str]:
        """The value as one cell of a row."""
        return texts if len(texts) > 1 else texts[0]

    def entry_columns(self, field: "Field", in_row: bool) -> int:
        """How many drop-down columns a coding sheet gives the field."""
        return 1


class Single(FieldKind):
    shape = "one"
    closed = True


class Multi(FieldKind):
    closed = True

    def to_cell(self, texts: list[str]) -> list[str]:
        return texts

    def entry_columns(self, field: "Field", in_row: bool) -> int:
        return min(len(field.labels), 6)


class Open(FieldKind):
    def entry_columns(self, field: "Field", in_row: bool) -> int:
        return 1 if in_row else 3


class Records(FieldKind):
    shape = "rows"
    has_tags = False

    def validate(self, field: "Field") -> None:
        if not field.fields or field.labels:
            raise ValueError("a records field needs fields of its own, and its labels belong to those")
        if any(column.type.has_rows for column in field.fields):
            raise ValueError("records cannot hold records")

    def is_free_text(self, field: "Field") -> bool:
        return not any(column.closed for column in field.fields)

    def members(self, field: "Field", labels: Iterable[str], rows: Iterable["Row"], key: Key) -> frozenset[Hashable]:
        """Compares rows by their closed columns, if they have any, since free text is worded differently every time."""
        columns = [column for column in field.fields if column.closed] or field.fields
        counts = Counter(
            tuple(frozenset(key(column, name) for name in cell_texts(row.get(column.name))) for column in columns)
            for row in rows
        )
        return frozenset((row, copy) for row, count in counts.items() for copy in range(count))

    def to_json(self, labels: Sequence[str], rows: Sequence["Row"]) -> "list[Row]":
        return list(rows)


KINDS: dict[Kind, FieldKind] = {"single": Single(), "multi": Multi(), "open": Open(), "records": Records()}


def cell_texts(cell: str | list[str] | None) -> list[str]:
    return cell if isinstance(cell, list) else [cell] if cell else []


def join_labels(labels: Iterable[str]) -> str:
    """Several labels as the text of one spreadsheet cell."""
    quote = '"'
    return "; ".join(
        quote + label.replace(quote, 2 * quote) + quote if ";" in label or label.startswith(quote) else label
        for label in labels
    )
