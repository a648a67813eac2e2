"""Citation notes and drafts in Zotero: journalled, left alone once a person has edited them, and taken back by undo."""

from collections.abc import Sequence
from typing import Literal

from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.store import journal, papers
from tagwright.store.database import Database
from tagwright.store.journal import Entry, NoteWrite
from tagwright.sync.write_notes import trash_note
from tagwright.workspace import Workspace
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Item, Note
from tagwright_connector.notes import note_digest

Outcome = Literal["created", "updated", "unchanged", "edited", "deleted"]
"""The last two are a person's doing, and nothing was written."""

CITATIONS = "citations"  # the topic of a paper's citations note; a draft's is "draft: NAME"


class TopicWrite(NoteWrite, frozen=True):
    kind = "citation note"
    topic: str


def require_running(review: Review) -> None:
    if review.paused:
        raise Conflict(f"'{review.name}' is paused, so nothing is written; `tagwright resume` starts it again.")


def has_written(db: Database, paper_id: int, topic: str) -> bool:
    return any(entry.write.topic == topic for entry in _entries(db, paper_id))


def keep_note(
    workspace: Workspace, review: Review, paper_id: int, item: Item, topic: str, html: str, dry_run: bool = False
) -> Outcome:
    """Creates or updates the paper's note on this topic.

    A draft is saved on request, so it goes into a new note if the last one was edited or deleted.

    The caller holds the exchange lock.
    """
    db, client = workspace.db, workspace.client(review)
    tag = f"Tagwright {topic.partition(':')[0]}: {review.name}"
    entries = [entry for entry in _entries(db, paper_id) if entry.write.topic == topic]
    unedited, edited = _ours(entries, item, tag if topic == CITATIONS else None)
    write, current = TopicWrite(digest=note_digest(html), topic=topic), next(iter(unedited), None)
    if topic == CITATIONS and edited:
        return "edited"
    if (
        topic == CITATIONS
        and not current
        and entries
        and (entries[-1].state, entries[-1].write.digest) == ("done", write.digest)
    ):
        return "deleted"
    results = {write.digest, *(entry.write.stored_digest for entry in entries if entry.write.digest == write.digest)}
    outcome: Outcome = "created" if not current else "unchanged" if note_digest(current.html) in results else "updated"
    if dry_run:
        return outcome
    if current:
        _confirm(db, entries, current)
    if outcome != "unchanged":
        entry_id = journal.begin(db, paper_id, write)
        with journal.sending(db, entry_id):
            if current:
                stored = client.update_note(current.key, html, current.html)
            else:
                stored = client.create_note(item.key, html, [tag])
        _close(db, entry_id, write, stored)
    for spare in unedited[1:]:  # left by a merge
        trash_note(workspace.db, client, paper_id, spare)
    return outcome


def take_back(db: Database, client: ZoteroClient, paper_id: int, item: Item) -> tuple[int, int]:
    """Removes the paper's citation notes.

    Returns how many notes went to the trash, and how many stay because a person edited them.
    """
    entries = _entries(db, paper_id)
    unedited, edited = _ours(entries, item)
    trashed = sum(trash_note(db, client, paper_id, note) for note in unedited)
    for entry in entries:
        journal.close(db, entry.id, "undone")
    return trashed, len(edited)


def _entries(db: Database, paper_id: int) -> list[Entry[TopicWrite]]:
    ids = [paper_id, *(each.id for each in papers.duplicates(db, paper_id))]
    return sorted((entry for each in ids for entry in journal.entries(db, each, TopicWrite)), key=lambda e: e.id)


def _ours(entries: Sequence[Entry[TopicWrite]], item: Item, tag: str | None = None) -> tuple[list[Note], list[Note]]:
    """The notes that are still as the journal has them, and the others that began as ours."""
    keys = {entry.write.key for entry in entries}
    digests = {each for entry in entries for each in (entry.write.digest, entry.write.stored_digest)}
    # A person's own copy of a note has neither its key nor a tag of ours.
    tagged = [note for note in item.notes if note.key in keys or any(t.startswith("Tagwright ") for t in note.tags)]
    unedited = [note for note in tagged if note_digest(note.html) in digests]
    return unedited, [note for note in tagged if note not in unedited and (note.key in keys or tag in note.tags)]


def _confirm(db: Database, entries: Sequence[Entry[TopicWrite]], note: Note) -> None:
    """Closes a write that went through although its reply was lost."""
    for entry in entries:
        if entry.state == "pending" and entry.write.digest == note_digest(note.html):
            _close(db, entry.id, entry.write, note)


def _close(db: Database, entry_id: int, write: TopicWrite, note: Note) -> None:
    stored = {"key": note.key, "stored_digest": note_digest(note.html)}
    journal.close(db, entry_id, "done", write.model_copy(update=stored))
