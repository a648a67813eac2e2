"""Loading all that is known about a paper, and saving a ledger's changes to it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import TagWrite
from tagwright.domain.paper_state import PaperState
from tagwright.domain.progress import progress
from tagwright.domain.review import Review
from tagwright.domain.screening import standing
from tagwright.domain.suggest import follow_conditions, stays_blind
from tagwright.store import blind, codings, journal, opinions, papers, reviews, standings, synonyms, verdicts
from tagwright.store.database import Database


def load(db: Database, review: Review, paper_id: int) -> PaperState:
    if reviews.scheme_version(db, review.id) != review.scheme.version:
        review = reviews.get(db, review.id)  # the scheme has been changed since the caller looked
    return PaperState(
        review,
        papers.get(db, paper_id),
        verdicts.of_paper(db, paper_id),
        opinions.of_paper(db, paper_id),
        synonyms.vocabulary(db, review),
        partial(codings.get, db, review),
    )


def of_review(db: Database, review: Review, decided_only: bool = False) -> Iterator[PaperState]:
    """Every paper, those that have left the review too; with `decided_only`, those that people have worked on."""
    histories, given = verdicts.of_review(db, review.id), opinions.of_review(db, review.id)
    vocabulary, load_coding = synonyms.vocabulary(db, review), partial(codings.get, db, review)
    decided = histories.keys() | given.keys() | papers.with_quotes(db, review.id)
    for paper in papers.of_review(db, review.id, among=decided if decided_only else None):
        yield PaperState(review, paper, histories.get(paper.id, ()), given.get(paper.id, ()), vocabulary, load_coding)


def with_several_coders(db: Database, review: Review) -> Iterator[PaperState]:
    """The papers in the review that have an opinion beside the tags, several coders' opinions, or a consensus."""
    return (load(db, review, paper_id) for paper_id in opinions.contested_papers(db, review.id))


@contextmanager
def editing(db: Database, review: Review, paper_id: int) -> Iterator[Ledger]:
    """Saves the ledger's changes in one transaction, and marks the paper for the next write."""
    with db.transaction():
        ledger = Ledger(load(db, review, paper_id), db.now())
        yield ledger
        follow_conditions(ledger)
        # A write under way may be about to change a tag that now looks right, as when a decision is undone at once.
        if not (ledger.tags.pending and journal.entries(db, paper_id, TagWrite, "pending")):
            ledger.drop_fulfilled()
        if review.library is None:
            ledger.apply_plan()  # there is nowhere to write tags, so they take effect in the store at once
        verdicts.append(db, paper_id, ledger.recorded)
        for opinion in ledger.recorded_opinions:
            opinions.append(db, paper_id, opinion)
        reached = progress(ledger)
        if ledger.paper.withheld and not stays_blind(ledger):
            blind.drop(db, paper_id)
        elif ledger.paper.withheld and reached.status == "checked":
            blind.reveal(db, paper_id, len(ledger.history))
        papers.update(
            db,
            paper_id,
            **reached._asdict(),
            tags=ledger.tags.model_dump_json(exclude_defaults=True),
            quotes=json.dumps([each.model_dump(mode="json") for each in ledger.paper.quotes]),
            adoptable=bool(ledger.adoptable()) or ledger.tags.inherited_check,
            begun=ledger.begun,
            coding_id=ledger.paper.coding_id,
            needs_write=0 if review.library is None else ledger.paper.needs_write + 1,
        )
        if ledger.exclusion != ledger.paper.exclusion:
            papers.update(db, paper_id, exclusion=ledger.exclusion)
            papers.set_listed(db, paper_id, ledger.paper.listed)
        if review.screening:
            standings.save(db, review.id, paper_id, standing(ledger))


def refresh_status(db: Database, review: Review, paper_id: int) -> None:
    """Stores the paper's progress again. Call it after a failure begins or ends, or synonyms change."""
    with editing(db, review, paper_id):
        pass


def complete_upgrade(db: Database) -> None:
    """Works out the progress that a migration left empty, since SQL cannot."""
    if db.execute("SELECT 1 FROM papers WHERE checked IS NULL").fetchone() is None:
        return
    with db.transaction():
        for review in reviews.every(db):
            for row in db.execute(
                "SELECT id FROM papers WHERE review_id = ? AND checked IS NULL", review.id
            ).fetchall():
                before = papers.get(db, row["id"])
                refresh_status(db, review, before.id)
                if papers.get(db, before.id).status == before.status:
                    papers.update(db, before.id, needs_write=before.needs_write)
