"""Routes about several coders."""

from pydantic import BaseModel, Field

from tagwright.coders.agreement import ReviewAgreement, review_agreement
from tagwright.coders.opinions import record_consensus
from tagwright.reviews.views.paper import PaperView, paper_view
from tagwright.store import papers, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright_core.engines.base import Row

router = Router()


class Consensus(BaseModel, extra="forbid"):
    field: str
    labels: list[str] = Field([], max_length=500)
    rows: list[Row] = Field([], max_length=500, description="All the rows of a records field.")
    none_applies: bool = False
    coder: str = Field("", max_length=200, description="Who records it.")
    seen: str = Field("", description="The `seen` of the conflict, field or paper in view; refused if since changed.")


@router.route("GET", "/reviews/{review_id}/agreement")
def get_agreement(service: Service, review_id: int) -> ReviewAgreement:
    """Agreement between coders on each field, and the conflicts that have no consensus yet."""
    return review_agreement(service.workspace.db, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/papers/{paper_id}/consensus")
def post_consensus(service: Service, paper_id: int, body: Consensus) -> PaperView:
    """Records the whole value that coders agreed on for one field; its tags follow in Zotero."""
    workspace = service.workspace
    review = reviews.get(workspace.db, papers.get(workspace.db, paper_id).review_id)
    value = body.field, body.labels, body.rows, body.none_applies
    record_consensus(workspace.db, review, paper_id, *value, body.coder, seen=body.seen)
    view = paper_view(workspace.db, paper_id)
    service.hurry(review.id)
    return view
