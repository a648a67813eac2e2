"""Coders' opinions, in a table that only ever grows, and the papers that were handed to second coders."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tagwright.domain.changes import Change, present_opinion
from tagwright.domain.decoding import decode
from tagwright.domain.opinions import Opinion
from tagwright.store import changes
from tagwright.store.database import Database
from tagwright_core.engines.base import Row


class Workbook(NamedTuple):
    coder: str
    handed_out_at: float
    papers: int
    returned: int  # papers on which that coder has given a value


def append(db: Database, paper_id: int, opinion: Opinion) -> None:
    values = {"labels": json.dumps(opinion.labels), "rows": json.dumps(opinion.rows)}
    db.insert("opinions", **vars(opinion) | values, paper_id=paper_id)


def of_paper(db: Database, paper_id: int) -> list[Opinion]:
    """The paper's opinions in the present scheme's terms, oldest first, without those on reopened fields."""
    rows = _rows(db, paper_id)
    return _present(rows, changes.of_paper(db, paper_id)) if rows else []


def as_given(db: Database, paper_id: int) -> list[Opinion]:
    """All the paper's opinions, oldest first, each in the terms of its own day's scheme."""
    return list(map(_opinion, _rows(db, paper_id)))


def of_review(db: Database, review_id: int) -> dict[int, list[Opinion]]:
    by_paper = defaultdict(list)
    for row in db.execute(
        "SELECT opinions.* FROM opinions JOIN papers ON papers.id = paper_id WHERE review_id = ? ORDER BY opinions.id",
        review_id,
    ):
        by_paper[row["paper_id"]].append(row)
    since = changes.of_review(db, review_id)
    return {paper_id: _present(rows, since) for paper_id, rows in by_paper.items()}


def contested_papers(db: Database, review_id: int) -> list[int]:
    """The papers in the review on which not all opinions are one coder's and in the tags."""
    rows = db.execute(
        """SELECT paper_id FROM opinions JOIN papers ON papers.id = paper_id WHERE review_id = ? AND present
           GROUP BY paper_id HAVING NOT min(in_tags) OR count(DISTINCT coder || '/' || route) > 1
           OR max(route = 'consensus') ORDER BY paper_id""",
        review_id,
    )
    return [row["paper_id"] for row in rows]


def assign(db: Database, paper_id: int, coder: str) -> None:
    db.execute("INSERT OR IGNORE INTO assignments VALUES (?, ?, ?)", paper_id, coder, db.now())


def second_coders(db: Database, paper_id: int) -> list[str]:
    """The coders whose workbooks hold the paper, or a duplicate that was merged into it."""
    sql = """SELECT coder FROM assignments
             WHERE paper_id = ?1 OR paper_id IN (SELECT id FROM papers WHERE merged_into = ?1)"""
    return [row["coder"] for row in db.execute(sql, paper_id)]


def assigned_to(db: Database, coder: str) -> set[int]:
    rows = db.execute("SELECT paper_id FROM assignments WHERE coder = ? COLLATE NOCASE", coder)
    return {row["paper_id"] for row in rows}


def workbooks(db: Database, review_id: int) -> list[Workbook]:
    rows = db.execute(
        """SELECT coder, min(at), count(DISTINCT paper_id), count(DISTINCT CASE WHEN EXISTS (
               SELECT 1 FROM opinions WHERE opinions.paper_id = papers.id
               AND opinions.coder = assignments.coder COLLATE NOCASE) THEN paper_id END)
           FROM assignments JOIN papers ON papers.id = paper_id WHERE review_id = ? AND present
           GROUP BY coder COLLATE NOCASE ORDER BY 2""",
        review_id,
    )
    return [Workbook(*row) for row in rows]


def _rows(db: Database, paper_id: int) -> list[sqlite3.Row]:
    return db.execute("SELECT * FROM opinions WHERE paper_id = ? ORDER BY id", paper_id).fetchall()


def _present(rows: Sequence[sqlite3.Row], since: Sequence[Change]) -> list[Opinion]:
    return [opinion for row in rows if (opinion := present_opinion(row["id"], _opinion(row), since))]


def _opinion(row: sqlite3.Row) -> Opinion:
    return Opinion(
        row["field_id"],
        row["coder"],
        row["route"],
        decode(row["labels"], dict[str, str]),
        decode(row["rows"], list[Row]),
        bool(row["in_tags"]),
        row["verdicts_before"],
        row["scheme_version"],
        row["at"],
    )
