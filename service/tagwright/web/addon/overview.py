"""All that the add-on needs for its columns and menus, and for working while the service is down."""

from collections import defaultdict

from pydantic import BaseModel

from tagwright.reviews.views.status import HeldChange
from tagwright.store import holds, reviews
from tagwright.store.reviews import CollectionSource, Review
from tagwright.sync.editing import load
from tagwright.workspace import Workspace
from tagwright_connector.tags import Marks, Status
from tagwright_core.scheme import Scheme
from tagwright_core.scheme_files import shipped_schemes


class PaperRow(BaseModel):
    """Labels are left out: the add-on reads them from the item's tags."""

    id: int
    key: str
    status: Status | None
    queued: bool
    rows: dict[str, int]  # how many each settled records field has


class AddonReview(BaseModel):
    id: int
    name: str
    source: CollectionSource
    prefix: str
    marks: Marks
    scheme: Scheme
    paused: bool
    held: list[HeldChange]
    papers: list[PaperRow]


class Overview(BaseModel):
    schemes: list[str]
    reviews: list[AddonReview]


def overview(workspace: Workspace) -> Overview:
    return Overview(
        schemes=list(shipped_schemes()),
        reviews=[
            AddonReview(
                id=review.id,
                name=review.name,
                source=review.source,
                prefix=review.prefix,
                marks=review.marks,
                scheme=review.scheme,
                paused=review.paused,
                held=[
                    HeldChange(id=hold.id, kind=hold.kind, summary=hold.summary, papers=len(hold.tags))
                    for hold in holds.standing(workspace.db, review.id)
                    if hold.outcome is None
                ],
                papers=_papers(workspace, review),
            )
            for review in reviews.every(workspace.db)
            if isinstance(review.source, CollectionSource)
        ],
    )


def _papers(workspace: Workspace, review: Review) -> list[PaperRow]:
    counts = _row_counts(workspace, review)
    found = workspace.db.execute(
        """SELECT id, key, status, id IN (SELECT paper_id FROM jobs) AS queued FROM papers
           WHERE review_id = ? AND present ORDER BY id""",
        review.id,
    )
    return [PaperRow(**row, rows=counts.get(row["id"], {})) for row in found]


def _row_counts(workspace: Workspace, review: Review) -> dict[int, dict[str, int]]:
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    for field in review.scheme.fields:
        if field.kind != "records":
            continue
        judged = workspace.db.execute(
            """SELECT DISTINCT paper_id FROM verdicts JOIN papers ON papers.id = paper_id
               WHERE review_id = ? AND field_id = ?""",
            review.id,
            field.id,
        )
        for (paper_id,) in judged.fetchall():
            if (judgement := load(workspace, review, paper_id).judgement(field)).settled:
                counts[paper_id][field.name] = len(judgement.rows)
    return counts
