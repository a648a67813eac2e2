"""Screening one record after another: what is shown, and a person's decision on it."""

import uuid
from bisect import bisect_right
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.domain.screening import OUTCOME_WORDS, REASON, Choice, Outcome, field_of
from tagwright.errors import Conflict, NotFound
from tagwright.reviews.actions import Action, act
from tagwright.screening.advice import Advice, Counts, Screened
from tagwright.screening.model_views import ModelView, view_of
from tagwright.screening.ranking import offer
from tagwright.store import actions, duplicates, holds, papers, records, reviews, standings
from tagwright.store.database import Database
from tagwright.store.states import load
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace


class RecordView(BaseModel):
    id: int
    review_id: int
    key: str
    title: str
    abstract: str
    byline: str
    doi: str
    url: str
    source: str
    outcome: Outcome
    reason: str
    seen: str = Field(description="To be sent with a decision, which is refused if the record has changed since.")
    notices: list[str]
    model_view: ModelView | None


class Screening(BaseModel):
    review_id: int
    name: str
    criteria: str
    reasons: list[str]
    counts: Counts
    likely_duplicates: int
    advice: Advice
    problem: str


class Turn(BaseModel):
    record: RecordView | None
    preparing: bool = Field(description="The records are still being ranked; ask again in a second.")
    screening: Screening


class Decision(BaseModel, extra="forbid"):
    decision: Choice
    reason: str = Field("", max_length=1000)
    seen: str = Field(description="The `seen` of the record as it was shown.")
    id: str = Field(
        default_factory=lambda: uuid.uuid4().hex,
        pattern=r"^[\w-]{8,64}$",
        description="Chosen by the client; a decision whose id is known is not applied again.",
    )
    coder: str = Field("", max_length=200)
    route: Literal["api", "addon", "page"] = "api"
    deferred: bool = Field(False, description="Go on to the next deferred record, instead of the likeliest.")


def require_screening(db: Database, review_id: int) -> Review:
    if not (review := reviews.get(db, review_id)).screening:
        raise NotFound(f"'{review.name}' is not a screening review.")
    return review


def review_of(db: Database, paper_id: int) -> Review:
    return require_screening(db, papers.get(db, paper_id).review_id)


def summary(review: Review, screened: Screened) -> Screening:
    return Screening(
        review_id=review.id,
        name=review.name,
        criteria=review.scheme.description,
        reasons=[label.name for label in field_of(review.scheme, REASON).labels],
        counts=screened.counts,
        likely_duplicates=screened.duplicates[0],
        advice=screened.advice,
        problem=review.problem or review.engine_problem,
    )


def next_turn(workspace: Workspace, review: Review, deferred: bool = False, after: int = 0) -> Turn:
    """The likeliest record or, with `deferred`, the deferred one that follows `after`."""
    db = workspace.db
    screened = Screened(db, review.id)
    if deferred:
        waiting = standings.ids(db, review.id, "deferred")
        chosen = waiting[bisect_right(waiting, after) :] + waiting
    else:
        chosen = offer(db, screened)
    held = sum(len(hold.tags) for hold in holds.of_review(db, review.id)) if not chosen else 0
    return Turn(
        record=record_view(workspace, review, chosen[0]) if chosen else None,
        preparing=not (chosen or deferred) and screened.counts.unscreened > held,
        screening=summary(review, screened),
    )


def turn_of(workspace: Workspace, paper_id: int) -> Turn:
    review = review_of(workspace.db, paper_id)
    screening = summary(review, Screened(workspace.db, review.id))
    return Turn(record=record_view(workspace, review, paper_id), preparing=False, screening=screening)


def decide(workspace: Workspace, review: Review, paper_id: int, given: Decision) -> None:
    db = workspace.db
    with db.transaction():
        if actions.find(db, given.id):
            return
        shown = record_view(workspace, review, paper_id)
        if shown.seen != given.seen:
            raise Conflict(f"This record has changed since it was shown, and is now {OUTCOME_WORDS[shown.outcome]}.")
        if shown.outcome in ("duplicate", "removed", "left"):
            raise Conflict(f"This record is {OUTCOME_WORDS[shown.outcome]}; bring it back before you decide on it.")
        sent = given.model_dump(include={"id", "reason", "coder", "route"})
        act(db, paper_id, Action(kind="screen", label=given.decision, **sent))
        if shown.model_view:
            standings.update(db, paper_id, model_seen=shown.model_view.model)


def record_view(workspace: Workspace, review: Review, paper_id: int) -> RecordView:
    db = workspace.db
    state, record, now = load(db, review, paper_id), records.get(db, paper_id), standings.get(db, paper_id)
    notices = state.problems()
    if now["state"] == "unscreened" and state.adoptable():
        notices.append("It came with a decision in its tags, which counts once you adopt such tags.")
    for pair in duplicates.of_record(db, review.id, paper_id)[:3]:
        other = pair.earlier if pair.later == paper_id else pair.later
        fate = OUTCOME_WORDS[standings.get(db, other)["state"]]
        notices.append(f"Likely a duplicate of {papers.get(db, other).key} ({pair.why}), which is {fate}.")
    return RecordView(
        id=paper_id,
        review_id=review.id,
        key=state.paper.key,
        title=record.title,
        abstract=record.abstract,
        byline=record.byline,
        doi=record.doi,
        url=record.url,
        source=record.source,
        outcome=now["state"],
        reason=now["reason"],
        seen=digest(state.paper.key, record.title, record.abstract, now["state"], now["reason"]),
        notices=notices,
        model_view=view_of(workspace, review, paper_id, record),
    )
