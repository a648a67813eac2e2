"""Taking in a snapshot: which tag changes are harvested now, and which are held for a person's word."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import partial

from tagwright.config import ReviewSettings
from tagwright.domain import suggest
from tagwright.domain.harvest import Edit, disregard, find_edit, harvest, recover
from tagwright.domain.ledger import Ledger
from tagwright.domain.merging import merge_decisions
from tagwright.domain.paper import PaperRecord, TagWrite
from tagwright.domain.review import RecordsSource, Review
from tagwright.domain.verdicts import Origin
from tagwright.sources.base import PaperSource
from tagwright.store import codings, holds, journal, papers, reviews
from tagwright.store.database import Database
from tagwright.store.journal import NoteWrite
from tagwright.store.states import editing, load
from tagwright.sync import rename_offers
from tagwright.sync.blind import draw_on_entry
from tagwright.sync.ownership import settle_ownership
from tagwright.sync.watch import ChangedItem, watch
from tagwright_connector.items import Item, Snapshot
from tagwright_connector.notes import note_digest

_SUMMARIES: dict[holds.Kind, str] = {
    "bulk": "The same change was made on many papers at once",
    "merge": "Merging duplicates brought other tags",
    "restore": "The library seems to have gone back to an earlier state, as after restoring a backup",
    "return": "Tags changed while papers were outside the review",
    "rename": "These tags were last written under another version of the scheme, which may have renamed them. "
    "Apply that scheme again, or dismiss this to get the labels back",
}


@dataclass
class Intake:
    verdicts: int = 0
    held: int = 0


def take_in(db: Database, settings: ReviewSettings, review: Review, source: PaperSource, snapshot: Snapshot) -> Intake:
    """Brings the store up to date with the snapshot.

    The caller holds the exchange lock from before the snapshot, so that it is not older than our own writes.
    """
    if isinstance(review.source, RecordsSource):  # the store is their only home
        return Intake()
    # This may read files, which no transaction should wait for.
    identities = source.identify(snapshot, papers.known(db, review.id), partial(codings.text, db))
    with db.transaction():
        rename_offers.carry_out(db, review.id)
        review, newest = reviews.get(db, review.id), papers.last_id(db)
        changed = watch(db, review, snapshot, identities, source.has_catalogue, settings.held_out_share)
        draw_on_entry(db, review, after_id=newest)
        harvester = _Harvester(db, settings, review, snapshot, {each.paper_id: each for each in changed})
        if review.library is not None:
            harvester.run()
        reviews.update(
            db, review.id, server_id=snapshot.server_id, library_version=snapshot.library_version, passed_at=db.now()
        )
    return harvester.intake


class _Harvester:
    """One pass over the items whose tags may have changed."""

    def __init__(
        self,
        db: Database,
        settings: ReviewSettings,
        review: Review,
        snapshot: Snapshot,
        changed: dict[int, ChangedItem],
    ) -> None:
        self.db, self.settings, self.review, self.snapshot, self.changed = db, settings, review, snapshot, changed
        self.intake = Intake()

    def run(self) -> None:
        db, review = self.db, self.review
        for each in self.changed.values():
            self._recover(each)
        other_scheme = settle_ownership(db, review, self.changed.values())
        self._settle_holds()
        self.intake.held += rename_offers.hold_renames(
            db, review, self.snapshot, self.changed, self.settings.bulk_limit
        )
        self._harvest_or_hold(other_scheme)

    def _recover(self, changed: ChangedItem) -> None:
        if pending := journal.entries(self.db, changed.paper_id, TagWrite, "pending"):
            with editing(self.db, self.review, changed.paper_id) as ledger:
                if recover(ledger, [entry.write for entry in pending], changed.item.tags):
                    journal.close(self.db, pending[0].id, "done")

    def _settle_holds(self) -> None:
        """Carries out decided holds, frees papers whose change was undone, and keeps the rest out of this pass."""
        db, review = self.db, self.review
        for hold in holds.of_review(db, review.id):
            for paper_id, then in hold.tags.items():
                paper = papers.get(db, paper_id)
                item, seen = self.snapshot.items[paper.key], paper.tags.seen
                still_changed = (seen | (then & item.tags)) - (seen - then - item.tags)
                if hold.outcome is None and find_edit(review.convention, seen, still_changed):
                    self.changed.pop(paper_id, None)
                    continue
                if hold.outcome == "dismissed":
                    with editing(db, review, paper_id) as ledger:
                        disregard(ledger, still_changed)
                        ledger.tags.merged = item.replaces
                elif hold.outcome:
                    origin = Origin(unchecked=hold.outcome == "unchecked")
                    self._harvest(paper_id, item, still_changed, origin, hold.created_at)
                if hold.kind == "restore":
                    papers.update(db, paper_id, note_topic="")  # nobody deleted the missing notes, so they come back
                holds.release(db, paper_id)
                self.changed[paper_id] = ChangedItem(paper_id, item, returned=False)

    def _harvest_or_hold(self, other_scheme: bool) -> None:
        db, review, convention = self.db, self.review, self.review.convention
        rewound = review.library_version is not None and (
            self.snapshot.library_version < review.library_version or self.snapshot.server_id != review.server_id
        )
        known = {paper.id: paper for paper in papers.of_review(db, review.id, among=self.changed)}
        edits = {key: find_edit(convention, known[key].tags.seen, each.item.tags) for key, each in self.changed.items()}
        counts = Counter(change for edit in edits.values() for change in edit.changes(convention))
        bulk = {change for change, count in counts.items() if count > self.settings.bulk_limit}
        to_hold: dict[holds.Kind, dict[int, frozenset[str]]] = defaultdict(dict)
        for paper_id, changed in self.changed.items():
            edit, item = edits[paper_id], changed.item
            if edit and (kind := self._suspicion(known[paper_id], changed, edit, bulk, rewound, other_scheme)):
                to_hold[kind][paper_id] = item.tags
                continue
            if rewound:
                papers.update(db, paper_id, note_topic="")
            self._harvest(paper_id, item, item.tags, Origin(), db.now())
        for kind, tags in to_hold.items():
            common = Counter(change for paper_id in tags for change in edits[paper_id].changes(convention))
            examples = "; ".join(f"{change} on {count}" for change, count in common.most_common(3))
            holds.add(db, review.id, kind, f"{_SUMMARIES[kind]}: {examples}.", tags)
            self.intake.held += len(tags)

    def _suspicion(
        self, paper: PaperRecord, changed: ChangedItem, edit: Edit, bulk: set[str], rewound: bool, other_scheme: bool
    ) -> holds.Kind | None:
        """Why the edit may not be one person's judgement of one paper."""
        item, convention = changed.item, self.review.convention
        # A backup can be restored and then edited past the version that we knew; every trace of us is gone at once.
        wiped = paper.note_key and not convention.own(item.tags) and all(n.key != paper.note_key for n in item.notes)
        if rewound or wiped or _note_went_back(self.db, paper, item):
            return "restore"
        renamed = [tag for tag in edit.removed if tag.known] + [tag for tag in edit.added if not tag.known]
        if other_scheme and not all(tag.suggested for tag in renamed):
            return "rename"
        if item.replaces - paper.tags.merged:
            return "merge"
        if changed.returned:
            return "return"
        return "bulk" if bulk.intersection(edit.changes(convention)) else None

    def _harvest(self, paper_id: int, item: Item, tags: frozenset[str], origin: Origin, arrived_at: float) -> None:
        settings = self.settings
        minutes = settings.recent_minutes_in_groups if self.review.in_group else settings.recent_minutes
        with editing(self.db, self.review, paper_id) as ledger:
            ledger.origin = origin
            unwritten = None
            if find_edit(ledger.convention, ledger.tags.seen, tags) and suggest.retract(ledger):
                # The person got there first, so their verdicts are about the suggestions before these.
                unwritten = ledger.coding
                ledger.paper.coding_id = unwritten.replaces if unwritten else None
            merged = self._merge_duplicates(ledger, item, tags)
            harvest(ledger, tags, arrived_at - 60 * minutes, merged)
            if unwritten and (unwritten.reason != "refresh" or unwritten.replaces is None):
                ledger.paper.coding_id = unwritten.id
                suggest.propose(ledger, unwritten.coding, settings.threshold)
            self.intake.verdicts += len(ledger.recorded)

    def _merge_duplicates(self, ledger: Ledger, item: Item, tags: frozenset[str]) -> bool:
        """Copies the decisions of the items that have just been merged into this one. True if there are any."""
        new, ledger.tags.merged = item.replaces - ledger.tags.merged, item.replaces
        duplicates = [each for each in papers.duplicates(self.db, ledger.paper.id) if each.key in new] if new else []
        for duplicate in duplicates:
            if not any(duplicate.key in other.tags.merged for other in duplicates):  # or that one has them already
                merge_decisions(ledger, load(self.db, self.review, duplicate.id), tags)
        return bool(new)


def _note_went_back(db: Database, paper: PaperRecord, item: Item) -> bool:
    """Whether the note is one that we have since replaced: the only sign of a restored library on the Web API."""
    present = [note_digest(note.html) for note in item.notes if note.key == paper.note_key]
    entries = journal.entries(db, paper.id, NoteWrite)
    latest = max((entry.id for entry in entries if entry.state == "done"), default=0)
    matching = [entry.id for entry in entries if {entry.write.digest, entry.write.stored_digest}.intersection(present)]
    return bool(matching) and max(matching) < latest
