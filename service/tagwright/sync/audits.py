"""Noticing that an audit is void, which also lets its papers be refreshed again."""

from tagwright.domain.audits import why_void
from tagwright.domain.review import Review
from tagwright.store import audits
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace


def engine_identity(workspace: Workspace, review: Review) -> str:
    return digest(workspace.engines.choices(review)[0].identity)


def note_void_audits(workspace: Workspace, review: Review) -> None:
    for audit in audits.of_review(workspace.db, review.id):
        if audit.outcome in ("open", "accepted") and not audit.void:
            void = why_void(audit, review.scheme, engine_identity(workspace, review))
            # What was accepted is certified again if its definition comes back.
            if void == "model" or (void and audit.outcome == "open"):
                audits.update(workspace.db, audit.id, void=void)
