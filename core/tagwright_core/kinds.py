"""The kinds of field: all that differs between a single choice, a list, free values, a number, a text and rows.

Other code asks `field.type` and does not compare names of kinds, so a new kind is one class here.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest, tidy
from tagwright_core.numerals import find_numbers, to_number

if TYPE_CHECKING:
    from tagwright_core.engines.base import Row
    from tagwright_core.scheme import Field

Kind = Literal["single", "multi", "open", "number", "text", "records"]
NONE_APPLIES = "(none)"
Key = Callable[["Field", str], str]
"""What a name in a field or column is compared by."""
LONGEST_TEXT = 2000
_NOT_REPORTED = {NONE_APPLIES, "not reported", "nr", "n/r", "not stated", "not given"}


class FieldKind:
    """The defaults describe a list of labels that are written as tags."""

    shape: ClassVar[Literal["one", "list", "rows"]] = "list"  # of a paper's value, and so of a model's answer
    closed: ClassVar[bool] = False  # only the scheme's labels are allowed
    has_tags: ClassVar[bool] = True
    extracted: ClassVar[bool] = False  # the value is read off the paper, and is not one of a set of labels
    numeric: ClassVar[bool] = False
    none_name: ClassVar[str] = NONE_APPLIES  # how that value is shown

    @cached_property
    def one_value(self) -> bool:
        return self.shape == "one"

    @cached_property
    def has_rows(self) -> bool:
        return self.shape == "rows"

    def validate(self, field: "Field") -> None:
        """Raises ValueError if the field's definition does not suit the kind."""
        if self.closed and not field.labels:
            raise ValueError(f"a {field.kind} field needs labels")
        if field.fields:
            raise ValueError("only a records field has fields of its own")
        if self.extracted and field.labels:
            raise ValueError(f"a {field.kind} field has no labels; for a choice use single or multi")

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
        """The value in the shape that a model writes it, with a number still as text. See `typed`."""
        return next(iter(labels), None) if self.one_value else list(labels)

    def typed(self, field: "Field", value: Any) -> Any:
        """A value in the shape of `to_json`, or one cell, with its numbers as numbers: for JSON and for Excel."""
        return value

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


class Text(FieldKind):
    """One phrase, or a few sentences."""

    shape = "one"
    has_tags = False
    extracted = True
    none_name = "Not reported"

    def parse(self, field: "Field", text: str) -> str:
        if fold(text) in _NOT_REPORTED:
            return NONE_APPLIES
        if not (text := tidy(text)):
            raise TagwrightError("The value is empty.")
        if len(text) > LONGEST_TEXT:
            raise TagwrightError(f"The text has {len(text):,} characters, and a value can have {LONGEST_TEXT:,}.")
        return text


class Number(Text):
    """One number, stored as `numerals.canonical` writes it."""

    numeric = True

    def parse(self, field: "Field", text: str) -> str:
        """Words around the number are let be, as in "n = 24 adults", unless they may change what it means."""
        if (text := super().parse(field, text)) == NONE_APPLIES:
            return text
        quoted, unit = f"'{text[:60]}'", fold(field.unit)
        if not (found := find_numbers(text)):
            raise TagwrightError(f"{quoted} is not a number. For '{field.name}' give one, or “Not reported”.")
        first, *others = found
        before, after = text[: first.start], fold(text[first.end :]).strip(" .,;)")
        if other := next((each for each in others if each.end > first.end and not (unit and after == unit)), None):
            raise TagwrightError(f"{quoted} holds {first.value} and {other.value}. Which one is '{field.name}'?")
        if re.search(r"[<>≤≥]|\b(?:than|least|most|under|over|up to)\b", fold(before)) or after[:1] == "+":
            raise TagwrightError(f"{quoted} is a bound. Is '{field.name}' {first.value}, or not reported?")
        if first.percent and not re.match("%|per ?cent", unit) and (unit or field.integer):
            raise TagwrightError(f"{quoted} is a percentage. What is '{field.name}' {_in_unit(field)}?")
        if unit and after and not any(word.rstrip("s") and unit.startswith(word.rstrip("s")) for word in after.split()):
            raise TagwrightError(f"{quoted} may be in another unit. What is '{field.name}' {_in_unit(field)}?")
        if field.integer and ("." in first.value or re.search(r"\d\.\d{3}\b(?!\.)", text)):
            raise TagwrightError(f"{quoted} has decimals. What is '{field.name}' as a whole number, in digits alone?")
        return first.value

    def is_free_text(self, field: "Field") -> bool:
        return False

    def typed(self, field: "Field", value: Any) -> Any:
        """Text that is no number, as from before the field was one, stays text."""
        is_number = isinstance(value, str) and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", value)
        return to_number(value) if is_number else value


def _in_unit(field: "Field") -> str:
    return f"in {field.unit}" if field.unit else "as a count"


class Records(FieldKind):
    shape = "rows"
    has_tags = False

    def validate(self, field: "Field") -> None:
        if not field.fields or field.labels:
            raise ValueError("a records field needs fields of its own, and its labels belong to those")
        if any(column.type.has_rows for column in field.fields):
            raise ValueError("records cannot hold records")

    def is_free_text(self, field: "Field") -> bool:
        return all(column.type.is_free_text(column) for column in field.fields)

    def members(self, field: "Field", labels: Iterable[str], rows: Iterable["Row"], key: Key) -> frozenset[Hashable]:
        """Compares rows by their choices and numbers, if they have any, since free text is worded anew every time."""
        columns = [column for column in field.fields if not column.type.is_free_text(column)] or field.fields
        counts = Counter(
            tuple(frozenset(key(column, name) for name in cell_texts(row.get(column.name))) for column in columns)
            for row in rows
        )
        return frozenset((row, copy) for row, count in counts.items() for copy in range(count))

    def to_json(self, labels: Sequence[str], rows: Sequence["Row"]) -> "list[Row]":
        return list(rows)

    def typed(self, field: "Field", value: Any) -> Any:
        columns = {column.name: column for column in field.fields}
        return value and [
            {
                name: columns[name].type.typed(columns[name], cell) if name in columns else cell
                for name, cell in row.items()
            }
            for row in value
        ]


KINDS: dict[Kind, FieldKind] = {
    "single": Single(),
    "multi": Multi(),
    "open": Open(),
    "number": Number(),
    "text": Text(),
    "records": Records(),
}


def cell_texts(cell: str | list[str] | None) -> list[str]:
    return cell if isinstance(cell, list) else [cell] if cell else []


def join_labels(labels: Iterable[str]) -> str:
    """Several labels as the text of one spreadsheet cell."""
    quote = '"'
    return "; ".join(
        quote + label.replace(quote, 2 * quote) + quote if ";" in label or label.startswith(quote) else label
        for label in labels
    )
