"""One Tagwright at a time writes a collection's tags. Two would each take the other's writes for a person's verdicts.

They know of each other by their notes' signatures. The same happens with a state folder that was lost, copied or
restored: Zotero then holds writes that the journal does not.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tagwright.domain import suggest
from tagwright.errors import Conflict
from tagwright.store import holds, journal, queue
from tagwright.store.database import Database
from tagwright.store.journal import NoteWrite
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing
from tagwright.sync.watch import Sighting
from tagwright.workspace import Workspace
from tagwright_connector.items import Item, Note
from tagwright_connector.notes import note_digest
from tagwright_connector.signatures import Keeper, signature


class Claim(NamedTuple):
    keeper: Keeper
    note: Note


def claims(review: Review, item: Item) -> list[Claim]:
    """The unedited notes on the item by any Tagwright that writes this review's tags."""
    convention = review.convention
    return [
        Claim(signed.keeper, note)
        for note in item.notes
        if (signed := signature(note.html, item.key))
        and (convention.note_tag in note.tags or signed.field_names & convention.field_names)
    ]


def take_over(db: Database, review_id: int) -> None:
    """The next pass carries it out. It looks at every paper, since a write need not have changed the note."""
    with db.transaction():
        db.update("reviews", review_id, taking_over=True)
        db.execute("UPDATE papers SET item_digest = '' WHERE review_id = ?", review_id)


def settle_claims(workspace: Workspace, review: Review, sightings: Iterable[Sighting]) -> None:
    """Raises Conflict if another Tagwright comes first. Otherwise what others wrote becomes this one's own."""
    seen = [(each, _foreign_claims(workspace.db, review, each)) for each in sightings]
    keepers = {claim.keeper for _, foreign in seen for claim in foreign}
    if review.taking_over:
        generation = 1 + max(keeper.generation for keeper in (review.keeper, *keepers))
        workspace.db.update("reviews", review.id, generation=generation, taking_over=False)
    elif not all(review.keeper.outranks(keeper) for keeper in keepers):
        raise Conflict(
            f"Another Tagwright keeps the tags of '{review.name}', so this one records and writes nothing. If that one "
            "has been stopped, or its state folder was lost or restored, run `tagwright takeover`."
        )
    for sighting, foreign in seen:
        if foreign or review.taking_over:
            _inherit(workspace, review, sighting, [claim.note for claim in foreign])


def _foreign_claims(db: Database, review: Review, sighting: Sighting) -> list[Claim]:
    if not sighting.item.notes:
        return []
    writes = [entry.write for entry in journal.entries(db, sighting.paper_id, NoteWrite)]
    known = {digest for write in writes for digest in (write.digest, write.stored_digest)}
    return [claim for claim in claims(review, sighting.item) if note_digest(claim.note.html) not in known]


def _inherit(workspace: Workspace, review: Review, sighting: Sighting, notes: list[Note]) -> None:
    """Suggestions that came or went are put down to the other, so none of that becomes a verdict."""
    db, paper_id = workspace.db, sighting.paper_id

    def suggestions(tags: frozenset[str]) -> set[str]:
        return {tag for tag in tags if (label := review.convention.label(tag)) and label.suggested and label.known}

    for note in notes:
        write = NoteWrite(digest=note_digest(note.html), key=note.key)
        journal.close(db, journal.begin(db, paper_id, write, workspace.now()), "done")
    with editing(workspace, review, paper_id) as ledger:
        theirs = suggestions(sighting.item.tags)
        suggest.retract(ledger)
        ledger.state.seen = (ledger.state.seen - suggestions(ledger.state.seen)) | theirs
        ledger.announce(journal.TagWrite(add=frozenset(theirs)))
        if ledger.paper.coding_id and not ledger.begun and holds.holding(db, paper_id) is None:
            queue.put(db, paper_id, "refresh")
