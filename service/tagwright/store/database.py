"""Connections, transactions and upgrades."""

import os
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tagwright.errors import StorageError
from tagwright_core.errors import TagwrightError

# File n takes the database from format n - 1 to format n. A released file never changes.
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
_LEAST_FREE = 2**20
AMONG = "IN (SELECT value FROM json_each(?))"  # takes a list as JSON


class Database:
    """The SQLite store.

    Safe to share between threads: each gets a connection of its own. One that cannot be written to is still read.
    """

    def __init__(self, path: Path, now: Callable[[], float] = time.time, upgrade: bool = True) -> None:
        self.path = path
        self.now = now  # the clock by which records are dated
        self._local = threading.local()
        self._failure = ""
        try:
            if upgrade:
                self._migrate()
        except sqlite3.DatabaseError as error:
            raise TagwrightError(f"The database {path} cannot be opened: {error}.") from error

    def execute(self, sql: str, *parameters: Any) -> sqlite3.Cursor:
        try:
            return self._connection.execute(sql, parameters)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE:
                raise
            self._failure = str(error)
            if self._local.__dict__.pop("read_only", False):
                self.close()  # so that the next attempt finds out whether it can write again
            raise StorageError(self.storage_problem()) from error

    def tuples(self, sql: str, *parameters: Any) -> Iterator[tuple[Any, ...]]:
        """A query's rows without their columns' names, which is quicker where there are many."""
        cursor = self.execute(sql, *parameters)
        cursor.row_factory = None
        return cursor

    def storage_problem(self) -> str:
        """Why nothing can be saved at present, or empty."""
        folder = self.path.parent
        if shutil.disk_usage(folder).free < _LEAST_FREE:
            cause = "its disk is full. Free some space; its cache folder is safe to delete"
        elif not all(os.access(each, os.W_OK) for each in (folder, self.path) if each.exists()):
            cause = "it is read-only"
        elif not (cause := self._failure):
            return ""
        return f"Nothing can be saved in {folder}: {cause}. `export` and `backup` to another disk still work."

    def damage(self) -> str:
        """What an integrity check finds wrong, or empty."""
        try:
            found = self.execute("PRAGMA integrity_check(1)").fetchone()[0]
        except sqlite3.DatabaseError as error:
            return str(error)
        return "" if found == "ok" else " ".join(found.split())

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
            self.execute("COMMIT")
        except BaseException:
            self._connection.rollback()
            raise
        self._failure = ""

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Queries that all see the store as it was at one moment, and hold up no writer."""
        self.execute("SAVEPOINT reading")
        try:
            yield
        finally:
            self.execute("RELEASE reading")

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Inside a transaction, a part that an exception rolls back by itself."""
        self.execute("SAVEPOINT part")
        try:
            yield
        except BaseException:
            if self._connection.in_transaction:
                self.execute("ROLLBACK TO part")
            raise
        self.execute("RELEASE part")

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
            try:
                connection = _connect(self.path, "mode=rwc")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE or not self.path.exists():
                    raise
                # Even a reader needs an index file beside the log. Without a log, the database can be read alone.
                log = self.path.with_name(f"{self.path.name}-wal")
                connection = _connect(
                    self.path, "mode=ro&readonly_shm=1" if log.exists() and log.stat().st_size else "immutable=1"
                )
                self._local.read_only = True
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


def _connect(path: Path, options: str) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", timeout=60, isolation_level=None, uri=True)
    connection.row_factory = sqlite3.Row
    try:
        connection.execute("PRAGMA foreign_keys = ON")
        # A journalled write must be on the disk before it is sent, even if the power fails.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA temp_store = MEMORY")  # so that sorting needs no free space
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _statements(script: str) -> Iterator[str]:
    # executescript would commit first, and a half-applied migration could not be rolled back.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
