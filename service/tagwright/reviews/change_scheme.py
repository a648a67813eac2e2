"""Previewing and applying a scheme change, between two exchanges with Zotero."""

from collections.abc import Collection
from contextlib import suppress

from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.store import holds, reviews
from tagwright.sync.migrate import Outcome, migrate
from tagwright.sync.run import look
from tagwright.workspace import Workspace
from tagwright_core.scheme import Scheme


class _Previewed(Exception):
    """Rolls the migration back."""


def change_scheme(
    workspace: Workspace, review: Review, scheme: Scheme, keep: Collection[str] = (), preview: bool = False
) -> Outcome:
    """Applies the scheme; the next exchange writes the tags. A preview is the same migration, rolled back."""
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
                    f"Held change {held[0]} was made under the present scheme; `tagwright confirm` it first."
                )
            outcome = migrate(workspace.db, review, scheme, keep)
            if preview:
                raise _Previewed
    return outcome
