"""What language models answered, what that cost, and how often the gate has refused one.

It is a database of its own, because neither a restore nor a dry run may forget what was paid for, sent or tried.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from tagwright_core.engines.base import Failure
from tagwright_core.engines.llm.memory import KeptAnswer
from tagwright_core.engines.llm.spending import Usage
from tagwright_core.errors import EngineError

_FORMAT = 2
_LONGEST_CHECK = 100  # tokens; asking whether a model answers takes fewer, and any paper more
# Rows have random ids, so that two copies of the log can be merged.
_TABLES = {
    "answers": "id TEXT PRIMARY KEY, at REAL, model TEXT, text_version TEXT, failed INTEGER, body TEXT",
    "usage": "id TEXT PRIMARY KEY, at REAL, model TEXT, input_tokens INTEGER, output_tokens INTEGER, cost REAL",
    "dismissed": "text_version TEXT, field_id TEXT, label TEXT, PRIMARY KEY (text_version, field_id, label)",
    "refusals": "id TEXT PRIMARY KEY, at REAL, review TEXT, question TEXT",
    "teachers": "id TEXT PRIMARY KEY, at REAL, review TEXT, model TEXT",
}
_ANSWER = TypeAdapter(KeptAnswer)


@dataclass(frozen=True)
class LlmLog:
    """Safe to share between threads and processes. The file is made by the first write."""

    path: Path

    def answers(self, model: str, text_version: str) -> list[KeptAnswer]:
        sql = "SELECT body FROM answers WHERE text_version = ? AND model = ? ORDER BY at DESC, rowid DESC"
        return [_ANSWER.validate_python(json.loads(body)) for (body,) in self._read(sql, text_version, model)]

    def add_answer(self, model: str, text_version: str, answer: KeptAnswer) -> None:
        body = json.dumps(_ANSWER.dump_python(answer, mode="json"))
        self._add("answers", model, text_version, isinstance(answer.result, Failure), body)

    def forget_failures(self) -> None:
        if self.path.exists():
            with self._open() as db:
                db.execute("DELETE FROM answers WHERE failed")

    def add_usage(self, model: str, usage: Usage) -> None:
        self._add("usage", model, usage.input_tokens, usage.output_tokens, usage.cost)

    def spent(self) -> float:
        return float(sum(total for (total,) in self._read("SELECT total(cost) FROM usage")))

    def usage(self) -> list[Usage]:
        """The totals of each model, the latest used first."""
        sql = """SELECT sum(input_tokens), sum(output_tokens), 0, sum(cost), model, count(*) FROM usage
                 GROUP BY model ORDER BY max(at) DESC"""
        return [Usage(*row) for row in self._read(sql)]

    def cost_of_a_paper(self, model: str) -> float | None:
        """The mean of the model's replies to papers, where their cost is known."""
        sql = "SELECT avg(cost) FROM usage WHERE model = ? AND input_tokens > ?"
        return next((cost for (cost,) in self._read(sql, model, _LONGEST_CHECK)), None)

    def dismiss(self, text_version: str, field_id: str, label: str) -> None:
        """Notes that a person has had their second look at a label, and keeps their own."""
        with self._open() as db:
            db.execute("INSERT OR IGNORE INTO dismissed VALUES (?, ?, ?)", (text_version, field_id, label))

    def dismissed(self) -> set[tuple[str, str, str]]:
        return set(self._read("SELECT * FROM dismissed"))

    def add_refusal(self, review: str, question: str, now: float) -> None:
        self._add("refusals", review, question, at=now)

    def refusals(self, review: str, since: float, other_than: str = "") -> int:
        """A question that the gate was asked twice has the same answer, and counts once."""
        sql = "SELECT count(DISTINCT question) FROM refusals WHERE review = ? AND at > ? AND question != ?"
        return sum(count for (count,) in self._read(sql, review, since, other_than))

    def add_teacher(self, review: str, model: str) -> None:
        """Notes that checked papers were sent to the model, for it to write their traces."""
        self._add("teachers", review, model)

    def teachers(self, review: str) -> list[tuple[str, float]]:
        """Each model, and each time that it taught."""
        return self._read("SELECT model, at FROM teachers WHERE review = ? ORDER BY at", review)

    def readers(self, text_versions: Collection[str]) -> list[tuple[str, str, float]]:
        """The model, the text and the time of each answer to one of these texts."""
        sql = """SELECT model, text_version, at FROM answers WHERE text_version IN (SELECT value FROM json_each(?))
                 ORDER BY at"""
        return self._read(sql, json.dumps(list(text_versions)))

    def merge(self, other: "LlmLog") -> None:
        """Adds the rows of the other log that this one lacks."""
        if other.path.exists():
            with other._open(), self._open() as db:
                db.execute("ATTACH ? AS other", (str(other.path),))
                for table in _TABLES:
                    db.execute(f"INSERT OR IGNORE INTO {table} SELECT * FROM other.{table}")

    def _add(self, table: str, *values: object, at: float | None = None) -> None:
        row = (uuid.uuid4().hex, time.time() if at is None else at, *values)
        with self._open() as db:
            db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)

    def _read(self, sql: str, *parameters: object) -> list[Any]:
        if not self.path.exists():
            return []
        with self._open() as db:
            return db.execute(sql, parameters).fetchall()

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        """Raises EngineError if the log cannot be used, so that nothing is spent that cannot be counted."""
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) > _FORMAT:
                    raise EngineError(f"{self.path} was written by a newer Tagwright; upgrade to open it.")
                if found < _FORMAT:
                    for table, columns in _TABLES.items():
                        db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
                    db.execute("CREATE INDEX IF NOT EXISTS answers_by_text ON answers (text_version)")
                    db.execute(f"PRAGMA user_version = {_FORMAT}")
                yield db
        except sqlite3.DatabaseError as error:
            raise EngineError(
                f"The record of the language model's answers, {self.path}, cannot be used: {error}."
            ) from error
