"""Months of candidates, put to the gate on the same held-out papers. benchmarks/gate.py runs more of them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from tagwright_core.gate import DEFAULT_RULE
from tagwright_core.metrics import Outcome, measure, totals
from tagwright_core.significance import NOISE, allowed_chance, chance_of_gain

_ROWS = np.array([totals([Outcome(0, 1, 1)]), totals([Outcome(1, 0, 0)])])  # a wrong answer, and a right one


@dataclass(frozen=True)
class Lab:
    """A model is right where a hidden normal variable is low. Papers are hard or easy for every model alike."""

    papers: int
    fields: int
    accuracy: float = 0.65  # of the model in use, on all papers that there could be
    gain: float = 0.0  # of the candidates on those
    from_try: int = 1  # earlier candidates are equal
    tries: int = 30
    likeness: float = 0.0  # the share of their own luck that the candidates have in common
    new_papers: int = 0  # held out at each try


def scores(lab, chance):
    """The rows of the model in use, then those of each candidate."""
    shape = (lab.papers + lab.new_papers * lab.tries, lab.fields)
    hardness = np.sqrt(0.25) * chance.normal(size=(shape[0], 1)) + np.sqrt(0.35) * chance.normal(size=shape)

    def rows(accuracy, luck):
        return _ROWS[(hardness + np.sqrt(0.4) * luck < ndtri(accuracy)).astype(int)].sum(axis=1)

    yield rows(lab.accuracy, chance.normal(size=shape))
    common = np.sqrt(lab.likeness) * chance.normal(size=shape)
    for place in range(1, lab.tries + 1):
        luck = common + np.sqrt(1 - lab.likeness) * chance.normal(size=shape)
        yield rows(lab.accuracy + lab.gain * (place >= lab.from_try), luck)


def first_promotions(lab, months, bar="month", seed=0):
    """For each month the first try from `from_try` on that is promoted, or infinity. Earlier ones count as refused."""
    chance, firsts = np.random.default_rng(seed), np.full(months, np.inf)
    for month in range(months):
        current, *candidates = scores(lab, chance)
        for refused in range(lab.from_try - 1, lab.tries):
            papers = lab.papers + lab.new_papers * refused
            if BARS[bar](candidates[refused][:papers], current[:papers], refused, chance):
                firsts[month] = refused + 1
                break
    return firsts


def _month(after, before, refused, _):
    if measure(after.sum(axis=0), DEFAULT_RULE.metric) <= measure(before.sum(axis=0), DEFAULT_RULE.metric):
        return False  # saves time: without a gain the chance is a half or more
    allowed = allowed_chance(DEFAULT_RULE.risk, refused)
    return chance_of_gain(after, before, DEFAULT_RULE.metric, allowed) <= allowed


def _each_night_alone(after, before, _, chance):
    """For comparison: a gain in 80% of resamples."""
    draws = chance.multinomial(len(after), [1 / len(after)] * len(after), 200).astype(float)
    return (measure(draws @ after, "micro_f1") - measure(draws @ before, "micro_f1") > NOISE).mean() >= 0.8


BARS = {"month": _month, "each night alone": _each_night_alone}
