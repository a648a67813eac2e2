"""Previewing and applying a scheme change, between two exchanges with Zotero."""

from collections.abc import Collection
from contextlib import suppress

from tagwright.domain.review import Review
from tagwright.domain.scheme_diff import compare
from tagwright.errors import Conflict
from tagwright.reviews.previews import fingerprint, require_seen
from tagwright.store import holds, reviews
from tagwright.store.database import Database
from tagwright.sync.migrate import Outcome, migrate
from tagwright.sync.run import look
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.scheme import Scheme


class _Previewed(Exception):
    """Rolls the migration back."""


def change_scheme(
    workspace: Workspace,
    review: Review,
    scheme: Scheme,
    keep: Collection[str] = (),
    preview: bool = False,
    seen: str | None = None,
) -> Outcome:
    """Applies the scheme; the next exchange writes the tags. A preview is the same migration, rolled back.

    `seen` is the `outcome_fingerprint` of a preview. If the change would now do something else, it is refused.
    """
    if review.screening:
        raise Conflict(f"'{review.name}' is a screening review; `tagwright screen criteria` changes its criteria.")
    db = workspace.db
    with workspace.exchange_lock:
        if not review.paused:
            # What people did until now, they did under the old scheme.
            look(workspace, review)
        with suppress(_Previewed), db.transaction():
            if reviews.get(db, review.id).scheme.version != review.scheme.version:
                raise Conflict("The review's scheme has just been changed from elsewhere; run this again.")
            if held := [hold.id for hold in holds.of_review(db, review.id) if hold.kind != "rename"]:
                raise Conflict(
                    f"Held change {held[0]} was made under the present scheme; decide it first, on the dashboard's "
                    "Overview or with `tagwright confirm`."
                )
            outcome = migrate(workspace.db, review, scheme, keep)
            if seen is not None:
                require_seen(seen, outcome_fingerprint(outcome))
            if preview:
                raise _Previewed
    return outcome


def outcome_fingerprint(outcome: Outcome) -> str:
    """Leaves out the counts that grow while the service codes, which concern nobody's decisions."""
    return fingerprint(outcome.version, outcome.steps, outcome.reopened)


def effects(outcome: Outcome) -> list[str]:
    """What the change does to papers, in sentences."""
    counts = {
        "Tags change on {}.": outcome.retagged,
        "A field that was settled is open again on {}; the labels stay until you check it.": outcome.reopened,
        "{} will be coded again; where you have begun, suggestions are only added.": outcome.queued,
    }
    return [text.format(counted(count, "paper")) for text, count in counts.items() if count]


def reopened_fields(db: Database, review: Review, scheme: Scheme) -> list[str]:
    """The fields that the scheme reopens unless they are kept, by their new names."""
    difference = compare(review.scheme, scheme, reviews.schemes(db, review.id))
    changed = difference.fields
    return [field.name for field in difference.scheme.fields if field.id in changed and changed[field.id].reopened]
