"""An audit under way: how it stands, what to check next, and ending it."""

from collections.abc import Collection, Sequence
from typing import Literal

from pydantic import BaseModel

from tagwright.domain import audits as rules
from tagwright.domain.audits import Audit, Draw, answer, name_of, why_void
from tagwright.domain.review import Review
from tagwright.errors import Conflict, NotFound
from tagwright.reviews.auditing import wording
from tagwright.reviews.auditing.certificates import Certificate, certificates
from tagwright.store import audits, holds, papers, states
from tagwright.store.database import Database
from tagwright.sync.audits import engine_identity
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.audit import Answer, Bound, Prospect, standing

State = Literal["checking", "holds", "failed", "void"]


class Due(BaseModel):
    draw: int  # its place in the random order
    paper_id: int
    key: str
    title: str
    field: str
    label: str


class OpenAudit(BaseModel):
    id: int
    state: State
    message: str
    precision: float
    confidence: float
    attempt: int
    fields: list[str]
    right: int = 0
    wrong: int = 0
    offer: Bound | None = None  # what can be accepted now
    checks: int = 0  # probably still needed, or needed to accept more than the offer
    due: list[Due] = []  # these are needed even if all are right


class Audits(BaseModel):
    open: OpenAudit | None
    certificates: list[Certificate]
    uncertified: int  # labels that came marked as unchecked, from an audit that the store has no record of


def overview(workspace: Workspace, review: Review) -> Audits:
    engine = engine_identity(workspace, review)
    return Audits(open=open_audit(workspace.db, review, engine), **dict(certificates(workspace.db, review, engine)))


def open_audit(db: Database, review: Review, engine: str | None = None, skip: Collection[int] = ()) -> OpenAudit | None:
    """The draws in `skip` are passed over, and so count as wrong until they are answered."""
    if (audit := _open(db, review)) is None:
        return None
    plan, fields = audit.terms.plan, {field.id: field for field in review.scheme.fields}
    about = {name: getattr(plan, name) for name in ("precision", "confidence", "attempt")}
    about |= {"id": audit.id, "fields": [fields[each].name for each in audit.terms.meanings if each in fields]}
    if void := why_void(audit, review.scheme, engine):
        message = f"This audit is void: {wording.CAUSES[void]} since the draw. What you checked stays checked."
        return OpenAudit(**about, state="void", message=message)
    draws = audits.draws(db, audit.id)
    answers = _answers(db, review, draws, audits.changed_papers(db, audit.id))
    offer, prospect = standing(plan, [draw.score for draw in draws], answers, skip)
    due = []
    for position in prospect.due if prospect else ():
        draw = draws[position]
        paper, field = papers.get(db, draw.paper_id), fields[draw.value.field_id]
        named = {"key": paper.key, "title": paper.title, "field": field.name, "label": name_of(field, draw)}
        due.append(Due(draw=position, paper_id=paper.id, **named))
    return OpenAudit(
        **about,
        state="holds" if offer else "checking" if prospect else "failed",
        message=_message(audit, offer, prospect, skipped=any(answers[at] == "open" for at in skip if at < len(draws))),
        right=answers.count("right"),
        wrong=answers.count("wrong"),
        offer=offer,
        checks=prospect.checks if prospect else 0,
        due=due,
    )


def accept(workspace: Workspace, review: Review, expected: int | None = None) -> int:
    """Accepts the suggestions that the bound covers, and returns their number, which must be the one `expected`."""
    db, engine = workspace.db, engine_identity(workspace, review)
    with db.transaction():
        audit = _require_open(db, review)
        if void := why_void(audit, review.scheme, engine):
            raise Conflict(f"Nothing was accepted: {wording.CAUSES[void]} since the draw, so the audit is void.")
        draws = audits.draws(db, audit.id)
        answers = _answers(db, review, draws, {draw.paper_id for draw in draws})
        offer, _ = standing(audit.terms.plan, [draw.score for draw in draws], answers)
        if offer is None:
            raise Conflict("Nothing was accepted: the bound does not hold.")
        if expected not in (None, offer.left):
            raise Conflict(f"Nothing was accepted: the offer has changed from {expected} suggestions to {offer.left}.")
        by_paper: dict[int, list[Draw]] = {}
        for draw, said in zip(draws, answers, strict=True):
            if said == "open" and draw.score >= offer.threshold:
                by_paper.setdefault(draw.paper_id, []).append(draw)
        for paper_id, own in by_paper.items():
            holds.require_free(db, paper_id)
            with states.editing(db, review, paper_id) as ledger:
                for draw in own:
                    rules.accept(ledger, audit, draw)
        audits.keep_answers(db, audit.id, answers)
        audits.update(db, audit.id, outcome="accepted", ended_at=db.now())
    return offer.left


def cancel(db: Database, review: Review) -> None:
    with db.transaction():
        audits.update(db, _require_open(db, review).id, outcome="cancelled", ended_at=db.now())


def take_back(db: Database, review: Review, audit_id: int | None = None) -> int:
    """Makes suggestions again of what one audit accepted, or with None any. Returns their number."""
    with db.transaction():
        chosen = [each for each in audits.of_review(db, review.id) if audit_id in (None, each.id)]
        if audit_id is not None and not chosen:
            raise NotFound(f"The review '{review.name}' has no audit {audit_id}.")
        count = 0
        for paper_id in audits.papers_accepted_on(db, review.id):
            holds.require_free(db, paper_id)
            with states.editing(db, review, paper_id) as ledger:
                count += rules.take_back(ledger, None if audit_id is None else chosen[0]) * ledger.paper.present
        for audit in (each for each in chosen if each.outcome == "accepted"):
            audits.update(db, audit.id, outcome="taken back")
    return count


def _open(db: Database, review: Review) -> Audit | None:
    return next((each for each in audits.of_review(db, review.id) if each.outcome == "open"), None)


def _require_open(db: Database, review: Review) -> Audit:
    if (audit := _open(db, review)) is None:
        raise Conflict(f"The review '{review.name}' has no audit under way.")
    return audit


def _answers(db: Database, review: Review, draws: Sequence[Draw], changed: set[int]) -> list[Answer]:
    loaded = {each: states.load(db, review, each) for each in changed & {draw.paper_id for draw in draws}}
    return [answer(loaded[draw.paper_id], draw) if draw.paper_id in loaded else "open" for draw in draws]


def _message(audit: Audit, offer: Bound | None, prospect: Prospect | None, skipped: bool) -> str:
    if offer:
        more = f" About {counted(prospect.checks, 'more check')} may let you accept more." if prospect else ""
        return f"The bound holds. {wording.sample(offer)} {wording.promise(audit.terms.plan, offer, 'left')}{more}"
    if prospect:
        return f"The bound does not hold yet. About {counted(prospect.checks, 'more check')} should settle it."
    if skipped:
        return "Skipped suggestions count as wrong, and the bound is out of reach until they are answered."
    return (
        "The bound is out of reach: too many suggestions were wrong, or too few are left to save work. "
        "What you checked stays checked."
    )
