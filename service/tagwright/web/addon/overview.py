"""All that the add-on needs for its columns and menus, and for working while the service is down."""

from collections import defaultdict
from contextlib import suppress

from pydantic import BaseModel

from tagwright.domain.field_state import field_state
from tagwright.domain.review import CollectionSource, Review
from tagwright.errors import StorageError
from tagwright.reviews.views.status import HeldChange, held_changes
from tagwright.reviews.views.tallies import catch_up
from tagwright.store import listings, papers, reviews, tallies
from tagwright.store.database import Database
from tagwright.store.states import load
from tagwright.web.addon.package import VERSION
from tagwright_connector.tags import Marks, Status
from tagwright_core.scheme import Scheme
from tagwright_core.scheme_files import shipped_schemes

_COUNTED_AT_ONCE = 100  # so that a column shows what was just decided; the service counts the rest meanwhile


class ExtractedValue(BaseModel):
    value: str
    suggested: bool  # or accepted in bulk: no person has checked it


class PaperRow(BaseModel):
    """Labels are left out: the add-on reads them from the item's tags."""

    id: int
    key: str
    status: Status | None
    queued: bool
    excluded: bool = False
    rows: dict[str, int]  # how many each settled records field has
    values: dict[str, ExtractedValue]  # of number and text fields, which have no tags


class AddonReview(BaseModel):
    id: int
    name: str
    source: CollectionSource
    prefix: str
    marks: Marks
    scheme: Scheme
    screening: bool
    paused: bool
    held: list[HeldChange]
    papers: list[PaperRow]  # none for screening, where they can be 50,000; the add-on goes by the collection


class Overview(BaseModel):
    addon_version: str  # of the add-on that comes with this service
    schemes: list[str]
    reviews: list[AddonReview]


def overview(db: Database) -> Overview:
    return Overview(
        addon_version=VERSION,
        schemes=list(shipped_schemes()),
        reviews=[
            AddonReview(
                id=review.id,
                name=review.name,
                source=review.source,
                prefix=review.prefix,
                marks=review.marks,
                scheme=review.scheme,
                screening=review.screening,
                paused=review.paused,
                held=held_changes(db, review),
                papers=[] if review.screening else _papers(db, review),
            )
            for review in reviews.every(db)
            if isinstance(review.source, CollectionSource)
        ],
    )


def _papers(db: Database, review: Review) -> list[PaperRow]:
    counts = _row_counts(db, review)
    values: dict[int, dict[str, ExtractedValue]] = defaultdict(dict)
    rows = listings.lines(db, review.id)
    if extracted := {field.name for field in review.scheme.fields if field.type.extracted}:
        with suppress(StorageError):
            catch_up(db, _COUNTED_AT_ONCE)
        for paper_id, facet, name, given_by in tallies.labels_of(db, (row["id"] for row in rows)):
            if facet in extracted:
                values[paper_id].setdefault(facet, ExtractedValue(value=name, suggested=given_by != "person"))
    excluded = [
        PaperRow(id=paper.id, key=paper.key, status=None, queued=False, excluded=True, rows={}, values={})
        for paper in papers.excluded(db, review.id)
        if paper.listed
    ]
    return [PaperRow(**row, rows=counts.get(row["id"], {}), values=values[row["id"]]) for row in rows] + excluded


def _row_counts(db: Database, review: Review) -> dict[int, dict[str, int]]:
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for field in (field for field in review.scheme.fields if field.type.has_rows):
        for paper_id in listings.judged_on(db, review.id, field.id):
            if (state := field_state(load(db, review, paper_id), field)).settled:
                counts[paper_id][field.name] = len(state.judgement.rows)
    return counts
