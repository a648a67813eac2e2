"""What the engine has learnt for one scheme."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tagwright_core.engines.base import Example
from tagwright_core.engines.quick.calibration import Prior, fit_weights, probabilities
from tagwright_core.engines.quick.company import Company
from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.index import Index, Indexer
from tagwright_core.engines.quick.likeness import Likeness
from tagwright_core.engines.quick.matching import Match, Matcher
from tagwright_core.engines.quick.named_rows import NamedRows
from tagwright_core.engines.quick.restraint import Restraint
from tagwright_core.engines.quick.targets import Flags, fields_of, groups_of, settled_of, truth_of
from tagwright_core.engines.quick.views import Vocabulary, views_of
from tagwright_core.scheme import Scheme


class Feature(NamedTuple):
    """A feature's default weight without and with many verdicts, and how far verdicts may move it."""

    ground: str
    cold: float
    warm: float
    by_scheme: float
    by_field: float
    by_label: float


FEATURES = {
    "constant": Feature("base rate", -3, -3, 1.3, 0.7, 1.2),
    "usual cold": Feature("wording", 1, 0.65, 0.3, 0.3, 0),
    "cold": Feature("wording", 1, 0.65, 0.3, 0.25, 0.1),
    "quote": Feature("wording", 0, 1.5, 1.4, 1, 0.8),
    "quote words": Feature("wording", 0, 0, 0.7, 0.5, 0.4),
    "opening": Feature("wording", 0, 0, 1.4, 1, 0.8),
    "title words": Feature("wording", 0, 0, 0.7, 0.5, 0.4),
    "length": Feature("length", 0, 0, 0.7, 1, 2),
    "like opening": Feature("likeness", 0, 1, 1.5, 1, 0.4),
    "like whole": Feature("likeness", 0, 2, 2, 1.5, 0.6),
    "like field terms": Feature("likeness", 0, 2, 2, 1.5, 0.6),
    "like vectors": Feature("likeness", 0, 2.5, 1.5, 1, 0.4),
    "like terms": Feature("likeness", 0, 4, 1.5, 1, 0.6),
    "key terms": Feature("likeness", 0, 1.5, 1.2, 0.7, 0.4),
    "key field terms": Feature("likeness", 0, 1, 1, 0.7, 0.3),
    "rivals": Feature("company", 0, 0, 0.5, 0.5, 0.15),
    "companions": Feature("company", 0, 1, 1, 1, 0.3),
}
_SIGNALS = ("quote", "quote words", "opening", "title words", "length")
_HALF_WARM = 8  # verdicts on a label
_TYPICAL_COLD = -3.0
_COLD_THRESHOLD = 0.3
_LEARNT_RELEVANCE = 5.0


@dataclass(frozen=True)
class Prediction:
    chances: Floats  # per target
    nones: Sequence[float]  # per field
    grounds: Mapping[str, Floats]  # per target, what each kind of feature adds to the log odds
    relevance: Floats  # passages by targets
    question_relevance: Floats  # passages by fields


