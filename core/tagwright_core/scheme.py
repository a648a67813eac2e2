"""The codebook: fields, labels and definitions."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from tagwright_core.names import fold, tidy

Kind = Literal["single", "multi", "open", "records"]
NONE_APPLIES = "(none)"


def _checked_name(name: str) -> str:
    if not (name := tidy(name)):
        raise ValueError("the name is empty")
    return name


Name = Annotated[str, AfterValidator(_checked_name)]
Names = Annotated[tuple[Name, ...], BeforeValidator(lambda names: [names] if isinstance(names, str) else names)]


class _Named(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    # Verdicts are stored under the id, so a name can change as long as the id is kept.
    id: str = ""
    # Earlier names, which still mean this. Naming several labels merges them.
    formerly: Names = ()

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.get("id") and isinstance(data.get("name"), str):
            return {**data, "id": fold(data["name"])}
        return data


def _require_distinct(things: Sequence[_Named], what: str) -> None:
    names: set[str] = set()
    ids: set[str] = set()
    for thing in things:
        if fold(thing.name) in names:
            raise ValueError(f"the {what} '{thing.name}' is listed twice (case and spacing do not count)")
        if thing.id in ids:
            raise ValueError(f"two {what}s have the id '{thing.id}'")
        names.add(fold(thing.name))
        ids.add(thing.id)
    for thing in things:
        former = {fold(name): name for name in thing.formerly if fold(name) != fold(thing.name)}
        if taken := [name for folded, name in former.items() if folded in names]:
            raise ValueError(
                f"the {what} '{thing.name}' was formerly '{taken[0]}', a name that another {what} has or had; "
                "for a merge remove the other, and for a split leave 'formerly' out"
            )
        names |= former.keys()


class Label(_Named):
    definition: str = ""
    examples: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if NONE_APPLIES in map(fold, (self.name, *self.formerly)):
            raise ValueError(f"'{NONE_APPLIES}' is reserved; set none_applies = true on the field instead")
        return self


class Field(_Named):
    """One question. In an `open` field the labels are only a starting vocabulary."""

    kind: Kind
    question: str = ""
    labels: tuple[Label, ...] = ()
    # Whether an engine may answer that no label fits. A person always may.
    none_applies: bool = False
    # The columns of each row of a `records` field.
    fields: tuple["Field", ...] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if ":" in self.name:
            raise ValueError("a field's name cannot hold a colon, which ends the name in a tag")
        if self.closed and not self.labels:
            raise ValueError(f"a {self.kind} field needs labels")
        if self.kind == "records":
            if not self.fields or self.labels:
                raise ValueError("a records field needs fields of its own, and its labels belong to those")
            if any(column.kind == "records" for column in self.fields):
                raise ValueError("records cannot hold records")
        elif self.fields:
            raise ValueError("only a records field has fields of its own")
        _require_distinct(self.labels, "label")
        _require_distinct(self.fields, "field")
        return self

    @property
    def closed(self) -> bool:
        return self.kind in ("single", "multi")

    @cached_property
    def _labels_by_name(self) -> dict[str, Label]:
        return {fold(name): label for label in self.labels for name in (label.name, *label.formerly)}

    def label(self, name: str) -> Label | None:
        return self._labels_by_name.get(fold(name))


class Scheme(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    description: str = ""
    # Whether engines also see appendices, limitations and ethics statements.
    appendices: bool = False
    fields: tuple[Field, ...] = pydantic.Field(min_length=1)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_distinct(self.fields, "field")
        return self

    @cached_property
    def version(self) -> str:
        """Changes with the content, and not with the file's format or comments."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if fold(name) in map(fold, (field.name, *field.formerly))), None)
