"""What keeps a person in the pane from waiting for a whole pass."""

import time

from tagwright.errors import NotFound
from tagwright.loop import learn
from tagwright.loop.code import _basis
from tagwright.loop.editing import editing
from tagwright.loop.write import journal_tags, send_tags
from tagwright.store import codings, holds, journal, papers, queue, reviews
from tagwright.store.journal import TagWrite
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace
from tagwright_connector.errors import ZoteroError


def write_tags_now(workspace: Workspace, paper_id: int) -> bool:
    """Writes one paper's tags without reading its collection. False if that has to be left to a pass.

    The write is conditional on the tags last seen, so an edit that is not harvested yet stops it.
    """
    db = workspace.db
    with workspace.exchange_lock:
        paper = papers.get(db, paper_id)
        review = reviews.get(db, paper.review_id)
        if review.library is None or review.paused or review.problem or not paper.present or paper.write_problem:
            return False
        if holds.holding(db, paper_id) or journal.entries(db, paper_id, TagWrite, "pending"):
            return False
        with editing(workspace, review, paper_id) as ledger:
            if not (write := ledger.plan()):
                return True
            entry_id = journal_tags(workspace, ledger, write)
        try:
            send_tags(workspace, workspace.client(review), ledger, write, entry_id, ledger.state.seen)
        except ZoteroError:
            return False
        return True


def queue_if_stale(workspace: Workspace, review: Review, paper_ids: list[int]) -> list[int]:
    """Queues those that nobody has begun and whose suggestions predate what has been learnt."""
    db = workspace.db
    found = [papers.get(db, paper_id) for paper_id in paper_ids]
    untouched = {paper.id: paper.coding_id for paper in found if paper.coding_id and not paper.begun}
    if not untouched or review.paused or review.problem or review.engine_problem:
        return []
    basis = _basis(workspace, review, workspace.engines.choices(review)[0], learn.examples(workspace, review))
    stale = [paper_id for paper_id, coding_id in untouched.items() if codings.get(db, review, coding_id).basis != basis]
    for paper_id in stale:
        queue.put(db, paper_id, "refresh")
    return stale


def await_coding(workspace: Workspace, paper_id: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while queue.get(workspace.db, paper_id) and time.monotonic() < deadline:
        time.sleep(0.05)


def choose_attachment(workspace: Workspace, paper_id: int, key: str) -> None:
    """An empty key goes back to the automatic choice."""
    paper = papers.get(workspace.db, paper_id)
    item = workspace.item(reviews.get(workspace.db, paper.review_id), paper.key)
    if key and (item is None or all(attachment.key != key for attachment in item.attachments)):
        raise NotFound("This paper has no such file that Tagwright can read.")
    # Without its digest the item counts as changed, so the next pass reads the file.
    workspace.db.update("papers", paper_id, chosen_attachment=key, item_digest="")
