"""Keeping each screening review's ranking up to date.

The top of a ranking is stored, so the next record never waits for a model, not even after a restart.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from tagwright.domain.review import Review
from tagwright.screening import duplicates
from tagwright.screening.advice import Screened
from tagwright.store import records, standings
from tagwright.store.database import Database
from tagwright.store.states import editing
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_core.engines.quick.encoder import Encoder
from tagwright_core.screening.ranking import Ranker

_STORED = 1000
_TAGGED = 10
_KEPT_SECONDS = 1800  # without a decision, after which a review's model leaves memory


@dataclass
class _Model:
    version: tuple[int, str]  # of the records, and the criteria
    ids: list[int]
    places: dict[int, int]
    ranker: Ranker
    used_at: float = 0
    embedded: bool = False


class Rankings:
    """`refit` is for one thread, and `embed_more` may run in another."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._models: dict[int, _Model] = {}
        self._encoder = Encoder(workspace.home.cache, workspace.config.quick)

    def keep_up(self, review: Review) -> bool:
        """Does what is due after new records or decisions. True if there are new tags to write."""
        self.refit(review)
        duplicates.find(self._workspace.db, review)
        return review.library is not None and not review.paused and self._tag_likeliest(review)

    def refit(self, review: Review, most: int = _STORED, forced: bool = False) -> list[int]:
        """Stores a new ranking if anything has changed, and returns the ids of its first records."""
        db = self._workspace.db
        with db.reading():
            stored, version = standings.of_screening(db, review.id), self._version(review)
            unscreened, arrived = standings.ids(db, review.id, "unscreened"), standings.not_yet_ranked(db, review.id)
            judged = [each for each in standings.decided(db, review.id) if not each.in_bulk]
        labels = {each.paper_id: each.state == "included" for each in judged if each.state in ("included", "excluded")}
        basis = digest(version, labels, len(unscreened), sum(unscreened))
        if not unscreened or (basis == stored["ranking_basis"] and not (arrived or forced)):
            return []
        model = self._model(review, version)
        model.ranker.learn({model.places[paper_id]: label for paper_id, label in labels.items()})
        skipped = [model.places[paper_id] for paper_id in model.places.keys() - unscreened]
        order = [model.ids[place] for place in model.ranker.next(max(most, _STORED), skipped)]
        standings.save_ranking(db, review.id, order[:_STORED], basis, arrived)
        return order[:most]

    def embed_for(self, review: Review, seconds: float, advance: Callable[[int], object]) -> None:
        """For a command: embeds the review's records for so long, or until all are done. Raises EngineError."""
        db, batches = self._workspace.db, 0
        if standings.ids(db, review.id, "unscreened"):
            self._model(review, self._version(review))
        until = time.monotonic() + seconds
        while time.monotonic() < until and self.embed_more():
            advance(batches := batches + 1)

    def embed_more(self) -> bool:
        """Embeds a few records of the review that was used last. False if none is left. Raises EngineError."""
        waiting = [model for model in list(self._models.values()) if not model.embedded]
        if model := max(waiting, key=lambda each: each.used_at, default=None):
            model.embedded = not model.ranker.embed_more(self._encoder)
        else:
            self._encoder.release()
        return model is not None

    def rest(self) -> None:
        now = self._workspace.now()
        self._models = {key: model for key, model in self._models.items() if now - model.used_at < _KEPT_SECONDS}

    def _version(self, review: Review) -> tuple[int, str]:
        return standings.of_screening(self._workspace.db, review.id)["records_version"], review.scheme.description

    def _model(self, review: Review, version: tuple[int, str]) -> _Model:
        if review.id not in self._models or self._models[review.id].version != version:
            self._models.pop(review.id, None)  # so that two are never in memory
            rows = records.texts(self._workspace.db, review.id)
            ids, ranker = [row[0] for row in rows], Ranker([(row[1], row[2]) for row in rows], version[1])
            self._models[review.id] = _Model(version, ids, {each: at for at, each in enumerate(ids)}, ranker)
        self._models[review.id].used_at = self._workspace.now()
        return self._models[review.id]

    def _tag_likeliest(self, review: Review) -> bool:
        """For people who screen in bare Zotero. The next batch waits for the last, so that none can be passed over."""
        db = self._workspace.db
        if standings.up_next(db, review.id):
            return False
        with db.transaction():
            batch = offer(db, Screened(db, review.id), min(_TAGGED, self._workspace.config.reviews.bulk_limit))
            for paper_id in batch:
                with editing(db, review, paper_id) as ledger:
                    ledger.tags.up_next = True
        return bool(set(batch).intersection(standings.up_next(db, review.id)))


def offer(db: Database, screened: Screened, most: int = 1) -> list[int]:
    """The records to screen next: any whose decision was taken back, a few latecomers, or else the likeliest."""
    review_id = screened.review_id
    if first := standings.taken_back(db, review_id, most):
        return first
    if screened.latecomers and (first := standings.arrived_after(db, review_id, screened.latecomers[0], most)):
        return first
    for paper_id in (likeliest := standings.likeliest(db, review_id, most)):
        standings.update(db, paper_id, offered=True)
    return likeliest
