"""What the numbers of a field or column come to. People's are never pooled with a machine's."""

from dataclasses import dataclass
from statistics import quantiles

from tagwright.domain.review import Review
from tagwright.reviews.naming.facets import Facet, label_key
from tagwright.store import tallies
from tagwright.store.database import Database
from tagwright_core.scheme import NONE_APPLIES


@dataclass(frozen=True)
class Spread:
    count: int  # of papers, or for a column of rows
    not_reported: int  # papers
    five: list[float]  # the least, the quartiles and the greatest; empty if there is no number


@dataclass(frozen=True)
class NumberSummary:
    facet: Facet
    people: Spread
    machine: Spread


def number_summary(db: Database, review: Review, facet: Facet) -> NumberSummary:
    people: list[float] = []
    machine: list[float] = []
    for source, name, _, _, count in tallies.name_uses(db, review.id, facet.name):
        if not isinstance(number := facet.column.type.typed(facet.column, name), str):
            (people if source == "person" else machine).extend([number] * count)
    without = tallies.papers_with(db, review.id, facet.name, label_key(db, review, facet.name)(NONE_APPLIES))
    return NumberSummary(facet, _spread(people, len(without[0])), _spread(machine, len(without[1])))


def _spread(numbers: list[float], not_reported: int) -> Spread:
    """The quartiles are interpolated as Excel's and R's are."""
    if len(numbers) < 2:
        return Spread(len(numbers), not_reported, numbers * 5)
    return Spread(len(numbers), not_reported, [min(numbers), *quantiles(numbers, method="inclusive"), max(numbers)])
