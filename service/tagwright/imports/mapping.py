"""The user's word on what a sheet's columns, values and papers mean."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest
from tagwright_core.scheme import NONE_APPLIES, Field, Label, Scheme
from tagwright_core.sheets.tables import header_key
from tagwright_core.textfiles import explain, read_toml

Role = Literal["key", "doi", "url", "title", "authors", "year", "coder", "field", "value", "row", "column", "tags"]
Named = TypeVar("Named", Field, Label)


def _as_texts(value: Any) -> Any:
    values = value if isinstance(value, list) else [value]
    return [str(each) if isinstance(each, int | float) else each for each in values if each != ""]


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class Mapping(BaseModel, extra="forbid", frozen=True):
    sheet: str = ""
    columns: dict[Role, str] = {}
    # A field's headers; or, by their names, the headers of its record columns or of its labels' tick columns.
    fields: dict[str, dict[str, Texts] | Texts] = {}
    values: dict[str, dict[str, Texts]] = {}
    tags: dict[str, Texts] = {}
    papers: dict[str, str] = {}
    ignore: Texts = []
    numbering: bool = False
    commas: bool = False

    @model_validator(mode="before")
    @classmethod
    def _flatten(cls, data: Any) -> Any:
        """TOML reads `[values.measures.type]` as a table inside a table."""
        if not isinstance(data, dict):
            return data
        data = {fold(key): value for key, value in data.items()}
        if isinstance(data.get("columns"), dict):
            data["columns"] = {fold(key): value for key, value in data["columns"].items()}
        if isinstance(data.get("values"), dict):
            flat: dict[str, Any] = {}
            for name, table in data["values"].items():
                if isinstance(table, dict) and table and all(isinstance(each, dict) for each in table.values()):
                    flat |= {f"{name}.{column}": values for column, values in table.items()}
                else:
                    flat[name] = table
            data["values"] = flat
        return data

    @cached_property
    def headers(self) -> list[str]:
        parts = (each.values() if isinstance(each, dict) else [each] for each in self.fields.values())
        return [*filter(None, self.columns.values()), *(name for part in parts for names in part for name in names)]

    def rules(self, field: Field, column: Field | None) -> "Rules":
        """Those for one field or record column, then those for all."""
        names = header_keys(field, column)
        own = [table for name, table in self.values.items() if header_key(name) in names]
        return Rules([*own, self.values.get("*", {})])

    def check(self, scheme: Scheme) -> None:
        for name, entry in self.fields.items():
            field = _required(scheme.fields, name, "a field of the scheme")
            if field.type.has_rows and not isinstance(entry, dict):
                raise TagwrightError(f"'{name}' is a records field; map its columns under [fields.\"{name}\"].")
            for part in entry if isinstance(entry, dict) else ():
                if field.fields:
                    _required(field.fields, part, f"a column of '{field.name}'")
                elif field.closed:
                    _required(field.labels, part, f"a label of '{field.name}'")
        columns = {path: each for field in scheme.fields for each in field.fields for path in header_keys(field, each)}
        for name, table in self.values.items():
            column = columns.get(header_key(name))
            if name != "*" and (target := column or _required(scheme.fields, name, "a field of the scheme")).closed:
                for label in (label for labels in table.values() for label in labels if fold(label) != NONE_APPLIES):
                    _required(target.labels, label, f"a label of '{name}'")


class Rules:
    """Replacements for texts, in which `*` stands for anything. Exact ones come first."""

    def __init__(self, tables: Iterable[dict[str, list[str]]]) -> None:
        self._exact: dict[str, list[str]] = {}
        self._patterns: list[tuple[re.Pattern[str], list[str]]] = []
        for text, labels in (rule for table in tables for rule in table.items()):
            self._exact.setdefault(fold(text), labels)
            if "*" in text:
                first, *middle, last = map(re.escape, fold(text).split("*"))
                # Atomic groups keep a pattern with many stars from backtracking for ever.
                self._patterns.append(
                    (re.compile(first + "".join(f"(?>.*?{m})" for m in middle) + f".*{last}"), labels)
                )

    def exact(self, text: str) -> list[str] | None:
        return self._exact.get(fold(text))

    def loose(self, text: str) -> list[str] | None:
        return next((labels for pattern, labels in self._patterns if pattern.fullmatch(fold(text))), None)


def named(things: Iterable[Named], name: str) -> Named | None:
    """By its name or an earlier one, so that sheets and mappings outlast a rename."""
    return next((thing for thing in things if fold(name) in map(fold, all_names(thing))), None)


def all_names(thing: Field | Label) -> tuple[str, ...]:
    return (thing.name, *thing.formerly)


def load_mapping(path: Path, scheme: Scheme) -> Mapping:
    data = read_toml(path)
    try:
        mapping = Mapping.model_validate(data)
        mapping.check(scheme)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(step) for step in problem["loc"][:2])
        cause = explain(problem if len(problem["loc"]) == 1 else {**problem, "loc": ()})
        raise TagwrightError(f"{path}, at '{place}': {cause}.") from error
    except TagwrightError as error:
        raise TagwrightError(f"{path}: {error}") from error
    return mapping


def header_keys(field: Field, column: Field | None = None) -> list[str]:
    return [
        header_key(f"{one} {other}") for one in all_names(field) for other in (all_names(column) if column else [""])
    ]


def _required(things: tuple[Named, ...], name: str, what: str) -> Named:
    if found := named(things, name):
        return found
    raise TagwrightError(f"'{name}' is not {what}. Did you mean '{nearest(name, (each.name for each in things))}'?")
