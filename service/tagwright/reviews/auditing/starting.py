"""What an audit would cost and save, and drawing its sample."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple

import pydantic
from pydantic import BaseModel

from tagwright.domain.audits import Audit, Draw, Terms, candidates, decided, meaning
from tagwright.domain.review import Review
from tagwright.errors import Conflict, NotFound
from tagwright.reviews.auditing.wording import share
from tagwright.store import audits, states
from tagwright.sync.audits import engine_identity, note_void_audits
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.audit import Plan, fewest_suggestions, make_plan, standing
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Field

_draw = secrets.SystemRandom()


class Wish(BaseModel, extra="forbid"):
    precision: float = pydantic.Field(0.9, ge=0.5, le=0.999, description="The least share right of those accepted.")
    confidence: float = pydantic.Field(0.95, ge=0.5, le=0.999)
    fields: list[str] = pydantic.Field([], description="By name; if empty, all but records fields.")


class Forecast(BaseModel):
    """An estimate from the model's scores, corrected by earlier decisions. Only the audit itself gives a bound."""

    worthwhile: bool
    message: str
    suggestions: int  # open
    checks: int = 0
    saved: int = 0


class _Prepared(NamedTuple):
    forecast: Forecast
    plan: Plan
    draws: list[Draw]
    models: list[str]


def forecast(workspace: Workspace, review: Review, wish: Wish) -> Forecast:
    return _prepare(workspace, review, wish).forecast


def start(workspace: Workspace, review: Review, wish: Wish) -> None:
    """Fixes the suggestions and puts them in a random order. An audit that is void gives way."""
    db = workspace.db
    note_void_audits(workspace, review)
    expected, plan, draws, models = _prepare(workspace, review, wish)
    drawn_on = {draw.value.field_id for draw in draws}
    meanings = {field.id: meaning(review.scheme, field) for field in review.scheme.fields if field.id in drawn_on}
    terms = Terms(plan=plan, meanings=meanings, engine=engine_identity(workspace, review), models=models)
    _draw.shuffle(draws)
    with db.transaction():
        for audit in (each for each in audits.of_review(db, review.id) if each.outcome == "open"):
            if not audit.void:
                raise Conflict(f"Audit {audit.id} is under way; finish or cancel it first.")
            audits.update(db, audit.id, outcome="cancelled", ended_at=db.now())
        if not expected.worthwhile:
            raise Conflict(expected.message)
        audits.add(db, review.id, terms, draws)


def _prepare(workspace: Workspace, review: Review, wish: Wish) -> _Prepared:
    if review.screening:
        raise TagwrightError("A screening review has no suggestions to audit; its stopping rule saves the work.")
    field_ids = [field.id for field in _fields(review, wish.fields)]
    papers = [each for each in states.of_review(workspace.db, review) if each.paper.present]
    found = [draw for paper in papers for draw in candidates(paper, field_ids)]
    earlier = [each for paper in papers for each in decided(paper, field_ids)]
    attempt = _attempt(audits.of_review(workspace.db, review.id))
    plan = make_plan([draw.score for draw in found], earlier, wish.precision, wish.confidence, attempt)
    draws = [draw for draw in found if plan.thresholds and draw.score >= plan.thresholds[0]]
    drawn_on = {draw.paper_id for draw in draws}
    models = sorted({each.paper.model for each in papers if each.paper.id in drawn_on})
    return _Prepared(_forecast(plan, draws, len(found)), plan, draws, models)


def _fields(review: Review, names: Sequence[str]) -> list[Field]:
    fields = {}
    for name in names:
        if (field := review.scheme.field(name)) is None:
            raise NotFound(f"The scheme has no field '{name}'.")
        if field.type.has_rows:
            raise TagwrightError(f"'{field.name}' is a records field. Its rows have no score, so cannot be audited.")
        fields[field.id] = field
    return list(fields.values()) or [field for field in review.scheme.fields if not field.type.has_rows]


def _attempt(earlier: Sequence[Audit]) -> int:
    """One more than the audits since the last whose acceptance stands."""
    return next((at for at, each in enumerate(reversed(earlier), 1) if each.outcome == "accepted"), len(earlier) + 1)


def _forecast(plan: Plan, draws: Sequence[Draw], suggestions: int) -> Forecast:
    aim = f"{share(plan.precision)} precision at {share(plan.confidence)} confidence"
    again = f" This is attempt {plan.attempt}, which needs more checks than a first." * (plan.attempt > 1)
    _, prospect = standing(plan, [draw.score for draw in draws], ["open"] * len(draws))
    if prospect:
        saved = sum(draw.score >= prospect.threshold for draw in draws) - prospect.checks
        message = (
            f"For {aim}, expect to check about {prospect.checks} of the {counted(suggestions, 'open suggestion')}. "
            f"If the bound then holds, about {saved} others can be accepted unchecked.{again}"
        )
        return Forecast(worthwhile=True, message=message, suggestions=suggestions, checks=prospect.checks, saved=saved)
    if suggestions < (fewest := fewest_suggestions(plan.precision, plan.confidence, plan.attempt)):
        message = (
            f"There are too few papers for an audit to save work. Even if every one is right, {aim} takes about "
            f"{fewest} open suggestions, and the review has {suggestions}.{again}"
        )
    else:
        message = (
            f"An audit is unlikely to save work: of {counted(suggestions, 'open suggestion')}, too few are sure enough "
            f"for {aim}. Ask for less, or check more papers for the model to learn from.{again}"
        )
    return Forecast(worthwhile=False, message=message, suggestions=suggestions)
