"""The log of scheme changes."""

from functools import lru_cache

from tagwright.domain.changes import Change, FieldChange
from tagwright.store.database import Database


def add(db: Database, review_id: int, fields: dict[str, FieldChange], summary: list[str]) -> Change:
    last = {
        f"last_{table}": db.execute(f"SELECT coalesce(max(id), 0) FROM {table}s").fetchone()[0]
        for table in ("verdict", "opinion", "coding")
    }
    change = Change(at=db.now(), summary=summary, fields=fields, **last)
    db.insert("scheme_changes", review_id=review_id, body=change.model_dump_json())
    return change


def of_review(db: Database, review_id: int) -> list[Change]:
    """The review's scheme changes, oldest first."""
    rows = db.execute("SELECT body FROM scheme_changes WHERE review_id = ? ORDER BY id", review_id)
    return [_change(row["body"]) for row in rows]


def of_paper(db: Database, paper_id: int) -> list[Change]:
    rows = db.execute(
        "SELECT body FROM scheme_changes WHERE review_id = (SELECT review_id FROM papers WHERE id = ?) ORDER BY id",
        paper_id,
    )
    return [_change(row["body"]) for row in rows]


@lru_cache(maxsize=256)
def _change(body: str) -> Change:
    return Change.model_validate_json(body)
