"""Routes for checking one paper."""

from pydantic import BaseModel, Field

from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.views.listing import next_paper
from tagwright.reviews.views.paper import PaperView, paper_view
from tagwright.store import papers, queue, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class NextRequest(BaseModel, extra="forbid"):
    skip: list[int] = Field([], max_length=10_000, description="Papers not to offer, such as the one in view.")


class Next(BaseModel):
    paper: PaperView | None


@router.route("GET", "/papers/{paper_id}")
def get_paper(service: Service, paper_id: int) -> PaperView:
    """A paper's suggestions, evidence and verdicts."""
    return paper_view(service.workspace.db, paper_id)


@router.route("POST", "/papers/{paper_id}/actions")
def post_action(service: Service, paper_id: int, body: Action) -> PaperView:
    """Records a person's decision; its tags follow in Zotero."""
    act(service.workspace.db, paper_id, body)
    return _changed(service, paper_id)


@router.route("POST", "/papers/{paper_id}/actions/{action_id}/undo")
def post_undo(service: Service, paper_id: int, action_id: str) -> PaperView:
    """Takes back the paper's latest action."""
    undo_action(service.workspace.db, paper_id, action_id)
    return _changed(service, paper_id)


@router.route("POST", "/papers/{paper_id}/code")
def code_again(service: Service, paper_id: int) -> PaperView:
    """Queues the paper to be coded again. If a person has begun it, suggestions are only added."""
    queue.put(service.workspace.db, papers.get(service.workspace.db, paper_id).id, "requested")
    return _changed(service, paper_id)


@router.route("POST", "/reviews/{review_id}/next")
def get_next(service: Service, review_id: int, body: NextRequest) -> Next:
    """The paper most worth checking next."""
    paper_id = next_paper(service.workspace.db, reviews.get(service.workspace.db, review_id), body.skip)
    return Next(paper=paper_view(service.workspace.db, paper_id) if paper_id else None)


def _changed(service: Service, paper_id: int) -> PaperView:
    view = paper_view(service.workspace.db, paper_id)
    service.hurry(view.review_id)
    return view
