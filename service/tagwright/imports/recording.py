"""Recording one statement, without overruling what a person has decided in the review."""

from dataclasses import dataclass, replace
from typing import Literal

from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.domain import decisions, positions
from tagwright.domain.ledger import Ledger, Origin
from tagwright.domain.statuses import WHOLE
from tagwright.domain.values import same_rows, set_rows, stored_row
from tagwright.errors import Conflict
from tagwright.imports.statements import Statement, describe
from tagwright.store import holds, opinions, verdicts
from tagwright.store.opinions import Opinion
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing, load, refresh_status
from tagwright.workspace import Workspace
from tagwright_connector.tags import LONGEST_TAG, Value, value_of
from tagwright_core.engines.base import Row
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field


@dataclass(frozen=True)
class Outcome:
    # beside: kept as this coder's opinion, with the paper's own value as it was; refused: not recorded at all
    kind: Literal["recorded", "unchanged", "replaced", "beside", "refused"]
    differs_from: str = ""  # the value in the review, where the statement conflicts with it


def record(workspace: Workspace, review: Review, statement: Statement) -> Outcome:
    """Raises TagwrightError, before anything is stored, for a statement that cannot be recorded."""
    field, paper_id = statement.field, statement.paper.id
    if hold_id := holds.holding(workspace.db, paper_id):
        raise Conflict(f"Changes to this paper's tags are held; decide on held change {hold_id} first.")
    if not all(review.convention.fits(field, name) for name in statement.labels):
        raise TagwrightError(f"A label of '{field.name}' is too long: a tag holds {LONGEST_TAG} characters.")
    rows = [stored_row(field, row) for row in statement.rows]
    ledger = load(workspace, review, paper_id)
    if statement.status == "opinion":
        return _opinion(workspace, ledger, statement, rows)
    if statement.status in WHOLE:
        return _whole(workspace, ledger, statement, rows)
    return _one_by_one(workspace, ledger, statement, rows)


def _whole(workspace: Workspace, ledger: Ledger, statement: Statement, rows: list[Row]) -> Outcome:
    field, source, review, paper_id = statement.field, statement.source, ledger.review, ledger.paper.id
    contrary, present = _contradicts(ledger, statement, rows), _present(ledger, field)
    if source.exported and ledger.settled(field) and not contrary:
        return Outcome("unchanged")
    if statement.status == "consensus":
        if contrary:
            return Outcome("refused", present)
        record_consensus(workspace, review, paper_id, field, statement.labels, statement.rows, coder=source.coder)
        return Outcome("recorded")
    if len(set(statement.labels.values())) > 1:
        return _one_by_one(workspace, ledger, statement, rows)
    # A coder may correct their own sheet; but what they decided in the review may be newer than the sheet.
    decided_here = any(
        verdict.route != "import" and fold(verdict.coder) == fold(source.coder) for verdict in ledger.said(field)
    )
    if contrary and decided_here and source.coder:
        return Outcome("refused", present)
    if not record_opinion(workspace, review, paper_id, source.coder, field, statement.labels, statement.rows):
        return Outcome("unchanged")
    if opinions.of_paper(workspace.db, paper_id)[-1].in_tags:
        return Outcome("replaced", present) if contrary else Outcome("recorded")
    return Outcome("beside", present if contrary else "")


def _opinion(workspace: Workspace, ledger: Ledger, statement: Statement, rows: list[Row]) -> Outcome:
    """An exported opinion goes back beside the tags, even if the paper has no value of its own yet."""
    db, field, coder, paper_id = workspace.db, statement.field, statement.source.coder, ledger.paper.id
    names = {value_of(field, name).label_id: name for name in statement.labels if name != NONE_APPLIES}
    own = [each for each in positions.latest(ledger.opinions, field) if fold(each.coder) == fold(coder)]
    if own and own[-1].labels.keys() == names.keys() and same_rows(own[-1].rows, rows):
        return Outcome("unchanged")
    if own:
        return Outcome("refused", describe(own[-1].labels.values(), own[-1].rows))
    before, version = verdicts.count(db, paper_id), ledger.review.scheme.version
    opinions.append(db, paper_id, Opinion(field.id, coder, "import", names, rows, False, before, version, ledger.now))
    refresh_status(workspace, ledger.review, paper_id)
    disputed = _contradicts(ledger, statement, rows) and not positions.consensus(ledger.opinions, field)
    return Outcome("beside", _present(ledger, field) if disputed else "")


def _one_by_one(workspace: Workspace, ledger: Ledger, statement: Statement, rows: list[Row]) -> Outcome:
    field, status = statement.field, statement.status
    says_no, whole = status in ("rejected", "unchecked rejection"), status in WHOLE
    values = {value_of(field, name): name for name in statement.labels}
    if says_no:
        new = {value: name for value, name in values.items() if ledger.decision(value) != "no"}
        contrary = any(ledger.affirmed(value) or value in ledger.labels(field) for value in new)
    else:
        new = {value: name for value, name in values.items() if not ledger.affirmed(value)}
        contrary = _contradicts(ledger, statement, rows) if whole else any(_shut_out(ledger, field, v) for v in new)
    new_rows = [row for row in rows if row not in _rows(ledger, field)]
    if contrary or (new_rows and ledger.said(field)):
        return Outcome("refused", _present(ledger, field))
    if not (new or new_rows or whole):
        return Outcome("unchanged")
    with editing(workspace, ledger.review, ledger.paper.id) as ledger:
        unchecked = status.startswith("unchecked")
        ledger.origin = Origin(statement.source.route, statement.source.coder, unchecked, in_view=False)
        if field.kind == "records":
            set_rows(ledger, field, rows, none_applies=not rows)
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


def _shut_out(ledger: Ledger, field: Field, value: Value) -> bool:
    """Whether a person took this label back, or gave a value that leaves no room for it."""
    taken = ledger.labels(field).keys() | {verdict.value for verdict in ledger.said(field) if verdict.affirms}
    crowded = any(decisions.excludes(field, value, other) for other in taken)
    return value in ledger.standing or ledger.settled(field) or crowded


def _contradicts(ledger: Ledger, statement: Statement, rows: list[Row]) -> bool:
    """Whether the statement, as the field's whole value, goes against the paper's verdicts or its labels."""
    field, said = statement.field, ledger.said(statement.field)
    values = {value_of(field, name) for name in statement.labels}
    if field.kind == "records":
        return any(verdict.affirms for verdict in said) and not same_rows(_rows(ledger, field), rows)
    present = ledger.labels(field).keys() | {verdict.value for verdict in said if verdict.affirms}
    rejected = {verdict.value for verdict in said if verdict.decision == "no"}
    return bool(present - values or rejected & values or (ledger.settled(field) and values - present))


def _rows(ledger: Ledger, field: Field) -> list[Row]:
    return [verdict.row for verdict in ledger.said(field) if verdict.affirms and verdict.row]


def _present(ledger: Ledger, field: Field) -> str:
    said = ledger.said(field)
    if field.kind == "records":
        value = describe((), _rows(ledger, field))
    else:
        refused = [f"not {name}" for name in sorted(ledger.judgement(field).no)]
        value = "; ".join(sorted(ledger.labels(field).values()) or refused) or "taken back"
    coders = sorted({verdict.coder for verdict in said if verdict.coder})
    return f"{value} ({', '.join(coders)})" if coders else value
