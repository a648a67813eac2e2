"""The codebook: fields, labels and definitions."""

import hashlib
import re
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

from tagwright_core.kinds import KINDS, FieldKind
from tagwright_core.kinds import NONE_APPLIES as NONE_APPLIES
from tagwright_core.kinds import Kind as Kind
from tagwright_core.names import fold, nearest, tidy

Part = Literal["name", "definition", "location", "standard"]
DEEPEST_TREE = 20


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
        names.update(former)


class Node(BaseModel):
    """A place in a field's tree. One that no label stands at is only a heading."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: Name
    name: Name
    parent: str = ""


class Label(_Named):
    definition: str = ""
    examples: tuple[str, ...] = ()
    node: str = ""
    # In a level column: patterns for the ids of the nodes, in the row's tree column, from which this label follows.
    nodes: Names = ()
    # In a column of names: the labels or node ids that a row of this name usually has.
    implies: Names = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if NONE_APPLIES in map(fold, (self.name, *self.formerly)):
            raise ValueError(f"'{NONE_APPLIES}' is reserved; set none_applies = true on the field instead")
        return self


class Condition(BaseModel):
    """Met by a paper that has one of these labels in that field."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    field: Name
    labels: Names = pydantic.Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _spell_out(cls, data: Any) -> Any:
        """People write "decision: exclude; unsure", or a table from the field's name to its labels."""
        if isinstance(data, str):
            if not (found := re.fullmatch(r"([^:]+):(.+)|([^=]+)=+(.+)|(.+?) is (.+)", data.strip(), re.DOTALL)):
                raise ValueError(f"applies_when is '{data}', but must look like 'decision: exclude'")
            name, labels = filter(None, found.groups())
            return {"field": name, "labels": [each for each in labels.split(";") if each.strip()]}
        if isinstance(data, dict) and len(data) == 1 and "field" not in data:
            ((name, labels),) = data.items()
            return {"field": name, "labels": labels}
        return data

    def __str__(self) -> str:
        return f"{self.field}: {'; '.join(self.labels)}"


class Field(_Named):
    """One question. In an `open` field the labels are only a starting vocabulary."""

    kind: Kind
    question: str = ""
    labels: tuple[Label, ...] = ()
    # Whether an engine may answer that no label fits. A person always may.
    none_applies: bool = False
    unit: str = ""  # of a number
    integer: bool = False  # whether a number is a count
    applies_when: Annotated[Condition | None, BeforeValidator(lambda value: value or None)] = None
    # The columns of each row of a `records` field.
    fields: tuple["Field", ...] = ()
    tree: tuple[Node, ...] = ()  # each node, then those under it
    # The rest are for columns.
    verbatim: bool = False
    holds: Annotated[Part | None, BeforeValidator(lambda value: value or None)] = None
    only_if: str = ""  # a label of the row's tree column

    @model_validator(mode="after")
    def _check(self) -> Self:
        if ":" in self.name:
            raise ValueError("a field's name cannot hold a colon, which ends the name in a tag")
        self.type.validate(self)
        if (self.unit or self.integer) and not self.type.numeric:
            raise ValueError("only a number can have a unit or be an integer")
        _require_distinct(self.labels, "label")
        _require_distinct(self.fields, "field")
        self._check_tree()
        self._check_columns()
        return self

    def _check_tree(self) -> None:
        if self.tree and not self.closed:
            raise ValueError("only a single or multi field can have a taxonomy")
        depths = {"": 0}
        for node in self.tree:
            if node.id in depths or depths.get(node.parent, DEEPEST_TREE) >= DEEPEST_TREE:
                raise ValueError(f"the node '{node.id}' is listed twice, too deep, or before its parent")
            depths[node.id] = depths[node.parent] + 1
        for label in self.labels:
            if label.node and depths.pop(label.node, None) is None:
                raise ValueError(f"the node '{label.node}' of '{label.name}' is not in the taxonomy, or is taken")

    def _check_columns(self) -> None:
        for column in self.fields:
            if column.applies_when:
                raise ValueError(f"'{column.name}' is a column, so applies_when belongs on '{self.name}' itself")
            if column.type.numeric and (column.verbatim or column.holds):
                raise ValueError(f"'{column.name}' is a number, so it cannot use verbatim or holds")
            if column.closed and (column.verbatim or column.holds not in (None, "standard")):
                raise ValueError(f"'{column.name}' holds a paper's words, so it must be open")
            if not column.type.one_value and (column.holds == "standard" or column in self.level_columns):
                raise ValueError(f"'{column.name}' holds one label for each row, so it must be single")
            if column.holds and self.holding(column.holds) is not column:
                raise ValueError(f"only one column can hold the {column.holds}")
            if column.only_if and not (self.tree_column and self.tree_column.label(column.only_if)):
                raise ValueError(
                    f"'{column.name}' is only_if '{column.only_if}', which is no label of a column with a taxonomy"
                )

    @cached_property
    def type(self) -> FieldKind:
        return KINDS[self.kind]

    @property
    def may_be_none(self) -> bool:
        """Whether an engine may answer that there is no value. A number or a text can always go unreported."""
        return self.none_applies or self.type.extracted

    @cached_property
    def closed(self) -> bool:
        return self.type.closed

    @cached_property
    def _labels_by_name(self) -> dict[str, Label]:
        names = {fold(name): label for label in self.labels for name in (label.name, *label.formerly)}
        # As taxonomies and the papers that use them write a node.
        forms = ("{0}", "{0}:{1}", "{0}: {1}", "{0} {1}", "[{0}] {1}")
        placed = ((self.paths[label.node][-1], label) for label in self.labels if label.node)
        return {fold(form.format(node.id, node.name)): label for node, label in placed for form in forms} | names

    def label(self, name: str) -> Label | None:
        return self._labels_by_name.get(fold(name))

    @cached_property
    def names_by_id(self) -> dict[str, str]:
        return {label.id: label.name for label in self.labels}

    @cached_property
    def paths(self) -> dict[str, tuple[Node, ...]]:
        """For each node's id, the nodes from the top down to it."""
        paths: dict[str, tuple[Node, ...]] = {}
        for node in self.tree:
            paths[node.id] = (*paths.get(node.parent, ()), node)
        return paths

    def holding(self, part: Part) -> "Field | None":
        return next((column for column in self.fields if column.holds == part), None)

    @cached_property
    def tree_column(self) -> "Field | None":
        return next((column for column in self.fields if column.tree and column.type.one_value), None)

    @cached_property
    def level_columns(self) -> tuple["Field", ...]:
        return tuple(column for column in self.fields if any(label.nodes for label in column.labels))


