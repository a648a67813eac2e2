"""Decisions that come through the API instead of as tag edits. Each can be sent twice, and undone."""

import uuid
from dataclasses import replace
from typing import Literal

import pydantic
from pydantic import BaseModel

from tagwright.domain import decisions, screening
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import Check, PendingTag
from tagwright.domain.quotes import OwnQuote, same_passage
from tagwright.domain.review import Review
from tagwright.domain.seen import require_seen
from tagwright.domain.suggest import follow_conditions
from tagwright.domain.values import require_fit, stored_row
from tagwright.domain.verdicts import WHOLE_FIELD, Origin, Verdict
from tagwright.errors import Conflict, NotFound
from tagwright.store import actions, changes, codings, holds, papers, reviews
from tagwright.store.database import Database
from tagwright.store.states import editing
from tagwright_connector.tags import LONGEST_TAG, Value, value_of
from tagwright_core.engines.base import Row
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.numerals import canonical
from tagwright_core.paper import Evidence, Paper, Place
from tagwright_core.quotes import find_quote
from tagwright_core.scheme import NONE_APPLIES, Field

ActionKind = Literal[
    "accept",
    "reject",
    "withdraw",
    "none",
    "rows",
    "confirm",
    "reopen",
    "check",
    "uncheck",
    "attach",
    "reject_quote",
    "detach",
    "exclude",
    "readmit",
    "screen",
]
_REJECTED = {"accept": False, "attach": False, "reject_quote": True, "detach": None}  # for the kinds that take a quote


class Action(BaseModel, extra="forbid"):
    kind: ActionKind
    id: str = pydantic.Field(
        default_factory=lambda: uuid.uuid4().hex,
        pattern=r"^[\w-]{8,64}$",
        description="Chosen by the client; an action whose id is known is not applied again.",
    )
    field: str = pydantic.Field("", description="The field's name; not needed by `check` and `uncheck`.")
    label: str = ""
    reason: str = pydantic.Field("", max_length=1000, description="Why the paper, or the record, is excluded.")
    rows: list[Row] = pydantic.Field([], max_length=500, description="All the rows of a records field.")
    quote: str = pydantic.Field("", max_length=5000, description="A passage, as evidence for the label or the field.")
    page: int | None = pydantic.Field(None, ge=1, le=10**6, description="Where the quote is, counted from 1.")
    coding_id: int | None = pydantic.Field(None, description="The suggestions in view; refused if since replaced.")
    seen: str = pydantic.Field("", description="The `seen` of the paper or field in view; refused if since changed.")
    coder: str = pydantic.Field("", max_length=200)
    route: Literal["api", "addon", "page"] = "api"
    unchecked: bool = pydantic.Field(False, description="Accepted without checking, so never learnt from.")

    @pydantic.field_validator("label", "rows", mode="before")
    @classmethod
    def _numbers_as_text(cls, given: object) -> object:
        """A number may be sent as a JSON number, as the exports give it."""
        return _as_text(given)


def _as_text(given: object) -> object:
    if isinstance(given, list):
        return [{name: _as_text(cell) for name, cell in row.items()} if isinstance(row, dict) else row for row in given]
    is_number = isinstance(given, int | float) and not isinstance(given, bool) and abs(given) < 1e18
    return canonical(str(given)) if is_number else given


class _Reversal(BaseModel):
    """How things stood before an action."""

    verdicts: list[tuple[Value, Verdict | None]]
    tags: list[PendingTag]
    check: Check | None
    touched_at: float | None
    scheme_changes: int = 0
    check_removed: bool = False
    quotes: list[OwnQuote] | None = None  # only if the action changed them
    deferred: list[PendingTag] = []


