"""The actions that came through the API, each with what it takes to undo it."""

from typing import NamedTuple

from tagwright.store.database import Database


class StoredAction(NamedTuple):
    paper_id: int
    reversal: str
    undone: bool


def add(db: Database, action_id: str, paper_id: int, reversal: str) -> None:
    db.insert("actions", id=action_id, paper_id=paper_id, reversal=reversal)


def find(db: Database, action_id: str) -> StoredAction | None:
    row = db.execute("SELECT paper_id, reversal, undone FROM actions WHERE id = ?", action_id).fetchone()
    return StoredAction(*row) if row else None


def latest_id(db: Database, paper_id: int) -> str:
    """The id of the paper's last action that is not undone."""
    sql = "SELECT id FROM actions WHERE paper_id = ? AND NOT undone ORDER BY rowid DESC"
    return str(db.execute(sql, paper_id).fetchone()[0])


def mark_undone(db: Database, action_id: str) -> None:
    db.execute("UPDATE actions SET undone = 1 WHERE id = ?", action_id)
