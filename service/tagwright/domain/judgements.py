"""From a paper's verdicts to what is known about each field."""

from collections.abc import Iterable

from tagwright.store.verdicts import Verdict
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.trees import with_levels


def standing(verdicts: Iterable[Verdict]) -> dict[Value, Verdict]:
    """The verdict that counts on each label, given all of them from the oldest on."""
    return {verdict.value: verdict for verdict in verdicts}


def judge(field: Field, verdicts: Iterable[Verdict], doubted: bool = False, for_learning: bool = False) -> Judgement:
    """`verdicts` are the standing ones. An empty Judgement means unknown."""
    own = [verdict for verdict in verdicts if verdict.field_id == field.id]
    own = [verdict for verdict in own if verdict.decision not in ("withdrawn", "reopened")]
    affirmed = [verdict for verdict in own if verdict.affirms and label_name(field, verdict) is not None]
    none_applies = any(verdict.decision == "none" for verdict in affirmed)
    if len(affirmed) > 1 and (none_applies or field.kind == "single"):
        return Judgement()
    whole = none_applies or field.kind == "single" or any(verdict.decision == "confirmed" for verdict in own)
    settled = whole and bool(affirmed) and not doubted
    settled &= not any(verdict.outdated for verdict in own if verdict in affirmed or verdict.decision == "confirmed")
    if for_learning:
        settled &= not any(verdict.unchecked and verdict.decision != "no" for verdict in own)
        own = [verdict for verdict in own if not (verdict.unchecked or verdict.outdated)]
    if field.kind == "records":
        rows = tuple(named_row(field, verdict.row) for verdict in own if verdict.decision == "yes" and verdict.row)
        return Judgement(settled=settled, rows=rows)

    def names(decision: str) -> frozenset[str]:
        found = (label_name(field, verdict) for verdict in own if verdict.decision == decision)
        return frozenset(name for name in found if name and name != NONE_APPLIES)

    return Judgement(names("yes"), names("no"), settled)


def label_name(field: Field, verdict: Verdict) -> str | None:
    """The label's present name, or None if a closed field no longer has it."""
    name = next((label.name for label in field.labels if label.id == verdict.label_id), None)
    return name or (verdict.label if not field.closed or verdict.label_id == NONE_APPLIES else None)


def named_row(field: Field, stored: Row) -> Row:
    row: Row = {}
    for column in field.fields:
        names = {label.id: label.name for label in column.labels} if column.closed else {}
        cell = stored.get(column.id)
        row[column.name] = (
            [names.get(each, each) for each in cell] if isinstance(cell, list) else names.get(cell or "", cell)
        )
    return with_levels(field, row)
