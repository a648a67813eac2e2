"""What keeps a person in the pane from waiting for a whole pass."""

import time

from tagwright.domain.paper import TagWrite
from tagwright.domain.tag_plan import plan_tags
from tagwright.errors import NotFound
from tagwright.store import holds, journal, papers, queue, reviews
from tagwright.store.states import editing
from tagwright.sync.write import journal_tags, send_tags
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
        if review.library is None or review.paused or review.problem or not paper.listed or paper.write_problem:
            return False
        if holds.holding(db, paper_id) or journal.entries(db, paper_id, TagWrite, "pending"):
            return False
        with editing(workspace.db, review, paper_id) as ledger:
            if not (write := plan_tags(ledger)):
                return True
            entry_id = journal_tags(workspace.db, ledger, write)
        try:
            send_tags(workspace.db, workspace.client(review), ledger, write, entry_id, ledger.tags.seen)
        except ZoteroError:
            return False
        return True


def await_coding(workspace: Workspace, paper_id: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while queue.get(workspace.db, paper_id) and time.monotonic() < deadline:
        time.sleep(0.05)


def choose_attachment(workspace: Workspace, paper_id: int, key: str) -> None:
    """Sets the file that is read as the paper. An empty key goes back to the automatic choice."""
    paper = papers.get(workspace.db, paper_id)
    item = workspace.source(reviews.get(workspace.db, paper.review_id)).item(paper.key)
    if key and (item is None or all(attachment.key != key for attachment in item.attachments)):
        raise NotFound("This paper has no such file that Tagwright can read.")
    # Without its digest the item counts as changed, so the next pass reads the file.
    papers.update(workspace.db, paper_id, chosen_attachment=key, item_digest="")
