"""Routes for audited acceptance. A drawn suggestion is answered by an ordinary action on its paper."""

from pydantic import BaseModel, Field, NonNegativeInt

from tagwright.reviews.auditing import running, starting
from tagwright.reviews.auditing.running import Audits, OpenAudit
from tagwright.reviews.auditing.starting import Forecast, Wish
from tagwright.store import reviews
from tagwright.sync.audits import engine_identity
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class DrawsRequest(BaseModel, extra="forbid"):
    skip: list[NonNegativeInt] = Field([], max_length=10_000, description="Draws to pass over; they count as wrong.")


class Draws(BaseModel):
    open: OpenAudit | None


class AcceptRequest(BaseModel, extra="forbid"):
    suggestions: int | None = Field(None, description="How many the offer in view had; refused if it has changed.")


class TakeBackRequest(BaseModel, extra="forbid"):
    audit: int | None = Field(None, description="If absent, what every audit accepted.")


@router.route("GET", "/reviews/{review_id}/audit")
def get_audits(service: Service, review_id: int) -> Audits:
    """The audit under way, and the certificates of earlier ones."""
    return running.overview(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/audit/forecast")
def forecast_audit(service: Service, review_id: int, body: Wish) -> Forecast:
    """What an audit is likely to cost and save. Nothing is drawn."""
    return starting.forecast(service.workspace, reviews.get(service.workspace.db, review_id), body)


@router.route("POST", "/reviews/{review_id}/audit")
def start_audit(service: Service, review_id: int, body: Wish) -> Audits:
    """Draws the sample, unless an audit would save no work."""
    starting.start(service.workspace, reviews.get(service.workspace.db, review_id), body)
    return get_audits(service, review_id)


@router.route("POST", "/reviews/{review_id}/audit/next")
def get_draws(service: Service, review_id: int, body: DrawsRequest) -> Draws:
    """How the audit stands, with the suggestions to check next."""
    workspace, review = service.workspace, reviews.get(service.workspace.db, review_id)
    return Draws(open=running.open_audit(workspace.db, review, engine_identity(workspace, review), body.skip))


@router.route("POST", "/reviews/{review_id}/audit/accept")
def accept_audited(service: Service, review_id: int, body: AcceptRequest) -> Audits:
    """Accepts, as unchecked, the suggestions that the bound covers."""
    running.accept(service.workspace, reviews.get(service.workspace.db, review_id), body.suggestions)
    return _changed(service, review_id)


@router.route("POST", "/reviews/{review_id}/audit/cancel")
def cancel_audit(service: Service, review_id: int) -> Audits:
    """Ends the audit without accepting anything."""
    running.cancel(service.workspace.db, reviews.get(service.workspace.db, review_id))
    return get_audits(service, review_id)


@router.route("POST", "/reviews/{review_id}/audit/take-back")
def take_back_audited(service: Service, review_id: int, body: TakeBackRequest) -> Audits:
    """Makes suggestions again of what was accepted and has not been checked since."""
    running.take_back(service.workspace.db, reviews.get(service.workspace.db, review_id), body.audit)
    return _changed(service, review_id)


def _changed(service: Service, review_id: int) -> Audits:
    service.hurry(review_id)
    return get_audits(service, review_id)
