"""From a paper's representation to the probability of each label, as the checked papers teach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tagwright_core.engines.quick.calibration import Prior, fit_weights, probabilities
from tagwright_core.engines.quick.cooccurrence import Cooccurrence
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.features import FEATURES, Category
from tagwright_core.engines.quick.matching import Match
from tagwright_core.engines.quick.representation import Representation
from tagwright_core.engines.quick.similarity import Similarity
from tagwright_core.engines.quick.targets import Group, Mask

_SIGNALS = ("quote", "quote words", "opening", "title words", "length")
_HALF_TRAINED = 3  # the verdicts on a label at which its default weights are halfway
_TYPICAL_ZERO_SHOT = -3.0
_KEY_TERM_RELEVANCE = 5.0
_FOLDS = 5
_FEW_PAPERS = 20


@dataclass(frozen=True)
class Scores:
    logits: Floats  # per target
    contributions: Mapping[Category, Floats]  # per target, what each category of feature adds to the logit
    relevance: Floats  # passages by targets


class Classifier:
    """Two logistic models in turn: one of the text alone, and one that adds the other labels' probabilities."""

    def __init__(self, groups: Sequence[Group], papers: Sequence[Representation], truth: Floats, settled: Mask) -> None:
        """`truth` and `settled` are checked papers by targets."""
        self._groups, self._papers, self._truth, self._settled = groups, papers, truth, settled
        each = [_signals(paper.match) for paper in papers]
        signals = {name: np.stack([paper[name] for paper in each]) for name in each[0]}
        self._means = {name: values.mean(axis=0) for name, values in signals.items()}
        self._similarity = Similarity(groups, papers, truth)
        self._text_features = self._centred(signals) | self._similarity.leave_one_out
        self._text_weights = self._fit(self._text_features, settled)
        from_text = probabilities(groups, _logits(self._text_features, self._text_weights))
        self._cooccurrence = Cooccurrence(groups, from_text, self._offered_truth())
        self.features = self._text_features | self._cooccurrence.leave_one_out  # each is checked papers by targets
        self._weights = self._fit(self.features, settled)
        self.fitted_logits = _logits(self.features, self._weights)

    def score(self, paper: Representation) -> Scores:
        similar, by_key_terms = self._similarity.scores(paper)
        features = self._centred(_signals(paper.match)) | similar
        features |= self._cooccurrence.scores(probabilities(self._groups, _logits(features, self._text_weights)))
        contributions: dict[Category, Floats] = {}
        for name, weights in self._weights.items():
            category = FEATURES[name].category
            contributions[category] = contributions.get(category, 0) + weights * features[name]
        logits = np.sum(list(contributions.values()), axis=0)
        return Scores(logits, contributions, paper.match.relevance + _KEY_TERM_RELEVANCE * by_key_terms)

    def cross_validate(self) -> Floats:
        """The checked papers' logits, each from a fit that was not given its verdicts.

        Among few papers, one paper's labels show in the others' leave-one-out features, so everything is fitted again.
        Among many, it is enough to fit the text's weights again, which takes a fraction of the time.
        """
        logits = np.zeros_like(self._truth)
        folds = np.arange(len(logits)) % _FOLDS
        for fold in np.unique(folds):
            held = (folds == fold)[:, None]
            truth, settled = np.where(held, np.nan, self._truth), self._settled & ~held
            if len(logits) <= _FEW_PAPERS:
                fitted = Classifier(self._groups, self._papers, truth, settled).fitted_logits
            else:
                fitted = _logits(self._text_features, self._fit(self._text_features, settled, held))
            logits = np.where(held, fitted, logits)
        return logits

    def _offered_truth(self) -> Floats:
        """The truth without values that only one paper has: they would not be on offer, had that paper been unseen."""
        learnt = np.array([target.learnt for group in self._groups for target in group.targets], dtype=bool)
        yes = self._truth == 1
        return np.where(yes & learnt & (yes.sum(axis=0) == 1), np.nan, self._truth)

    def _fit(self, features: Mapping[str, Floats], settled: Mask, held: Mask | bool = False) -> dict[str, Floats]:
        truth = np.where(held, np.nan, self._offered_truth())
        zero_shot, trained, *spreads = np.array([FEATURES[name][1:] for name in features], dtype=float).T
        verdicts = np.isfinite(truth).sum(axis=0)[:, None]
        prior = Prior(zero_shot + (trained - zero_shot) * verdicts / (verdicts + _HALF_TRAINED), *spreads)
        weights = fit_weights(self._groups, np.stack(list(features.values()), axis=2), truth, settled, prior)
        return dict(zip(features, weights.T.copy(), strict=True))

    def _centred(self, signals: Mapping[str, Floats]) -> dict[str, Floats]:
        ones = np.ones_like(signals["zero shot"])
        base = {"constant": ones, "mean zero shot": ones * (self._means["zero shot"] - _TYPICAL_ZERO_SHOT)}
        return base | {name: each - self._means[name] for name, each in signals.items()}


def _signals(match: Match) -> dict[str, Floats]:
    return {"zero shot": match.zero_shot} | {name: match.signals[name] for name in _SIGNALS}


def _logits(features: Mapping[str, Floats], weights: Mapping[str, Floats]) -> Floats:
    logits: Floats = np.sum([features[name] * each for name, each in weights.items()], axis=0)
    return logits