def _named_labels(field: Field, text: str) -> list[str]:
    """The label of this name or, failing that, those of a list such as "a, b or c". Empty if any is unknown."""
    if label := field.label(text):
        return [label.name]
    labels = [field.label(part) for part in re.split(r",? or |[,|]", text)]
    return [label.name for label in labels if label] if all(labels) else []


def _find(fields: Sequence[Field], name: str) -> Field | None:
    return next((field for field in fields if fold(name) in map(fold, (field.name, *field.formerly))), None)


def _in_present_names(field: Field, fields: Sequence[Field]) -> Field:
    """The field with its condition following any rename, since a former name may later be given to something else."""
    if not (wanted := field.applies_when) or not (other := _find(fields, wanted.field)):
        return field
    if not all(named := [_named_labels(other, name) for name in wanted.labels]):
        return field
    labels = tuple(dict.fromkeys(label for each in named for label in each))
    return field.model_copy(update={"applies_when": Condition(field=other.name, labels=labels)})


class Scheme(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    description: str = ""
    # Whether engines also see appendices, limitations and ethics statements.
    appendices: bool = False
    fields: tuple[Field, ...] = pydantic.Field(min_length=1)

    @field_validator("fields")
    @classmethod
    def _follow_renames(cls, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(_in_present_names(field, fields) for field in fields)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_distinct(self.fields, "field")
        for field in self.fields:
            if (
                field.verbatim
                or field.holds
                or field.only_if
                or any(each.nodes or each.implies for each in field.labels)
            ):
                raise ValueError(
                    f"'{field.name}' is not a column of a records field, so it cannot use verbatim, holds, only_if, "
                    "nodes or implies"
                )
            self._check_condition(field)
        return self

    def _check_condition(self, field: Field) -> None:
        chain = [field]
        while wanted := chain[-1].applies_when:
            subject = f"'{chain[-1].name}' applies when '{wanted}'"
            if (other := self.field(wanted.field)) is None:
                closest = nearest(wanted.field, (each.name for each in self.fields))
                raise ValueError(f"{subject}, but there is no such field. Did you mean '{closest}'")
            if not other.closed:
                raise ValueError(f"{subject}, but only a single or multi field can decide that")
            if unknown := [name for name in wanted.labels if not _named_labels(other, name)]:
                closest = nearest(unknown[0], (label.name for label in other.labels))
                raise ValueError(f"{subject}, but '{unknown[0]}' is no label there. Did you mean '{closest}'")
            if any(other is each for each in chain):
                raise ValueError(f"{subject}, and these conditions go round in a circle")
            chain.append(other)

    def condition(self, field: Field) -> tuple[Field, frozenset[str]] | None:
        """The field that decides whether this one applies, and the labels that make it, by their present names."""
        if field.applies_when is None or (other := self.field(field.applies_when.field)) is None:
            return None
        return other, frozenset(label for name in field.applies_when.labels for label in _named_labels(other, name))

    def applies(self, field: Field, values: Mapping[str, Collection[str]]) -> bool | None:
        """Whether the field applies to a paper; None while that is unknown.

        `values` has, by field name, the labels of each field whose value is known.
        """
        if (condition := self.condition(field)) is None:
            return True
        other, labels = condition
        if self.applies(other, values) is False:
            return False
        return not labels.isdisjoint(values[other.name]) if other.name in values else None

    @cached_property
    def version(self) -> str:
        """Changes with the content, and not with the file's format or comments."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:12]

    def field(self, name: str) -> Field | None:
        return _find(self.fields, name)