class Model:
    def __init__(self, scheme: Scheme, examples: Sequence[Example], encoder: Encoder, indexer: Indexer) -> None:
        terms = [(each, index.terms) for each in examples if (index := indexer.index(each.paper, scheme.appendices))]
        examples = [each for each, _ in terms]
        self.papers = len(examples)
        self.groups = groups_of(scheme, examples)
        self._truth = truth_of(self.groups, examples)
        self.yeses, self.verdicts = (self._truth == 1).sum(axis=0), np.isfinite(self._truth).sum(axis=0)
        self._matcher = Matcher(self.groups, encoder)
        self._trained = bool(self.verdicts.any())
        settled = settled_of(self.groups, examples)
        chances: Floats = np.zeros_like(self._truth)
        if self._trained:
            self._vocabulary = Vocabulary(each for _, each in terms)
            # Indexes are fetched again, not kept, so that their memory stays bounded.
            indexes = (indexer.index(each.paper, scheme.appendices) for each in examples)
            chances = self._calibrate(self._learn_likeness(filter(None, indexes)), settled)
        self._restraint = Restraint(self.groups, chances, self._truth, settled)
        closed = np.array([group.field.closed for group in self.groups])[fields_of(self.groups)]
        self.threshold = _best_threshold(chances[settled & closed])  # for the best answer, not for tags
        self.named_rows = {
            field.name: NamedRows(field, names, examples, encoder, indexer, scheme.appendices)
            for field in scheme.fields
            if (names := field.holding("name"))
        }

    def predict(self, index: Index) -> Prediction:
        match = self._matcher.match(index)
        logits, relevance = match.cold, match.relevance
        grounds: dict[str, Floats] = {}
        if self._trained:
            holds = self._vocabulary.holds(index)
            views = views_of(index, match, self.groups, holds)
            features = self._centred(_signals(match)) | self._likeness.scores(views)
            features |= self._company.scores(self._chances(_logits(features, self._text_weights)))
            for name, weights in self._weights.items():
                grounds[FEATURES[name].ground] = grounds.get(FEATURES[name].ground, 0) + weights * features[name]
            logits = _logits(features, self._weights)
            relevance = relevance + _LEARNT_RELEVANCE * self._likeness.passage_scores(holds)
        return Prediction(*self._restraint.apply(self._chances(logits)), grounds, relevance, match.question_relevance)

    def _learn_likeness(self, indexes: Iterable[Index]) -> dict[str, Floats]:
        """Returns the checked papers' features, each as papers by targets."""
        signals, views = [], []
        for index in indexes:
            match = self._matcher.match(index)
            signals.append(_signals(match))
            views.append(views_of(index, match, self.groups, self._vocabulary.holds(index)))
        features = {name: np.stack([each[name] for each in signals]) for name in signals[0]}
        self._means = {name: each.mean(axis=0) for name, each in features.items()}
        self._likeness = Likeness(self.groups, self._vocabulary, views, self._truth)
        return self._centred(features) | self._likeness.unseen

    def _calibrate(self, features: dict[str, Floats], settled: Flags) -> Floats:
        """Weighs the text alone, then the text with the other labels. Returns the checked papers' scores."""
        # A value learnt from one paper would not have been on offer, had that paper been unseen.
        learnt = np.array([target.learnt for group in self.groups for target in group.targets])
        truth = np.where((self._truth == 1) & learnt & (self.yeses == 1), np.nan, self._truth)
        self._text_weights = self._fit(features, truth, settled)
        self._company = Company(self.groups, self._chances(_logits(features, self._text_weights)), truth)
        features = features | self._company.unseen
        self._weights = self._fit(features, truth, settled)
        return self._chances(_logits(features, self._weights))

    def _fit(self, features: Mapping[str, Floats], truth: Floats, settled: Flags) -> dict[str, Floats]:
        cold, warm, *spreads = np.array([FEATURES[name][1:] for name in features], dtype=float).T
        verdicts = np.isfinite(truth).sum(axis=0)[:, None]
        prior = Prior(cold + (warm - cold) * verdicts / (verdicts + _HALF_WARM), *spreads)
        weights = fit_weights(self.groups, np.stack(list(features.values()), axis=2), truth, settled, prior)
        return dict(zip(features, weights.T, strict=True))

    def _centred(self, signals: Mapping[str, Floats]) -> dict[str, Floats]:
        ones = np.ones_like(signals["cold"])
        base = {"constant": ones, "usual cold": ones * (self._means["cold"] - _TYPICAL_COLD)}
        return base | {name: each - self._means[name] for name, each in signals.items()}

    def _chances(self, logits: Floats) -> Floats:
        return probabilities(self.groups, np.atleast_2d(logits)).reshape(logits.shape)


def _signals(match: Match) -> dict[str, Floats]:
    return {"cold": match.cold} | {name: match.signals[name] for name in _SIGNALS}


def _logits(features: Mapping[str, Floats], weights: Mapping[str, Floats]) -> Floats:
    logits: Floats = np.sum([features[name] * each for name, each in weights.items()], axis=0)
    return logits


def _best_threshold(chances: Floats) -> float:
    """With calibrated scores, F1 is highest at a threshold of half the F1 that can be reached."""
    if not len(chances):
        return _COLD_THRESHOLD
    ranked = np.sort(chances)[::-1]
    return float((np.cumsum(ranked) / (np.arange(1, len(ranked) + 1) + ranked.sum())).max())
