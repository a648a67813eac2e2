"""Routes about the blind sample."""

from pydantic import BaseModel, Field

from tagwright.coders import blind
from tagwright.coders.blind import BlindSample
from tagwright.store import reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class BlindDraw(BaseModel, extra="forbid"):
    size: int | None = Field(None, ge=1, description="Draw until the sample has this many papers.")
    share: float | None = Field(None, ge=0, le=1, description="Draw this share of the papers as they enter.")
    withdraw: bool = Field(False, description="If too few are without suggestions, withdraw those of others.")


@router.route("GET", "/reviews/{review_id}/blind")
def get_blind_sample(service: Service, review_id: int) -> BlindSample:
    """The papers whose suggestions are, or were, withheld until a person had coded them."""
    return blind.blind_sample(service.workspace.db, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/blind")
def draw_blind_sample(service: Service, review_id: int, body: BlindDraw) -> BlindSample:
    """Draws blind papers now, or as they enter. Answers 409 if that needs `withdraw`."""
    review = reviews.get(service.workspace.db, review_id)
    if body.size:
        blind.draw_now(service.workspace, review, body.size, body.withdraw)
    if body.share is not None:
        blind.set_share(service.workspace.db, review, body.share)
    return get_blind_sample(service, review_id)
