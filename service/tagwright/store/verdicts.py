"""People's decisions. The table only ever grows."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from tagwright.store import changes
from tagwright.store.changes import Change, FieldChange
from tagwright.store.database import Database
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row

Decision = Literal["yes", "no", "none", "withdrawn", "confirmed", "reopened"]
# The route of tags adopted after a takeover: they were given in view of suggestions that this store does not have.
RECOVERY = "recovery"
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
    outdated: bool = False  # a scheme change has reopened the field since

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
    """Oldest first, in the terms of the present scheme."""
    rows = db.execute("SELECT * FROM verdicts WHERE paper_id = ? ORDER BY id", paper_id).fetchall()
    return _history(rows, changes.of_paper(db, paper_id)) if rows else []


def of_review(db: Database, review_id: int) -> dict[int, list[Verdict]]:
    by_paper = defaultdict(list)
    for row in db.execute(
        "SELECT verdicts.* FROM verdicts JOIN papers ON papers.id = paper_id WHERE review_id = ? ORDER BY verdicts.id",
        review_id,
    ):
        by_paper[row["paper_id"]].append(row)
    since = changes.of_review(db, review_id)
    return {paper_id: _history(rows, since) for paper_id, rows in by_paper.items()}


def _history(rows: Sequence[sqlite3.Row], since: Sequence[Change]) -> list[Verdict]:
    """One verdict for each row, so that a count of verdicts keeps marking the same moment."""
    history = [_verdict(row) for row in rows]
    for change in since:
        standing: dict[Value, Verdict] = {}
        for index, verdict in enumerate(history):
            if rows[index]["id"] <= change.last_verdict and (field := change.fields.get(verdict.field_id)):
                standing[verdict.value] = verdict
                history[index] = _carried(verdict, field, standing)
    return history


def _carried(verdict: Verdict, field: FieldChange, standing: dict[Value, Verdict]) -> Verdict:
    """A merged label applies if any of its sources does, and is rejected only if they all are."""
    label_id, name = field.label(verdict.label_id, verdict.label)
    sources = [standing.get(Value(verdict.field_id, old)) for old, new in field.labels.items() if new[0] == label_id]
    if affirmed := [source for source in sources if source and source.affirms]:
        verdict = min(affirmed, key=lambda source: (source.outdated, source.unchecked))
    elif not all(source and source.decision == "no" for source in sources):
        verdict = replace(verdict, decision="withdrawn")
    row = verdict.row and field.row(verdict.row)
    return replace(verdict, label_id=label_id, label=name, row=row, outdated=verdict.outdated or field.reopened)


def _verdict(row: sqlite3.Row) -> Verdict:
    columns = dict(row)
    del columns["id"], columns["paper_id"]
    columns["row"] = None if row["row"] is None else json.loads(row["row"])
    columns |= {flag: bool(row[flag]) for flag in ("unchecked", "suggested", "outdated")}
    return Verdict(**columns)
