"""Whether a new model replaces the current one, and which engine answers each field.

Everything here is a pure function of held-out papers, which no contender may have learnt from.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np
import pydantic
from pydantic import BaseModel, ConfigDict

from tagwright_core.engines.base import Example
from tagwright_core.engines.llm.answers import Answer
from tagwright_core.metrics import (
    METRICS,
    Floats,
    Metric,
    Outcome,
    View,
    compare_answer,
    compare_part,
    measure,
    parts_of,
    totals,
)
from tagwright_core.scheme import Field, Scheme
from tagwright_core.significance import NOISE, allowed_chance, chance_of_gain

Answers = Mapping[str, Answer]
"""By paper id. A paper or field that is missing counts as wrong, so a model gains nothing by failing."""

MONTH_DAYS = 30  # for so long a refusal raises the bar for later candidates
_METRIC_NAMES: dict[Metric, str] = {"micro_f1": "micro-F1", "exact_match": "exact match", "jaccard": "Jaccard index"}


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class GateRule(_Frozen):
    metric: Metric = "micro_f1"
    # That a month of candidates which are no better ends without a promotion.
    confidence: float = pydantic.Field(default=0.8, gt=0.5, le=1)
    min_papers: int = pydantic.Field(default=15, ge=2)
    resamples: int = pydantic.Field(default=2000, ge=100, le=100_000)

    @property
    def risk(self) -> float:
        return max(1 - self.confidence, 1 / self.resamples)

    @property
    def metric_name(self) -> str:
        return _METRIC_NAMES.get(self.metric, self.metric)


class Interval(_Frozen):
    """A figure, and the middle 95% of its values when the papers are resampled."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        """Scores that an earlier release stored may have an interval of no width, which says nothing."""
        return f"{self.value:.2f}" + (f" ({self.low:.2f} to {self.high:.2f})" if self.low < self.high else "")


class Scores(_Frozen):
    papers: int
    metrics: dict[Metric, Interval]


class Scorecard(_Frozen):
    pooled: Scores | None  # None without any paper
    fields: dict[str, Scores]
    parts: dict[str, dict[str, Scores]] = {}  # by field, its levels and columns; they decide nothing


class Gain(_Frozen):
    papers: int
    difference: Interval
    positive_share: float


class Comparison(_Frozen):
    scores: dict[str, Scorecard]  # of "candidate", "current" and, if given, "quick"
    gain: Gain | None  # of the candidate over the current model, pooled
    field_gains: dict[str, Gain]


class Decision(_Frozen):
    verdict: Literal["promote", "refuse", "not_enough_evidence"]
    reason: str
    papers_needed: int  # beyond those there are
    rule: GateRule
    overall: Comparison
    # Labels given with a suggestion in view favour the model that made it.
    blind: Comparison
    suggestion_shown: Comparison
    chance: float | None = None  # of such a gain, if the candidate is no better; None with too few papers
    allowed_chance: float | None = None


DEFAULT_RULE = GateRule()


def score(scheme: Scheme, held_out: Sequence[Example], answers: Answers, rule: GateRule = DEFAULT_RULE) -> Scorecard:
    def scores(fields: Sequence[Field], part: View | None = None) -> Scores | None:
        if not len(sums := _sums(fields, held_out, answers, part)):
            return None
        resampled = _draws(len(sums) + 2, rule) @ np.vstack([sums, _extremes(sums)])
        metrics = {name: _interval(measure(sums.sum(axis=0), name), measure(resampled, name)) for name in METRICS}
        return Scores(papers=len(sums), metrics=metrics)

    by_field = {field.name: found for field in scheme.fields if (found := scores([field]))}
    parts = {
        field.name: own
        for field in scheme.fields
        if (own := {name: found for name, part in parts_of(field).items() if (found := scores([field], part))})
    }
    return Scorecard(pooled=scores(scheme.fields), fields=by_field, parts=parts)


def gain(
    fields: Sequence[Field], held_out: Sequence[Example], new: Answers, old: Answers, rule: GateRule = DEFAULT_RULE
) -> Gain | None:
    """A paired bootstrap: both are scored on the same resamples, and a paper's fields stay together."""
    after, before = _sums(fields, held_out, new), _sums(fields, held_out, old)
    if not len(after):
        return None

    def gains(one: Floats, other: Floats) -> Floats:
        draws = _draws(len(one), rule)
        return measure(draws @ one, rule.metric) - measure(draws @ other, rule.metric)

    extremes = _extremes(np.vstack([after, before]))
    resampled = gains(np.vstack([after, extremes]), np.vstack([before, extremes[::-1]]))
    seen = measure(after.sum(axis=0), rule.metric) - measure(before.sum(axis=0), rule.metric)
    share = float((gains(after, before) > NOISE).mean())
    return Gain(papers=len(after), difference=_interval(seen, resampled), positive_share=share)


