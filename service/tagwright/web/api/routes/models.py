"""Routes about a review's models and their training."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from tagwright.retraining import teaching, training, versions
from tagwright.retraining.teaching import Offer, Teaching
from tagwright.retraining.versions import Models
from tagwright.store import models, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class ModelChange(BaseModel, extra="forbid"):
    action: models.Action
    version: str = Field("", description="The version to promote.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.version) != (self.action == "promote"):
            raise ValueError("promote takes a version, and no other action does")
        return self


class Outage(BaseModel):
    problem: str = Field(description="Empty if its server answers, or if there is no language model.")


class Consent(BaseModel, extra="forbid"):
    recipient: str | None = Field(description="That of the offer which was shown; null withdraws the consent.")


@router.route("GET", "/reviews/{review_id}/models")
def get_models(service: Service, review_id: int) -> Models:
    """The review's model versions with their cards and scores, and its last training."""
    return versions.overview(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/models")
def change_model(service: Service, review_id: int, body: ModelChange) -> Models:
    """Promotes a version without the gate, rolls back, freezes or unfreezes. Untouched papers are then recoded."""
    versions.change(service.workspace, reviews.get(service.workspace.db, review_id), body.action, body.version)
    service.hurry(review_id)
    return get_models(service, review_id)


@router.route("POST", "/reviews/{review_id}/train")
def train_review(service: Service, review_id: int) -> Models:
    """Starts training unless it is under way, and answers without waiting; `last_training` shows the progress."""
    training.request(service.workspace, reviews.get(service.workspace.db, review_id))
    service.hurry(review_id)
    return get_models(service, review_id)


@router.route("POST", "/reviews/{review_id}/train/cancel")
def cancel_training(service: Service, review_id: int) -> Models:
    """Stops the training under way, and keeps its checkpoint."""
    training.cancel(service.workspace, reviews.get(service.workspace.db, review_id))
    return get_models(service, review_id)


@router.route("GET", "/reviews/{review_id}/models/outage")
def get_outage(service: Service, review_id: int) -> Outage:
    """Asks the server of the review's language model whether it is there. Sends no text."""
    return Outage(problem=versions.outage(service.workspace, reviews.get(service.workspace.db, review_id)))


@router.route("GET", "/teacher/offer")
def get_teacher_offer(service: Service) -> Offer:
    """What the connected model would be sent as the teacher of reasoning traces, and what that would cost."""
    return teaching.offer(service.workspace)


@router.route("POST", "/teacher")
def choose_teacher(service: Service, body: Consent) -> Teaching:
    """Lets the connected model teach in every review, or stops it."""
    if body.recipient is None:
        teaching.withdraw(service.workspace)
    else:
        teaching.allow(service.workspace, body.recipient)
    return teaching.teaching(service.workspace.config)
