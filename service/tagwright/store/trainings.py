"""The log of trainings. One that is not finished is taken up again, whichever process began it."""

import json
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.store.database import Database
from tagwright_core.gate import Decision

Cause = Literal["night", "request"]
Outcome = Literal["promoted", "refused", "not_enough_evidence", "frozen", "skipped", "failed", "cancelled"]


class Training(BaseModel):
    id: int
    cause: Cause
    state: Literal["queued", "running", "waiting", Outcome] = Field(description="`waiting` is for the host.")
    message: str = Field(description="What happened and why, in words.")
    started_at: float
    finished_at: float | None
    stage: str = Field(description="While it runs: waiting, traces, sft, rl or gate.")
    done: int
    total: int
    job_id: str
    version_id: str = Field(description="The candidate, once there is one.")
    recoded: int = Field(description="Untouched papers queued for new suggestions after a promotion.")


_SELECT = f"SELECT {', '.join(Training.model_fields)} FROM trainings"


def begin(db: Database, review_id: int, cause: Cause, now: float) -> Training:
    """Begins a training, or joins the unfinished one. A person's request makes it train however little is new."""
    with db.transaction():
        if (training := unfinished(db, review_id)) is None:
            return get(db, db.insert("trainings", review_id=review_id, cause=cause, started_at=now))
        if cause == "request":
            db.update("trainings", training.id, cause=cause)
        return get(db, training.id)


def update(db: Database, training_id: int, **columns: object) -> None:
    db.update("trainings", training_id, **columns)


def last_night(db: Database, review_id: int) -> float:
    """When the review's last night ended, or else when the review began."""
    sql = "SELECT coalesce(ended_at, created_at) FROM reviews LEFT JOIN nights ON review_id = id WHERE id = ?"
    return float(db.execute(sql, review_id).fetchone()[0])


def lasting_key(db: Database, review_id: int) -> str:
    """Names the review outside this database. After a restore, its id alone may be another review's."""
    return f"{review_id} {db.execute('SELECT created_at FROM reviews WHERE id = ?', review_id).fetchone()[0]!r}"


def end_night(db: Database, review_id: int) -> None:
    db.execute("INSERT OR REPLACE INTO nights VALUES (?, ?)", review_id, db.now())


def get(db: Database, training_id: int) -> Training:
    return Training.model_validate(dict(db.execute(f"{_SELECT} WHERE id = ?", training_id).fetchone()))


def latest(db: Database, review_id: int) -> Training | None:
    row = db.execute(f"{_SELECT} WHERE review_id = ? ORDER BY id DESC LIMIT 1", review_id).fetchone()
    return Training.model_validate(dict(row)) if row else None


def unfinished(db: Database, review_id: int) -> Training | None:
    training = latest(db, review_id)
    return training if training and training.finished_at is None else None


def last_candidate(db: Database, review_id: int) -> tuple[str, dict[str, str]]:
    """The version trained last, and a digest for each paper that it learnt from."""
    row = db.execute(
        """SELECT version_id, learnt FROM trainings WHERE review_id = ? AND version_id != '' AND learnt IS NOT NULL
           ORDER BY id DESC LIMIT 1""",
        review_id,
    ).fetchone()
    return (row["version_id"], json.loads(row["learnt"])) if row else ("", {})


def last_decision(db: Database, review_id: int, version_id: str) -> Decision | None:
    row = db.execute(
        """SELECT decision FROM trainings WHERE review_id = ? AND version_id = ? AND decision IS NOT NULL
           ORDER BY id DESC LIMIT 1""",
        review_id,
        version_id,
    ).fetchone()
    return Decision.model_validate_json(row["decision"]) if row else None
