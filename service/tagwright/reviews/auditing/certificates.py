"""What finished audits have certified, for the page, the export and the methods text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from functools import cache, partial

from pydantic import BaseModel

from tagwright.domain.audits import Audit, Draw, Void, answer, why_void
from tagwright.domain.review import Review
from tagwright.domain.verdicts import AUDIT
from tagwright.reviews.auditing import wording
from tagwright.store import audits, states
from tagwright.store.database import Database
from tagwright.wording import counted, listed
from tagwright_core.audit import Bound, Plan, bounds

_UNDOING = ("definition", "answers")


class Certificate(BaseModel):
    audit: int
    accepted_on: date
    fields: list[str]
    models: list[str]
    precision: float  # that was asked for
    confidence: float
    attempt: int
    bound: Bound
    void: Void
    claimed: bool  # whether the bound still holds for those accepted, as it does after a new model
    unchecked: int  # of those accepted, the ones that nobody has checked or removed since
    text: str


class Certificates(BaseModel):
    certificates: list[Certificate]
    uncertified: int  # labels that came marked as unchecked, from an audit that the store has no record of


def certificates(db: Database, review: Review, engine: str | None = None) -> Certificates:
    papers = (states.load(db, review, each) for each in audits.papers_accepted_on(db, review.id))
    unchecked = Counter(
        verdict.route
        for paper in papers
        for verdict in paper.latest.values()
        if paper.paper.present and verdict.affirms and verdict.field_id in paper.fields
    )
    accepted = [each for each in audits.of_review(db, review.id) if each.outcome == "accepted"]
    found = [_certificate(db, review, audit, unchecked[audit.route], engine) for audit in accepted]
    return Certificates(certificates=found, uncertified=unchecked[AUDIT])


def uncertified_text(count: int) -> str:
    lost = f"{counted(count, 'label')} accepted unchecked after an audit of which the log has no record"
    return f"No bound is claimed for {lost}." if count else ""


def revised_draws(db: Database, review: Review, audit_id: int) -> list[Draw]:
    """With the answers on acceptance, but for those that a person called right then and calls wrong now."""
    load = cache(partial(states.load, db, review))
    return [
        replace(draw, answer="wrong")
        if draw.answer == "right" and answer(load(draw.paper_id), draw) == "wrong"
        else draw
        for draw in audits.draws(db, audit_id)
    ]


def _certificate(db: Database, review: Review, audit: Audit, unchecked: int, engine: str | None) -> Certificate:
    plan, void = audit.terms.plan, why_void(audit, review.scheme, engine)
    then, now = (
        bounds(plan, [draw.score for draw in draws], [draw.answer for draw in draws])
        for draws in (audits.draws(db, audit.id), revised_draws(db, review, audit.id))
    )
    bound = next(revised for first, revised in zip(then, now, strict=True) if first.holds)
    void = void if bound.holds or void == "definition" else "answers"
    fields = [field.name for field in review.scheme.fields if field.id in audit.terms.meanings]
    day = datetime.fromtimestamp(audit.ended_at or 0).date()
    return Certificate(
        audit=audit.id,
        accepted_on=day,
        fields=fields,
        models=audit.terms.models,
        precision=plan.precision,
        confidence=plan.confidence,
        attempt=plan.attempt,
        bound=bound,
        void=void,
        claimed=void not in _UNDOING,
        unchecked=unchecked,
        text=" ".join(_sentences(plan, bound, void, fields, day, unchecked)),
    )


def _sentences(plan: Plan, bound: Bound, void: Void, fields: list[str], day: date, unchecked: int) -> Iterator[str]:
    named = f" for {listed([f'“{name}”' for name in fields])}" * bool(fields)
    yield f"On {day}, after an audit, {counted(bound.left, 'suggestion')}{named} were accepted without checking."
    if void in _UNDOING:
        yield f"Since then {wording.CAUSES[void]}, so the audit is void and no bound is claimed for them."
    else:
        yield wording.sample(bound)
        yield wording.promise(plan, bound, "accepted")
        earlier = f", and allows for {counted(plan.attempt - 1, 'earlier attempt')}" * (plan.attempt > 1)
        yield (
            "The bound comes from a sequential test for sampling without replacement, over "
            f"{counted(len(plan.thresholds), 'threshold')} fixed in advance (Learn-then-Test){earlier}. "
            "It is for these fields together, and says nothing of labels that the model missed."
        )
    if void == "model":
        yield "The model has been changed since, so the certificate is void for all but these suggestions."
    if unchecked < bound.left:
        yield f"Of those accepted, {bound.left - unchecked} have since been checked by a person or removed."
