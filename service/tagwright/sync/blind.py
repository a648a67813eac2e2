"""Drawing blind papers as they enter a review."""

import random

from tagwright.domain.review import Review
from tagwright.store import audits, blind, holds, papers
from tagwright.store.database import Database


def unseen(db: Database, review: Review, after_id: int = 0) -> list[int]:
    """Papers that no engine has coded and no person has labelled, and that have no copy in the review."""
    found = papers.of_review(db, review.id, among=blind.candidates(db, review.id, after_id))
    return [paper.id for paper in found if not any(map(review.convention.label, paper.tags.seen))]


def not_begun(db: Database, review: Review) -> list[int]:
    """The unseen papers, and those with nothing but Tagwright's own suggestions, unless an audit needs them."""
    held = {paper_id for hold in holds.of_review(db, review.id) for paper_id in hold.tags}
    return [
        paper.id
        for paper in papers.of_review(db, review.id, among=blind.candidates(db, review.id, 0, coded_too=True))
        if paper.id not in held
        and not audits.is_frozen(db, paper.id)
        and all(
            tag.suggested and tag.value in paper.tags.written
            for tag in filter(None, map(review.convention.label, paper.tags.seen))
        )
    ]


def draw_on_entry(db: Database, review: Review, after_id: int) -> None:
    """Draws among the papers that entered after that one. A copy of a blind paper is blind, or would give it away."""
    drawn = blind.copies_of_withheld(db, review.id, after_id)
    if share := blind.share(db, review.id):
        candidates = unseen(db, review, after_id)
        # Rounded at random, so that papers that come one by one have the same chance as those of a large batch.
        drawn += random.sample(candidates, min(len(candidates), int(share * len(candidates) + random.random())))
    for paper_id in drawn:
        blind.add(db, paper_id)
