"""Bringing Zotero in line with the store: tags first, then the note, then highlights."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from tagwright.domain.ledger import Ledger
from tagwright.store import codings, journal, papers, queue
from tagwright.store.journal import TagWrite
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing, load, refresh_status
from tagwright.sync.write_highlights import wanted_highlights, write_highlights
from tagwright.sync.write_notes import plan_note, write_note
from tagwright.workspace import Workspace
from tagwright_connector.client import ZoteroClient
from tagwright_connector.errors import ItemChanged, ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Item

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedWrite:
    key: str
    title: str
    add: list[str]
    remove: list[str]
    note: str  # "create", "update" or empty
    held: str  # why its tags cannot be written


def write_back(workspace: Workspace, review: Review, items: Mapping[str, Item], quiet_seconds: float = 0) -> int:
    """Returns the number of writes. A paper edited within `quiet_seconds` waits for a later pass."""
    db, writes = workspace.db, 0
    for paper_id in papers.needing_write(db, review.id, workspace.now()):
        paper = papers.get(db, paper_id)
        if paper.tags.touched_at is not None and 0 <= workspace.now() - paper.tags.touched_at < quiet_seconds:
            continue
        try:
            writes += _write_paper(workspace, review, paper_id, items[paper.key])
        except ItemChanged:
            logger.info("%s changed just before a write; the next pass looks again.", paper.key)
        except (ZoteroUnavailable, ZoteroRefused):
            raise
        except ZoteroError as error:
            retry_at = workspace.now() + queue.back_off(paper.write_attempts)
            db.update("papers", paper_id, write_attempts=paper.write_attempts + 1, write_not_before=retry_at)
            _set_problem(workspace, review, paper_id, str(error))
    return writes


def preview(workspace: Workspace, review: Review, items: Mapping[str, Item]) -> list[PlannedWrite]:
    """What `write_back` would do."""
    planned = []
    for paper_id in papers.needing_write(workspace.db, review.id, workspace.now()):
        ledger = load(workspace, review, paper_id)
        item = items[ledger.paper.key]
        tags = TagWrite() if item.unsafe_to_write else ledger.plan()
        ledger.announce(tags)
        ledger.absorb(tags)
        plan = plan_note(workspace.db, ledger, _coding(workspace, ledger), item)
        note = "" if plan.html is None else "update" if plan.current else "create"
        if tags or note:
            planned.append(
                PlannedWrite(item.key, item.title, sorted(tags.add), sorted(tags.remove), note, item.unsafe_to_write)
            )
    return planned


def send_tags(
    workspace: Workspace, client: ZoteroClient, ledger: Ledger, write: TagWrite, entry_id: int, tags: frozenset[str]
) -> None:
    """Sends a journalled write, unless the review's tags on the item are no longer those in `tags`."""
    convention, paper = ledger.convention, ledger.paper
    with journal.sending(workspace.db, entry_id):
        expected = convention.own(tags)
        client.change_tags(paper.key, write.add, write.remove, expected=expected, watched=convention.owns)
    with editing(workspace, ledger.review, paper.id) as confirmed:
        confirmed.absorb(write)
        journal.close(workspace.db, entry_id, "done")
        _close_unconfirmed(workspace, paper.id)


def journal_tags(workspace: Workspace, ledger: Ledger, write: TagWrite) -> int:
    ledger.announce(write)
    # If a person reverses the write before the next pass, the item looks unchanged and must not be skipped.
    workspace.db.update("papers", ledger.paper.id, item_digest="")
    return journal.begin(workspace.db, ledger.paper.id, write, workspace.now())


def _write_paper(workspace: Workspace, review: Review, paper_id: int, item: Item) -> int:
    client = workspace.client(review)
    _set_problem(workspace, review, paper_id, item.unsafe_to_write)
    with editing(workspace, review, paper_id) as ledger:
        write = TagWrite() if item.unsafe_to_write else ledger.plan()
        entry_id = journal_tags(workspace, ledger, write) if write else None
        if not write:
            _close_unconfirmed(workspace, paper_id)
    if entry_id is not None:
        send_tags(workspace, client, ledger, write, entry_id, ledger.state.seen)
    ledger = load(workspace, review, paper_id)
    record = _coding(workspace, ledger)
    plan = plan_note(workspace.db, ledger, record, item)
    writes = bool(write) + write_note(workspace, client, ledger, item, plan)
    if workspace.config.reviews.highlights:
        writes += write_highlights(workspace, client, ledger, wanted_highlights(ledger, record))
    if plan.theirs and not ledger.begun:
        with editing(workspace, review, paper_id) as begun:
            begun.state.touched_at = workspace.now()
    if item.unsafe_to_write or not ledger.plan():
        workspace.db.execute(
            "UPDATE papers SET needs_write = 0, write_attempts = 0 WHERE id = ? AND needs_write = ?",
            paper_id,
            ledger.paper.needs_write,
        )
    return writes


def _set_problem(workspace: Workspace, review: Review, paper_id: int, problem: str) -> None:
    if papers.get(workspace.db, paper_id).write_problem != problem:
        with workspace.db.transaction():
            workspace.db.update("papers", paper_id, write_problem=problem)
            refresh_status(workspace, review, paper_id)


def _close_unconfirmed(workspace: Workspace, paper_id: int) -> None:
    for entry in journal.entries(workspace.db, paper_id, TagWrite, "pending"):
        journal.close(workspace.db, entry.id, "superseded")


def _coding(workspace: Workspace, ledger: Ledger) -> codings.CodingRecord | None:
    coding_id = ledger.paper.coding_id
    return None if coding_id is None else codings.get(workspace.db, ledger.review, coding_id)
