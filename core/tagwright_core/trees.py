"""What follows from a label's place in its tree."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from tagwright_core.engines.base import Row
from tagwright_core.scheme import Field, Label


def chosen_label(field: Field, row: Row) -> Label | None:
    """The row's label in the tree column of a records field."""
    column = field.tree_column
    name = row.get(column.name) if column else None
    return column.label(name) if column and isinstance(name, str) else None


def levels_at(field: Field, node_ids: Sequence[str]) -> dict[str, str]:
    """The cells of the level columns for a node, given its id and those above it."""
    return {
        column.name: label.name
        for column in field.level_columns
        for label in reversed(column.labels)  # so that the first match stands
        if any(fnmatchcase(node_id, pattern) for pattern in label.nodes for node_id in node_ids)
    }


def levels_of(field: Field, label: Label | None) -> dict[str, str]:
    if not (label and label.node and field.tree_column):
        return {}
    return levels_at(field, [node.id for node in field.tree_column.paths[label.node]])


def with_levels(field: Field, row: Row) -> Row:
    return {**row, **levels_of(field, chosen_label(field, row))}


def asked_by(field: Field, label: Label | None) -> list[str]:
    """The columns that are filled only with this label of the tree column."""
    tree = field.tree_column
    return [each.name for each in field.fields if tree and label and tree.label(each.only_if) == label]


def at_level(field: Field, name: str, level: int) -> str:
    """The id of the label's ancestor at that level, counted from 1. A label that is not so deep stands for itself."""
    label = field.label(name)
    return field.paths[label.node][:level][-1].id if label and label.node else name
