"""Starting a screening review, changing its criteria, and starting the coding review that follows it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tagwright.domain.review import CollectionSource, FolderSource, Location, RecordsSource, Review
from tagwright.domain.screening import DECISION, REASON, field_of, screening_scheme
from tagwright.errors import Conflict, NotFound
from tagwright.reviews import manage, starting
from tagwright.store import changes, reviews
from tagwright.store.database import Database
from tagwright.sync import run
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Scheme

CRITERIA_CHANGED = "The criteria were changed."


def draft_screening(
    workspace: Workspace, name: str, criteria: str, reasons: Iterable[str], collection: CollectionSource | None = None
) -> Review:
    """Of a collection or, without one, of the records that will be imported."""
    name = name.strip() or (f"{starting.default_name(collection)[:90]} screening" if collection else "screening")
    scheme = screening_scheme(criteria, reasons)
    return starting.draft_apart(workspace, name, collection or RecordsSource(), scheme, screening=True)


def start_screening(workspace: Workspace, draft: Review) -> Review:
    """Stores the review and takes in its collection. Decisions that are in the items' tags already are counted."""
    review = starting.start_review(workspace, draft)
    run.exchange(workspace, review.id, run.Report(review.name), write=False)
    manage.adopt(workspace.db, review)
    return review


def set_criteria(db: Database, review: Review, criteria: str | None, reasons: Sequence[str] | None) -> Review:
    """Either can be left as it is. Decisions stay, with their reasons; the report says that the criteria changed."""
    with db.transaction():
        review = reviews.get(db, review.id)
        old, why = review.scheme, field_of(review.scheme, REASON)
        new = screening_scheme(old.description if criteria is None else criteria, reasons or ())
        if reasons is not None:  # a reason that stays keeps its id and former names
            labels = (why.label(each.name) or each for each in field_of(new, REASON).labels)
            parts = why.model_dump() | {"labels": tuple(dict.fromkeys(labels))}
            why = type(why).model_validate(parts)
        scheme = Scheme(name=old.name, description=new.description, fields=(field_of(old, DECISION), why))
        replace(review, scheme=scheme).convention.check_lengths()
        if scheme.description != old.description:
            changes.add(db, review.id, {}, [CRITERIA_CHANGED])
        if scheme.version != old.version:
            reviews.set_scheme(db, review.id, scheme, db.now())
    return reviews.get(db, review.id)


def screening_of(db: Database, review: Review) -> Review:
    """The review itself if it screens, or else the one that its papers came through."""
    if review.screening:
        return review
    if review.source.screened_by:
        return reviews.get(db, review.source.screened_by)
    raise NotFound(f"'{review.name}' is not a screening review; `tagwright screen start` begins one.")


def coding_of(db: Database, screening: Review) -> Review | None:
    return next((each for each in reviews.every(db) if each.source.screened_by == screening.id), None)


def start_coding(
    workspace: Workspace,
    screening: Review,
    scheme: Scheme,
    name: str = "",
    folder: Path | None = None,
    blind_share: float = 0,
) -> Review:
    """A review of the records that are included, now or later. `folder` is for imported records' full texts."""
    if following := coding_of(workspace.db, screening):
        raise Conflict(f"The included records go on to '{following.name}' already.")
    source: Location
    if isinstance(screening.source, CollectionSource):
        if folder:
            raise TagwrightError("The full texts of a Zotero collection are its items' attachments; give no folder.")
        source = screening.source.model_copy(update={"screened_by": screening.id})
    elif folder is None:
        raise TagwrightError("Name a folder for the PDFs of the included records; it may still be empty.")
    else:
        source = FolderSource(path=folder.expanduser().resolve(), screened_by=screening.id)
    draft = starting.draft_apart(workspace, name.strip() or f"{screening.name[:88]} full texts", source, scheme)
    if isinstance(source, FolderSource):
        try:
            source.path.mkdir(exist_ok=True)
        except OSError as error:
            raise TagwrightError(f"The folder {source.path} cannot be made: {error.strerror}.") from error
    return starting.start_review(workspace, draft, blind_share)
