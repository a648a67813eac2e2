"""Which adapter a review uses, which fields the quick engine keeps, and each paper's part in training."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tagwright.store.database import Database
from tagwright_training.snapshot import Part

Action = Literal["promote", "roll_back", "freeze", "unfreeze"]


@dataclass(frozen=True)
class Promotions:
    line: tuple[str, ...]  # the promotions that have not been rolled back, oldest first
    ever_promoted: frozenset[str]
    frozen: bool

    @property
    def current(self) -> str | None:
        return self.line[-1] if self.line else None


@dataclass(frozen=True)
class Routes:
    papers: int = 0  # held out, on which they were decided
    quick_fields: frozenset[str] = frozenset()  # ids


def record(db: Database, review_id: int, action: Action, version_id: str, now: float, by_gate: bool = False) -> None:
    db.insert("model_changes", review_id=review_id, action=action, version_id=version_id, by_gate=by_gate, at=now)


def promotions(db: Database, review_id: int) -> Promotions:
    line: list[str] = []
    promoted, frozen = set(), False
    sql = "SELECT action, version_id FROM model_changes WHERE review_id = ? ORDER BY id"
    for action, version_id in db.execute(sql, review_id).fetchall():
        if action == "promote":
            line.append(version_id)
            promoted.add(version_id)
        elif action == "roll_back":
            line.pop()
        else:
            frozen = action == "freeze"
    return Promotions(tuple(line), frozenset(promoted), frozen)


def routes(db: Database, review_id: int, model: str) -> Routes:
    """The fields that the quick engine keeps beside this model. A roll-back thus brings back its own."""
    row = db.execute("SELECT * FROM routes WHERE review_id = ? AND model = ?", review_id, model).fetchone()
    return Routes(row["papers"], frozenset(json.loads(row["quick_fields"]))) if row else Routes()


def set_routes(db: Database, review_id: int, model: str, papers: int, quick_fields: Iterable[str]) -> None:
    fields = json.dumps(sorted(quick_fields))
    db.execute("INSERT OR REPLACE INTO routes VALUES (?, ?, ?, ?)", review_id, model, papers, fields)


def parts(db: Database, review_id: int) -> dict[int, Part]:
    sql = "SELECT paper_id, part FROM training_parts JOIN papers ON papers.id = paper_id WHERE review_id = ?"
    return {row["paper_id"]: row["part"] for row in db.execute(sql, review_id).fetchall()}


def set_part(db: Database, paper_id: int, part: Part) -> None:
    db.execute("INSERT OR REPLACE INTO training_parts VALUES (?, ?)", paper_id, part)
    if part == "held_out":
        db.update("papers", paper_id, held_out=True)
