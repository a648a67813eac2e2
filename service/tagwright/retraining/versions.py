"""A review's model versions: listing, promoting, rolling back and freezing."""

from contextlib import suppress

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.errors import Conflict, NotFound
from tagwright.retraining.account import account
from tagwright.retraining.teaching import Teaching, teaching
from tagwright.store import models, trainings
from tagwright.store.trainings import Training
from tagwright.sync.refresh import queue_refresh
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.gate import Decision
from tagwright_training.adapters import Card, Version
from tagwright_training.errors import AdapterError

EngineName = str
"""A key of `engines.choice.REGISTRY`: llm or quick."""


class ModelVersion(BaseModel):
    id: str
    current: bool
    card: Card | None = Field(description="Null if it is damaged.")
    scores: Decision | None = Field(description="What the gate found when it last judged this version.")
    problem: str = Field(description="Why it cannot be used; empty if it can.")


class Models(BaseModel):
    review: str
    base_model: str
    current: str | None = Field(description="The promoted version; null while there is none.")
    frozen: bool
    routes: dict[str, EngineName] = Field(description="The engine that answers each field.")
    llm: str = Field(description="The language model in use, in words; empty if there is none.")
    versions: list[ModelVersion] = Field(description="Newest first.")
    last_training: Training | None
    account: str = Field(description="The last training, or how far it is, in words.")
    teacher: Teaching
    cannot_train: str = Field(description="Why training is not possible here; empty if it is.")


def overview(workspace: Workspace, review: Review) -> Models:
    promotions, store = models.promotions(workspace.db, review.id), workspace.engines.language.adapters(review)
    base_model = workspace.config.training.resolved.base_model

    def described(version_id: str) -> ModelVersion:
        card, problem, scores = None, "", trainings.last_decision(workspace.db, review.id, version_id)
        try:
            card = (version := store.get(version_id)).card
            scores = scores or version.scores
            version.require_fit(base_model, review.scheme)
        except AdapterError as error:
            problem = str(error)
        current = version_id == promotions.current
        return ModelVersion(id=version_id, current=current, card=card, scores=scores, problem=problem)

    versions = map(described, sorted({*store.ids(), *promotions.line[-1:]}))
    llm, last = workspace.engines.language.of_review(review), trainings.latest(workspace.db, review.id)
    return Models(
        review=review.name,
        base_model=base_model,
        current=promotions.current,
        frozen=promotions.frozen,
        routes=routes(workspace, review),
        llm="" if not llm else f"{base_model} with version {llm.name[:8]}" if llm.version else llm.name,
        versions=sorted(versions, key=lambda each: -each.card.created.timestamp() if each.card else 0),
        last_training=last,
        account=account(last) if last else "",
        teacher=teaching(workspace.config),
        cannot_train=workspace.engines.language.host.obstacle,
    )


def outage(workspace: Workspace, review: Review) -> str:
    """Why the review's language model cannot answer now, as far as its server says without being sent a paper."""
    language = workspace.engines.language
    try:
        if (llm := language.of_review(review)) and not llm.on_host:
            language.reach_connected()
        elif llm and workspace.config.training.host:  # one on this machine is started when it is needed
            language.host.require_free()
    except TagwrightError as error:
        return str(error)
    return ""


def routes(workspace: Workspace, review: Review) -> dict[str, EngineName]:
    by_id = workspace.engines.routes(review)
    return {field.name: by_id[field.id] for field in review.scheme.fields}


def find(workspace: Workspace, review: Review, name: str) -> Version:
    """By its id or the start of it. Raises AdapterError unless it is whole and fits the review."""
    store = workspace.engines.language.adapters(review)
    matches = [version_id for version_id in store.ids() if name and version_id.startswith(name)]
    if len(matches) != 1:
        problem = "Several versions begin with" if matches else "There is no version"
        raise NotFound(f"{problem} {name[:40]!r}; `tagwright models` lists them.")
    version = store.get(matches[0])
    version.require_fit(workspace.config.training.resolved.base_model, review.scheme)
    version.verify()
    return version


def change(workspace: Workspace, review: Review, action: models.Action, name: str = "") -> int:
    """Promotes, rolls back or freezes at a person's word, without the gate. Returns the number of papers queued."""
    db, moves = workspace.db, action in ("promote", "roll_back")
    version_id = find(workspace, review, name).id if action == "promote" else ""
    with db.transaction():
        promotions = models.promotions(db, review.id)
        if moves and promotions.frozen:
            raise Conflict("The model is frozen; `tagwright models unfreeze` lets it change again.")
        if action == "roll_back" and promotions.current is None:
            raise Conflict("No version is promoted, so there is nothing to roll back.")
        if version_id == promotions.current:
            return 0
        models.record(db, review.id, action, version_id or promotions.current or "", workspace.now())
    return queue_refresh(workspace, review) if moves else 0


def prune(workspace: Workspace, review: Review) -> None:
    """Drops the oldest candidates. A version that was ever promoted has made suggestions, and stays."""
    store, promoted = (
        workspace.engines.language.adapters(review),
        models.promotions(workspace.db, review.id).ever_promoted,
    )
    with suppress(AdapterError, OSError):
        candidates = sorted(set(store.ids()) - promoted, key=lambda version_id: store.get(version_id).card.created)
        for version_id in candidates[: -workspace.config.training.kept_candidates]:
            store.remove(version_id)
