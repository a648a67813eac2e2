"""Taking back everything that the service wrote for a review, and nothing that a person did."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tagwright.citations.notes import take_back
from tagwright.domain.harvest import recover
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import TagWrite
from tagwright.domain.review import Review
from tagwright.domain.suggest import propose
from tagwright.domain.tag_plan import plan_tags
from tagwright.store import holds, journal, papers, reviews
from tagwright.store.database import Database
from tagwright.store.states import editing, load
from tagwright.sync.intake import take_in
from tagwright.sync.write import journal_tags, send_tags
from tagwright.sync.write_highlights import write_highlights
from tagwright.sync.write_notes import our_notes, trash_note
from tagwright.workspace import Workspace
from tagwright_connector.client import ZoteroClient
from tagwright_connector.errors import CollectionGone, ItemChanged, UnsafeWrite
from tagwright_connector.items import Item


@dataclass
class Undone:
    review: str
    tags: int = 0
    notes: int = 0
    highlights: int = 0
    notes_kept: int = 0  # edited by a person
    skipped: list[str] = field(default_factory=list)


def undo(workspace: Workspace, review: Review, progress: Callable[[int, int], object] = lambda *_: None) -> Undone:
    """Removes our writes and pauses the review, or the next pass would write it all again. Verdicts stay."""
    undone = Undone(review.name)
    with workspace.exchange_lock:
        source = workspace.source(review)
        try:
            snapshot = source.snapshot()
        except CollectionGone:
            snapshot = None
        reviews.update(workspace.db, review.id, paused=True)
        if snapshot:
            take_in(workspace.db, workspace.config.reviews, review, source, snapshot)
        records = papers.of_review(workspace.db, review.id) if review.library else []
        for done, paper in enumerate(records, start=1):
            item = snapshot.items.get(paper.key) if snapshot else None
            try:
                if item := item or source.item(paper.key):
                    _undo_paper(workspace.db, workspace.client(review), review, paper.id, item, undone)
            except (ItemChanged, UnsafeWrite) as error:
                undone.skipped.append(f"{paper.title}: {error}")
            progress(done, len(records))
    return undone


def resume(workspace: Workspace, review: Review) -> None:
    """Ends the pause, so that the next pass writes suggestions and notes again."""
    with workspace.db.transaction():
        for paper in papers.of_review(workspace.db, review.id):
            with editing(workspace.db, review, paper.id) as ledger:
                if ledger.coding:
                    propose(ledger, ledger.coding.coding, workspace.config.reviews.threshold)
        reviews.update(workspace.db, review.id, paused=False)


def _undo_paper(db: Database, client: ZoteroClient, review: Review, paper_id: int, item: Item, undone: Undone) -> None:
    state = load(db, review, paper_id)
    unedited, edited = our_notes(db, state, item)
    papers.update(db, paper_id, note_topic="", note_key="")
    undone.notes += sum(trash_note(db, client, paper_id, note) for note in unedited)
    trashed, kept = take_back(db, client, paper_id, item)
    undone.notes += trashed
    undone.notes_kept += len(edited) + kept
    undone.highlights += write_highlights(db, client, state, [])
    with editing(db, review, paper_id) as ledger:
        if pending := journal.entries(db, paper_id, TagWrite, "pending"):
            recover(ledger, [entry.write for entry in pending], item.tags)
        # Edits on a held paper, or one that has left, are not harvested: nothing may be added over them.
        up_to_date = holds.holding(db, paper_id) is None and ledger.tags.seen == item.tags
        write = _reversal(ledger, item.tags, up_to_date)
        entry_id = journal_tags(db, ledger, write) if write else None
    if entry_id is not None:
        send_tags(db, client, ledger, write, entry_id, item.tags)
        undone.tags += len(write.remove)


def _reversal(ledger: Ledger, tags: frozenset[str], up_to_date: bool) -> TagWrite:
    convention = ledger.convention
    labels = {tag: label for tag in tags if (label := convention.label(tag))}
    remove = {tag for tag, label in labels.items() if label.suggested and label.value in ledger.tags.written}
    remove |= {tag for tag in tags if convention.status(tag) in ("waiting", "attention")}
    add: set[str] = set()
    if up_to_date:
        # What a person decided and is not written yet still goes in, as does a ✅ that we had set aside.
        plan = plan_tags(ledger)
        add = {tag for tag in plan.add if (label := convention.label(tag)) and not label.suggested}
        add |= set(filter(convention.says_unchecked, plan.add))
        remove |= {tag for tag in plan.remove if tag in labels or ledger.tags.check is None}
        if not (ledger.tags.check or ledger.tags.inherited_check):
            remove |= {tag for tag in tags if convention.status(tag)}  # this ✅ is one that we added
        if ledger.tags.check and not any(convention.status(tag) == "checked" for tag in tags):
            add.add(convention.status_tag("checked"))
    return TagWrite(add=frozenset(add), remove=frozenset(remove))
