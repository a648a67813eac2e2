"""Bringing Zotero in line with the store: tags first, then the note, then highlights."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import TagWrite
from tagwright.domain.review import Review
from tagwright.domain.tag_plan import plan_tags
from tagwright.store import journal, papers, queue
from tagwright.store.database import Database
from tagwright.store.states import editing, load, refresh_status
from tagwright.sync.write_highlights import wanted_highlights, write_highlights
from tagwright.sync.write_notes import plan_note, write_note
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


def write_back(
    db: Database,
    client: ZoteroClient,
    review: Review,
    items: Mapping[str, Item],
    highlights: bool = False,
    quiet_seconds: float = 0,
) -> int:
    """Writes what is pending, and returns the number of writes. A paper edited within `quiet_seconds` waits."""
    writes = 0
    for paper_id in papers.needing_write(db, review.id):
        paper = papers.get(db, paper_id)
        if paper.tags.touched_at is not None and 0 <= db.now() - paper.tags.touched_at < quiet_seconds:
            continue
        try:
            writes += _write_paper(db, client, review, paper_id, items[paper.key], highlights)
        except ItemChanged:
            logger.info("%s changed just before a write; the next pass looks again.", paper.key)
        except (ZoteroUnavailable, ZoteroRefused):
            raise
        except ZoteroError as error:
            retry_at = db.now() + queue.back_off(paper.write_attempts)
            papers.update(db, paper_id, write_attempts=paper.write_attempts + 1, write_not_before=retry_at)
            _set_problem(db, review, paper_id, str(error))
    return writes


def preview(db: Database, review: Review, items: Mapping[str, Item]) -> list[PlannedWrite]:
    """What `write_back` would do."""
    planned = []
    for paper_id in papers.needing_write(db, review.id):
        ledger = Ledger(load(db, review, paper_id), db.now())
        item = items[ledger.paper.key]
        tags = TagWrite() if item.unsafe_to_write else ledger.apply_plan()
        plan = plan_note(db, ledger, item)
        note = "" if plan.html is None else "update" if plan.current else "create"
        if tags or note:
            planned.append(
                PlannedWrite(item.key, item.title, sorted(tags.add), sorted(tags.remove), note, item.unsafe_to_write)
            )
    return planned


def send_tags(
    db: Database, client: ZoteroClient, ledger: Ledger, write: TagWrite, entry_id: int, tags: frozenset[str]
) -> None:
    """Sends a journalled write, unless the review's tags on the item are no longer those in `tags`."""
    convention, paper = ledger.convention, ledger.paper
    with journal.sending(db, entry_id):
        expected = convention.own(tags)
        client.change_tags(paper.key, write.add, write.remove, expected=expected, watched=convention.owns)
    with editing(db, ledger.review, paper.id) as confirmed:
        confirmed.mark_written(write)
        journal.close(db, entry_id, "done")
        _close_unconfirmed(db, paper.id)


def journal_tags(db: Database, ledger: Ledger, write: TagWrite) -> int:
    ledger.mark_sent(write)
    # If a person reverses the write before the next pass, the item looks unchanged and must not be skipped.
    papers.update(db, ledger.paper.id, item_digest="")
    return journal.begin(db, ledger.paper.id, write)


def _write_paper(
    db: Database, client: ZoteroClient, review: Review, paper_id: int, item: Item, highlights: bool
) -> int:
    _set_problem(db, review, paper_id, item.unsafe_to_write)
    with editing(db, review, paper_id) as ledger:
        write = TagWrite() if item.unsafe_to_write else plan_tags(ledger)
        entry_id = journal_tags(db, ledger, write) if write else None
        if not write:
            _close_unconfirmed(db, paper_id)
    if entry_id is not None:
        send_tags(db, client, ledger, write, entry_id, ledger.tags.seen)
    state = load(db, review, paper_id)
    plan = plan_note(db, state, item)
    writes = bool(write) + write_note(db, client, state, item, plan)
    if highlights or state.paper.withheld:  # those from before it was drawn go, whatever the setting is now
        writes += write_highlights(db, client, state, wanted_highlights(state))
    if plan.theirs and not state.begun:
        with editing(db, review, paper_id) as begun:
            begun.tags.touched_at = db.now()
    if item.unsafe_to_write or not plan_tags(state):
        papers.mark_written(db, state.paper)
    return writes


def _set_problem(db: Database, review: Review, paper_id: int, problem: str) -> None:
    if papers.get(db, paper_id).write_problem != problem:
        with db.transaction():
            papers.update(db, paper_id, write_problem=problem)
            refresh_status(db, review, paper_id)


def _close_unconfirmed(db: Database, paper_id: int) -> None:
    for entry in journal.entries(db, paper_id, TagWrite, "pending"):
        journal.close(db, entry.id, "superseded")
