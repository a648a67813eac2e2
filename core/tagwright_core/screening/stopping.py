"""When screening may stop: the hypergeometric test of Callaghan and Müller-Hansen (2020).

The latest records are taken as a random draw from those that were then unseen. A ranking that beats chance only makes
that more cautious.
"""

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

import numpy as np
import numpy.typing as npt

RECALL = 0.95
CONFIDENCE = 0.95

Counts = npt.NDArray[np.intp]


def may_stop(included: Sequence[bool], total: int) -> bool:
    """Whether to stop, given each decision in the order in which it was made, and the number of all records."""
    return p_value(included, total) < 1 - CONFIDENCE


def exclusions_to_go(included: Sequence[bool], total: int) -> int:
    """After how many more exclusions in a row stopping would be advised."""
    found, screened = np.flatnonzero(included), len(included)
    return bisect_left(
        range(total - screened), True, key=lambda more: _p_value(found, screened + more, total) < 1 - CONFIDENCE
    )


def p_value(included: Sequence[bool], total: int) -> float:
    """The chance of finding so few of late, if recall were below the target."""
    return _p_value(np.flatnonzero(included), len(included), total)


@lru_cache(maxsize=2)
def _log_factorials(total: int) -> npt.NDArray[np.float64]:
    from scipy.special import gammaln

    logs: npt.NDArray[np.float64] = gammaln(np.arange(total + 1) + 1)
    return logs


def _p_value(found: Counts, screened: int, total: int) -> float:
    """`found` has the places of the inclusions among those screened."""
    unseen = total - screened
    missed = int(len(found) / Fraction(str(RECALL))) + 1 - len(found)  # the fewest that put recall below the target
    if missed > unseen:
        return 0.0
    log_factorial = _log_factorials(total)

    def log_choose(n: Counts | int, k: Counts | int) -> npt.NDArray[np.float64]:
        logs = log_factorial[n] - log_factorial[k] - log_factorial[np.maximum(n - k, 0)]
        return np.where(k <= n, logs, -np.inf)

    # Of the latest stretches that hold the same inclusions, the longest has the smallest p.
    drawn = screened - np.concatenate([[0], found + 1])
    relevant = np.arange(len(found), -1, -1) + missed
    ways = log_choose(drawn + unseen, relevant)
    fewer_left = sum(
        np.exp(log_choose(unseen, left) + log_choose(drawn, relevant - left) - ways) for left in range(missed)
    )
    return float(np.clip(1 - np.max(fewer_left), 0, 1))
