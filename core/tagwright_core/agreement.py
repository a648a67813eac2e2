"""How well coders agree with each other. A coder's value for a paper is a set that is not empty."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

Chosen = frozenset[Hashable]
Unit = Mapping[str, Chosen]
"""One paper's values, by coder."""


@dataclass(frozen=True)
class PairAgreement:
    coders: tuple[str, str]
    papers: int
    kappa: float | None
    exact_match: float
    f1: float
    jaccard: float


@dataclass(frozen=True)
class Agreement:
    """Alpha is over all coders; the other figures are means over the pairs, weighted by their papers."""

    papers: int
    alpha: float | None
    kappa: float | None
    exact_match: float | None
    f1: float | None
    jaccard: float | None
    pairs: list[PairAgreement]


def agreement(units: Iterable[Unit]) -> Agreement:
    """Papers with fewer than two coders do not count."""
    shared = [unit for unit in units if len(unit) > 1]
    by_pair: dict[tuple[str, str], list[tuple[Chosen, Chosen]]] = defaultdict(list)
    for unit in shared:
        for one, other in combinations(sorted(unit), 2):
            by_pair[one, other].append((unit[one], unit[other]))
    pairs = [_pair(coders, values) for coders, values in sorted(by_pair.items())]
    return Agreement(
        papers=len(shared),
        alpha=krippendorff_alpha([list(unit.values()) for unit in shared]),
        kappa=_mean((pair.kappa, pair.papers) for pair in pairs),
        exact_match=_mean((pair.exact_match, pair.papers) for pair in pairs),
        f1=_mean((pair.f1, pair.papers) for pair in pairs),
        jaccard=_mean((pair.jaccard, pair.papers) for pair in pairs),
        pairs=pairs,
    )


def cohen_kappa(values: Sequence[tuple[Chosen, Chosen]]) -> float | None:
    """Each distinct set is a category. None if both coders always gave one and the same."""
    firsts, seconds = Counter(one for one, _ in values), Counter(other for _, other in values)
    by_chance = sum(count * seconds[value] for value, count in firsts.items())
    observed = len(values) * sum(one == other for one, other in values)
    possible = len(values) ** 2
    return (observed - by_chance) / (possible - by_chance) if possible > by_chance else None


def krippendorff_alpha(units: Sequence[Sequence[Chosen]]) -> float | None:
    """With Jaccard distance, which on single labels is the nominal one. None if all values are the same."""
    units = [unit for unit in units if len(unit) > 1]
    counts = Counter(value for unit in units for value in unit)
    if len(counts) < 2:
        return None
    observed = sum(_distances(Counter(unit)) / (len(unit) - 1) for unit in units)
    return 1 - observed * (counts.total() - 1) / _distances(counts)


def _distances(counts: Counter[Chosen]) -> float:
    """Summed over all pairs of values."""
    return sum(m * n * (1 - _jaccard(one, other)) for (one, m), (other, n) in combinations(counts.items(), 2))


def _jaccard(one: Chosen, other: Chosen) -> float:
    return len(one & other) / len(one | other)


def _pair(coders: tuple[str, str], values: Sequence[tuple[Chosen, Chosen]]) -> PairAgreement:
    common = sum(len(one & other) for one, other in values)
    return PairAgreement(
        coders=coders,
        papers=len(values),
        kappa=cohen_kappa(values),
        exact_match=sum(one == other for one, other in values) / len(values),
        f1=2 * common / sum(len(one) + len(other) for one, other in values),
        jaccard=sum(_jaccard(one, other) for one, other in values) / len(values),
    )


def _mean(weighted: Iterable[tuple[float | None, int]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None]
    return sum(value * weight for value, weight in known) / sum(weight for _, weight in known) if known else None
