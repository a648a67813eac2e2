"""Loading a paper's ledger from the store, and saving it."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagwright.domain.ledger import Ledger
from tagwright.store import blind, codings, opinions, papers, queue, reviews, verdicts
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace


def load(workspace: Workspace, review: Review, paper_id: int) -> Ledger:
    db = workspace.db
    paper = papers.get(db, paper_id)
    if db.execute("SELECT scheme_version FROM reviews WHERE id = ?", review.id).fetchone()[0] != review.scheme.version:
        review = reviews.get(db, review.id)  # the scheme has been changed since the caller looked
    troubles = []
    if paper.coding_id is None:
        if (job := queue.get(db, paper_id)) and job.error:
            troubles.append(f"This paper could not be coded, and will be tried again: {job.error}")
    elif error := codings.reading(db, paper.coding_id).error:
        troubles.append(f"{error} Only the title and abstract were read; replace the file to have it read again.")
    if paper.write_problem:
        troubles.append(paper.write_problem)
    history, others = verdicts.of_paper(db, paper_id), opinions.of_paper(db, paper_id)
    return Ledger(review, paper, history, workspace.now(), troubles, others, blind.withheld(db, paper_id))


@contextmanager
def editing(workspace: Workspace, review: Review, paper_id: int) -> Iterator[Ledger]:
    """Saves the ledger's changes in one transaction, and marks the paper for the next write."""
    with workspace.db.transaction():
        ledger = load(workspace, review, paper_id)
        yield ledger
        ledger.drop_paid()
        if review.library is None:
            # A folder has nowhere to write tags, so they take effect in the store at once.
            write = ledger.plan()
            ledger.announce(write)
            ledger.absorb(write)
        verdicts.append(workspace.db, paper_id, ledger.recorded)
        if ledger.withheld:
            _reveal_if_coded(workspace, ledger)
        workspace.db.update(
            "papers",
            paper_id,
            tags=ledger.state.model_dump_json(exclude_defaults=True),
            status=ledger.status(),
            adoptable=bool(ledger.adoptable()) or ledger.state.inherited_check,
            begun=ledger.begun,
            coding_id=ledger.paper.coding_id,
            needs_write=0 if review.library is None else ledger.paper.needs_write + 1,
        )


def _reveal_if_coded(workspace: Workspace, ledger: Ledger) -> None:
    db, paper_id = workspace.db, ledger.paper.id
    settled = [ledger.settled(field) for field in ledger.fields.values()]
    if ledger.state.written:
        blind.drop(db, paper_id)  # it was merged with a duplicate that had suggestions
    elif all(settled) or (any(settled) and ledger.status() == "checked"):
        blind.reveal(db, paper_id, verdicts.count(db, paper_id))


def refresh_status(workspace: Workspace, review: Review, paper_id: int) -> None:
    """Call after changing anything that `load` counts as a trouble."""
    with editing(workspace, review, paper_id):
        pass