def act(db: Database, paper_id: int, action: Action) -> None:
    with db.transaction():
        if actions.find(db, action.id):
            return
        with editing(db, _review_if_free(db, paper_id), paper_id) as ledger:
            if action.coding_id is not None and action.coding_id != ledger.paper.coding_id:
                raise Conflict("The suggestions on this paper have changed; look at the new ones first.")
            require_seen(ledger, ledger.review.scheme.field(action.field), action.seen)
            latest, forms, before = dict(ledger.latest), _forms(ledger), ledger.tags.model_copy(deep=True)
            ledger.origin = Origin(action.route, action.coder, action.unchecked)
            # The person has seen the proposals that are not written yet, so these can no longer be retracted.
            ledger.tags.pending = [_acknowledged(pending) for pending in ledger.tags.pending]
            quotes = list(ledger.paper.quotes)
            if action.kind not in ("attach", "reject_quote", "detach"):
                _apply(ledger, action)
            if action.kind in _REJECTED and (action.quote or action.kind != "accept"):
                _rule_on_quote(ledger, action, codings.text(db, paper_id))
            follow_conditions(ledger)
            changed = {value for value, _ in _forms(ledger).items() ^ forms.items()}
            absent = {value: PendingTag(value=value, name="", form="absent") for value in changed}
            reversal = _Reversal(
                verdicts=[(value, latest.get(value)) for value in dict.fromkeys(v.value for v in ledger.recorded)],
                tags=[forms.get(value, absent[value]) for value in changed],
                check=before.check,
                check_removed=before.check_removed,
                quotes=None if quotes == ledger.paper.quotes else quotes,
                deferred=before.deferred,
                touched_at=before.touched_at,
                scheme_changes=len(changes.of_paper(db, paper_id)),
            )
            actions.add(db, action.id, paper_id, reversal.model_dump_json())


def undo_action(db: Database, paper_id: int, action_id: str) -> None:
    """Appends verdicts that put things back. Only the paper's latest action can be undone."""
    with db.transaction():
        if (stored := actions.find(db, action_id)) is None or stored.paper_id != paper_id:
            raise NotFound(f"This paper has no action '{action_id}'.")
        if stored.undone:
            return
        reversal = _Reversal.model_validate_json(stored.reversal)
        with editing(db, _review_if_free(db, paper_id), paper_id) as ledger:
            if actions.latest_id(db, paper_id) != action_id or ledger.tags.touched_at != reversal.touched_at:
                raise Conflict("This paper has been changed since, so that action can no longer be undone.")
            if reversal.scheme_changes != len(changes.of_paper(db, paper_id)):
                raise Conflict("The scheme has been changed since, so that action can no longer be undone.")
            for value, earlier in reversal.verdicts:
                nothing: Literal["reopened", "withdrawn"] = "reopened" if value.label_id == WHOLE_FIELD else "withdrawn"
                verdict = earlier or replace(ledger.latest[value], decision=nothing, row=None, evidence_json=None)
                ledger.append(replace(verdict, at=ledger.now))
            for pending in reversal.tags:
                ledger.set_tag(pending.value, pending.name, pending.form)
            ledger.tags.check, ledger.tags.check_removed = reversal.check, reversal.check_removed
            ledger.tags.deferred = reversal.deferred
            if reversal.quotes is not None:  # highlights follow Zotero, and no action
                own = [each for each in reversal.quotes if not each.highlight]
                ledger.paper.quotes = own + [each for each in ledger.paper.quotes if each.highlight]
        actions.mark_undone(db, action_id)


def _review_if_free(db: Database, paper_id: int) -> Review:
    holds.require_free(db, paper_id)
    return reviews.get(db, papers.get(db, paper_id).review_id)


def _acknowledged(pending: PendingTag) -> PendingTag:
    return pending.model_copy(update={"proposed": False})


def _forms(ledger: Ledger) -> dict[Value, PendingTag]:
    forms: dict[Value, PendingTag] = {}
    for field in (field for field in ledger.fields.values() if field.type.has_tags):
        forms |= {v: PendingTag(value=v, name=name, form="suggestion") for v, name in ledger.suggestions(field).items()}
        labels = ledger.labels(field) | ledger.removed_labels(field)
        forms |= {v: PendingTag(value=v, name=name, form="label") for v, name in labels.items()}
    return forms


