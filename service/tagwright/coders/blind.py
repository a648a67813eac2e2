"""Drawing the blind sample: from papers on which nothing has been shown or, failing that, that nobody has begun."""

import random

from pydantic import BaseModel

from tagwright.domain.review import Review
from tagwright.domain.suggest import withdraw_all
from tagwright.errors import Conflict
from tagwright.store import blind, papers
from tagwright.store.database import Database
from tagwright.store.states import editing
from tagwright.sync import run
from tagwright.sync.blind import draw_on_entry, not_begun, unseen
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError

WITHDRAWAL = "Their suggestions are withdrawn, and the methods text says that they had been visible."


class MustWithdraw(Conflict):
    """The sample can be drawn, but only from papers that have suggestions."""


class BlindPaper(BaseModel):
    id: int
    key: str
    title: str
    coded: bool
    had_suggestions: bool  # they were withdrawn when it was drawn


class BlindSample(BaseModel):
    share: float  # of the papers that enter
    papers: list[BlindPaper]


def blind_sample(db: Database, review: Review) -> BlindSample:
    drawn = [
        BlindPaper(
            id=each.id,
            key=each.key,
            title=each.title,
            coded=not each.withheld,
            had_suggestions=each.tags.had_suggestions,
        )
        for each in papers.of_review(db, review.id, among=blind.sample(db, review.id))
        if each.present
    ]
    return BlindSample(share=blind.share(db, review.id), papers=drawn)


def draw_now(workspace: Workspace, review: Review, size: int, withdraw: bool) -> None:
    """Draws from the papers as they are at this moment, and takes what is withdrawn out of Zotero at once."""
    _require_coding(review)
    with workspace.exchange_lock:
        run.exchange(workspace, review.id, run.Report(review.name), write=False)
        if draw(workspace.db, review, size, withdraw):
            run.exchange(workspace, review.id, run.Report(review.name))


def draw(db: Database, review: Review, size: int, withdraw: bool = False) -> int:
    """Brings the sample up to `size` papers, and returns how many of them had suggestions to withdraw."""
    with db.transaction():
        needed = max(0, size - len(blind_sample(db, review).papers))
        fresh = unseen(db, review)
        candidates = fresh if needed <= len(fresh) else not_begun(db, review)
        if needed > len(candidates):
            raise TagwrightError(
                f"The sample needs {counted(needed, 'more paper')}, and only {len(candidates)} can be drawn: "
                "the others are begun, labelled, or in the review twice."
            )
        if needed > len(fresh) and not withdraw:
            raise MustWithdraw(
                f"The sample needs {counted(needed, 'more paper')}, and only {len(fresh)} are still without "
                f"suggestions. They can be drawn from the {len(candidates)} that nobody has begun. {WITHDRAWAL}"
            )
        drawn = papers.of_review(db, review.id, among=random.sample(candidates, needed))
        for paper in drawn:
            blind.add(db, paper.id)
            if paper.coding_id is not None:
                with editing(db, review, paper.id) as ledger:
                    withdraw_all(ledger)
    return sum(paper.coding_id is not None for paper in drawn)


def set_share(db: Database, review: Review, share: float) -> None:
    """Sets the share of entering papers that is drawn. The first time, it also applies to those still unseen."""
    _require_coding(review)
    with db.transaction():
        first_time = not blind.share(db, review.id)
        blind.set_share(db, review.id, share)
        if first_time:
            draw_on_entry(db, review, after_id=0)


def _require_coding(review: Review) -> None:
    if review.screening:
        raise TagwrightError(f"'{review.name}' is a screening review, which has no suggestions to withhold.")
