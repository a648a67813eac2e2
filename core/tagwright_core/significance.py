"""Whether a gain on held-out papers is more than luck, when the same papers are asked again night after night."""

import math
from collections.abc import Iterator

import numpy as np

from tagwright_core.metrics import Floats, Metric, measure

NOISE = 1e-9  # sums of the same numbers in another order differ by less
# Shares of the risk, which add up to 1: 1/3, then 32 times 1/54, then a tail of 4/54.
_FIRST_SHARE = 1 / 3  # after a quiet month a gain is likeliest, and in a new review papers are fewest
_NIGHTLY_SHARE = 1 / 54
_NIGHTLY_TRIES = 32
_FEWEST_LUCKY = 20  # swaps that luck may win at the bar, so that the bar is not too coarse
_MOST_SWAPS = 1_000_000
_BATCH = 1000


def allowed_chance(risk: float, refused: int) -> float:
    """The bar for a candidate after so many have been refused. Over any number of tries, the bars add up to `risk`.

    Candidates that are no better thus get through with a chance of at most `risk` in all, however alike they are.
    A promotion need not count: either it was right and risked nothing, or the one error has been made.
    """
    if not refused:
        return risk * _FIRST_SHARE
    beyond = max(0, refused - _NIGHTLY_TRIES)
    return risk * _NIGHTLY_SHARE * 20 / ((beyond + 4) * (beyond + 5))


def chance_of_gain(after: Floats, before: Floats, metric: Metric, allowed: float) -> float:
    """How often a gain this large arises when each paper's two answers are swapped at random: a one-sided p-value.

    The rows are papers, from `metrics.totals`. Unlike a bootstrap, this holds on few papers and far into the tail.
    The figure is finer the nearer it is to `allowed`, and seeded, so that asking again cannot change it.
    """
    differences = (after - before)[(after != before).any(axis=1)]
    new, old = after.sum(axis=0), before.sum(axis=0)
    seen = measure(new, metric) - measure(old, metric)
    swaps = min(_MOST_SWAPS, _BATCH * math.ceil(_FEWEST_LUCKY / allowed / _BATCH))
    tried = lucky = 1  # the answers as they were given
    for swapped in _swaps(len(differences), swaps):
        moved = swapped @ differences
        lucky += int((measure(new - moved, metric) - measure(old + moved, metric) >= seen - NOISE).sum())
        tried += len(swapped)
        if lucky > allowed * (swaps + 1):  # the rest cannot bring it under the bar
            break
    return lucky / tried


def _swaps(papers: int, most: int) -> Iterator[Floats]:
    """Batches of rows that say which papers are swapped: every way to swap some, if there are few enough."""
    if 2**papers <= most:
        yield ((np.arange(1, 2**papers)[:, None] >> np.arange(papers)) & 1).astype(np.float64)
        return
    chance = np.random.default_rng(0)
    for _ in range(most // _BATCH):
        yield chance.integers(2, size=(_BATCH, papers), dtype=np.uint8).astype(np.float64)
