"""Drawing the blind sample, from papers on which nothing has ever been shown."""

import random

from tagwright.domain.review import Review
from tagwright.store import blind
from tagwright.store.database import Database
from tagwright.sync.blind import draw_on_entry, unseen
from tagwright_core.errors import TagwrightError


def draw(db: Database, review: Review, size: int) -> int:
    """Brings the sample up to `size` papers, and returns how many were drawn."""
    with db.transaction():
        needed = max(0, size - len(blind.sample(db, review.id)))
        candidates = unseen(db, review)
        if needed > len(candidates):
            raise TagwrightError(
                f"{needed} more blind papers are needed and only {len(candidates)} are still without suggestions "
                "or labels. Draw before the first pass, or use --share for papers that enter from now on."
            )
        for paper_id in random.sample(candidates, needed):
            blind.add(db, paper_id)
    return needed


def set_share(db: Database, review: Review, share: float) -> None:
    """Sets the share of entering papers that is drawn. The first time, it also applies to those still unseen."""
    with db.transaction():
        first_time = not blind.share(db, review.id)
        blind.set_share(db, review.id, share)
        if first_time:
            draw_on_entry(db, review, after_id=0)
