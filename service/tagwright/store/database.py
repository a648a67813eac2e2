"""Connections, transactions and upgrades."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tagwright_core.errors import TagwrightError

# File n takes the database from format n - 1 to format n. A released file never changes.
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


class Database:
    """Safe to share between threads: each gets a connection of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        try:
            self._migrate()
        except sqlite3.DatabaseError as error:
            raise TagwrightError(f"The database {path} cannot be opened: {error}.") from error

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        return self._connection.execute(sql, parameters)

    def insert(self, table: str, **columns: Any) -> int:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return self.execute(sql, *columns.values()).lastrowid or 0

    def update(self, table: str, row_id: int, **columns: Any) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self.execute(f"UPDATE {table} SET {assignments} WHERE rowid = ?", *columns.values(), row_id)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and alone among writers. An inner transaction joins the outer one."""
        if self._connection.in_transaction:
            yield
            return
        self.execute("BEGIN IMMEDIATE")
        try:
            yield
            self._connection.commit()
        except BaseException:
            self._connection.rollback()
            raise

    def copy_to(self, path: Path) -> None:
        with closing(sqlite3.connect(path)) as copy:
            self._connection.backup(copy)

    def close(self) -> None:
        """Closes this thread's connection; the others close when their threads end."""
        if connection := self._local.__dict__.pop("connection", None):
            connection.close()

    @property
    def _connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = sqlite3.connect(self.path, timeout=60, isolation_level=None)
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            # A journalled write must be on the disk before it is sent, even if the power fails.
            connection.execute("PRAGMA synchronous = FULL")
            self._local.connection = connection
        return connection

    def _format(self) -> int:
        return int(self.execute("PRAGMA user_version").fetchone()[0])

    def _migrate(self) -> None:
        found = self._format()
        if found > len(MIGRATIONS):
            raise TagwrightError(f"{self.path} was written by a newer Tagwright (format {found}); upgrade to open it.")
        if found == len(MIGRATIONS):
            return
        if found:
            self.copy_to(self.path.with_name(f"{self.path.name}.format-{found}.backup"))
        self.execute("PRAGMA journal_mode = WAL")
        with self.transaction():
            for script in MIGRATIONS[self._format() :]:
                for statement in _statements(script.read_text(encoding="utf-8")):
                    self.execute(statement)
            self.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _statements(script: str) -> Iterator[str]:
    # executescript would commit first, and a half-applied migration could not be rolled back.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
