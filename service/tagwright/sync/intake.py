"""Taking in a snapshot: which tag changes are harvested now, and which are held for a person's word."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tagwright.coders.blind import draw_on_entry
from tagwright.domain import suggest
from tagwright.domain.harvest import Edit, disregard, find_edit, harvest, recover
from tagwright.domain.ledger import Origin
from tagwright.reviews.scheme_changes import offers
from tagwright.store import codings, holds, journal, papers, reviews
from tagwright.store.database import Database
from tagwright.store.journal import NoteWrite, TagWrite
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing
from tagwright.sync.keepers import settle_claims
from tagwright.sync.watch import Sighting, watch
from tagwright.workspace import Workspace
from tagwright_connector.items import Item, Snapshot
from tagwright_connector.notes import note_digest

_SUMMARIES: dict[holds.Kind, str] = {
    "bulk": "The same change was made on many papers at once",
    "merge": "Merging duplicates brought other tags",
    "restore": "The library seems to have gone back to an earlier state, as after restoring a backup",
    "return": "Tags changed while papers were outside the review",
}


@dataclass
class Intake:
    verdicts: int = 0
    held: int = 0


def take_in(workspace: Workspace, review: Review, snapshot: Snapshot) -> Intake:
    """The caller holds the exchange lock from before the snapshot, so that it is not older than our own writes."""
    intake = Intake()
    with workspace.db.transaction():
        offers.carry_out(workspace, review.id)
        review = last = reviews.get(workspace.db, review.id)
        newest = workspace.db.execute("SELECT coalesce(max(id), 0) FROM papers").fetchone()[0]
        sightings = {sighting.paper_id: sighting for sighting in watch(workspace, review, snapshot)}
        draw_on_entry(workspace, review, after_id=newest)
        if review.library is not None:
            rewound = last.library_version is not None and (
                snapshot.library_version < last.library_version or snapshot.server_id != last.server_id
            )
            for sighting in sightings.values():
                _recover(workspace, review, sighting)
            settle_claims(workspace, review, sightings.values())
            _settle_holds(workspace, review, snapshot, sightings, intake)
            intake.held += offers.hold_renames(workspace, review, snapshot, sightings)
            _harvest_or_hold(workspace, review, list(sightings.values()), rewound, intake)
        workspace.db.update(
            "reviews",
            review.id,
            server_id=snapshot.server_id,
            library_version=snapshot.library_version,
            passed_at=workspace.now(),
        )
    return intake


def _recover(workspace: Workspace, review: Review, sighting: Sighting) -> None:
    if pending := journal.entries(workspace.db, sighting.paper_id, TagWrite, "pending"):
        with editing(workspace, review, sighting.paper_id) as ledger:
            if recover(ledger, [entry.write for entry in pending], sighting.item.tags):
                journal.close(workspace.db, pending[0].id, "done")


def _settle_holds(
    workspace: Workspace, review: Review, snapshot: Snapshot, sightings: dict[int, Sighting], intake: Intake
) -> None:
    """Carries out decided holds, frees papers whose change was undone, and keeps the rest out of `sightings`."""
    for hold in holds.standing(workspace.db, review.id):
        for paper_id, then in hold.tags.items():
            paper = papers.get(workspace.db, paper_id)
            item, seen = snapshot.items[paper.key], paper.tags.seen
            still_changed = (seen | (then & item.tags)) - (seen - then - item.tags)
            if hold.outcome is None and find_edit(review.convention, seen, still_changed):
                sightings.pop(paper_id, None)
                continue
            if hold.outcome == "dismissed":
                with editing(workspace, review, paper_id) as ledger:
                    disregard(ledger, still_changed)
            elif hold.outcome:
                origin = Origin(unchecked=hold.outcome == "unchecked")
                merged = hold.kind == "merge"
                intake.verdicts += _harvest(workspace, review, paper_id, still_changed, origin, hold.created_at, merged)
            if hold.kind == "restore":
                # Nobody deleted the notes that are missing, so they are written again.
                workspace.db.update("papers", paper_id, note_topic="")
            with editing(workspace, review, paper_id) as ledger:
                ledger.state.merged = item.replaces
            holds.release(workspace.db, paper_id)
            sightings[paper_id] = Sighting(paper_id, item, returned=False)


def _harvest_or_hold(
    workspace: Workspace, review: Review, sightings: list[Sighting], rewound: bool, intake: Intake
) -> None:
    known = {sighting.paper_id: papers.get(workspace.db, sighting.paper_id) for sighting in sightings}
    edits = {
        each.paper_id: find_edit(review.convention, known[each.paper_id].tags.seen, each.item.tags)
        for each in sightings
    }
    counts = Counter(change for edit in edits.values() for change in edit.changes(review.convention))
    bulk = {change for change, count in counts.items() if count > workspace.config.reviews.bulk_limit}
    to_hold: dict[holds.Kind, dict[int, frozenset[str]]] = defaultdict(dict)
    for sighting in sightings:
        paper, item = known[sighting.paper_id], sighting.item
        went_back = rewound or (bool(edits[paper.id]) and _note_went_back(workspace.db, paper, item))
        kind = _suspicion(review, paper, sighting, edits[paper.id], bulk, went_back)
        if kind:
            to_hold[kind][paper.id] = item.tags
            continue
        if rewound:
            workspace.db.update("papers", paper.id, note_topic="")
        intake.verdicts += _harvest(workspace, review, paper.id, item.tags, Origin(), workspace.now())
        if item.replaces != paper.tags.merged:
            with editing(workspace, review, paper.id) as ledger:
                ledger.state.merged = item.replaces
    for kind, tags in to_hold.items():
        common = Counter(change for paper_id in tags for change in edits[paper_id].changes(review.convention))
        examples = "; ".join(f"{change} on {count}" for change, count in common.most_common(3))
        holds.add(workspace.db, review.id, kind, f"{_SUMMARIES[kind]}: {examples}.", tags, workspace.now())
        intake.held += len(tags)


def _suspicion(
    review: Review, paper: papers.PaperRecord, sighting: Sighting, edit: Edit, bulk: set[str], rewound: bool
) -> holds.Kind | None:
    if not edit:
        return None
    item = sighting.item
    # A backup can be restored and then edited past the version that we knew; every trace of us is gone at once.
    wiped = paper.note_key and not review.convention.own(item.tags) and all(n.key != paper.note_key for n in item.notes)
    if rewound or wiped:
        return "restore"
    if item.replaces - paper.tags.merged:
        return "merge"
    if sighting.returned:
        return "return"
    return "bulk" if bulk.intersection(edit.changes(review.convention)) else None


def _note_went_back(db: Database, paper: papers.PaperRecord, item: Item) -> bool:
    """The only sign of a restored backup where versions never fall, as on the Web API."""
    present = [note_digest(note.html) for note in item.notes if note.key == paper.note_key]
    entries = journal.entries(db, paper.id, NoteWrite)
    latest = max((entry.id for entry in entries if entry.state == "done"), default=0)
    matching = [entry.id for entry in entries if {entry.write.digest, entry.write.stored_digest}.intersection(present)]
    return bool(matching) and max(matching) < latest


def _harvest(
    workspace: Workspace,
    review: Review,
    paper_id: int,
    tags: frozenset[str],
    origin: Origin,
    arrived_at: float,
    merged: bool = False,
) -> int:
    settings = workspace.config.reviews
    minutes = settings.recent_minutes_in_groups if review.in_group else settings.recent_minutes
    with editing(workspace, review, paper_id) as ledger:
        ledger.origin = origin
        unwritten = None
        if find_edit(ledger.convention, ledger.state.seen, tags) and suggest.retract(ledger):
            # The person got there first, so their verdicts are about the suggestions before these.
            assert ledger.paper.coding_id is not None
            unwritten = codings.get(workspace.db, review, ledger.paper.coding_id)
            ledger.paper.coding_id = unwritten.replaces
        harvest(ledger, tags, arrived_at - 60 * minutes, merged)
        if unwritten and (unwritten.reason != "refresh" or unwritten.replaces is None):
            ledger.paper.coding_id = unwritten.id
            suggest.propose(ledger, unwritten.coding, settings.threshold)
        return len(ledger.recorded)
