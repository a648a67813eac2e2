"""A field's value as one cell of an exported table."""

from collections.abc import Iterable

from tagwright_core.kinds import join_labels
from tagwright_core.scheme import Field
from tagwright_core.sheets import Cell


def value_cell(field: Field, texts: Iterable[str]) -> Cell:
    """A number as a real number, a text as it is, and labels joined."""
    texts = list(texts)
    if field.type.extracted and len(texts) == 1:
        cell: Cell = field.type.typed(field, texts[0])
        return cell
    return join_labels(texts)
