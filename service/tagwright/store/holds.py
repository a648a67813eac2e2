"""Tag changes that wait for a person's word before they count."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tagwright.domain.changes import Rename
from tagwright.errors import Conflict
from tagwright.store.database import Database

Kind = Literal["bulk", "merge", "restore", "return", "rename"]
Outcome = Literal["checked", "unchecked", "dismissed"]


@dataclass(frozen=True)
class Hold:
    id: int
    review_id: int
    kind: Kind
    summary: str
    created_at: float
    outcome: Outcome | None  # set by the person; the next pass carries it out
    tags: Mapping[int, frozenset[str]]  # each paper's tags when it was held
    rename: Rename | None = None  # what confirming it does to the scheme


def add(
    db: Database,
    review_id: int,
    kind: Kind,
    summary: str,
    tags: Mapping[int, frozenset[str]],
    rename: Rename | None = None,
) -> None:
    offer = json.dumps(rename) if rename else None
    hold_id = db.insert("holds", review_id=review_id, kind=kind, summary=summary, created_at=db.now(), rename=offer)
    for paper_id, names in tags.items():
        db.insert("held_papers", paper_id=paper_id, hold_id=hold_id, tags=json.dumps(sorted(names)))


def update(db: Database, hold_id: int, **columns: Any) -> None:
    db.update("holds", hold_id, **columns)


def of_review(db: Database, review_id: int) -> list[Hold]:
    """The holds that still have papers."""
    holds = []
    for row in db.execute(
        "SELECT * FROM holds WHERE review_id = ? AND id IN (SELECT hold_id FROM held_papers)", review_id
    ).fetchall():
        held = db.execute("SELECT paper_id, tags FROM held_papers WHERE hold_id = ?", row["id"])
        tags = {paper_id: frozenset(json.loads(names)) for paper_id, names in held}
        rename = Rename(*json.loads(row["rename"])) if row["rename"] else None
        holds.append(
            Hold(row["id"], review_id, row["kind"], row["summary"], row["created_at"], row["outcome"], tags, rename)
        )
    return holds


def holding(db: Database, paper_id: int) -> int | None:
    row = db.execute("SELECT hold_id FROM held_papers WHERE paper_id = ?", paper_id).fetchone()
    return row["hold_id"] if row else None


def require_free(db: Database, paper_id: int) -> None:
    if hold_id := holding(db, paper_id):
        raise Conflict(f"Changes to this paper's tags are held; confirm or dismiss held change {hold_id} first.")


def release(db: Database, paper_id: int) -> None:
    db.execute("DELETE FROM held_papers WHERE paper_id = ?", paper_id)
