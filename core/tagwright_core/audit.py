"""How many suggestions must be checked before the others can be accepted, and what can then be said of those.

This is Learn-then-Test: a few thresholds are fixed before anything is drawn, and share the risk. Each is tested by a
likelihood ratio for drawing without replacement. That is a martingale, so by Ville's inequality its bound on the
number of wrong suggestions holds at every moment at once, and it does not matter when or why a person stops.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
from scipy.special import betaincinv, gammaln

Answer = Literal["right", "wrong", "open", "lost"]
"""What a person has said of a suggestion. One that is `lost` can neither be asked about nor accepted."""
Numbers = npt.NDArray[Any]

LEAST_SAVED = 10  # fewer are not worth an audit
_WIDTHS = (1, 0.6, 0.35)  # of the sets that are tested, as shares of the widest that the scores give a chance
_MOST_DOUBT = 3  # times the allowed share of errors, so that sure suggestions do not carry guesses in with them
_RIVALS = np.array([0.05, 0.2, 0.35, 0.5, 0.65])  # a number of wrong suggestions is tested against these shares of it
_FORECAST_WEIGHT = 20  # a forecast from scores counts for as much as this many answers
_QUANTILES = np.array([0.1, 0.3, 0.5, 0.7, 0.9])
_TINY = 1e-9


@dataclass(frozen=True)
class Plan:
    precision: float
    confidence: float
    attempt: int  # counted from 1
    thresholds: tuple[float, ...]  # lowest first
    forecasts: tuple[float, ...]  # of the share that is wrong from each threshold up; no bound rests on them

    @property
    def risk(self) -> float:
        """That of one threshold. The shares of all attempts add up to 1, so trying again keeps the confidence."""
        share = 0.8 if self.attempt == 1 else 0.2 / (self.attempt * (self.attempt - 1))
        return (1 - self.confidence) * share / len(self.thresholds)


@dataclass(frozen=True)
class Bound:
    """What is known of the suggestions from one threshold up."""

    threshold: float
    suggestions: int
    sample: int  # the first draws, on which the bound rests
    wrong: int  # in the sample
    unanswered: int  # in the sample, where they count as wrong
    left: int  # open, and so what would be accepted
    precision: float  # at least this share of those left is right
    holds: bool


@dataclass(frozen=True)
class Prospect:
    """What more checking is likely to bring at one threshold."""

    threshold: float
    due: tuple[int, ...]  # the draws that must still be answered, even if all are right
    checks: int  # still needed, if the bound is reached
    saved: float  # on average, failure included


def make_plan(
    scores: Sequence[float], earlier: Sequence[tuple[float, bool]], precision: float, confidence: float, attempt: int
) -> Plan:
    """Chooses thresholds for suggestions with these scores. There are none if no suggestion is sure enough.

    `earlier` are the scores of suggestions that people have decided, and whether each was right.
    """
    cuts, counts = (each[::-1] for each in np.unique(scores, return_counts=True))
    sizes = counts.cumsum()
    past = np.array(sorted(earlier, reverse=True), dtype=float).reshape(-1, 2)
    reach = np.searchsorted(-past[:, 0], -cuts, side="right")
    overconfidence = np.append(0, (past[:, 0] - past[:, 1]).cumsum())[reach] / (reach + _FORECAST_WEIGHT)
    forecasts = np.maximum(((1 - cuts) * counts).cumsum() / sizes + overconfidence, (1 - precision) / 10)
    allowed = 1 - precision + _TINY
    widest = sizes[(forecasts <= allowed) & (1 - cuts <= _MOST_DOUBT * allowed)].max(initial=0)
    chosen = sorted({int(np.searchsorted(sizes, width * widest)) for width in _WIDTHS if widest}, reverse=True)
    while True:
        plan = Plan(precision, confidence, attempt, tuple(cuts[chosen].tolist()), tuple(forecasts[chosen].tolist()))
        if len(chosen) < 2 or prospects(plan, scores, ["open"] * len(scores))[-1].saved:
            return plan
        chosen.pop()  # too narrow to save anything, so it is given none of the risk


def bounds(plan: Plan, scores: Sequence[float], answers: Sequence[Answer]) -> list[Bound]:
    """One for each threshold. The suggestions are in the order in which they were drawn."""
    sure, said = np.asarray(scores), np.asarray(answers)
    return [_bound(plan, threshold, said[sure >= threshold]) for threshold in plan.thresholds]


def prospects(plan: Plan, scores: Sequence[float], answers: Sequence[Answer]) -> list[Prospect]:
    sure, said = np.asarray(scores), np.asarray(answers)
    return [
        _prospect(plan, threshold, forecast, np.flatnonzero(sure >= threshold), said[sure >= threshold])
        for threshold, forecast in zip(plan.thresholds, plan.forecasts, strict=True)
    ]


def standing(
    plan: Plan, scores: Sequence[float], answers: Sequence[Answer], skip: Collection[int] = ()
) -> tuple[Bound | None, Prospect | None]:
    """The widest bound that holds, and the checking that promises to save more than that. With neither, it failed."""
    offer = next((each for each in bounds(plan, scores, answers) if each.holds), None)
    to_ask = list(answers)
    for draw in (draw for draw in skip if draw < len(answers) and answers[draw] == "open"):
        to_ask[draw] = "lost"
    wider = [each for each in prospects(plan, scores, to_ask) if offer is None or each.threshold < offer.threshold]
    worthwhile = (each for each in wider if each.saved > (offer.left if offer else 0))
    return offer, max(worthwhile, key=lambda each: each.saved, default=None)


def fewest_suggestions(precision: float, confidence: float, attempt: int) -> int:
    """With fewer, an audit saves nothing even if all are right."""
    plan, size = Plan(precision, confidence, attempt, (1,), (0,)), LEAST_SAVED
    while not _prospect(plan, 1, _TINY, np.arange(size), np.full(size, "open")).saved:
        size += 1 + size // 50
    return size


def _bound(plan: Plan, threshold: float, answers: Numbers) -> Bound:
    size, gaps = len(answers), np.flatnonzero(answers == "open")
    doubted = np.append(0, (answers != "right").cumsum())
    # A sample may reach past draws that were skipped, at the price of counting them as wrong.
    ends = np.append(gaps, size)
    ends = ends[np.append(True, (np.diff(ends) > 1) & (doubted[ends] <= (1 - plan.precision) * ends)[1:])]
    most, sample = min((_most_wrong(size, int(end), int(doubted[end]), plan.risk), int(end)) for end in ends)
    wrong = int((answers[:sample] == "wrong").sum())
    among_left = np.clip(most - (answers == "wrong").sum(), 0, len(gaps))
    precision = float(1 - among_left / len(gaps)) if len(gaps) else 0.0
    holds = precision >= plan.precision - _TINY
    return Bound(threshold, size, sample, wrong, int(doubted[sample]) - wrong, len(gaps), precision, holds)


def _most_wrong(size: int, drawn: int, found: int, risk: float) -> int:
    totals = np.arange(found, size - drawn + found + 1)
    return int(totals[_evidence(size, drawn, found, totals) < 1 / risk].max())


def _prospect(plan: Plan, threshold: float, forecast: float, draws: Numbers, answers: Numbers) -> Prospect:
    is_open, right, wrong = answers == "open", (answers == "right").sum(), (answers == "wrong").sum()
    likely = betaincinv(_FORECAST_WEIGHT * forecast + wrong, _FORECAST_WEIGHT * (1 - forecast) + right, _QUANTILES)
    rates = np.append(0, likely)[:, None]
    checks = is_open.cumsum()
    left, new = is_open.sum() - checks, np.rint(rates * checks).astype(int)
    found = new + (~is_open & (answers != "right")).cumsum()
    too_many = ((1 - plan.precision) * left + _TINY).astype(int) + wrong + new + 1
    evidence = _evidence(len(answers), np.arange(1, len(answers) + 1), found, too_many)
    enough = (evidence >= 1 / plan.risk) & (left >= LEAST_SAVED) & (checks > 0)
    reached, needed = enough.any(axis=1), checks[enough.argmax(axis=1)]
    if not reached[1:].any():
        return Prospect(threshold, (), 0, 0)
    due = tuple(draws[is_open][: needed[reached].min()].tolist())
    saved = (is_open.sum() - needed) * reached
    return Prospect(threshold, due, int(np.median(needed[1:][reached[1:]])), float(saved[1:].mean()))


def _evidence(size: int, drawn: Numbers | int, found: Numbers | int, total: Numbers) -> Numbers:
    """How many times likelier the draws are if fewer suggestions are wrong, than if `total` are."""
    log_factorial, undrawn = gammaln(np.arange(size + 1) + 1), size - drawn

    def log_chance(wrong: Numbers) -> Numbers:
        hidden = wrong - found
        possible = (hidden >= 0) & (hidden <= undrawn)
        wrong, hidden = wrong * possible, hidden * possible
        ways = log_factorial[wrong] + log_factorial[size - wrong]
        return np.where(possible, ways - log_factorial[hidden] - log_factorial[undrawn - hidden], -np.inf)

    rivals = log_chance(np.multiply.outer(_RIVALS, total).astype(int))
    with np.errstate(over="ignore", invalid="ignore"):  # a total that the draws rule out
        evidence: Numbers = np.exp(rivals - log_chance(total)).mean(axis=0)
    return evidence
