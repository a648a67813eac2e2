"""Routes about whole reviews."""

from importlib.metadata import version

from pydantic import BaseModel, Field

from tagwright.reviews import manage
from tagwright.reviews.views.listing import PaperLine, paper_lines
from tagwright.reviews.views.status import ReviewStatus, review_status
from tagwright.store import holds, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright_core.scheme import Scheme

router = Router()


class ServiceStatus(BaseModel):
    version: str
    reviews: list[ReviewStatus]


class PapersQuery(BaseModel, extra="forbid"):
    key: str | None = Field(None, description="Only the paper with this Zotero key.")
    limit: int = Field(100, ge=1, le=10_000)
    offset: int = Field(0, ge=0, le=10**9)


class Papers(BaseModel):
    papers: list[PaperLine]


class SyncRequest(BaseModel, extra="forbid"):
    refresh: bool = Field(False, description="Also replace the suggestions on untouched papers.")


class HoldDecision(BaseModel, extra="forbid"):
    outcome: holds.Outcome


@router.route("GET", "/status")
def get_status(service: Service) -> ServiceStatus:
    """What is going on in every review."""
    workspace = service.workspace
    statuses = [review_status(workspace, review) for review in reviews.every(workspace.db)]
    return ServiceStatus(version=version("tagwright"), reviews=statuses)


@router.route("GET", "/reviews/{review_id}")
def get_review(service: Service, review_id: int) -> ReviewStatus:
    """What is going on in one review."""
    return review_status(service.workspace, reviews.get(service.workspace.db, review_id))


@router.route("GET", "/reviews/{review_id}/scheme")
def get_scheme(service: Service, review_id: int) -> Scheme:
    """The review's fields and labels."""
    return reviews.get(service.workspace.db, review_id).scheme


@router.route("GET", "/reviews/{review_id}/papers")
def list_papers(service: Service, review_id: int, query: PapersQuery) -> Papers:
    """The papers that are in the review, in the order in which they entered."""
    review = reviews.get(service.workspace.db, review_id)
    return Papers(papers=paper_lines(service.workspace.db, review, query.key, query.limit, query.offset))


@router.route("POST", "/reviews/{review_id}/sync")
def sync_review(service: Service, review_id: int, body: SyncRequest) -> ReviewStatus:
    """Starts a pass now, and answers without waiting for it."""
    service.hurry(reviews.get(service.workspace.db, review_id).id, refresh=body.refresh)
    return get_review(service, review_id)


@router.route("POST", "/reviews/{review_id}/retry")
def retry_failures(service: Service, review_id: int) -> ReviewStatus:
    """Tries at once whatever has failed."""
    manage.retry(service.workspace, reviews.get(service.workspace.db, review_id))
    service.hurry(review_id)
    return get_review(service, review_id)


@router.route("POST", "/holds/{hold_id}")
def decide_hold(service: Service, hold_id: int, body: HoldDecision) -> ReviewStatus:
    """Applies a held change, as checked or as unchecked, or dismisses it."""
    review = manage.decide_hold(service.workspace.db, hold_id, body.outcome)
    service.hurry(review.id)
    return get_review(service, review.id)
