"""Drawing the blind sample, from papers on which nothing has ever been shown."""

import random

from tagwright.store import blind, papers
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError

_TWIN = """SELECT 1 FROM papers AS twin WHERE twin.review_id = papers.review_id AND twin.id != papers.id AND {same}"""
_TWINS = (
    _TWIN.format(same="twin.title_key = papers.title_key AND twin.title_key != ''"),
    _TWIN.format(same="twin.doi = papers.doi COLLATE NOCASE AND twin.doi != ''"),
)
_WITHHELD = "twin.id IN (SELECT paper_id FROM blind_papers WHERE verdicts_while_blind IS NULL)"


def unseen(workspace: Workspace, review: Review, after_id: int = 0) -> list[int]:
    """Papers that no engine has coded and no person has labelled, and that have no copy in the review."""
    rows = workspace.db.execute(
        f"""SELECT id FROM papers WHERE review_id = ? AND id > ? AND present AND coding_id IS NULL AND NOT begun
            AND id NOT IN (SELECT paper_id FROM blind_papers)
            AND NOT EXISTS ({_TWINS[0]}) AND NOT EXISTS ({_TWINS[1]}) ORDER BY id""",
        review.id,
        after_id,
    )
    found = (papers.get(workspace.db, row["id"]) for row in rows.fetchall())
    return [paper.id for paper in found if not any(map(review.convention.label, paper.tags.seen))]


def draw(workspace: Workspace, review: Review, size: int) -> int:
    """Brings the sample up to `size` papers, and returns how many were drawn."""
    with workspace.db.transaction():
        needed = max(0, size - len(blind.sample(workspace.db, review.id)))
        candidates = unseen(workspace, review)
        if needed > len(candidates):
            raise TagwrightError(
                f"{needed} more blind papers are needed and only {len(candidates)} are still without suggestions "
                "or labels. Draw before the first pass, or use --share for papers that enter from now on."
            )
        for paper_id in random.sample(candidates, needed):
            blind.add(workspace.db, paper_id, workspace.now())
    return needed


def set_share(workspace: Workspace, review: Review, share: float) -> None:
    """Applies to the papers that enter from now on, and the first time also to those still unseen."""
    with workspace.db.transaction():
        first_time = not blind.share(workspace.db, review.id)
        blind.set_share(workspace.db, review.id, share)
        if first_time:
            draw_on_entry(workspace, review, after_id=0)


def draw_on_entry(workspace: Workspace, review: Review, after_id: int) -> None:
    """For the papers that entered after that one."""
    db = workspace.db
    # A copy's suggestions would give the blind paper's away.
    copies = db.execute(
        f"""SELECT id FROM papers WHERE review_id = ? AND id > ? AND coding_id IS NULL
            AND id NOT IN (SELECT paper_id FROM blind_papers)
            AND (EXISTS ({_TWINS[0]} AND {_WITHHELD}) OR EXISTS ({_TWINS[1]} AND {_WITHHELD}))""",
        review.id,
        after_id,
    )
    drawn = [row["id"] for row in copies.fetchall()]
    if share := blind.share(db, review.id):
        candidates = unseen(workspace, review, after_id)
        # Rounded at random, so that papers that come one by one have the same chance as those of a large batch.
        drawn += random.sample(candidates, min(len(candidates), int(share * len(candidates) + random.random())))
    for paper_id in drawn:
        blind.add(db, paper_id, workspace.now())
