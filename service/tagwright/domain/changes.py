"""A scheme change as it is stored. Verdicts and opinions from before it are never rewritten, but read through it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import BaseModel

from tagwright.domain.opinions import Opinion
from tagwright.domain.verdicts import UNREAD, Verdict
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row
from tagwright_core.names import fold


class Rename(NamedTuple):
    """A new name for a field (`field` alone) or one of its labels. A column is "field/column"."""

    field: str
    label: str
    new_name: str


class FieldChange(BaseModel, frozen=True):
    reopened: bool = False
    labels: dict[str, tuple[str, str]] = {}  # the new id and name by the old id; a merge lists all its sources
    columns: dict[str, dict[str, str]] = {}  # in a records field, new label ids by old, for each column
    # Earlier versions of the scheme in which the field meant what it now means again. Their decisions count.
    restores: frozenset[str] = frozenset()
    parted: dict[str, tuple[str, str]] = {}  # the id and name, by folded name, of each label that comes out of a merge

    unread: frozenset[str] = frozenset()  # ids of the values that could not be turned into numbers

    def label(self, label_id: str, name: str) -> tuple[str, str]:
        return self.labels.get(label_id, (label_id, name))

    def own_label(self, name: str, version: str) -> tuple[str, str] | None:
        """The label that was chosen under that name and version, if this change takes it out of a merge again."""
        return self.parted.get(fold(name)) if version in self.restores else None

    def outdates(self, version: str, outdated: bool) -> bool:
        """Whether a decision made under that version is outdated after this change, given whether it was before."""
        return version not in self.restores and (outdated or self.reopened)

    def row(self, row: Row) -> Row:
        carried = dict(row)
        for column, ids in self.columns.items():
            if isinstance(cell := row.get(column), list):
                carried[column] = list(dict.fromkeys(ids.get(each, each) for each in cell))
            elif cell:
                carried[column] = ids.get(cell, cell)
        return carried


class Change(BaseModel, frozen=True):
    at: float
    summary: list[str]
    fields: dict[str, FieldChange]
    # The last id in each table at the time: the change applies to the rows up to it.
    last_verdict: int
    last_opinion: int
    last_coding: int

    def __hash__(self) -> int:
        return hash(self.at)

    def value(self, value: Value) -> Value:
        field = self.fields.get(value.field_id)
        return Value(value.field_id, field.label(value.label_id, "")[0]) if field else value


def present_verdicts(stored: Sequence[tuple[int, Verdict]], changes: Sequence[Change]) -> list[Verdict]:
    """A paper's verdicts, given with their ids, in the terms of the present scheme.

    There is one for each that is stored, so that a count of verdicts keeps marking the same moment.
    """
    history = [verdict for _, verdict in stored]
    for change in changes:
        latest: dict[Value, Verdict] = {}
        before = list(history)
        for index, (verdict_id, given) in enumerate(stored):
            if verdict_id > change.last_verdict or (field := change.fields.get(given.field_id)) is None:
                continue
            verdict = latest[before[index].value] = before[index]
            # A later verdict on the merged label was about all its parts, and stays the last word.
            later = (
                each
                for (at, each), now in zip(stored[index:], before[index:], strict=True)
                if at <= change.last_verdict and now.value == verdict.value
            )
            own = field.own_label(given.label, given.scheme_version)
            if own and all(each.scheme_version in field.restores for each in later):
                history[index] = replace(given, label_id=own[0], label=own[1])
            else:
                verdict = _merged(verdict, field, latest)
                outdated = verdict.route == UNREAD or field.outdates(verdict.scheme_version, verdict.outdated)
                outdated |= verdict.label_id in field.unread
                history[index] = replace(verdict, row=verdict.row and field.row(verdict.row), outdated=outdated)
    return history


def present_opinion(opinion_id: int, given: Opinion, changes: Sequence[Change]) -> Opinion | None:
    """The opinion in the terms of the present scheme, or None if its field has been reopened since."""
    if not changes:
        return given
    labels, rows, outdated = list(given.labels.items()), given.rows, False
    for change in changes:
        if opinion_id <= change.last_opinion and (field := change.fields.get(given.field_id)):
            pairs = zip(given.labels.values(), labels, strict=True)
            labels = [field.own_label(name, given.scheme_version) or field.label(*label) for name, label in pairs]
            rows, outdated = [field.row(row) for row in rows], field.outdates(given.scheme_version, outdated)
    return None if outdated else replace(given, labels=dict(labels), rows=rows)


def _merged(verdict: Verdict, field: FieldChange, latest: dict[Value, Verdict]) -> Verdict:
    """The verdict under its new label. A merged label applies if any source does, and is rejected only if all are."""
    label_id, name = field.label(verdict.label_id, verdict.label)
    sources = [latest.get(Value(verdict.field_id, old)) for old, new in field.labels.items() if new[0] == label_id]
    if sources and label_id not in field.labels and (namesake := latest.get(Value(verdict.field_id, label_id))):
        sources = [*filter(None, sources), namesake]  # given when an earlier scheme had a label of this name
    if affirmed := [source for source in sources if source and source.affirms]:
        verdict = min(affirmed, key=lambda source: (source.outdated, source.unchecked))
    elif not all(source and source.decision == "no" for source in sources):
        verdict = replace(verdict, decision="withdrawn")
    return replace(verdict, label_id=label_id, label=name)
