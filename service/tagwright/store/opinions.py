"""Coders' whole values for a field, given apart from the tags. The table only ever grows."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from tagwright.store import changes
from tagwright.store.changes import Change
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
    """Oldest first, in the terms of the present scheme, and without those on a field that was reopened since."""
    rows = db.execute("SELECT * FROM opinions WHERE paper_id = ? ORDER BY id", paper_id).fetchall()
    return _current(rows, changes.of_paper(db, paper_id)) if rows else []


def of_review(db: Database, review_id: int, contested_only: bool = False) -> dict[int, list[Opinion]]:
    """With `contested_only`, leaves out the papers on which all that was said came from one coder."""
    contested = """AND paper_id IN (SELECT paper_id FROM opinions GROUP BY paper_id
                   HAVING NOT min(in_tags) OR count(DISTINCT coder || '/' || route) > 1 OR max(route = 'consensus'))"""
    by_paper = defaultdict(list)
    for row in db.execute(
        f"""SELECT opinions.* FROM opinions JOIN papers ON papers.id = paper_id WHERE review_id = ?
            {contested if contested_only else ""} ORDER BY opinions.id""",
        review_id,
    ):
        by_paper[row["paper_id"]].append(row)
    since = changes.of_review(db, review_id)
    return {paper_id: _current(rows, since) for paper_id, rows in by_paper.items()}


def assign(db: Database, paper_id: int, coder: str, now: float) -> None:
    db.execute("INSERT OR IGNORE INTO assignments VALUES (?, ?, ?)", paper_id, coder, now)


def assigned(db: Database, paper_id: int) -> bool:
    """Whether the paper was handed to a second coder."""
    return db.execute("SELECT 1 FROM assignments WHERE paper_id = ?", paper_id).fetchone() is not None


def assigned_to(db: Database, coder: str) -> set[int]:
    rows = db.execute("SELECT paper_id FROM assignments WHERE coder = ? COLLATE NOCASE", coder)
    return {row["paper_id"] for row in rows}


def _current(rows: Sequence[sqlite3.Row], since: Sequence[Change]) -> list[Opinion]:
    found = []
    for row in rows:
        opinion = _opinion(row)
        later = [change.fields.get(opinion.field_id) for change in since if row["id"] <= change.last_opinion]
        for field in filter(None, later):
            labels = dict(field.label(*label) for label in opinion.labels.items())
            opinion = replace(opinion, labels=labels, rows=[field.row(each) for each in opinion.rows])
        if not any(field and field.reopened for field in later):
            found.append(opinion)
    return found


def _opinion(row: sqlite3.Row) -> Opinion:
    columns = dict(row)
    del columns["id"], columns["paper_id"]
    parsed = {"labels": json.loads(row["labels"]), "rows": json.loads(row["rows"]), "in_tags": bool(row["in_tags"])}
    return Opinion(**columns | parsed)
