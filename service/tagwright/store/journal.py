"""Every write to Zotero, recorded before it is sent and confirmed after."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, TypeVar, cast

from pydantic import BaseModel

from tagwright.domain.paper import TagWrite
from tagwright.store.database import Database
from tagwright_connector.errors import WriteUncertain, ZoteroError
from tagwright_connector.items import Highlight

State = Literal["pending", "done", "superseded", "undone"]


class Write(BaseModel, frozen=True):
    kind: ClassVar[str]


class NoteWrite(Write, frozen=True):
    kind = "note"
    digest: str
    stored_digest: str = ""  # differs from `digest` where the server cleans HTML
    key: str = ""


class HighlightWrite(Write, frozen=True):
    kind = "highlight"
    attachment_key: str
    page: int
    text: str
    comment: str
    stored: Highlight | None = None


class TrashWrite(Write, frozen=True):
    kind = "trash"
    key: str


W = TypeVar("W", bound=Write | TagWrite)


@dataclass(frozen=True)
class Entry(Generic[W]):
    id: int
    state: State
    write: W


def begin(db: Database, paper_id: int, write: Write | TagWrite) -> int:
    body = write.model_dump_json()
    return db.insert("writes", paper_id=paper_id, kind=_name(type(write)), body=body, state="pending", at=db.now())


@contextmanager
def sending(db: Database, entry_id: int) -> Iterator[None]:
    """Drops the entry if Zotero certainly did not apply the write. After a doubt or a crash it stays pending."""
    try:
        yield
    except WriteUncertain:
        raise
    except ZoteroError:
        db.execute("DELETE FROM writes WHERE id = ?", entry_id)
        raise


def close(db: Database, entry_id: int, state: State, write: Write | None = None) -> None:
    db.update("writes", entry_id, state=state, **({} if write is None else {"body": write.model_dump_json()}))


def entries(db: Database, paper_id: int, kind: type[W], state: State | None = None) -> list[Entry[W]]:
    rows = db.execute(
        "SELECT * FROM writes WHERE paper_id = ? AND kind = ? AND state = coalesce(?, state) ORDER BY id",
        paper_id,
        _name(kind),
        state,
    )
    return [Entry(row["id"], row["state"], cast(W, kind.model_validate_json(row["body"]))) for row in rows.fetchall()]


def _name(kind: type) -> str:
    return kind.kind if issubclass(kind, Write) else "tags"
