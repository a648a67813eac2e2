"""A field's trees as the pickers show them."""

from pydantic import BaseModel

from tagwright_core.scheme import Field, Label
from tagwright_core.trees import asked_by, levels_of


class Branch(BaseModel):
    name: str
    node: str  # empty for a label beside the tree
    depth: int
    heading: bool  # it cannot be chosen
    levels: dict[str, str]  # the cells of the row that follow from it
    asks: list[str]  # the columns that are filled only with it


def trees_of(field: Field) -> dict[str, list[Branch]]:
    """By the name of the column, or that of the field if it has none."""
    return {column.name: _branches(field, column) for column in field.fields or [field] if column.tree}


def _branches(field: Field, column: Field) -> list[Branch]:
    def branch(name: str, node: str, label: Label | None) -> Branch:
        leading = label if column is field.tree_column else None
        return Branch(
            name=label.name if label else name,
            node=node,
            depth=len(column.paths[node]) - 1 if node else 0,
            heading=label is None,
            levels=levels_of(field, leading),
            asks=asked_by(field, leading),
        )

    placed = {label.node: label for label in column.labels}
    beside = [branch(label.name, "", label) for label in column.labels if not label.node]
    return [*(branch(node.name, node.id, placed.get(node.id)) for node in column.tree), *beside]
