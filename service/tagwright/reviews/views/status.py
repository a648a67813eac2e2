"""What is going on in a review."""

from pydantic import BaseModel

from tagwright.store import freshness, holds, models, queue, trainings
from tagwright.store.reviews import Review, Source
from tagwright.store.trainings import Training
from tagwright.sync.editing import load
from tagwright.workspace import Workspace
from tagwright_training.errors import STAYS, AdapterError

_MOST_LISTED = 100


class HeldChange(BaseModel):
    id: int
    kind: holds.Kind
    summary: str
    papers: int


class Trouble(BaseModel):
    paper_id: int
    key: str
    title: str
    message: str
    attempts: int = 0
    retry_at: float | None = None


class ReviewStatus(BaseModel):
    id: int
    name: str
    source: Source
    scheme: str
    scheme_version: str
    paused: bool
    passed_at: float | None
    problems: list[str]
    papers: int
    waiting: int
    checked: int
    attention: int
    queued: int
    held_out: int
    adoptable: int
    verdicts: int
    model: str  # that made the latest suggestions
    stood_in: int  # untouched papers that the quick engine coded in the language model's place
    adapter: str | None  # the promoted version
    frozen: bool
    training: Training | None  # the latest
    held: list[HeldChange]
    troubles: list[Trouble]


def review_status(workspace: Workspace, review: Review) -> ReviewStatus:
    db = workspace.db
    counts = db.execute(
        """SELECT count(*) AS papers, total(status = 'waiting') AS waiting, total(status = 'checked') AS checked,
                  total(status = 'attention') AS attention, total(held_out) AS held_out, total(adoptable) AS adoptable
           FROM papers WHERE review_id = ? AND present""",
        review.id,
    ).fetchone()
    verdicts = db.execute(
        "SELECT count(*) FROM verdicts JOIN papers ON papers.id = paper_id WHERE review_id = ?", review.id
    ).fetchone()[0]
    latest = db.execute(
        "SELECT model FROM codings WHERE id = (SELECT max(coding_id) FROM papers WHERE review_id = ?)", review.id
    ).fetchone()
    standing = models.standing(db, review.id)
    problems = review.problem, review.engine_problem, _adapter_problem(workspace, review) if standing.current else ""
    return ReviewStatus(
        id=review.id,
        name=review.name,
        source=review.source,
        scheme=review.scheme.name,
        scheme_version=review.scheme.version,
        paused=review.paused,
        passed_at=review.passed_at,
        problems=list(dict.fromkeys(filter(None, problems))),
        queued=len(queue.of_review(db, review.id)),
        verdicts=verdicts,
        model=latest["model"] if latest else "",
        stood_in=freshness.stood_in(db, review.id),
        adapter=standing.current,
        frozen=standing.frozen,
        training=trainings.latest(db, review.id),
        held=[
            HeldChange(id=hold.id, kind=hold.kind, summary=hold.summary, papers=len(hold.tags))
            for hold in holds.standing(db, review.id)
            if hold.outcome is None
        ],
        troubles=_troubles(workspace, review),
        **dict(counts),
    )


def _adapter_problem(workspace: Workspace, review: Review) -> str:
    try:
        workspace.engines.language.adapter(review)
    except AdapterError as error:
        stand_in = "configured llm" if workspace.engines.language.configured() else "quick engine"
        return f"{str(error).removesuffix(STAYS)} The {stand_in} answers meanwhile."
    return ""


def _troubles(workspace: Workspace, review: Review) -> list[Trouble]:
    rows = workspace.db.execute(
        """SELECT id, key, title, coding_id, attempts, not_before, error FROM papers LEFT JOIN jobs ON paper_id = id
           WHERE review_id = ? AND present AND (status = 'attention' OR write_problem != '' OR error != '') LIMIT ?""",
        review.id,
        _MOST_LISTED,
    ).fetchall()
    troubles = []
    for row in rows:
        messages = load(workspace, review, row["id"]).problems()
        if row["error"] and row["coding_id"]:
            messages.append(row["error"])
        troubles.append(
            Trouble(
                paper_id=row["id"],
                key=row["key"],
                title=row["title"],
                message=" ".join(messages),
                attempts=row["attempts"] or 0,
                retry_at=row["not_before"] if row["error"] else None,
            )
        )
    return troubles
