"""Recalibrating a language model's scores on the papers that people have checked (Platt scaling)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from tagwright_core.engines.base import Coding, FieldResult, Judgement, Measure
from tagwright_core.names import fold
from tagwright_core.scheme import Field, Scheme

_SUREST = 0.999  # log-probabilities beyond this say no more
_PRIOR = np.array([4.0, 4.0])  # how firmly the slope is held at 1 and the shift at 0: about 20 labels' worth

_Group = tuple[Measure, bool]
"""Scores that are fitted together: by one measure, and of labels in the answer or of the others."""


@dataclass(frozen=True)
class Calibration:
    papers: int
    lines: Mapping[_Group, tuple[float, float]]  # slope and shift, on the log-odds

    @classmethod
    def fit(cls, scheme: Scheme, checked: Iterable[tuple[Coding, Mapping[str, Judgement]]]) -> "Calibration":
        """From the model's own scores on each paper, and what people decided there. With none, nothing changes."""
        outcomes: dict[_Group, list[tuple[float, bool]]] = defaultdict(list)
        papers = 0
        for coding, judgements in checked:
            found = [
                outcome
                for field in scheme.fields
                if field.name in coding.fields and field.name in judgements
                for outcome in _outcomes(coding.fields[field.name], judgements[field.name])
            ]
            papers += bool(found)
            for group, score, right in found:
                outcomes[group].append((score, right))
        return cls(papers, {group: _platt(*np.array(rows).T) for group, rows in outcomes.items()})

    def apply(self, scheme: Scheme, coding: Coding) -> Coding:
        """Changes the scores, and never the answer."""
        fields = {each.name: each for each in scheme.fields}
        results = {name: self._result(fields[name], result) for name, result in coding.fields.items()}
        if results == coding.fields:
            return coding
        notice = f"Confidence is recalibrated on {self.papers} checked paper{'s' * (self.papers != 1)}."
        return replace(coding, fields=results, notice=notice)

    def _result(self, field: Field, result: FieldResult) -> FieldResult:
        if not any(measure == result.measure for measure, _ in self.lines):
            return result
        scores = [self._score(each.score, (result.measure, each.label in result.answer)) for each in result.scores]
        none = self._score(result.none_score, (result.measure, not result.answer))
        total = max(1.0, sum(scores) + none) if field.type.one_value else 1.0
        labels = (replace(each, score=score / total) for each, score in zip(result.scores, scores, strict=True))
        return replace(result, scores=tuple(sorted(labels, key=lambda each: -each.score)), none_score=none / total)

    def _score(self, score: float, group: _Group) -> float:
        if not score or group not in self.lines:
            return score
        slope, shift = self.lines[group]
        return float(1 / (1 + np.exp(-slope * _log_odds(np.array(score)) - shift)))


def _outcomes(result: FieldResult, judgement: Judgement) -> Iterator[tuple[_Group, float, bool]]:
    """Only settled fields count: lone verdicts are mostly rejections, and would make any model look worse."""
    if not (result.measure and judgement.settled):
        return
    right = set(map(fold, judgement.yes))
    for each in result.scores:
        if each.score:
            yield (result.measure, each.label in result.answer), each.score, fold(each.label) in right
    if result.none_score:
        yield (result.measure, not result.answer), result.none_score, not right


def _log_odds(scores: np.ndarray) -> np.ndarray:
    scores = np.clip(scores, 1 - _SUREST, _SUREST)
    return np.asarray(np.log(scores / (1 - scores)))


def _platt(scores: np.ndarray, right: np.ndarray) -> tuple[float, float]:
    """A logistic fit that starts from no change, so that a few papers move it little, and keeps the order of scores."""
    from scipy.optimize import minimize

    features, unchanged = np.column_stack([_log_odds(scores), np.ones(len(scores))]), np.array([1.0, 0.0])

    def loss(line: np.ndarray) -> float:
        odds = features @ line
        return float((np.logaddexp(0, odds) - right * odds).sum() + _PRIOR @ (line - unchanged) ** 2 / 2)

    slope, shift = minimize(loss, unchanged, bounds=[(0.01, None), (None, None)]).x
    return float(slope), float(shift)
