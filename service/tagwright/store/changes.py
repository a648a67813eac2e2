"""Scheme changes. What was stored before one is never rewritten; it is read through the change."""

from functools import lru_cache

from pydantic import BaseModel

from tagwright.store.database import Database
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row


class FieldChange(BaseModel, frozen=True):
    reopened: bool = False
    labels: dict[str, tuple[str, str]] = {}  # the new id and name by the old id; a merge lists all its sources
    columns: dict[str, dict[str, str]] = {}  # in a records field, new label ids by old, for each column

    def label(self, label_id: str, name: str) -> tuple[str, str]:
        return self.labels.get(label_id, (label_id, name))

    def row(self, row: Row) -> Row:
        carried = dict(row)
        for column, ids in self.columns.items():
            if isinstance(cell := row.get(column), list):
                carried[column] = list(dict.fromkeys(ids.get(each, each) for each in cell))
            elif cell:
                carried[column] = ids.get(cell, cell)
        return carried


class Change(BaseModel, frozen=True):
    at: float
    summary: list[str]
    fields: dict[str, FieldChange]
    # The last id in each table at the time: the change applies to the rows up to it.
    last_verdict: int
    last_opinion: int
    last_coding: int

    def value(self, value: Value) -> Value:
        field = self.fields.get(value.field_id)
        return Value(value.field_id, field.label(value.label_id, "")[0]) if field else value


def add(db: Database, review_id: int, fields: dict[str, FieldChange], summary: list[str], now: float) -> Change:
    last = {
        f"last_{table}": db.execute(f"SELECT coalesce(max(id), 0) FROM {table}s").fetchone()[0]
        for table in ("verdict", "opinion", "coding")
    }
    change = Change(at=now, summary=summary, fields=fields, **last)
    db.insert("scheme_changes", review_id=review_id, body=change.model_dump_json())
    return change


def of_review(db: Database, review_id: int) -> list[Change]:
    """Oldest first."""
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
