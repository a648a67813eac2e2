"""Reviews and the versions of their schemes."""

import sqlite3
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter

from tagwright.domain.review import Location, Review
from tagwright.errors import NotFound
from tagwright.store.database import Database
from tagwright_connector.signatures import Owner
from tagwright_connector.tags import Marks
from tagwright_core.names import fold
from tagwright_core.scheme import Scheme

_SOURCE: TypeAdapter[Location] = TypeAdapter(Location)
_SELECT = """SELECT reviews.*, schemes.body, id IN (SELECT review_id FROM screenings) AS screening FROM reviews
             JOIN schemes ON schemes.review_id = reviews.id AND schemes.version = reviews.scheme_version"""


def add(db: Database, draft: Review, now: float) -> Review:
    with db.transaction():
        review_id = db.insert(
            "reviews",
            name=draft.name,
            source=draft.source.model_dump_json(),
            prefix=draft.prefix,
            marks=draft.marks.model_dump_json(),
            scheme_version=draft.scheme.version,
            created_at=now,
            refreshed_at=now,
        )
        set_scheme(db, review_id, draft.scheme, now)
        if draft.screening:
            db.insert("screenings", review_id=review_id)
    return get(db, review_id)


def update(db: Database, review_id: int, **columns: Any) -> None:
    db.update("reviews", review_id, **columns)


def set_scheme(db: Database, review_id: int, scheme: Scheme, now: float) -> None:
    body = scheme.model_dump_json(exclude_defaults=True)
    db.execute("INSERT OR IGNORE INTO schemes VALUES (?, ?, ?, ?)", review_id, scheme.version, body, now)
    db.update("reviews", review_id, scheme_version=scheme.version)


def scheme_at(db: Database, review_id: int, version: str) -> Scheme:
    row = db.execute("SELECT body FROM schemes WHERE review_id = ? AND version = ?", review_id, version).fetchone()
    return _scheme(row["body"])


def schemes(db: Database, review_id: int) -> dict[str, Scheme]:
    """Every version that the review has had, oldest first."""
    rows = db.execute("SELECT version, body FROM schemes WHERE review_id = ? ORDER BY rowid", review_id)
    return {row["version"]: _scheme(row["body"]) for row in rows}


def every(db: Database) -> list[Review]:
    return [_review(row) for row in db.execute(f"{_SELECT} ORDER BY reviews.id")]


def get(db: Database, review_id: int) -> Review:
    if row := db.execute(f"{_SELECT} WHERE reviews.id = ?", review_id).fetchone():
        return _review(row)
    raise NotFound(f"There is no review {review_id}.")


def scheme_version(db: Database, review_id: int) -> str:
    """Of its present scheme, which another process may have changed."""
    return str(db.execute("SELECT scheme_version FROM reviews WHERE id = ?", review_id).fetchone()[0])


def select(db: Database, name: str | None) -> list[Review]:
    """The review of that name, or all of them; never none."""
    reviews = every(db)
    if not reviews:
        raise NotFound("There is no review yet; start one with `tagwright init`.")
    if chosen := [review for review in reviews if name is None or fold(review.name) == fold(name)]:
        return chosen
    raise NotFound(f"There is no review named '{name}'; there are: {', '.join(each.name for each in reviews)}.")


def select_one(db: Database, name: str | None, screening: bool = False) -> Review:
    """Without a name, a review of the other kind is chosen only if there is none of the kind wanted."""
    found = select(db, name)
    first, *others = [review for review in found if review.screening == screening] or found
    if others:
        raise NotFound(f"Say which review with --review: {', '.join(each.name for each in (first, *others))}.")
    return first


@lru_cache(maxsize=64)
def _scheme(body: str) -> Scheme:
    return Scheme.model_validate_json(body)


def _review(row: sqlite3.Row) -> Review:
    return Review(
        id=row["id"],
        name=row["name"],
        source=_SOURCE.validate_json(row["source"]),
        scheme=_scheme(row["body"]),
        prefix=row["prefix"],
        marks=Marks.model_validate_json(row["marks"]),
        paused=bool(row["paused"]),
        server_id=row["server_id"],
        library_version=row["library_version"],
        passed_at=row["passed_at"],
        refreshed_at=row["refreshed_at"],
        problem=row["problem"],
        engine_problem=row["engine_problem"],
        owner=Owner(round(row["created_at"] * 1e6), row["generation"]),
        taking_over=bool(row["taking_over"]),
        screening=bool(row["screening"]),
    )
