"""Labels and rows that a person typed, checked against the scheme."""

import uuid
from collections import Counter
from collections.abc import Hashable, Iterable

from tagwright.domain.ledger import Ledger
from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Row
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest, tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.trees import levels_of


def set_rows(ledger: Ledger, field: Field, rows: list[Row], none_applies: bool) -> None:
    """A row that is unchanged keeps its id."""
    new = list(rows)
    for verdict in [each for each in ledger.standing.values() if each.field_id == field.id and each.affirms]:
        if verdict.row in new and verdict.row is not None and not (verdict.unchecked or verdict.outdated):
            new.remove(verdict.row)
        else:
            ledger.record(verdict.value, verdict.label, "withdrawn")
    for row in new:
        ledger.record(Value(field.id, uuid.uuid4().hex), "", "yes", row)
    if none_applies:
        ledger.record(Value(field.id, NONE_APPLIES), NONE_APPLIES, "yes")


def same_rows(some: Iterable[Row], others: Iterable[Row]) -> bool:
    """The order of rows, and of the labels in a cell, does not count."""

    def content(row: Row) -> Hashable:
        return frozenset((key, frozenset(cell) if isinstance(cell, list) else cell) for key, cell in row.items())

    return Counter(map(content, some)) == Counter(map(content, others))


def stored_row(field: Field, row: Row) -> Row:
    """The row by the ids of its columns and labels, which outlast their names."""
    columns = {fold(name): column for column in field.fields for name in (column.name, *column.formerly)}
    stored: Row = {}
    for name, cell in row.items():
        if (column := columns.get(fold(name))) is None:
            raise TagwrightError(f"The rows of '{field.name}' have no column '{name}'.")
        texts = [tidy(text) for text in (cell if isinstance(cell, list) else [cell or ""]) if tidy(text)]
        if column.closed:
            texts = [value_of(column, checked_label(column, text)).label_id for text in texts]
        if column.kind == "single" and len(texts) > 1:
            raise TagwrightError(f"The column '{column.name}' takes one label.")
        if texts:
            stored[column.id] = texts if column.kind == "multi" or len(texts) > 1 else texts[0]
    if not stored:
        raise TagwrightError(f"A row of '{field.name}' is empty.")
    return stored | _levels(field, stored)


def _levels(field: Field, stored: Row) -> Row:
    """The cells that follow from the row's node. One that a person gave otherwise is refused, not overwritten."""
    tree = field.tree_column
    label = next((each for each in tree.labels if each.id == stored.get(tree.id)), None) if tree else None
    names = levels_of(field, label)
    levels: Row = {}
    for column in field.level_columns:
        if label and column.name in names:
            levels[column.id] = value_of(column, names[column.name]).label_id
            if stored.get(column.id) not in (None, levels[column.id]):
                raise TagwrightError(
                    f"With '{label.name}', '{column.name}' is '{names[column.name]}'; change one, or leave it empty."
                )
    return levels


def checked_label(field: Field, name: str) -> str:
    if label := field.label(name):
        return label.name
    if fold(name) == NONE_APPLIES:
        return NONE_APPLIES
    if not tidy(name):
        raise TagwrightError("The label is empty.")
    if field.closed:
        closest = nearest(name, (label.name for label in field.labels))
        raise TagwrightError(f"'{name}' is not a label of '{field.name}'. Did you mean '{closest}'?")
    return tidy(name)
