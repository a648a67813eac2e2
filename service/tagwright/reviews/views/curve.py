"""The learning curve: the share of shown suggestions that people kept, and apart from it the accuracy on blind papers.

Nothing is fitted again for it. Every answer was stored before the first verdict on its field.
"""

from dataclasses import dataclass

from tagwright.store import tallies
from tagwright.store.database import Database
from tagwright_core.metrics import wilson_interval

SMALLEST_GROUP = 10
_MOST_GROUPS = 10


@dataclass(frozen=True)
class Point:
    """A group of papers that were checked one after another. `first` and `last` count along all scored papers."""

    first: int
    last: int
    papers: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    in_view: list[Point]  # the share of shown suggestions that were kept
    blind: list[Point]  # the share of fields on which the best answer was exactly right


def learning_curve(db: Database, review_id: int, field: str | None = None) -> Curve:
    series: tuple[list[tuple[int, int, int]], ...] = ([], [])
    for place, (blind, hits, total) in enumerate(tallies.scored_papers(db, review_id, field), start=1):
        series[blind].append((place, hits, total))
    return Curve(*map(_points, series))


def _points(scores: list[tuple[int, int, int]]) -> list[Point]:
    count = min(_MOST_GROUPS, len(scores) // SMALLEST_GROUP or len(scores[:1]))
    points = []
    for number in range(count):
        places, hits, totals = zip(
            *scores[number * len(scores) // count : (number + 1) * len(scores) // count], strict=True
        )
        share, papers = sum(hits) / sum(totals), len(places)
        # In the interval a paper counts once, since its fields go right or wrong together.
        points.append(Point(places[0], places[-1], papers, share, *wilson_interval(share * papers, papers)))
    return points
