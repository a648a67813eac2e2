"""Routes for what the Overview offers when something stands in a review's way."""

from pydantic import BaseModel, Field

from tagwright.errors import Conflict
from tagwright.reviews import manage
from tagwright.reviews.folders import folder_at
from tagwright.reviews.views.status import ReviewStatus
from tagwright.store import reviews
from tagwright.web.api.router import Router
from tagwright.web.api.routes.reviews import get_review
from tagwright.web.scheduler import Service

router = Router()


class Adoption(BaseModel, extra="forbid"):
    seen: str = Field(description="From the list that was shown. If it has changed since, the answer is 409.")


class Relocation(BaseModel, extra="forbid"):
    folder: str = Field(max_length=4096)
    partly: bool = Field(False, description="Go on though some papers are not there; otherwise the answer is 409.")


@router.route("GET", "/reviews/{review_id}/adoption")
def list_labels_from_before(service: Service, review_id: int) -> manage.Adoptable:
    """The tags that papers came with, which count as nobody's until they are adopted."""
    return manage.adoptable(service.workspace.db, reviews.get(service.workspace.db, review_id))


@router.route("POST", "/reviews/{review_id}/adoption")
def adopt_labels(service: Service, review_id: int, body: Adoption) -> ReviewStatus:
    """Records those tags as the person's verdicts."""
    db = service.workspace.db
    with db.transaction():
        if manage.adoptable(db, review := reviews.get(db, review_id)).seen != body.seen:
            raise Conflict("The tags have changed since this list was shown, so nothing was recorded. Reload it.")
        manage.adopt(db, review)
    service.hurry(review_id)
    return get_review(service, review_id)


@router.route("POST", "/reviews/{review_id}/takeover")
def take_over_review(service: Service, review_id: int) -> ReviewStatus:
    """Keeps a collection that another Tagwright kept, or one whose state was lost."""
    manage.take_over(service.workspace, reviews.get(service.workspace.db, review_id))
    service.hurry(review_id)
    return get_review(service, review_id)


@router.route("POST", "/reviews/{review_id}/folder")
def relocate_review(service: Service, review_id: int, body: Relocation) -> ReviewStatus:
    """Points a review at the folder to which its PDFs have moved."""
    workspace, folder = service.workspace, folder_at(body.folder)
    review = reviews.get(workspace.db, review_id)
    found = manage.papers_found_in(workspace, review, folder)
    if (warning := manage.left_behind(workspace.db, review, found)) and not body.partly:
        raise Conflict(warning)
    manage.relocate(workspace, review, folder)
    service.hurry(review_id)
    return get_review(service, review_id)
