"""Keeping the store's list of papers in step with the collection or folder."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tagwright.domain.decisions import exclude_paper
from tagwright.domain.harvest import has_check
from tagwright.domain.merging import merge_decisions
from tagwright.domain.paper import TagState
from tagwright.domain.review import Review
from tagwright.domain.verdicts import ADOPTION, Origin
from tagwright.sources.base import Identities, file_digest, main_attachment
from tagwright.store import holds, papers, queue, records
from tagwright.store.database import Database
from tagwright.store.papers import KnownPaper
from tagwright.store.states import editing, load
from tagwright_connector.items import Item, Snapshot
from tagwright_core.identifiers.dois import doi_in
from tagwright_core.search_results.record import Record


@dataclass(frozen=True)
class ChangedItem:
    """A paper whose item is not as it was at the last pass."""

    paper_id: int
    item: Item
    returned: bool


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=sorted).encode()).hexdigest()[:24]


def watch(
    db: Database, review: Review, snapshot: Snapshot, identities: Identities, has_catalogue: bool, held_out_share: float
) -> list[ChangedItem]:
    """Enters new papers, notes departures and merges, and queues what has new text to read."""
    known = {paper.id: paper for paper in papers.known(db, review.id)}
    _move_keys(db, snapshot, list(known.values()), identities)
    changed = []
    for item in snapshot.items.values():
        before, file = known.get(identities.papers.get(item.key, 0)), identities.files.get(item.key, ("", ""))
        now = item.key, _item_digest(item), *file
        if before and before.listed and (before.key, before.item_digest, before.file_hash, before.file_stamp) == now:
            continue
        paper_id = before.id if before else _enter(db, review, item, held_out_share)
        catalogue = {"title": item.title, "doi": item.doi, "url": item.url} if has_catalogue else {}
        columns = dict(zip(("key", "item_digest", "file_hash", "file_stamp"), now, strict=True))
        papers.update(db, paper_id, merged_into=None, **columns, **catalogue)
        if before and not before.listed:
            papers.set_listed(db, paper_id, True)
        if not review.screening:
            same_file = before.file_hash == file[0] if before and before.file_hash else None
            _queue_new_text(db, paper_id, item, same_file)
        elif before:
            records.replace(db, review.id, paper_id, _record(item))
        elif not review.convention.own(item.tags):
            continue  # of thousands of new records, most have nothing to harvest or to write
        changed.append(
            ChangedItem(paper_id, item, returned=bool(before and before.key == item.key and not before.listed))
        )
    for duplicate_id, paper_id in identities.merged.items():
        _mark_duplicate(db, review, duplicate_id, paper_id)
    return changed


def _move_keys(db: Database, snapshot: Snapshot, known: Sequence[KnownPaper], identities: Identities) -> None:
    """Marks the papers that have left, and frees each key that has passed to another paper."""
    staying = set(identities.papers.values())
    for paper in known:
        if paper.listed and paper.id not in staying:
            papers.set_listed(db, paper.id, False)
            holds.release(db, paper.id)
        if paper.key in snapshot.items and identities.papers.get(paper.key) != paper.id:
            papers.update(db, paper.id, key=f"{paper.key} (replaced, paper {paper.id})")


def _item_digest(item: Item) -> str:
    catalogue = [item.title, item.abstract, item.doi, item.url]
    files = [(attachment.key, attachment.file_version) for attachment in item.attachments]
    notes = sorted((note.key, note.html, sorted(note.tags)) for note in item.notes)
    return digest(catalogue, item.tags, files, notes, item.replaces, item.unsafe_to_write)


def _enter(db: Database, review: Review, item: Item, held_out_share: float) -> int:
    tags = TagState(seen=item.tags, inherited_check=has_check(review.convention, item.tags), merged=item.replaces)
    paper_id = papers.add(db, review.id, item.key, item.title, item.doi, tags, held_out_share * (not review.screening))
    if review.screening:
        records.add(db, review.id, paper_id, _record(item))
    if reason := min(filter(None, map(review.convention.exclusion, item.tags)), default=""):
        with editing(db, review, paper_id) as ledger:
            ledger.origin = Origin(ADOPTION)
            exclude_paper(ledger, reason)
    return paper_id


def _record(item: Item) -> Record:
    text = item.title, item.abstract, item.surnames, item.year, item.journal
    return Record(*text, doi=doi_in(item.doi), url=item.url, source="Zotero collection")


def _queue_new_text(db: Database, paper_id: int, item: Item, same_file: bool | None) -> None:
    """Queues the paper if its text may have changed.

    `same_file` is None where only the file's version can tell. The text of a file that has gone is kept.
    """
    paper = papers.get(db, paper_id)
    file = file_digest(main_attachment(item, paper.chosen_attachment))
    if paper.input_digest.startswith("file:") and not (file or paper.read_error or paper.job_error):
        return
    input_digest = file or digest(item.title, item.abstract)
    papers.update(db, paper_id, input_digest=input_digest)
    if not (input_digest == paper.input_digest if same_file is None else same_file):
        queue.put(db, paper_id, "changed" if paper.coding_id else "new")


def _mark_duplicate(db: Database, review: Review, duplicate_id: int, paper_id: int) -> None:
    duplicate = load(db, review, duplicate_id)
    papers.update(db, duplicate_id, merged_into=paper_id)
    if duplicate.paper.held_out:
        papers.update(db, paper_id, held_out=True)
    with editing(db, review, paper_id) as ledger:
        ledger.tags.written |= duplicate.tags.written
        if review.library is None:  # in Zotero a merge changes tags, and may have to be confirmed first
            merge_decisions(ledger, duplicate, duplicate.tags.seen)
