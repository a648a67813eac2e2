"""The papers of a review, a line each."""

from pydantic import BaseModel

from tagwright.domain.review import Review
from tagwright.reviews.auditing.running import open_audit
from tagwright.store import blind, holds, listings
from tagwright.store.database import Database
from tagwright_connector.tags import Status

_BLIND_EVERY = 3


class PaperLine(BaseModel):
    id: int
    key: str
    title: str
    status: Status | None
    begun: bool


def paper_lines(db: Database, review: Review, key: str | None, limit: int, offset: int) -> list[PaperLine]:
    return [PaperLine(**row) for row in listings.lines(db, review.id, key, limit, offset)]


def next_paper(db: Database, review: Review, skip: list[int]) -> int | None:
    """The paper most worth checking: of those waiting, the one that the engine is least sure of.

    Blind papers take turns with the others, and how sure the engine is of them plays no part. Those that an audit
    has drawn come before all.
    """
    audit = open_audit(db, review)
    for due in audit.due if audit and not audit.offer else ():
        if due.paper_id not in skip and holds.holding(db, due.paper_id) is None:
            return due.paper_id
    sample = blind.sample(db, review.id)
    coded_blind = sum(verdicts is not None for verdicts in sample.values())
    blind_first = bool(sample) and not (skip and skip[-1] in sample)
    blind_first = blind_first and listings.count_ticked(db, review.id) >= _BLIND_EVERY * coded_blind
    first = listings.first_waiting(db, review.id, skip, blind=blind_first)
    return first or listings.first_waiting(db, review.id, skip, blind=not blind_first)
