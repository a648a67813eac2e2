"""An export in the layout that was asked for, and what to tell the person about it."""

from pathlib import Path
from typing import Literal

from tagwright.domain.review import Review
from tagwright.exports.exporting import Exported, export_results, export_review
from tagwright.workspace import Workspace

ExportLayout = Literal["results", "wide", "long"]


def export(
    workspace: Workspace,
    review: Review,
    path: Path,
    layout: ExportLayout | None = None,
    suggestions: bool = False,
    replace: bool = False,
) -> Exported:
    """`suggestions` matters only for the results; the other layouts always have them."""
    if layout == "results":
        return export_results(workspace.db, review, workspace.source(review), path, suggestions, replace)
    return export_review(workspace.db, review, path, layout, replace)


def unchecked_values(exported: Exported) -> int:
    return exported.values.get("suggested", 0) + exported.values.get("unchecked", 0) - exported.audited
