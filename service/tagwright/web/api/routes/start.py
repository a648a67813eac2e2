"""Routes that begin a review: the add-on, Zotero's collections, folders, and the preview."""

from typing import Any, Self

from flask import request
from pydantic import BaseModel, Field, model_validator

from tagwright.demo.keeping import refuse_in_demo
from tagwright.domain.review import FolderSource, Location, Review
from tagwright.reviews import folders, manage, starting
from tagwright.reviews.folders import FolderListing
from tagwright.reviews.manage import Preview
from tagwright.reviews.starting import CollectionKey, ZoteroAccess
from tagwright.store import reviews
from tagwright.web.addon.package import offer_pairing, write_xpi
from tagwright.web.api.files import Download, download
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service
from tagwright_core.scheme_files import scheme_from_data

router = Router()


class FolderPath(BaseModel, extra="forbid"):
    folder: str = Field("", max_length=4096, description="By default the user's home folder.")


class WantedReview(BaseModel, extra="forbid"):
    collection: CollectionKey | None = None
    subcollections: bool = True
    folder: str | None = Field(None, max_length=4096, description="Instead of a collection.")
    scheme: dict[str, Any] = Field(description="What a scheme file would hold, as `POST /codebooks/read` gives it.")
    name: str = Field("", description="By default the collection's or the folder's.")
    blind_share: float = Field(0, ge=0, le=1, description="Of the papers, now and as more enter.")

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.collection is None) == (self.folder is None):
            raise ValueError("give either a collection or a folder")
        return self


class NewReviewPreview(BaseModel):
    preview: Preview


class StartedReview(BaseModel):
    id: int
    name: str


@router.route("POST", "/zotero/access")
def look_for_zotero(service: Service) -> ZoteroAccess:
    """Whether Zotero can be read and written to, and its collections. A new add-on can pair from now on."""
    _offer_pairing(service)
    return starting.zotero_access(service.workspace)


@router.route("POST", "/zotero/key")
def ask_zotero_for_key(service: Service) -> ZoteroAccess:
    """Has Zotero 10 ask whether Tagwright may write without the add-on, and waits for the person's answer."""
    refuse_in_demo(service.workspace)
    starting.ask_for_key(service.workspace)
    for review in reviews.every(service.workspace.db):
        service.hurry(review.id)
    return starting.zotero_access(service.workspace)


@router.route("POST", "/zotero/addon")
def download_addon(service: Service) -> Download:
    """The add-on, which holds no secret."""
    _offer_pairing(service)
    return download("tagwright.xpi", lambda path: write_xpi(path.parent))


# A POST, so that the cookie alone does not show what is on the disk.
@router.route("POST", "/folders")
def list_folders(service: Service, body: FolderPath) -> FolderListing:
    """The folders inside one of the service's machine."""
    return folders.list_folder(body.folder)


@router.route("POST", "/reviews/preview")
def preview_new_review(service: Service, body: WantedReview) -> NewReviewPreview:
    """What starting this review would touch. Nothing is stored or written."""
    return NewReviewPreview(preview=manage.preview_review(service.workspace, _draft(service, body)))


@router.route("POST", "/reviews")
def start_new_review(service: Service, body: WantedReview) -> StartedReview:
    """Starts a review, and its first pass. If another uses its field names, its own name becomes their prefix."""
    review = starting.start_review(service.workspace, _draft(service, body), body.blind_share)
    service.hurry(review.id)
    return StartedReview(id=review.id, name=review.name)


def _draft(service: Service, body: WantedReview) -> Review:
    workspace = service.workspace
    refuse_in_demo(workspace)
    source: Location
    if body.collection:
        source = starting.collection_source(workspace, body.collection, body.subcollections)
    else:
        source = FolderSource(path=folders.folder_at(body.folder or ""))
    name = body.name.strip() or starting.default_name(source)
    return starting.draft_apart(workspace, name, source, scheme_from_data(body.scheme, name))


def _offer_pairing(service: Service) -> None:
    refuse_in_demo(service.workspace)
    offer_pairing(service.workspace.home, int(request.environ["SERVER_PORT"]))
