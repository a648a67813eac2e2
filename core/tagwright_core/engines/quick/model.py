"""What the engine has learnt for one scheme, and what it predicts from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tagwright_core.engines.base import Example
from tagwright_core.engines.quick import abstention
from tagwright_core.engines.quick.calibration import probabilities
from tagwright_core.engines.quick.classifier import Classifier, Scores
from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.features import Category
from tagwright_core.engines.quick.index import Index, Indexer
from tagwright_core.engines.quick.named_rows import NamedRows
from tagwright_core.engines.quick.none_applies import NoneApplies
from tagwright_core.engines.quick.representation import Representer
from tagwright_core.engines.quick.targets import fields_of, groups_of, settled_of, truth_of
from tagwright_core.scheme import Scheme

_ZERO_SHOT_THRESHOLD = 0.3
_TITLE_HANDICAP = 3.0  # log odds


@dataclass(frozen=True)
class FieldPrediction:
    """The probabilities give the best answer. The scores, which are lower where the engine abstains, give tags."""

    probabilities: Floats  # per label
    none_probability: float
    scores: Floats
    none_score: float
    why_no_tag: str  # empty if a score is high enough for one

    @cached_property
    def ranked(self) -> list[int]:
        """The places of the field's labels, likeliest first."""
        return [*(-self.probabilities).argsort(kind="stable").tolist()]


@dataclass(frozen=True)
class Prediction:
    fields: Sequence[FieldPrediction]
    contributions: Mapping[Category, Floats]  # per target, what each category of feature adds to the log odds
    relevance: Floats  # passages by targets
    question_relevance: Floats  # passages by fields


class Model:
    def __init__(
        self, scheme: Scheme, examples: Sequence[Example], encoder: Encoder, indexer: Indexer, previous: "Model | None"
    ) -> None:
        """The papers' representations are taken over from `previous`, if that has the same targets."""
        examples = [each for each in examples if indexer.index(each.paper, scheme.appendices)]
        self.papers = len(examples)
        self.groups = groups = groups_of(scheme, examples)
        reusable = previous._representer if previous and previous.groups == groups else None
        self._representer: Representer = reusable or Representer(groups, encoder)
        truth, settled = truth_of(groups, examples), settled_of(groups, examples)
        self.yeses, self.verdicts = (truth == 1).sum(axis=0), np.isfinite(truth).sum(axis=0)

        self._classifier = None
        fitted = held_out = np.zeros_like(truth)
        if self.verdicts.any():
            # Indexes are fetched again, not kept, so that their memory stays bounded.
            indexes = filter(None, (indexer.index(each.paper, scheme.appendices) for each in examples))
            self._classifier = Classifier(groups, list(map(self._representer.represent, indexes)), truth, settled)
            fitted = probabilities(groups, self._classifier.fitted_logits)
            if self.papers >= abstention.FEWEST_PAPERS:
                held_out = probabilities(groups, self._classifier.cross_validate())

        overlap = self._representer.matcher.overlap()
        self._nones = [NoneApplies(group, fitted, truth, settled) for group in groups]
        self._trials = [abstention.trial_of(group, held_out, truth, settled) for group in groups]
        self._decisions = [
            abstention.decide_field(trial, abstention.wording_of(group, overlap))
            for group, trial in zip(groups, self._trials, strict=True)
        ]
        closed = np.array([group.field.closed for group in groups])[fields_of(groups)]
        self.threshold = _best_threshold(fitted[settled & closed])  # for the best answer, not for tags
        self.named_rows = {
            field.name: NamedRows(field, names, examples, encoder, indexer, scheme.appendices)
            for field in scheme.fields
            if (names := field.holding("name"))
        }

    def predict(self, index: Index) -> Prediction:
        paper = self._representer.represent(index)
        match = paper.match
        scores = self._classifier.score(paper) if self._classifier else Scores(match.zero_shot, {}, match.relevance)
        # The title tells a reader nothing new and has no place to link to, so it is quoted only where it stands out.
        handicap = np.float32(_TITLE_HANDICAP) * (index.spans[:, :1] == 0)
        relevance = scores.relevance - handicap
        every = probabilities(self.groups, scores.logits).astype(float)
        fields = [
            self._field(number, every[group.span], relevance[:, group.span], match.relevance[:, group.span])
            for number, group in enumerate(self.groups)
        ]
        return Prediction(fields, scores.contributions, relevance, match.question_relevance - handicap)

    def _field(self, number: int, labels: Floats, relevance: Floats, by_wording: Floats) -> FieldPrediction:
        group, decision = self.groups[number], self._decisions[number]
        labels, none = self._nones[number].apply(labels)
        exclusive = group.field.type.one_value
        if exclusive and decision.trust is not abstention.Trust.NONE:
            quote_fits, yeses = by_wording[relevance[:, labels.argmax()].argmax()], self.yeses[group.span]
            decision = abstention.decide_choice(group, labels, quote_fits, yeses, self._trials[number]) or decision
        scores = decision.trust.scores(np.append(labels, none) if none else labels, exclusive)
        why_no_tag = "" if (scores > abstention.TAG_ABOVE).any() else decision.reason
        return FieldPrediction(labels, none, scores[: len(labels)], float(scores[-1]) if none else 0.0, why_no_tag)


def _best_threshold(fitted: Floats) -> float:
    """The threshold that maximises the expected F1. With calibrated probabilities it is half of that F1."""
    if not len(fitted):
        return _ZERO_SHOT_THRESHOLD
    ranked = np.sort(fitted)[::-1]
    return float((np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + ranked.sum())).max())
