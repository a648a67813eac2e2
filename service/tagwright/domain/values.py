"""Labels and rows that a person typed, checked against the scheme."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from tagwright.domain.opinions import CONSENSUS, Opinion
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.verdicts import IMPORT, named_row
from tagwright_connector.tags import LONGEST_TAG, Value, value_of
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.errors import TagwrightError
from tagwright_core.kinds import cell_texts
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.trees import levels_of


@dataclass(frozen=True)
class WholeValue:
    """All that someone says a field holds. With neither labels nor rows, none applies."""

    field: Field
    labels: dict[str, str]  # names by id
    rows: list[Row]  # as they are stored

    @property
    def tag_values(self) -> dict[Value, str]:
        names = self.labels or ({} if self.rows else {NONE_APPLIES: NONE_APPLIES})
        return {Value(self.field.id, label_id): name for label_id, name in names.items()}

    @property
    def judgement(self) -> Judgement:
        rows = tuple(named_row(self.field, row) for row in self.rows)
        return Judgement(frozenset(self.labels.values()), settled=True, rows=rows)

    def is_that_of(self, opinion: Opinion) -> bool:
        return opinion.labels.keys() == self.labels.keys() and same_rows(opinion.rows, self.rows)

    def is_on(self, paper: PaperState) -> bool:
        """Whether it is the paper's whole value already."""
        given = [verdict for verdict in paper.verdicts_on(self.field) if verdict.decision == "yes"]
        same_labels = {verdict.label_id for verdict in given if not verdict.row} == self.labels.keys()
        rows = [verdict.row for verdict in given if verdict.row]
        return paper.has_whole_value(self.field) and same_labels and same_rows(rows, self.rows)


def whole_value(
    review: Review, field: Field, labels: Iterable[str], rows: Iterable[Row], none_applies: bool = False
) -> WholeValue:
    """Checks and parses a value. Raises if what was typed is not one value of the field."""
    labels, rows = list(labels), list(rows)
    if field.type.extracted:
        labels = [field.type.parse(field, label) for label in labels]  # which knows "not reported"
    none_applies |= any(fold(label) == NONE_APPLIES for label in labels)
    labels = [label for label in labels if fold(label) != NONE_APPLIES]
    if labels if field.type.has_rows else rows:
        raise TagwrightError(f"'{field.name}' takes {'rows, not labels' if labels else 'labels, not rows'}.")
    if none_applies and (labels or rows):
        raise TagwrightError(f"'{field.name}' cannot be {NONE_APPLIES} and have a value at once.")
    if not (none_applies or labels or rows):
        raise TagwrightError(f"No value is given for '{field.name}'; write {NONE_APPLIES} if none applies.")
    names = {value_of(field, name).label_id: name for name in (field.type.parse(field, label) for label in labels)}
    if field.type.one_value and len(names) > 1:
        raise TagwrightError(f"'{field.name}' takes one label, not {' and '.join(names.values())}.")
    require_fit(review, field, names.values())
    return WholeValue(field, names, [stored_row(field, row) for row in rows])


def require_fit(review: Review, field: Field, names: Iterable[str]) -> None:
    if field.type.has_tags and not all(review.convention.fits(field, name) for name in names):
        raise TagwrightError(f"A label of '{field.name}' is too long: a tag holds {LONGEST_TAG} characters.")


def taken_back(paper: PaperState, field: Field, in_any_way: bool = False) -> dict[Value, str]:
    """The labels that a person gave and then removed in the review.

    `in_any_way` adds those that an import or a consensus replaced, and those that are suggestions again.
    """
    once = {verdict.value for verdict in paper.history if verdict.field_id == field.id and verdict.affirms}
    withdrawn = [paper.latest[value] for value in once if paper.decision(value) == "withdrawn"]
    return {
        each.value: each.label
        for each in withdrawn
        if in_any_way or not (each.route in (IMPORT, CONSENSUS) or each.value in paper.suggestions(field))
    }


def same_rows(some: Iterable[Row], others: Iterable[Row]) -> bool:
    """Whether the rows are the same, in whatever order they and the labels in a cell come."""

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
        texts = [tidy(text) for text in cell_texts(cell) if tidy(text)]
        if column.closed:
            texts = [value_of(column, column.type.parse(column, text)).label_id for text in texts]
        if column.type.extracted:
            texts = [value for text in texts if (value := column.type.parse(column, text)) != NONE_APPLIES]
        if column.type.one_value and len(texts) > 1:
            raise TagwrightError(f"The column '{column.name}' takes one label.")
        if texts:
            stored[column.id] = column.type.to_cell(texts)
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
