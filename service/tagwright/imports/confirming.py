"""An import whose preview and confirmation are separate requests, between which the review may change."""

from tagwright.imports.importing import Plan, carry_out, preview
from tagwright.imports.report import ImportReport
from tagwright.reviews.previews import fingerprint, require_seen
from tagwright.workspace import Workspace


def preview_fingerprint(plan: Plan, report: ImportReport) -> str:
    said = [
        (each.paper.id, each.field.id, each.status, each.source.coder, each.labels, each.rows)
        for each in plan.statements
    ]
    return fingerprint(plan.review.scheme.version, said, report.recorded, report.conflicts, report.problems)


def carry_out_as_seen(workspace: Workspace, plan: Plan, seen: str) -> ImportReport:
    """Refuses unless the import would still do what its preview said."""
    with workspace.home.lock("import"):
        require_seen(seen, preview_fingerprint(plan, preview(workspace, plan)))
        return carry_out(workspace, plan)
