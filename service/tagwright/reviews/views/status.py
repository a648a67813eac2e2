"""What is going on in a review."""

from pydantic import BaseModel

from tagwright.domain.review import Location, Review
from tagwright.store import codings, freshness, holds, listings, models, queue, trainings, verdicts
from tagwright.store.database import Database
from tagwright.store.states import load
from tagwright.store.trainings import Training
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
    source: Location
    screening: bool
    scheme: str
    scheme_version: str
    paused: bool
    passed_at: float | None
    problems: list[str]
    papers: int
    waiting: int
    checked: int
    complete: int  # checked, with an undisputed value in every field
    in_bulk: int  # with ✅, but accepted without checking
    departed: int  # left the review with decisions on them, which are kept
    excluded: int  # taken out by a person, and in none of the other counts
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
    promotions = models.promotions(db, review.id)
    problems = review.problem, review.engine_problem, _adapter_problem(workspace, review) if promotions.current else ""
    return ReviewStatus(
        id=review.id,
        name=review.name,
        source=review.source,
        screening=review.screening,
        scheme=review.scheme.name,
        scheme_version=review.scheme.version,
        paused=review.paused,
        passed_at=review.passed_at,
        problems=list(dict.fromkeys(filter(None, (db.storage_problem(), *problems)))),
        queued=len(queue.of_review(db, review.id)),
        verdicts=verdicts.count(db, review.id),
        model=codings.latest_model(db, review.id),
        stood_in=freshness.stood_in(db, review.id),
        adapter=promotions.current,
        frozen=promotions.frozen,
        training=trainings.latest(db, review.id),
        held=held_changes(db, review),
        troubles=[_trouble(db, review, paper_id) for paper_id in listings.in_trouble(db, review.id, _MOST_LISTED)],
        **listings.totals(db, review.id),
    )


def _adapter_problem(workspace: Workspace, review: Review) -> str:
    try:
        workspace.engines.language.adapter(review)
    except AdapterError as error:
        stand_in = "configured llm" if workspace.engines.language.configured() else "quick engine"
        return f"{str(error).removesuffix(STAYS)} The {stand_in} answers meanwhile."
    return ""


def held_changes(db: Database, review: Review) -> list[HeldChange]:
    return [
        HeldChange(id=hold.id, kind=hold.kind, summary=hold.summary, papers=len(hold.tags))
        for hold in holds.of_review(db, review.id)
        if hold.outcome is None
    ]


def _trouble(db: Database, review: Review, paper_id: int) -> Trouble:
    state, job = load(db, review, paper_id), queue.get(db, paper_id)
    paper = state.paper
    return Trouble(
        paper_id=paper_id,
        key=paper.key,
        title=paper.title,
        message=" ".join([*state.problems(), paper.job_error if paper.coding_id else ""]).strip(),
        attempts=job.attempts if job else 0,
        retry_at=job.not_before if job and job.error else None,
    )
