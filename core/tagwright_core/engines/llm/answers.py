"""The JSON answer: its schema, its gold form, and reading what a model gave."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tagwright_core.engines.base import Judgement, Row
from tagwright_core.errors import TagwrightError
from tagwright_core.kinds import LONGEST_TEXT
from tagwright_core.names import fold, tidy
from tagwright_core.numerals import canonical
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.trees import asked_by, chosen_label, with_levels

Value = str | list[str] | list[Row] | None
Answer = dict[str, Value]
"""By field name: a label, text or number as a string, or None; a list of labels (multi, open); or a list of rows."""

_LONGEST_LABEL = 200  # Zotero refuses a tag of more than 255 characters
_NOTHING = ("", "none", "null", "n/a", NONE_APPLIES)


def answer_schema(fields: Sequence[Field]) -> dict[str, Any]:
    """The JSON schema of an answer to these fields."""
    return _object({field.name: _value_schema(field) for field in fields})


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def is_one_text(field: Field, in_row: bool) -> bool:
    """Whether a model writes the value as one string, or null. In a row, free values are one text."""
    return field.type.one_value or (in_row and not field.closed)


def _value_schema(field: Field, in_row: bool = False) -> dict[str, Any]:
    choice = {"type": "string", "enum": [label.name for label in field.labels]}
    if is_one_text(field, in_row):
        if not field.closed:
            return {"type": ["integer" if field.integer else "number" if field.type.numeric else "string", "null"]}
        return {"anyOf": [choice, {"type": "null"}]} if field.may_be_none else choice
    array = {"type": "array", "minItems": 0 if field.may_be_none else 1}
    if field.type.has_rows:
        return {**array, "items": _object({column.name: _value_schema(column, True) for column in field.fields})}
    if field.closed:
        return {**array, "items": choice, "maxItems": len(field.labels)}
    return {**array, "items": {"type": "string"}}


def answer_for(judgements: Mapping[str, Judgement], fields: Sequence[Field]) -> Answer:
    """The gold answer. A field that is not settled is left out, since its whole value is unknown."""
    answer: Answer = {}
    for field in fields:
        if (judgement := judgements.get(field.name)) is None or not judgement.settled:
            continue
        if field.type.has_rows:
            answer[field.name] = [{each.name: row.get(each.name) for each in field.fields} for row in judgement.rows]
            continue
        labels = [label.name for label in field.labels if label.name in judgement.yes]
        labels += sorted(judgement.yes.difference(labels))
        answer[field.name] = field.type.to_json(labels, ())
    return answer


def typed_answer(answer: Answer, fields: Sequence[Field]) -> dict[str, Any]:
    """The answer as a model writes it, with numbers as JSON numbers."""
    by_name = {field.name: field for field in fields}
    return {name: by_name[name].type.typed(by_name[name], value) for name, value in answer.items()}


def labels_of(value: Value) -> list[str]:
    """The labels in a field's value; none for rows."""
    return [value] if isinstance(value, str) else [each for each in value or () if isinstance(each, str)]


def has_answer_shape(data: object, fields: Sequence[Field], *, row: bool = False) -> bool:
    """Whether the keys and types are exactly right. The labels themselves are not judged."""
    if not isinstance(data, dict) or set(data) != {field.name for field in fields}:
        return False
    return all(_has_shape(data[field.name], field, row) for field in fields)


def _has_shape(value: object, field: Field, row: bool) -> bool:
    if is_one_text(field, row):
        return value is None or type(value) in ((int, float) if field.type.numeric else (str,))
    if not isinstance(value, list):
        return False
    if field.type.has_rows:
        return all(has_answer_shape(each, field.fields, row=True) for each in value)
    return all(isinstance(each, str) for each in value)


def loose(name: str) -> str:
    """Models turn spaces into underscores or hyphens."""
    return fold(name.replace("_", " ").replace("-", " "))


@dataclass
class AnswerReader:
    """Brings a model's JSON to the scheme's spelling and shapes, and counts the labels that it drops."""

    dropped: int = 0

    def read(self, data: Mapping[str, object], fields: Sequence[Field], *, row: bool = False) -> dict[str, Any]:
        keys = {loose(key): key for key in data}
        answer: dict[str, Any] = {}
        for field in fields:
            if (key := field.name if field.name in data else keys.get(loose(field.name))) is None:
                continue
            before = self.dropped
            value = self._value(data[key], field, row)
            # A field that lost all its labels is unknown, which is not "none applies".
            if value or self.dropped == before:
                answer[field.name] = value
        return answer

    def _value(self, value: object, field: Field, row: bool) -> Value:
        items = [each for each in (value if isinstance(value, list) else [value]) if each is not None]
        if field.type.has_rows:
            return [found for each in items if (found := self._row(each, field))]
        labels: dict[str, str] = {}
        for each in items:
            if label := self._label(each, field):
                labels.setdefault(fold(label), label)
        names = list(labels.values())
        if field.type.one_value:
            self.dropped += len(names[1:])
            return next(iter(names), None)
        return ("; ".join(names) or None) if is_one_text(field, row) else names

    def _row(self, data: object, field: Field) -> Row | None:
        if not isinstance(data, dict):
            self.dropped += 1
            return None
        cells = self.read(data, field.fields, row=True)
        asked = asked_by(field, chosen_label(field, cells))
        row = {
            each.name: None if each.only_if and each.name not in asked else cells.get(each.name)
            for each in field.fields
        }
        return with_levels(field, row) if any(row.values()) else None

    def _label(self, item: object, field: Field) -> str | None:
        if isinstance(item, dict):
            item = item.get("label", item.get("name"))
        if not isinstance(item, str | int | float):
            self.dropped += 1
            return None
        text = tidy(str(item).encode(errors="replace").decode())  # JSON can spell half a surrogate pair
        if field.type.extracted:
            return self._extracted(item, text, field)
        if not field.verbatim and (label := known_label(field, text)):
            return label
        if fold(text) in _NOTHING:
            return None
        if field.closed or len(text) > (LONGEST_TEXT if field.verbatim else _LONGEST_LABEL):
            self.dropped += 1
            return None
        return text

    def _extracted(self, item: str | float, text: str, field: Field) -> str | None:
        """A JSON number is exact, where the same digits in a string might be read with a decimal comma."""
        if fold(text) in _NOTHING:
            return None
        try:
            exact = field.type.numeric and type(item) in (int, float) and abs(float(text)) < 1e18
            value = field.type.parse(field, canonical(item) if exact else text)
        except TagwrightError:
            self.dropped += 1
            return None
        return None if value == NONE_APPLIES else value


def known_label(field: Field, text: str) -> str | None:
    label = field.label(text) or next((each for each in field.labels if loose(each.name) == loose(text)), None)
    return label.name if label else None
