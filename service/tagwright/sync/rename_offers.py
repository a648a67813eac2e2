"""Noticing that a label's tag was renamed throughout the library, and offering that as a scheme change."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from tagwright.domain.changes import Rename
from tagwright.domain.harvest import Edit, find_edit
from tagwright.domain.renames import renamed
from tagwright.domain.review import Review
from tagwright.store import holds, papers, reviews
from tagwright.store.database import Database
from tagwright.sync.migrate import migrate
from tagwright.sync.watch import ChangedItem
from tagwright_connector.items import Snapshot
from tagwright_connector.tags import LabelTag
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import NONE_APPLIES


def hold_renames(
    db: Database, review: Review, snapshot: Snapshot, changed: dict[int, ChangedItem], bulk_limit: int
) -> int:
    """Holds the papers on which a label was renamed, takes them out of `changed`, and returns their number."""
    convention = review.convention
    edits = {
        paper_id: find_edit(convention, papers.get(db, paper_id).tags.seen, each.item.tags)
        for paper_id, each in changed.items()
    }
    if not (swaps := _swaps(edits)):
        return 0
    in_use = Counter(convention.label(tag) for item in snapshot.items.values() for tag in item.tags)
    found: dict[tuple[Rename, bool], set[int]] = defaultdict(set)
    for (old, new), paper_ids in swaps.items():
        merges = new.field.label(new.name) is not None or (new.known and in_use[new] > len(paper_ids))
        # A few changes towards a label that exists are more likely corrections.
        if not in_use[old] and (not merges or len(paper_ids) > bulk_limit):
            found[Rename(old.field.name, old.name, new.name), merges] |= paper_ids
    before = len(changed)
    for (rename, merges), paper_ids in found.items():
        if tags := {paper_id: changed.pop(paper_id).item.tags for paper_id in paper_ids & changed.keys()}:
            summary = _summary(rename, merges)
            holds.add(db, review.id, "rename", summary, tags, None if merges else rename)
    return before - len(changed)


def carry_out(db: Database, review_id: int) -> None:
    """Makes the renames that a person has confirmed. The caller holds the exchange lock and a transaction."""
    for hold in holds.of_review(db, review_id):
        if hold.rename and hold.outcome in ("checked", "unchecked"):
            review = reviews.get(db, review_id)
            try:
                with db.savepoint():
                    migrate(db, review, renamed(review.scheme, hold.rename))
            except TagwrightError as error:
                summary = f"The label cannot be renamed: {error} Rename the tag back in Zotero, or dismiss this."
                holds.update(db, hold.id, outcome=None, summary=summary)


def _swaps(edits: Mapping[int, Edit]) -> dict[tuple[LabelTag, LabelTag], set[int]]:
    """Tags that gave way to one and the same tag wherever they were removed, on two papers or more."""
    swaps: dict[tuple[LabelTag, LabelTag], set[int]] = defaultdict(set)
    for paper_id, edit in edits.items():
        for old in edit.removed:
            for new in edit.added:
                alike = old.field.id == new.field.id and old.suggested == new.suggested
                if alike and old.known and NONE_APPLIES not in (old.name, new.name):
                    swaps[old, new].add(paper_id)
    removals = Counter(tag for edit in edits.values() for tag in edit.removed)
    everywhere = {pair: paper_ids for pair, paper_ids in swaps.items() if len(paper_ids) == removals[pair[0]] > 1}
    successors = Counter(old for old, _ in everywhere)
    return {pair: paper_ids for pair, paper_ids in everywhere.items() if successors[pair[0]] == 1}


def _summary(rename: Rename, merges: bool) -> str:
    seen = f"“{rename.label}” became “{rename.new_name}” in “{rename.field}” on every paper that had it."
    if merges:
        command = f'tagwright scheme rename "{rename.field}: {rename.label}" "{rename.new_name}"'
        return f"{seen} Confirming records corrections; to merge the two labels instead, run `{command}`."
    return f"{seen} Confirming renames the label in the scheme, and records no correction."
