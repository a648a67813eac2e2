"""One Tagwright at a time owns a collection's tags. Two would each take the other's writes for a person's verdicts.

They know of each other by their notes' signatures. The same happens with a state folder that was lost, copied or
restored: Zotero then holds writes that the journal does not.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from tagwright.domain import suggest
from tagwright.domain.harvest import inherit_writes
from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.store import holds, journal, papers, queue, reviews
from tagwright.store.database import Database
from tagwright.store.journal import NoteWrite
from tagwright.store.states import editing
from tagwright.sync.watch import ChangedItem
from tagwright_connector.items import Item, Note
from tagwright_connector.notes import note_digest
from tagwright_connector.signatures import Signature, signature


class SignedNote(NamedTuple):
    signature: Signature
    note: Note


def signed_notes(review: Review, item: Item) -> list[SignedNote]:
    """The unedited notes on the item by any Tagwright that writes this review's tags."""
    convention = review.convention
    return [
        SignedNote(signed, note)
        for note in item.notes
        if (signed := signature(note.html, item.key))
        and (convention.note_tag in note.tags or signed.field_names & convention.field_names)
    ]


def take_over(db: Database, review_id: int) -> None:
    """Has the next pass make this Tagwright the owner. It looks at every paper, as a write need not change the note."""
    with db.transaction():
        reviews.update(db, review_id, taking_over=True)
        papers.mark_all_changed(db, review_id)


def settle_ownership(db: Database, review: Review, changed: Iterable[ChangedItem]) -> bool:
    """Makes what other Tagwrights wrote this one's own, or raises Conflict if one of them comes first.

    Returns whether any of them wrote under another version of the scheme.
    """
    seen = [(each, _foreign_notes(db, review, each)) for each in changed]
    signatures = {note.signature for _, foreign in seen for note in foreign}
    if review.taking_over:
        generation = 1 + max([review.owner.generation, *(each.owner.generation for each in signatures)])
        reviews.update(db, review.id, generation=generation, taking_over=False)
    elif not all(review.owner.outranks(each.owner) for each in signatures):
        raise Conflict(
            f"Another Tagwright keeps the tags of '{review.name}', so this one records and writes nothing. If that one "
            "has been stopped, or its state folder was lost or restored, run `tagwright takeover`."
        )
    their_fields = {name for each in signatures for name in each.field_names} - review.convention.field_names
    for each, foreign in seen:
        if foreign or review.taking_over:
            _inherit(db, review, each, [signed.note for signed in foreign], their_fields)
    return any(each.scheme_version not in ("", review.scheme.version) for each in signatures)


def _foreign_notes(db: Database, review: Review, changed: ChangedItem) -> list[SignedNote]:
    if not changed.item.notes:
        return []
    ids = [changed.paper_id, *(each.id for each in papers.duplicates(db, changed.paper_id))]
    writes = [entry.write for paper_id in ids for entry in journal.entries(db, paper_id, NoteWrite)]
    known = {digest for write in writes for digest in (write.digest, write.stored_digest)}
    return [each for each in signed_notes(review, changed.item) if note_digest(each.note.html) not in known]


def _inherit(
    db: Database, review: Review, changed: ChangedItem, notes: list[Note], their_fields: Collection[str]
) -> None:
    paper_id = changed.paper_id
    for note in notes:
        journal.close(db, journal.begin(db, paper_id, NoteWrite(digest=note_digest(note.html), key=note.key)), "done")
    with editing(db, review, paper_id) as ledger:
        suggest.retract(ledger)
        inherit_writes(ledger, changed.item.tags, their_fields)
        if ledger.paper.coding_id and not ledger.begun and holds.holding(db, paper_id) is None:
            queue.put(db, paper_id, "refresh")
