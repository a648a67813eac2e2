"""Routes that the Zotero add-on needs beyond the general ones."""

from pydantic import BaseModel, Field

from tagwright.reviews import manage, starting
from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.starting import CollectionKey
from tagwright.reviews.views.listing import next_paper
from tagwright.reviews.views.paper import PaperView, paper_view
from tagwright.screening import turns
from tagwright.screening.advice import Screened
from tagwright.screening.turns import Turn
from tagwright.store import papers, reviews
from tagwright.web.addon import checking
from tagwright.web.addon.overview import Overview, overview
from tagwright.web.api.router import Router
from tagwright.web.api.routes.dashboard import refresh_paper
from tagwright.web.scheduler import Service
from tagwright_core.scheme_files import load_scheme

router = Router()
_REFRESH_PATIENCE = 2.0  # seconds that a person is kept waiting for fresher suggestions


class Noted(BaseModel):
    pass


class TagsWritten(BaseModel):
    written: bool  # if not, a pass has been started to do it


class UpcomingRequest(BaseModel, extra="forbid"):
    skip: list[int] = Field([], max_length=10_000, description="Papers not to offer, such as the one in view.")


class Upcoming(BaseModel):
    paper: PaperView | None


class AttachmentChoice(BaseModel, extra="forbid"):
    key: str = Field(max_length=8, description="The attachment's key; empty for the automatic choice.")


class AttachmentChosen(BaseModel):
    previous: str


class NewReview(BaseModel, extra="forbid"):
    group: int | None = Field(None, ge=1, description="The group's number; none for the user's own library.")
    collection_key: str = Field(pattern=r"^[A-Z0-9]{8}$")
    scheme: str = Field(max_length=4096, description="A shipped scheme's name, or the path of a scheme file.")
    name: str = Field(min_length=1, max_length=100)
    start: bool = Field(False, description="Without this, only the preview is made.")


class ReviewPreview(BaseModel):
    id: int | None
    papers: int
    with_file: int
    with_labels: int
    example_tags: list[str]
    warnings: list[str]  # what the scheme's file holds that is not read


@router.route("GET", "/addon/overview")
def addon_overview(service: Service) -> Overview:
    """Every review of a collection, with its scheme and a row for each paper."""
    return overview(service.workspace.db)


@router.route("POST", "/addon/changes")
def addon_changes(service: Service) -> Noted:
    """Says that something changed in Zotero, so that a pass starts now."""
    for review in reviews.every(service.workspace.db):
        service.hurry(review.id)
    return Noted()


@router.route("POST", "/addon/papers/{paper_id}/actions")
def addon_action(service: Service, paper_id: int, body: Action) -> PaperView:
    """Records a decision without starting a pass; ask for its tags next."""
    act(service.workspace.db, paper_id, body)
    return paper_view(service.workspace.db, paper_id)


@router.route("POST", "/addon/papers/{paper_id}/actions/{action_id}/undo")
def addon_undo(service: Service, paper_id: int, action_id: str) -> PaperView:
    """Takes back the paper's latest action without starting a pass; ask for its tags next."""
    undo_action(service.workspace.db, paper_id, action_id)
    return paper_view(service.workspace.db, paper_id)


@router.route("POST", "/addon/papers/{paper_id}/tags")
def addon_write_tags(service: Service, paper_id: int) -> TagsWritten:
    """Writes one paper's tags now. Its note follows at the next pass."""
    if not (written := checking.write_tags_now(service.workspace, paper_id)):
        service.hurry(papers.get(service.workspace.db, paper_id).review_id)
    return TagsWritten(written=written)


@router.route("POST", "/addon/papers/{paper_id}/attachment")
def addon_choose_attachment(service: Service, paper_id: int, body: AttachmentChoice) -> AttachmentChosen:
    """Chooses the file that is read as the paper."""
    paper = papers.get(service.workspace.db, paper_id)
    checking.choose_attachment(service.workspace, paper_id, body.key)
    service.hurry(paper.review_id)
    return AttachmentChosen(previous=paper.chosen_attachment)


@router.route("POST", "/addon/reviews/{review_id}/next")
def addon_next(service: Service, review_id: int, body: UpcomingRequest) -> Upcoming:
    """The paper most worth checking next. If nobody has begun it, it is first coded afresh."""
    workspace = service.workspace
    review = reviews.get(workspace.db, review_id)
    if (paper_id := next_paper(workspace.db, review, body.skip)) is None:
        return Upcoming(paper=None)
    can_code = not (review.paused or review.problem or review.engine_problem)
    if can_code and refresh_paper(service, paper_id).queued:
        checking.await_coding(workspace, paper_id, _REFRESH_PATIENCE)
    return Upcoming(paper=paper_view(workspace.db, paper_id))


@router.route("GET", "/addon/reviews/{review_id}/records/{key}")
def addon_record(service: Service, review_id: int, key: str) -> Turn:
    """The record that a Zotero item is in a screening review; none if no pass has met the item yet."""
    db = service.workspace.db
    review = turns.require_screening(db, review_id)
    if paper := papers.find(db, review_id, key):
        return turns.turn_of(service.workspace, paper.id)
    return Turn(record=None, preparing=False, screening=turns.summary(review, Screened(db, review_id)))


@router.route("POST", "/addon/reviews")
def addon_start_review(service: Service, body: NewReview) -> ReviewPreview:
    """Previews or starts a review. If another review uses its field names, its own name becomes their prefix."""
    warnings: list[str] = []
    workspace, scheme = service.workspace, load_scheme(body.scheme, warn=warnings.append)
    source = starting.collection_source(workspace, CollectionKey(group=body.group, key=body.collection_key))
    draft = starting.draft_apart(workspace, body.name, source, scheme)
    preview = manage.preview_review(workspace, draft)
    review_id = starting.start_review(workspace, draft).id if body.start else None
    if review_id is not None:
        service.hurry(review_id)
    return ReviewPreview(
        id=review_id,
        papers=preview.papers,
        with_file=preview.with_file,
        with_labels=preview.with_labels,
        example_tags=preview.example_tags,
        warnings=warnings,
    )
