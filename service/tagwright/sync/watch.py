"""Keeping the store's list of papers in step with the collection or folder."""

import hashlib
import json
import random
from dataclasses import dataclass
from typing import Any

from tagwright.domain.harvest import has_check
from tagwright.store import holds, papers, queue
from tagwright.store.papers import PaperRecord, TagState
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing
from tagwright.workspace import Workspace
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.names import fold


@dataclass(frozen=True)
class Sighting:
    """A paper whose item is not as it was at the last pass."""

    paper_id: int
    item: Item
    returned: bool


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=sorted).encode()).hexdigest()[:24]


def main_attachment(item: Item, chosen_key: str = "") -> Attachment | None:
    chosen = (attachment for attachment in item.attachments if attachment.key == chosen_key)
    likeliest = (attachment for attachment in item.attachments if not attachment.supplementary)
    return next(chosen, None) or next(likeliest, None)


def watch(workspace: Workspace, review: Review, snapshot: Snapshot) -> list[Sighting]:
    """Enters new papers, notes departures, and queues what has new text to read. Records no verdicts."""
    db = workspace.db
    rows = db.execute("SELECT key, id, present, item_digest FROM papers WHERE review_id = ?", review.id).fetchall()
    known = {row["key"]: row for row in rows}
    for row in rows:
        if row["present"] and row["key"] not in snapshot.items:
            db.update("papers", row["id"], present=False)
            holds.release(db, row["id"])
    sightings = []
    for item in snapshot.items.values():
        row, item_digest = known.get(item.key), _item_digest(item)
        if row and row["present"] and row["item_digest"] == item_digest:
            continue
        paper_id = row["id"] if row else _successor(workspace, review, item) or _enter(workspace, review, item)
        db.update("papers", paper_id, present=True, merged_into=None, item_digest=item_digest)
        if review.library is not None:
            db.update("papers", paper_id, title=item.title, doi=item.doi, url=item.url)
        _absorb_duplicates(workspace, review, paper_id, item)
        _queue_new_text(workspace, papers.get(db, paper_id), item)
        sightings.append(Sighting(paper_id, item, returned=bool(row and not row["present"])))
    return sightings


def _item_digest(item: Item) -> str:
    catalogue = [item.title, item.abstract, item.doi, item.url]
    files = [(attachment.key, attachment.file_version) for attachment in item.attachments]
    notes = sorted((note.key, note.html, sorted(note.tags)) for note in item.notes)
    return digest(catalogue, item.tags, files, notes, item.replaces, item.unsafe_to_write)


def _file_digest(attachment: Attachment | None) -> str:
    return f"file:{attachment.key}:{attachment.file_version}" if attachment and attachment.file_version else ""


def _queue_new_text(workspace: Workspace, paper: PaperRecord, item: Item) -> None:
    file_digest = _file_digest(main_attachment(item, paper.chosen_attachment))
    input_digest = file_digest or digest(item.title, item.abstract)
    file_vanished = paper.input_digest.startswith("file:") and not file_digest
    if input_digest != paper.input_digest and not file_vanished:
        workspace.db.update("papers", paper.id, input_digest=input_digest)
        queue.put(workspace.db, paper.id, "changed" if paper.coding_id else "new")


def _successor(workspace: Workspace, review: Review, item: Item) -> int | None:
    """A known paper that has only changed its key: a renamed file, or an item merged into one from outside."""
    db = workspace.db
    if review.library is None:
        row = db.execute(
            "SELECT id FROM papers WHERE review_id = ? AND NOT present AND input_digest = ?",
            review.id,
            _file_digest(main_attachment(item)),
        ).fetchone()
        paper_id = row["id"] if row else None
    else:
        replaced = (papers.find(db, review.id, key) for key in sorted(item.replaces))
        paper_id = next((paper.id for paper in replaced if paper and not paper.present), None)
    if paper_id:
        db.update("papers", paper_id, key=item.key)
    return paper_id


def _enter(workspace: Workspace, review: Review, item: Item) -> int:
    state = TagState(seen=item.tags, inherited_check=has_check(review.convention, item.tags), merged=item.replaces)
    title_key = "".join(filter(str.isalnum, fold(item.title)))
    # Copies of one paper stay on one side, or a model would be scored on text that it has learnt from.
    twin = workspace.db.execute(
        """SELECT held_out FROM papers WHERE review_id = ?1 AND title_key = ?2 AND title_key != ''
           UNION ALL SELECT held_out FROM papers WHERE review_id = ?1 AND doi = ?3 COLLATE NOCASE AND doi != ''""",
        review.id,
        title_key,
        item.doi,
    ).fetchone()
    return workspace.db.insert(
        "papers",
        review_id=review.id,
        key=item.key,
        title=item.title,
        title_key=title_key,
        doi=item.doi,
        held_out=twin["held_out"] if twin else random.random() < workspace.config.reviews.held_out_share,
        entered_at=workspace.now(),
        tags=state.model_dump_json(exclude_defaults=True),
    )


def _absorb_duplicates(workspace: Workspace, review: Review, paper_id: int, item: Item) -> None:
    for key in item.replaces:
        duplicate = papers.find(workspace.db, review.id, key)
        if duplicate and not duplicate.present and duplicate.merged_into != paper_id:
            workspace.db.update("papers", duplicate.id, merged_into=paper_id)
            if duplicate.held_out:
                workspace.db.update("papers", paper_id, held_out=True)
            with editing(workspace, review, paper_id) as ledger:
                ledger.state.written |= duplicate.tags.written