def decide(
    scheme: Scheme,
    held_out: Sequence[Example],
    candidate: Answers,
    current: Answers,
    quick: Answers | None = None,
    blind: Collection[str] = (),
    rule: GateRule = DEFAULT_RULE,
    refused: int = 0,
) -> Decision:
    """`current` is the base model until an adapter has been promoted. `blind` holds the ids of papers coded blind.

    `refused` is how many other tries the gate has refused in the last `MONTH_DAYS` days.
    """
    contenders = {"candidate": candidate, "current": current} | ({} if quick is None else {"quick": quick})

    def compared(examples: Sequence[Example]) -> Comparison:
        return Comparison(
            scores={name: score(scheme, examples, answers, rule) for name, answers in contenders.items()},
            gain=gain(scheme.fields, examples, candidate, current, rule),
            field_gains={
                field.name: found
                for field in scheme.fields
                if (found := gain([field], examples, candidate, current, rule))
            },
        )

    overall = compared(held_out)
    papers = overall.gain.papers if overall.gain else 0
    needed = max(0, rule.min_papers - papers)
    verdict: Literal["promote", "refuse", "not_enough_evidence"]
    chance = allowed = None
    if needed or not overall.gain:
        verdict = "not_enough_evidence"
        reason = f"Not enough evidence yet: {papers} of {rule.min_papers} held-out papers; check {needed} more."
    else:
        allowed = allowed_chance(rule.risk, refused)
        after, before = (_sums(scheme.fields, held_out, answers) for answers in (candidate, current))
        chance = chance_of_gain(after, before, rule.metric, allowed)
        verdict = "promote" if chance <= allowed else "refuse"
        reason = _reason(overall.gain, rule, chance, allowed, refused)
    return Decision(
        verdict=verdict,
        reason=reason,
        papers_needed=needed,
        rule=rule,
        overall=overall,
        blind=compared([each for each in held_out if each.paper.id in blind]),
        suggestion_shown=compared([each for each in held_out if each.paper.id not in blind]),
        chance=chance,
        allowed_chance=allowed,
    )


def _reason(found: Gain, rule: GateRule, chance: float, allowed: float, refused: int) -> str:
    difference, papers = found.difference.value, f"on {found.papers} held-out papers"
    if difference <= NOISE:
        how = "the same" if difference >= -NOISE else f"{-difference:.3f} lower"
        return f"The candidate's {rule.metric_name} is {how} {papers}."
    tries = f" after {refused} refusal{'s' * (refused > 1)} in {MONTH_DAYS} days" if refused else ""
    luck = (
        f"about {_percent(chance)}" if chance > allowed / 10 else f"under {_percent(allowed / 10)}"
    )  # too rare to count well
    hint = "" if chance <= allowed else " More checked held-out papers would show a small gain."
    return (
        f"The candidate's {rule.metric_name} is {difference:.3f} higher {papers}. A model that is no better would "
        f"gain as much with a chance of {luck}; the gate allows {_percent(allowed)}{tries}.{hint}"
    )


def _percent(chance: float) -> str:
    """Rounded to two digits, without an exponent."""
    return np.format_float_positional(100 * chance, precision=2, fractional=False, trim="-") + "%"


def route(
    scheme: Scheme, held_out: Sequence[Example], llm: Answers, quick: Answers, rule: GateRule = DEFAULT_RULE
) -> dict[str, Literal["llm", "quick"]]:
    """The llm answers a field until enough held-out papers score the quick engine higher on it."""
    routes: dict[str, Literal["llm", "quick"]] = {}
    for field in scheme.fields:
        lead = gain([field], held_out, quick, llm, rule)
        beaten = lead and lead.papers >= rule.min_papers and lead.difference.value > NOISE
        routes[field.name] = "quick" if beaten else "llm"
    return routes


def _sums(fields: Sequence[Field], examples: Sequence[Example], answers: Answers, part: View | None = None) -> Floats:
    """A row for each paper in which one of the fields is settled."""
    rows = []
    for example in sorted(examples, key=lambda each: each.paper.id):
        answer = answers.get(example.paper.id, {})
        outcomes = [
            compare_part(field, part, judgement, answer) if part else compare_answer(field, judgement, answer)
            for field in fields
            if (judgement := example.fields.get(field.name)) and judgement.settled
        ]
        if outcomes:
            rows.append(totals(outcomes))
    return np.array(rows)


def _extremes(sums: Floats) -> Floats:
    """Two invented papers of the usual size, one all right and one all wrong, to resample with the real ones.

    Without them, a few papers that happen to score the same would give an interval of no width.
    """
    count, *_, hits, wrong = sums.mean(axis=0)
    fields, labels = round(count), max(1, round((hits + wrong / 2) / count))
    return np.array([totals([each] * fields) for each in (Outcome(labels, 0, 0), Outcome(0, labels, labels))])


def _draws(papers: int, rule: GateRule) -> Floats:
    """How often each paper is drawn in each resample. Seeded, so that the figures stay the same."""
    return np.random.default_rng(0).multinomial(papers, [1 / papers] * papers, rule.resamples).astype(np.float64)


def _interval(value: Floats, resampled: Floats) -> Interval:
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Interval(value=float(value), low=min(float(low), float(value)), high=max(float(high), float(value)))
