"""Routes about a review's models and their training."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from tagwright.retraining import training, versions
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
