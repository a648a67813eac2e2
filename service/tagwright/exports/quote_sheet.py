"""The table of people's own evidence."""

from tagwright.domain.review import Review
from tagwright.store import papers
from tagwright.store.database import Database
from tagwright_core.sheets import Cell, Sheet

QUOTES_MEANING = "Passages that people attached to a label or a field, and suggested ones that they rejected."
_HEADERS = ("key", "title", "evidence in", "evidence for", "ruling", "quote", "page", "given by")


def quote_sheets(db: Database, review: Review) -> list[Sheet]:
    """One sheet, or none if nobody has ruled on a passage."""
    names = {field.id: field.name for field in review.scheme.fields}
    rows: list[tuple[Cell, ...]] = [
        (
            *(paper.key, paper.title, names[each.value.field_id], each.label),
            *("rejected" if each.rejected else "attached", each.evidence.quote, each.evidence.page, each.coder),
        )
        for paper in papers.of_review(db, review.id, among=papers.with_quotes(db, review.id))
        for each in paper.quotes
        if paper.present and each.value.field_id in names
    ]
    return [Sheet("evidence", _HEADERS, rows, widths={1: 50, 5: 100})] if rows else []
