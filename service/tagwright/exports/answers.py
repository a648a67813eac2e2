"""The little that an export shows of a model's answers. Loading them whole would take a third of its time."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict

from tagwright.store import blind, codings
from tagwright.store.database import Database
from tagwright.store.papers import PaperRecord
from tagwright.store.reviews import Review
from tagwright_core.engines.base import Row


class _Place(TypedDict):
    page: int


class _Evidence(TypedDict):
    quote: str
    places: list[_Place]


class _Score(TypedDict):
    label: str
    score: float
    evidence: list[_Evidence]


class FieldAnswer(TypedDict):
    scores: list[_Score]
    rows: list[Row]


class Answers(TypedDict):
    model: str
    fields: dict[str, FieldAnswer]


_ANSWERS = TypeAdapter(Answers)


def answers(db: Database, review: Review, papers: Sequence[PaperRecord]) -> Iterator[Answers]:
    sample = blind.sample(db, review.id)
    for paper in papers:
        if paper.coding_id is None:
            yield Answers(model="", fields={})
            continue
        version, body = db.execute("SELECT scheme_version, body FROM codings WHERE id = ?", paper.coding_id).fetchone()
        # The store knows what to withhold from a blind paper, and what a scheme change has renamed.
        found = _as_stored(body) if version == review.scheme.version and paper.id not in sample else None
        yield found or _ANSWERS.validate_python(asdict(codings.get(db, review, paper.coding_id).coding))


def _as_stored(body: str) -> Answers | None:
    try:
        return _ANSWERS.validate_json(body)
    except ValidationError:  # half a surrogate pair from a PDF, which only Python's own parser takes
        return None
