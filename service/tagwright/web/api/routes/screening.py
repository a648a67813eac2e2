"""Routes for screening one record after another."""

from pydantic import BaseModel, Field

from tagwright.reviews.actions import undo_action
from tagwright.screening import model_views, turns
from tagwright.screening.advice import Screened
from tagwright.screening.model_views import MOST_AT_ONCE, Estimate
from tagwright.screening.turns import Decision, Screening, Turn, require_screening
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class TurnRequest(BaseModel, extra="forbid"):
    deferred: bool = Field(False, description="Offer a deferred record, instead of the likeliest unscreened one.")
    after: int = Field(0, ge=0, description="The deferred record that was shown last.")


class ViewsRequest(BaseModel, extra="forbid"):
    records: int = Field(ge=0, le=MOST_AT_ONCE, description="How many records the model may read; 0 stops it.")


@router.route("GET", "/reviews/{review_id}/screening")
def get_screening(service: Service, review_id: int) -> Screening:
    """A screening review's criteria, counts, and advice on stopping."""
    db = service.workspace.db
    return turns.summary(require_screening(db, review_id), Screened(db, review_id))


@router.route("POST", "/reviews/{review_id}/screening/next")
def next_record(service: Service, review_id: int, body: TurnRequest) -> Turn:
    """The record to screen next."""
    review = require_screening(service.workspace.db, review_id)
    turn = turns.next_turn(service.workspace, review, body.deferred, body.after)
    if turn.preparing:
        service.records_changed(review)
    return turn


@router.route("GET", "/records/{paper_id}")
def get_record(service: Service, paper_id: int) -> Turn:
    """One record of a screening review."""
    return turns.turn_of(service.workspace, paper_id)


@router.route("POST", "/records/{paper_id}/decisions")
def decide_record(service: Service, paper_id: int, body: Decision) -> Turn:
    """Includes, excludes or defers the record, and gives the next one."""
    review = turns.review_of(service.workspace.db, paper_id)
    turns.decide(service.workspace, review, paper_id, body)
    turn = turns.next_turn(service.workspace, review, body.deferred, paper_id)
    service.records_changed(review)
    return turn


@router.route("POST", "/records/{paper_id}/decisions/{decision_id}/undo")
def undo_decision(service: Service, paper_id: int, decision_id: str) -> Turn:
    """Takes back the record's latest decision, and gives that record."""
    review = turns.review_of(service.workspace.db, paper_id)
    undo_action(service.workspace.db, paper_id, decision_id)
    turn = turns.turn_of(service.workspace, paper_id)
    service.records_changed(review)
    return turn


@router.route("POST", "/reviews/{review_id}/screening/model-views/estimate")
def estimate_model_views(service: Service, review_id: int, body: ViewsRequest) -> Estimate:
    """What the language model's view of so many records would cost."""
    return model_views.estimate(service.workspace, require_screening(service.workspace.db, review_id), body.records)


@router.route("POST", "/reviews/{review_id}/screening/model-views")
def allow_model_views(service: Service, review_id: int, body: ViewsRequest) -> Screening:
    """Has the language model read so many records, each shortly before it comes up. It decides none."""
    review = require_screening(service.workspace.db, review_id)
    service.screening.allow(review, body.records)
    service.records_changed(review)
    return get_screening(service, review_id)
