"""Routes for the dashboard, and for whoever opens it."""

from flask import current_app, request, url_for
from pydantic import BaseModel, Field

from tagwright.errors import NotFound
from tagwright.reviews.views.files import paper_files
from tagwright.reviews.views.paper import PaperView, paper_view
from tagwright.store import audits, codings, holds, papers, queue, reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class LinkRequest(BaseModel, extra="forbid"):
    paper_id: int | None = Field(None, ge=1, lt=2**63, description="Open this paper instead of the overview.")


class Link(BaseModel):
    url: str


class TextPart(BaseModel):
    heading: str
    text: str


class PaperText(BaseModel):
    parts: list[TextPart]
    version: str = Field(description="The `text_version` of quotes from this text.")


class FileView(BaseModel):
    name: str
    pdf: bool
    as_read: bool = Field(description="The places of the paper's quotes are places in this file.")


class PaperFiles(BaseModel):
    files: list[FileView]
    problem: str = Field("", description="Why there are none.")


@router.route("POST", "/reviews/{review_id}/dashboard")
def open_dashboard(service: Service, review_id: int, body: LinkRequest) -> Link:
    """A link that lets one browser into the dashboard. It works once, within five minutes."""
    review = reviews.get(service.workspace.db, review_id)
    if body.paper_id is None:
        destination = url_for("dashboard.overview", review_id=review.id)
    elif papers.get(service.workspace.db, body.paper_id).review_id == review.id:
        destination = url_for("dashboard.check", review_id=review.id, paper=body.paper_id)
    else:
        raise NotFound(f"The review '{review.name}' has no paper {body.paper_id}.")
    return _link(destination)


@router.route("POST", "/dashboard")
def open_any_dashboard(service: Service) -> Link:
    """A link that works once, to the start page, the only review, or the list of several."""
    return _link(url_for("dashboard.home"))


@router.route("GET", "/papers/{paper_id}/text")
def get_paper_text(service: Service, paper_id: int) -> PaperText:
    """The text that the paper's quotes come from. It is empty until the paper has been read."""
    text = codings.text(service.workspace.db, papers.get(service.workspace.db, paper_id).id)
    parts = text.parts(appendices=True) if text else []
    version = text.text_version if text else ""
    return PaperText(parts=[TextPart(heading=part.heading, text=part.text) for part in parts], version=version)


@router.route("GET", "/papers/{paper_id}/files")
def get_paper_files(service: Service, paper_id: int) -> PaperFiles:
    """The paper's own file, then its supplements."""
    paper = papers.get(service.workspace.db, paper_id)
    try:
        files = paper_files(service.workspace, paper.id)
    except NotFound as error:
        return PaperFiles(files=[], problem=str(error))
    return PaperFiles(files=[FileView(name=each.name, pdf=each.is_pdf, as_read=each.as_read) for each in files])


@router.route("POST", "/papers/{paper_id}/refresh")
def refresh_paper(service: Service, paper_id: int) -> PaperView:
    """Queues new suggestions if nobody has begun the paper and its own are out of date; `queued` says so."""
    db = service.workspace.db
    paper = papers.get(db, paper_id)
    review = reviews.get(db, paper.review_id)
    stalled = review.paused or review.problem or review.engine_problem or audits.is_frozen(db, paper.id)
    if not (paper.begun or stalled or holds.holding(db, paper.id)) and codings.is_out_of_date(
        db, review.id, paper.coding_id
    ):
        queue.put_first(db, paper.id)
        service.hurry(paper.review_id)
    return paper_view(service.workspace.db, paper.id)


def _link(destination: str) -> Link:
    return Link(url=current_app.extensions["logins"].link(f"http://{request.host}", destination))
