"""One note per paper and review, which is left alone once a person has edited it."""

from dataclasses import dataclass

from tagwright.domain.paper_state import PaperState
from tagwright.domain.progress import progress
from tagwright.store import journal, papers
from tagwright.store.database import Database
from tagwright.store.journal import NoteWrite, TrashWrite
from tagwright.sync.note_content import note_content
from tagwright.sync.watch import digest
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Item, Note
from tagwright_connector.notes import note_digest, render_note
from tagwright_connector.signatures import sign


@dataclass(frozen=True)
class NotePlan:
    current: Note | None
    theirs: bool  # a person has edited the current note
    html: str | None  # None if there is nothing to write
    topic: str  # a note that a person deleted comes back only when this changes
    spare: list[Note]  # our own unedited copies, left by a merge or a lost reply


def our_notes(db: Database, state: PaperState, item: Item) -> tuple[list[Note], list[Note]]:
    """The review's notes on the item: those still as we wrote them, and the others."""
    paper_ids = [state.paper.id, *(each.id for each in papers.duplicates(db, state.paper.id))]
    entries = [entry for paper_id in paper_ids for entry in journal.entries(db, paper_id, NoteWrite)]
    keys = {entry.write.key for entry in entries}
    digests = {each for entry in entries for each in (entry.write.digest, entry.write.stored_digest)}
    notes = [note for note in item.notes if note.key in keys or state.convention.note_tag in note.tags]
    notes.sort(key=lambda note: (note.key != state.paper.note_key, note.key))
    unedited = [note for note in notes if note_digest(note.html) in digests]
    return unedited, [note for note in notes if note not in unedited]


def plan_note(db: Database, state: PaperState, item: Item) -> NotePlan:
    if state.review.screening:  # its tags say all that there is to say
        return NotePlan(None, False, None, "", [])
    unedited, edited = our_notes(db, state, item)
    topic = digest(state.coding.text_version if state.coding else "", state.problems())
    if edited:
        return NotePlan(edited[0], True, None, topic, unedited)
    current = unedited[0] if unedited else None
    deleted = current is None and topic == state.paper.note_topic
    if deleted or (current is None and progress(state).status is None):
        return NotePlan(None, False, None, topic, [])
    review = state.review
    html = sign(
        render_note(note_content(state)), item.key, review.owner, review.convention.field_names, review.scheme.version
    )
    is_current = current is not None and _is_result_of(db, state, current, note_digest(html))
    return NotePlan(current, False, None if is_current else html, topic, unedited[1:])


def _is_result_of(db: Database, state: PaperState, note: Note, sent: str) -> bool:
    """Whether the note is what sending that digest gives, even where the server alters what it is sent."""
    stored = note_digest(note.html)
    writes = (entry.write for entry in journal.entries(db, state.paper.id, NoteWrite, "done"))
    return stored == sent or any((write.digest, write.stored_digest) == (sent, stored) for write in writes)


def write_note(db: Database, client: ZoteroClient, state: PaperState, item: Item, plan: NotePlan) -> int:
    """Carries out the plan, and returns the number of writes."""
    paper_id = state.paper.id
    note, entry_id = plan.current, None
    if plan.html is not None:
        write = NoteWrite(digest=note_digest(plan.html))
        entry_id = journal.begin(db, paper_id, write)
        with journal.sending(db, entry_id):
            if note is None:
                note = client.create_note(item.key, plan.html, [state.convention.note_tag])
            else:
                note = client.update_note(note.key, plan.html, note.html)
    if note is not None:
        with db.transaction():
            for entry in journal.entries(db, paper_id, NoteWrite, "pending"):
                if entry.id == entry_id or entry.write.digest == note_digest(note.html):
                    stored = {"key": note.key, "stored_digest": note_digest(note.html)}
                    journal.close(db, entry.id, "done", entry.write.model_copy(update=stored))
            papers.update(db, paper_id, note_key=note.key, note_topic=plan.topic)
    return (plan.html is not None) + sum(trash_note(db, client, paper_id, spare) for spare in plan.spare)


def trash_note(db: Database, client: ZoteroClient, paper_id: int, note: Note) -> bool:
    """Moves the note to the trash, unless a person has edited it since the snapshot."""
    if client.note(note.key) != note:
        return False
    trash(db, client, paper_id, note.key)
    return True


def trash(db: Database, client: ZoteroClient, paper_id: int, key: str) -> None:
    entry_id = journal.begin(db, paper_id, TrashWrite(key=key))
    with journal.sending(db, entry_id):
        client.trash(key)
    journal.close(db, entry_id, "done")
