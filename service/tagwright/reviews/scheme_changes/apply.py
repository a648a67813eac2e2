"""Previewing and applying a scheme change, between two exchanges with Zotero."""

from collections.abc import Collection
from contextlib import suppress

from tagwright.errors import Conflict
from tagwright.reviews.scheme_changes.migrate import Outcome, migrate
from tagwright.store import holds, reviews
from tagwright.store.reviews import Review
from tagwright.sync.intake import take_in
from tagwright.workspace import Workspace
from tagwright_core.scheme import Scheme


class _Previewed(Exception):
    """Rolls the migration back."""


def change_scheme(
    workspace: Workspace, review: Review, scheme: Scheme, keep: Collection[str] = (), preview: bool = False
) -> Outcome:
    """A preview is the same migration, rolled back. The next exchange writes the tags."""
    db = workspace.db
    with workspace.exchange_lock:
        if not review.paused:
            # What people did until now, they did under the old scheme.
            take_in(workspace, review, workspace.snapshot(review))
        with suppress(_Previewed), db.transaction():
            if reviews.get(db, review.id).scheme.version != review.scheme.version:
                raise Conflict("The review's scheme has just been changed from elsewhere; run this again.")
            if held := [hold.id for hold in holds.standing(db, review.id) if hold.kind != "rename"]:
                raise Conflict(
                    f"Held change {held[0]} was made under the present scheme; `tagwright confirm` it first."
                )
            outcome = migrate(workspace, review, scheme, keep)
            if preview:
                raise _Previewed
    return outcome
