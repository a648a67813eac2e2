"""What the engine has learnt for one scheme."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagwright_core.engines.base import Example
from tagwright_core.engines.quick.calibration import Prior, fit_weights, probabilities
from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.index import Index, Indexer
from tagwright_core.engines.quick.matching import Matcher
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.targets import groups_of, truth_of
from tagwright_core.scheme import Scheme


@dataclass(frozen=True)
class Prediction:
    chances: Floats  # per target
    relevance: Floats  # passages by targets
    field_relevance: Floats  # passages by fields


class Model:
    def __init__(self, scheme: Scheme, examples: Sequence[Example], encoder: Encoder, indexer: Indexer) -> None:
        usable = [(each, index) for each in examples if (index := indexer.index(each.paper, scheme.appendices))]
        examples = [each for each, _ in usable]
        self.papers = len(examples)
        self.groups = groups_of(scheme, examples)
        self.truth = truth_of(self.groups, examples)
        self.threshold = 0.35
        self._matcher = Matcher(self.groups, encoder)
        targets = self.truth.shape[1]
        self._directions, self._offsets = np.zeros_like(self._matcher.queries), np.zeros(targets)
        features = np.zeros((self.papers, targets, 5))
        if usable:
            seen = [self._look(index) for _, index in usable]
            features = np.stack([each[1] for each in seen])
            for target in range(targets):
                if len(rows := np.flatnonzero(np.isfinite(self.truth[:, target]))):
                    focus = np.stack([seen[row][2][target] for row in rows])
                    ridge = fit_ridge(focus, self.truth[rows, target, None], 2.0)
                    self._directions[target], self._offsets[target] = ridge.weights[:, 0], ridge.offset[0]
                    features[rows, target, -1] = ridge.unseen[:, 0]
        spread = np.array([1.0, 3, 3, 3, 1])
        prior = Prior(np.array([-1.0, 4, 4, 2, 3]), spread, spread / 2, np.array([1.3, 1, 1, 1, 0.3]))
        self._weights = fit_weights(self.groups, features, self.truth, prior)

    def predict(self, index: Index) -> Prediction:
        relevance, features, focus = self._look(index)
        features[:, -1] = (focus * self._directions).sum(axis=1) - self._offsets
        chances = probabilities(self.groups, (features * self._weights).sum(axis=1)[None])[0]
        return Prediction(chances, relevance, index.vectors @ self._matcher.questions.T)

    def _look(self, index: Index) -> tuple[Floats, Floats, Floats]:
        match = self._matcher.match(index)
        attention = np.exp(15 * (match.relevance - match.relevance.max(axis=0)))
        ones = np.ones(len(match.features))
        features = np.column_stack([ones, match.features - 0.55, 0 * ones])
        return match.relevance, features, (attention / attention.sum(axis=0)).T @ index.vectors
