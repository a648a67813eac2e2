"""The papers that were excluded once their full text was read, and the files that no included record claims."""

from collections import Counter
from pathlib import Path

from pydantic import BaseModel, Field

from tagwright.domain.review import FolderSource, Review
from tagwright.domain.screening import REASON, USUAL_REASONS, field_of
from tagwright.sources.screened import IncludedRecords
from tagwright.store import papers, reviews
from tagwright.store.database import Database
from tagwright_core.names import fold

NOT_RETRIEVED = "not retrieved"  # the reason that has its own box in the flow diagram


class ExcludedPaper(BaseModel):
    id: int
    key: str
    title: str
    reason: str


class Exclusions(BaseModel):
    reasons: list[str] = Field(description="To choose from: those in use, and then the usual ones.")
    papers: list[ExcludedPaper]


class Wanted(BaseModel):
    key: str
    title: str
    doi: str


class FullTexts(BaseModel):
    folder: Path
    found: int
    missing: list[Wanted] = Field(description="Included records without a file, unless they are excluded.")
    strays: list[str] = Field(description="Files that belong to no included record, or could belong to several.")


def exclusions(db: Database, review: Review) -> Exclusions:
    found = [
        ExcludedPaper(id=paper.id, key=paper.key, title=paper.title, reason=paper.exclusion)
        for paper in papers.excluded(db, review.id)
    ]
    usual = list(USUAL_REASONS)
    if review.source.screened_by:
        usual = [each.name for each in field_of(reviews.get(db, review.source.screened_by).scheme, REASON).labels]
    reasons = by_reason([*(each.reason for each in found), *usual, NOT_RETRIEVED])
    return Exclusions(reasons=list(reasons), papers=found)


def by_reason(reasons: list[str]) -> dict[str, int]:
    """How often each is given, commonest first, in its first spelling."""
    spellings: dict[str, str] = {}
    return dict(Counter(spellings.setdefault(fold(each), each) for each in reasons).most_common())


def full_texts(db: Database, coding: Review) -> FullTexts | None:
    """None in Zotero, where a full text is its item's attachment."""
    if not (isinstance(coding.source, FolderSource) and coding.source.screened_by):
        return None
    source = IncludedRecords(db, coding.source.screened_by, coding.source.path)
    items, excluded = source.snapshot().items.values(), {paper.key for paper in papers.excluded(db, coding.id)}
    return FullTexts(
        folder=source.folder,
        found=sum(bool(item.attachments) for item in items),
        missing=[
            Wanted(key=item.key, title=item.title, doi=item.doi)
            for item in items
            if not (item.attachments or item.key in excluded)
        ],
        strays=[path.name for path, owner in source.owners.items() if owner is None],
    )
