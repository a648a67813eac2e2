"""Papers, and what the service knows of the tags on each."""

from typing import Literal

from pydantic import BaseModel, Json

from tagwright.errors import NotFound
from tagwright.store.database import Database
from tagwright_connector.tags import Status, Value

Form = Literal["label", "suggestion", "retired", "absent"]
"""`retired` takes away only the suggestion; `absent` also takes away a label, and so needs a person's word."""


class Owed(BaseModel, frozen=True):
    """The form that a label's tag is to take at the next write."""

    value: Value
    name: str
    form: Form
    proposed: bool = False  # an engine's wish, rather than the result of something a person did


class Check(BaseModel):
    """What a ✅ recorded, so that removing it can take that back."""

    accepted: set[Value] = set()  # were suggestions
    adopted: set[Value] = set()  # were labels without a verdict
    confirmed: set[str] = set()
    covers: set[str] = set()  # the ✅ stands while all these fields are settled


class TagState(BaseModel):
    seen: frozenset[str] = frozenset()  # any difference from these tags is a person's edit
    written: set[Value] = set()  # every suggestion that was ever sent
    owed: list[Owed] = []
    changed_at: dict[str, float] = {}  # when each field's suggestions last changed in view
    check: Check | None = None
    inherited_check: bool = False  # a ✅ that came with the paper, and so recorded nothing
    merged: frozenset[str] = frozenset()  # keys of the duplicates known to be merged into it
    touched_at: float | None = None  # the last edit by a person


class PaperRecord(BaseModel):
    id: int
    review_id: int
    key: str  # Zotero's key, or the path inside the folder
    title: str
    doi: str
    url: str
    held_out: bool
    present: bool
    merged_into: int | None
    item_digest: str
    input_digest: str
    chosen_attachment: str
    coding_id: int | None
    tags: Json[TagState]
    # These three follow from the tags and verdicts, and are kept so that lists need not work them out.
    status: Status | None
    adoptable: bool
    begun: bool
    needs_write: int  # counts changes, so that one made during a write is not forgotten
    write_problem: str
    write_attempts: int
    note_key: str
    note_topic: str


def get(db: Database, paper_id: int) -> PaperRecord:
    if row := db.execute("SELECT * FROM papers WHERE id = ?", paper_id).fetchone():
        return PaperRecord.model_validate(dict(row))
    raise NotFound(f"There is no paper {paper_id}.")


def find(db: Database, review_id: int, key: str) -> PaperRecord | None:
    row = db.execute("SELECT * FROM papers WHERE review_id = ? AND key = ?", review_id, key).fetchone()
    return PaperRecord.model_validate(dict(row)) if row else None


def of_review(db: Database, review_id: int) -> list[PaperRecord]:
    """Those that have left the review too."""
    rows = db.execute("SELECT * FROM papers WHERE review_id = ? ORDER BY id", review_id)
    return [PaperRecord.model_validate(dict(row)) for row in rows]


def needing_write(db: Database, review_id: int, now: float) -> list[int]:
    rows = db.execute(
        """SELECT id FROM papers WHERE review_id = ? AND present AND needs_write AND write_not_before <= ?
           AND id NOT IN (SELECT paper_id FROM held_papers) ORDER BY id""",
        review_id,
        now,
    )
    return [row["id"] for row in rows.fetchall()]
