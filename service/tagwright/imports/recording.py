"""Recording one statement, without overruling what a person has decided in the review."""

from dataclasses import dataclass, replace
from typing import Literal

from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.domain import decisions
from tagwright.domain.field_state import field_state
from tagwright.domain.opinions import first_consensus, latest_opinions
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.statuses import WHOLE
from tagwright.domain.values import require_fit, same_rows, stored_row, taken_back, whole_value
from tagwright.domain.verdicts import IMPORT, WHOLE_FIELD, Origin
from tagwright.imports.statements import Statement, describe
from tagwright.store import holds
from tagwright.store.database import Database
from tagwright.store.states import editing, load
from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Row
from tagwright_core.names import fold
from tagwright_core.scheme import Field


@dataclass(frozen=True)
class Outcome:
    # beside: kept as this coder's opinion, with the paper's own value as it was; refused: not recorded at all
    kind: Literal["recorded", "unchanged", "replaced", "beside", "refused"]
    differs_from: str = ""  # the value in the review, where the statement conflicts with it
    awaits_lead: bool = False  # it stays out of the tags and counts until the lead has coded the field


def record(db: Database, review: Review, statement: Statement) -> Outcome:
    """Records the statement. Raises TagwrightError, before anything is stored, if it cannot be recorded."""
    field, paper_id = statement.field, statement.paper.id
    holds.require_free(db, paper_id)
    require_fit(review, field, statement.labels)
    rows = [stored_row(field, row) for row in statement.rows]
    paper = load(db, review, paper_id)
    if statement.status == "opinion":
        return _opinion(db, paper, statement, rows)
    if statement.status in WHOLE:
        return _whole(db, paper, statement, rows)
    return _one_by_one(db, paper, statement, rows)


def _whole(db: Database, paper: PaperState, statement: Statement, rows: list[Row]) -> Outcome:
    field, source, review, paper_id = statement.field, statement.source, paper.review, paper.paper.id
    contrary, present, verdicts = _contradicts(paper, statement, rows), _present(paper, field), paper.verdicts_on(field)
    if source.exported and paper.has_whole_value(field) and not contrary:
        return Outcome("unchanged")
    # An export is the review's own past, so it cannot undo what was done since.
    if (source.exported or not source.coder) and (since := _undone_since(paper, statement)):
        return Outcome("refused", since)
    if statement.status == "consensus":
        only_imported = all(each.route == IMPORT for each in verdicts) and not field_state(paper, field).having(
            "inherited"
        )
        if contrary and (source.exported or not only_imported or _undone_since(paper, statement)):
            return Outcome("refused", present)
        new = record_consensus(
            db, review, paper_id, field, statement.labels, statement.rows, coder=source.coder, in_view=False
        )
        return Outcome("recorded" if new else "unchanged")
    if len(set(statement.labels.values())) > 1:
        return _one_by_one(db, paper, statement, rows)
    # A coder may correct their own sheet; but what they decided in the review may be newer than the sheet.
    decided_here = any(each.route != IMPORT and fold(each.coder) == fold(source.coder) for each in verdicts)
    if contrary and decided_here and (source.coder or source.exported):
        return Outcome("refused", present)
    if not record_opinion(db, review, paper_id, source.coder, field, statement.labels, statement.rows):
        return Outcome("unchanged")
    after = load(db, review, paper_id)
    if after.opinions[-1].in_tags:
        return Outcome("replaced", present) if contrary else Outcome("recorded")
    return Outcome("beside", present if contrary else "", field_state(after, field).awaits_lead)


def _opinion(db: Database, paper: PaperState, statement: Statement, rows: list[Row]) -> Outcome:
    """Puts an exported opinion back beside the tags, even if the paper has no value of its own yet."""
    field, coder = statement.field, statement.source.coder
    value = whole_value(paper.review, field, statement.labels, statement.rows)
    if own := latest_opinions(paper.opinions, field).get(fold(coder)):
        return (
            Outcome("unchanged")
            if value.is_that_of(own)
            else Outcome("refused", describe(own.labels.values(), own.rows))
        )
    with editing(db, paper.review, paper.paper.id) as ledger:
        ledger.origin = Origin(IMPORT, coder, in_view=False)
        ledger.record_opinion(field, value.labels, value.rows, in_tags=False)
    disputed = _contradicts(paper, statement, rows) and not first_consensus(paper.opinions, field)
    return Outcome("beside", _present(paper, field) if disputed else "")


