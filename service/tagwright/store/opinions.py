"""Coders' whole values for a field, given apart from the tags. The table only ever grows."""

import json
import sqlite3
from collections import defaultdict
from dataclasses import asdict, dataclass

from tagwright.store.database import Database
from tagwright_core.engines.base import Row

CONSENSUS = "consensus"  # the route of an agreed value


@dataclass(frozen=True)
class Opinion:
    """With neither labels nor rows it says that none applies."""

    field_id: str
    coder: str
    route: str
    labels: dict[str, str]  # names by id
    rows: list[Row]  # by the ids of columns and labels
    in_tags: bool  # it also became the paper's verdicts and tags
    verdicts_before: int  # how many verdicts the paper had then
    scheme_version: str
    at: float


def append(db: Database, paper_id: int, opinion: Opinion) -> None:
    values = {"labels": json.dumps(opinion.labels), "rows": json.dumps(opinion.rows)}
    db.insert("opinions", **asdict(opinion) | values, paper_id=paper_id)


def of_paper(db: Database, paper_id: int) -> list[Opinion]:
    """Oldest first."""
    return [_opinion(row) for row in db.execute("SELECT * FROM opinions WHERE paper_id = ? ORDER BY id", paper_id)]


def of_review(db: Database, review_id: int) -> dict[int, list[Opinion]]:
    by_paper = defaultdict(list)
    for row in db.execute(
        "SELECT opinions.* FROM opinions JOIN papers ON papers.id = paper_id WHERE review_id = ? ORDER BY opinions.id",
        review_id,
    ):
        by_paper[row["paper_id"]].append(_opinion(row))
    return dict(by_paper)


def assign(db: Database, paper_id: int, coder: str, now: float) -> None:
    db.execute("INSERT OR IGNORE INTO assignments VALUES (?, ?, ?)", paper_id, coder, now)


def assigned(db: Database, paper_id: int) -> bool:
    """Whether the paper was handed to a second coder."""
    return db.execute("SELECT 1 FROM assignments WHERE paper_id = ?", paper_id).fetchone() is not None


def _opinion(row: sqlite3.Row) -> Opinion:
    columns = dict(row)
    del columns["id"], columns["paper_id"]
    parsed = {"labels": json.loads(row["labels"]), "rows": json.loads(row["rows"]), "in_tags": bool(row["in_tags"])}
    return Opinion(**columns | parsed)
