"""Features from a paper's other labels: some go together, and those of one field compete."""

from collections.abc import Sequence

import numpy as np

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.targets import Group, fields_of

_PENALTY = 8.0


class Cooccurrence:
    def __init__(self, groups: Sequence[Group], probabilities: Floats, truth: Floats) -> None:
        """`probabilities` are those of the checked papers, from their text alone."""
        targets = truth.shape[1]
        fields = fields_of(groups)
        # The labels of a single field compete in its softmax already; counting that twice would sharpen a guess.
        independent = np.array([not group.field.type.one_value for group in groups])[fields]
        self._same_field = ((fields[:, None] == fields) & ~np.eye(targets, dtype=bool) & independent).astype(float)
        self._mean_competition = self._competition(probabilities).mean(axis=0)
        self._weights, self._offsets = np.zeros((targets, targets)), np.zeros(targets)
        left_out = np.zeros_like(probabilities)
        closed = np.array([group.field.closed for group in groups])[fields]
        for target in np.flatnonzero((truth == 1).any(axis=0) & (truth == 0).any(axis=0)):
            judged, others = np.isfinite(truth[:, target]), closed & (np.arange(targets) != target)
            ridge = fit_ridge(probabilities[judged][:, others], truth[judged, target, None], _PENALTY)
            self._weights[others, target], self._offsets[target] = ridge.weights[:, 0], ridge.offset[0]
            left_out[judged, target] = ridge.leave_one_out[:, 0]
        self.leave_one_out = self.scores(probabilities) | {"co-occurrence": left_out}

    def scores(self, probabilities: Floats) -> dict[str, Floats]:
        return {
            "competition": self._competition(probabilities) - self._mean_competition,
            "co-occurrence": probabilities @ self._weights - self._offsets,
        }

    def _competition(self, probabilities: Floats) -> Floats:
        """For each label, the log of how many other labels of its field are expected."""
        competition: Floats = np.log(probabilities @ self._same_field + 0.2)
        return competition
