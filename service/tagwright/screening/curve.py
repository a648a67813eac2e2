"""The recall curve: how many records had been included after so many were screened."""

from typing import NamedTuple

from tagwright.domain.screening import SEEN
from tagwright.store import standings
from tagwright.store.database import Database


class Point(NamedTuple):
    screened: int
    included: int


def recall_curve(db: Database, review_id: int) -> list[Point]:
    """The corners of its steps. It counts inclusions, since recall itself is known only once all is screened."""
    states = [each.state for each in standings.decided(db, review_id) if each.state in SEEN]
    places = [number for number, state in enumerate(states, start=1) if state == "included"]
    steps = [Point(place, found + rise) for found, place in enumerate(places) for rise in (0, 1)]
    return [Point(0, 0), *steps, Point(len(states), len(places))]
