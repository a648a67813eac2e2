"""Papers waiting to be coded. A job stays until its coding is stored, so a crash loses none."""

from dataclasses import dataclass

from tagwright.domain.codings import Reason
from tagwright.store.database import Database

_AT_ONCE = -1
_FIRST_DELAY = 60
_LONGEST_DELAY = 6 * 3600


@dataclass(frozen=True)
class Job:
    paper_id: int
    reason: Reason
    attempts: int
    not_before: float
    error: str


def put(db: Database, paper_id: int, reason: Reason) -> None:
    """Queues the paper. A refresh gives way to a job that is there; any other reason starts afresh.

    A record that is being screened is never coded.
    """
    conflict = "IGNORE" if reason == "refresh" else "REPLACE"
    sql = f"""INSERT OR {conflict} INTO jobs (paper_id, reason)
              SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM standings WHERE paper_id = ?1)"""
    db.execute(sql, paper_id, reason)


def put_first(db: Database, paper_id: int) -> None:
    """Refreshes a paper that a person is about to look at, ahead of any backlog."""
    put(db, paper_id, "refresh")
    db.execute("UPDATE jobs SET not_before = ? WHERE paper_id = ? AND NOT attempts", _AT_ONCE, paper_id)


def get(db: Database, paper_id: int) -> Job | None:
    row = db.execute("SELECT * FROM jobs WHERE paper_id = ?", paper_id).fetchone()
    return Job(**row) if row else None


def of_review(db: Database, review_id: int) -> list[Job]:
    """The review's jobs in the order of working: papers with no suggestions yet come before refreshes."""
    rows = db.execute(
        """SELECT jobs.* FROM jobs JOIN papers ON papers.id = paper_id WHERE review_id = ? AND present
           ORDER BY not_before != ?, reason != 'requested', reason = 'refresh', paper_id""",
        review_id,
        _AT_ONCE,
    )
    return [Job(**row) for row in rows]


def finish(db: Database, paper_id: int) -> None:
    db.execute("DELETE FROM jobs WHERE paper_id = ?", paper_id)


def postpone(db: Database, job: Job, error: str, now: float) -> None:
    db.update("jobs", job.paper_id, attempts=job.attempts + 1, not_before=now + back_off(job.attempts), error=error)


def retry_now(db: Database, paper_id: int) -> None:
    db.update("jobs", paper_id, not_before=0)


def back_off(attempts: int) -> float:
    return min(_FIRST_DELAY * 2.0 ** min(attempts, 16), _LONGEST_DELAY)
