"""Bringing a review's citations notes in line with what was collected."""

from collections import Counter

from tagwright.citations.findings import Findings
from tagwright.citations.note_content import about, paper_note
from tagwright.citations.notes import CITATIONS, has_written, keep_note, require_running
from tagwright.domain.review import Review
from tagwright.store import blind, holds, papers, reviews
from tagwright.workspace import Workspace
from tagwright_connector.errors import ItemChanged
from tagwright_connector.notes import render_blocks


def write_notes(workspace: Workspace, review: Review, findings: Findings, dry_run: bool = False) -> Counter[str]:
    """Counts the papers by what became of their notes. A paper with nothing to tell gets none."""
    db, descriptions, outcomes = workspace.db, findings.descriptions(), Counter[str]()
    with workspace.exchange_lock:
        if not dry_run:
            require_running(reviews.get(db, review.id))
        items = workspace.source(review).snapshot().items
        for paper in findings.papers:
            key, described = paper.work.key, descriptions.get(paper.work.key, [])
            if key not in items or (record := papers.find(db, review.id, key)) is None:
                continue
            if not (described or paper.style or paper.citations or has_written(db, record.id, CITATIONS)):
                continue
            # What others say of a paper would sway a blind coder.
            if blind.withheld(db, record.id) or holds.holding(db, record.id) is not None:
                outcomes["waiting"] += 1
                continue
            html = render_blocks([*paper_note(review, paper, described), *about()])
            try:
                outcomes[keep_note(workspace, review, record.id, items[key], CITATIONS, html, dry_run)] += 1
            except ItemChanged:
                outcomes["waiting"] += 1
    return outcomes