def _apply(ledger: Ledger, action: Action) -> None:
    if action.kind == "check":
        return decisions.check(ledger, in_view=False)
    if action.kind == "uncheck":
        return decisions.uncheck(ledger)
    if action.kind == "exclude":
        return decisions.exclude_paper(ledger, _reason(ledger, action))
    if action.kind == "readmit":
        return decisions.readmit_paper(ledger)
    if action.kind == "screen":
        return screening.decide(ledger, action.label, action.reason)
    field = _field(ledger, action)
    if field.type.has_rows:
        return _apply_to_records(ledger, field, action)
    if action.kind == "rows":
        raise TagwrightError(f"'{field.name}' is not a records field.")
    if action.kind == "reopen":
        return decisions.reopen(ledger, field)
    if action.kind == "confirm":
        if not (values := decisions.check_would_record(ledger, field, in_view=False)):
            raise Conflict(" ".join(ledger.doubts(field)) or f"'{field.name}' has no value to confirm.")
        return decisions.accept_all(ledger, field, values)
    for value, name in ledger.removed_labels(field).items():
        if action.kind == "withdraw" and fold(name) == fold(action.label):
            return decisions.remove(ledger, field, value, name)
    name = NONE_APPLIES if action.kind == "none" else field.type.parse(field, action.label)
    value = value_of(field, name)
    if action.kind == "reject":
        return decisions.reject(ledger, value, name)
    if action.kind == "withdraw":
        return decisions.remove(ledger, field, value, name)
    require_fit(ledger.review, field, [name])
    return decisions.replace(ledger, field, value, name)


def _reason(ledger: Ledger, action: Action) -> str:
    if not (reason := tidy(action.reason)):
        raise TagwrightError("Give the reason for excluding the paper; the flow diagram counts papers by it.")
    if len(ledger.convention.exclusion_tag(reason)) > LONGEST_TAG:
        raise TagwrightError(f"That reason is too long: a tag holds {LONGEST_TAG} characters.")
    return reason


def _field(ledger: Ledger, action: Action) -> Field:
    if field := ledger.review.scheme.field(action.field):
        return field
    raise NotFound(f"The scheme has no field '{action.field}'.")


def _rule_on_quote(ledger: Ledger, action: Action, text: Paper | None) -> None:
    """Attaches, rejects or detaches the action's quote.

    A passage that is not in the text that was read is kept as given, since that text can lack a table.
    """
    field, quote = _field(ledger, action), tidy(action.quote)
    if not quote:
        raise TagwrightError("Give the passage as `quote`.")
    name = field.type.parse(field, action.label) if action.label and not field.type.has_rows else ""
    value = value_of(field, name) if name else Value(field.id, WHOLE_FIELD)
    shown = [each for label in ledger.evidence_in_view(field).values() for each in label.evidence]
    shown += ledger.result(field).evidence
    evidence = next((each for each in shown if same_passage(each.quote, quote)), None)
    evidence = evidence or (text and find_quote(text, quote)) or Evidence(quote, "", "")
    if action.page and not evidence.places:
        evidence = replace(evidence, places=(Place(action.page, ()),))
    ledger.rule_on_quote(value, name, evidence, _REJECTED[action.kind])


def _apply_to_records(ledger: Ledger, field: Field, action: Action) -> None:
    if action.kind == "reopen":
        rows = [v.row for v in ledger.latest.values() if v.field_id == field.id and v.affirms and v.row]
        decisions.set_rows(ledger, field, rows, none_applies=False)
        return decisions.reopen(ledger, field)
    if action.kind not in ("rows", "none"):
        raise TagwrightError(f"'{field.name}' is a records field: send `rows`, `none` or `reopen`.")
    rows = [stored_row(field, row) for row in action.rows] if action.kind == "rows" else []
    decisions.set_rows(ledger, field, rows, none_applies=not rows)
    return decisions.confirm(ledger, field)
