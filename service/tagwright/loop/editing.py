"""Loading a paper's ledger from the store, and saving it."""

from collections.abc import Iterator
from contextlib import contextmanager

from tagwright.loop.ledger import Ledger
from tagwright.store import codings, papers, queue, verdicts
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace


def load(workspace: Workspace, review: Review, paper_id: int) -> Ledger:
    db = workspace.db
    paper = papers.get(db, paper_id)
    troubles = []
    if paper.coding_id is None:
        if (job := queue.get(db, paper_id)) and job.error:
            troubles.append(f"This paper could not be coded, and will be tried again: {job.error}")
    elif error := codings.reading(db, paper.coding_id).error:
        troubles.append(f"{error} Only the title and abstract were read; replace the file to have it read again.")
    if paper.write_problem:
        troubles.append(paper.write_problem)
    return Ledger(review, paper, verdicts.of_paper(db, paper_id), workspace.now(), troubles)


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


def refresh_status(workspace: Workspace, review: Review, paper_id: int) -> None:
    """Call after changing anything that `load` counts as a trouble."""
    with editing(workspace, review, paper_id):
        pass
