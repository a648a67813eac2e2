"""Reading what an engine answered under an earlier scheme. The stored answer is never rewritten."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from tagwright.domain.changes import Change, FieldChange
from tagwright_connector.tags import value_of
from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.scheme import Field, Scheme
from tagwright_core.trees import with_levels


class Renamer:
    """Puts one field's results under the present names. A merged label takes the best score of its sources."""

    def __init__(self, then: Field, now: Field, version: str, later: Sequence[FieldChange]) -> None:
        self.then, self.now = then, now
        self.needed = bool(later) or then != now
        self._version, self._later = version, later

    def renamed(self, result: FieldResult) -> FieldResult:
        if not self.needed:
            return result
        scores: dict[str, LabelScore] = {}
        for score in result.scores:
            if name := self._name(score.label):
                scores.setdefault(name, score if name == score.label else replace(score, label=name))
        answer = tuple(dict.fromkeys(filter(None, map(self._name, result.answer))))
        return replace(result, scores=tuple(scores.values()), answer=answer, rows=tuple(map(self._row, result.rows)))

    def _name(self, given: str) -> str | None:
        label_id, name = value_of(self.then, given).label_id, given
        for change in self._later:
            label_id, name = change.own_label(given, self._version) or change.label(label_id, name)
        return self.now.names_by_id.get(label_id, None if self.now.closed else name)

    def _row(self, row: Row) -> Row:
        old_names = {column.id: column.name for column in self.then.fields}
        renamed: Row = {}
        for column in self.now.fields:
            cell = row.get(old_names.get(column.id, ""))
            if column.closed and cell:
                labels = (column.label(name) for name in (cell if isinstance(cell, list) else [cell]))
                names = list(dict.fromkeys(label.name for label in labels if label))
                cell = next(iter(names), None) if column.type.one_value else names
            renamed[column.name] = cell
        return with_levels(self.now, renamed)


@lru_cache(maxsize=64)
def renamers(then: Scheme, now: Scheme, version: str, later: tuple[Change, ...]) -> dict[str, Renamer]:
    """By id, one for each field that both schemes have. `version` is that under which the results are stored."""
    former = {field.id: field for field in then.fields}
    return {
        field.id: Renamer(
            former[field.id], field, version, [each.fields[field.id] for each in later if field.id in each.fields]
        )
        for field in now.fields
        if field.id in former
    }
