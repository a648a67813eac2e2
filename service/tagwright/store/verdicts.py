"""People's decisions. The table only ever grows."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from tagwright.domain.changes import present_verdicts
from tagwright.domain.decoding import decode
from tagwright.domain.verdicts import Verdict
from tagwright.store import changes
from tagwright.store.database import Database
from tagwright_core.engines.base import Row

_OF_REVIEW = "FROM verdicts JOIN papers ON papers.id = paper_id WHERE review_id = ?"
_COLUMNS = ", ".join(f"verdicts.{name}" for name in ("paper_id", "id", *(each.name for each in fields(Verdict))))


def append(db: Database, paper_id: int, verdicts: Iterable[Verdict]) -> None:
    for verdict in verdicts:
        row = None if verdict.row is None else json.dumps(verdict.row)
        db.insert("verdicts", **{**vars(verdict), "row": row}, paper_id=paper_id)


def count(db: Database, review_id: int) -> int:
    """Leaves out a merged duplicate's, which the kept paper has too."""
    return int(db.execute(f"SELECT count(*) {_OF_REVIEW} AND merged_into IS NULL", review_id).fetchone()[0])


def of_paper(db: Database, paper_id: int) -> list[Verdict]:
    """The paper's verdicts, oldest first, in the terms of the present scheme."""
    stored = _stored(db, paper_id)
    return present_verdicts(stored, changes.of_paper(db, paper_id)) if stored else []


def as_given(db: Database, paper_id: int) -> list[Verdict]:
    """The paper's verdicts, oldest first, each in the terms of its own day's scheme."""
    return [verdict for _, verdict in _stored(db, paper_id)]


def of_review(db: Database, review_id: int) -> dict[int, list[Verdict]]:
    by_paper = defaultdict(list)
    for row in db.tuples(f"SELECT {_COLUMNS} {_OF_REVIEW}", review_id):
        by_paper[row[0]].append(_verdict(row))
    since = changes.of_review(db, review_id)
    return {paper_id: present_verdicts(sorted(stored), since) for paper_id, stored in by_paper.items()}


def _stored(db: Database, paper_id: int) -> list[tuple[int, Verdict]]:
    return list(map(_verdict, db.tuples(f"SELECT {_COLUMNS} FROM verdicts WHERE paper_id = ? ORDER BY id", paper_id)))


def _verdict(cells: tuple[Any, ...]) -> tuple[int, Verdict]:
    _, verdict_id, *given, unchecked, suggested, row, coding_id, version, at, outdated, evidence = cells
    given += (
        bool(unchecked),
        bool(suggested),
        row and decode(row, Row),
        coding_id,
        version,
        at,
        bool(outdated),
        evidence,
    )
    return verdict_id, Verdict(*given)
