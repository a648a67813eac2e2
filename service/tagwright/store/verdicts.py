"""People's decisions. The table only ever grows."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from tagwright.store.database import Database
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row

Decision = Literal["yes", "no", "none", "withdrawn", "confirmed", "reopened"]
WHOLE_FIELD = ""  # the label id of `confirmed` and `reopened`


@dataclass(frozen=True)
class Verdict:
    field_id: str
    label_id: str  # in a records field, the row's id
    label: str
    decision: Decision
    route: str  # tag, check, adoption, or the client of the API that sent it
    coder: str
    unchecked: bool  # made in bulk, so never learnt from or scored against
    suggested: bool  # this label had been suggested on the paper
    row: Row | None
    coding_id: int | None  # the suggestions in view; None if it was given blind
    scheme_version: str
    at: float

    @property
    def value(self) -> Value:
        return Value(self.field_id, self.label_id)

    @property
    def affirms(self) -> bool:
        return self.decision in ("yes", "none")


def append(db: Database, paper_id: int, verdicts: Iterable[Verdict]) -> None:
    for verdict in verdicts:
        row = None if verdict.row is None else json.dumps(verdict.row)
        db.insert("verdicts", **{**asdict(verdict), "row": row}, paper_id=paper_id)


def count(db: Database, paper_id: int) -> int:
    return int(db.execute("SELECT count(*) FROM verdicts WHERE paper_id = ?", paper_id).fetchone()[0])


def of_paper(db: Database, paper_id: int) -> list[Verdict]:
    """Oldest first."""
    return [_verdict(row) for row in db.execute("SELECT * FROM verdicts WHERE paper_id = ? ORDER BY id", paper_id)]


def of_review(db: Database, review_id: int) -> dict[int, list[Verdict]]:
    by_paper = defaultdict(list)
    for row in db.execute(
        "SELECT verdicts.* FROM verdicts JOIN papers ON papers.id = paper_id WHERE review_id = ? ORDER BY verdicts.id",
        review_id,
    ):
        by_paper[row["paper_id"]].append(_verdict(row))
    return dict(by_paper)


def _verdict(row: sqlite3.Row) -> Verdict:
    columns = dict(row)
    del columns["id"], columns["paper_id"]
    columns["row"] = None if row["row"] is None else json.loads(row["row"])
    return Verdict(**{**columns, "unchecked": bool(row["unchecked"]), "suggested": bool(row["suggested"])})
