"""The route for a paper's history."""

from pydantic import BaseModel

from tagwright.reviews.views.history import Event, paper_history
from tagwright.store import papers, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class History(BaseModel):
    events: list[Event]


@router.route("GET", "/papers/{paper_id}/history")
def get_history(service: Service, paper_id: int) -> History:
    """What people decided, what models answered and how the scheme changed, newest first."""
    db = service.workspace.db
    return History(events=paper_history(db, reviews.get(db, papers.get(db, paper_id).review_id), paper_id))