def _undone_since(paper: PaperState, statement: Statement) -> str:
    """What has happened in the review that settling the statement's value again would undo, or empty."""
    field, exported = statement.field, statement.source.exported
    values = {value_of(field, name) for name in statement.labels}
    if values & taken_back(paper, field, in_any_way=exported).keys():
        return _present(paper, field)
    value = whole_value(paper.review, field, statement.labels, statement.rows)
    if (
        exported
        and paper.verdicts_on(field)
        and any(each.in_tags and each.field_id == field.id and value.is_that_of(each) for each in paper.opinions)
    ):
        return _present(paper, field)  # an earlier import gave this value, and it has been changed
    whole_field = paper.latest.get(Value(field.id, WHOLE_FIELD))
    reopened = (whole_field and whole_field.decision == "reopened") or field_state(paper, field).having("outdated")
    return f"{_present(paper, field)}, reopened" if exported and reopened else ""


def _one_by_one(db: Database, paper: PaperState, statement: Statement, rows: list[Row]) -> Outcome:
    field, status = statement.field, statement.status
    says_no, whole = status in ("rejected", "unchecked rejection"), status in WHOLE
    values = {value_of(field, name): name for name in statement.labels}
    if says_no:
        new = {value: name for value, name in values.items() if paper.decision(value) != "no"}
        contrary = any(value in paper.latest or value in paper.labels(field) for value in new)
    else:
        new = {value: name for value, name in values.items() if not paper.affirmed(value)}
        contrary = _contradicts(paper, statement, rows) if whole else any(_shut_out(paper, field, v) for v in new)
    new_rows = [row for row in rows if row not in _rows(paper, field)]
    if contrary or (new_rows and paper.verdicts_on(field)):
        return Outcome("refused", _present(paper, field))
    if not (new or new_rows or whole):
        return Outcome("unchanged")
    with editing(db, paper.review, paper.paper.id) as ledger:
        unchecked = status.startswith("unchecked")
        ledger.origin = Origin(statement.source.route, statement.source.coder, unchecked, in_view=False)
        if field.type.has_rows:
            decisions.set_rows(ledger, field, rows, none_applies=not rows)
            new = {}
        for value, name in new.items():
            ledger.origin = replace(ledger.origin, coder=statement.labels[name])
            if says_no:
                decisions.reject(ledger, value, name)
            else:
                decisions.accept(ledger, field, value, name)
        if whole:
            decisions.confirm(ledger, field)
    return Outcome("recorded")


def _shut_out(paper: PaperState, field: Field, value: Value) -> bool:
    """Whether a person took this label back, or gave a value that leaves no room for it."""
    taken = paper.labels(field).keys() | {verdict.value for verdict in paper.verdicts_on(field) if verdict.affirms}
    crowded = any(decisions.excludes(field, value, other) for other in taken)
    return value in paper.latest or paper.has_whole_value(field) or crowded


def _contradicts(paper: PaperState, statement: Statement, rows: list[Row]) -> bool:
    """Whether the statement, as the field's whole value, goes against the paper's verdicts or its labels."""
    field, verdicts = statement.field, paper.verdicts_on(statement.field)
    values = {value_of(field, name) for name in statement.labels}
    if field.type.has_rows:
        return any(verdict.affirms for verdict in verdicts) and not same_rows(_rows(paper, field), rows)
    present = paper.labels(field).keys() | {verdict.value for verdict in verdicts if verdict.affirms}
    rejected = {verdict.value for verdict in verdicts if verdict.decision == "no"}
    rejected |= taken_back(paper, field).keys()
    return bool(present - values or rejected & values or (paper.has_whole_value(field) and values - present))


def _rows(paper: PaperState, field: Field) -> list[Row]:
    return [verdict.row for verdict in paper.verdicts_on(field) if verdict.affirms and verdict.row]


def _present(paper: PaperState, field: Field) -> str:
    verdicts = paper.verdicts_on(field)
    if field.type.has_rows:
        value = describe((), _rows(paper, field)) if any(each.affirms for each in verdicts) else "taken back"
    else:
        refused = [f"not {name}" for name in sorted(paper.judgement(field).no)]
        value = "; ".join(sorted(paper.labels(field).values()) or refused) or "taken back"
    coders = sorted({verdict.coder for verdict in verdicts if verdict.coder})
    return f"{value} ({', '.join(coders)})" if coders else value
