"""What a paper's other labels say about each label: some go together, and some crowd each other out."""

from collections.abc import Sequence

import numpy as np

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.targets import Group, fields_of

_PENALTY = 8.0


class Company:
    def __init__(self, groups: Sequence[Group], chances: Floats, truth: Floats) -> None:
        """`chances` are the checked papers' probabilities from their text alone."""
        targets = truth.shape[1]
        fields = fields_of(groups)
        self._rivals = (fields[:, None] == fields) & ~np.eye(targets, dtype=bool)
        self._usual_rivalry = self._rivalry(chances).mean(axis=0)
        self._weights, self._offsets = np.zeros((targets, targets)), np.zeros(targets)
        companions = np.zeros_like(chances)
        closed = np.array([group.field.closed for group in groups])[fields]
        for target in np.flatnonzero((truth == 1).any(axis=0) & (truth == 0).any(axis=0)):
            judged, others = np.isfinite(truth[:, target]), closed & (np.arange(targets) != target)
            ridge = fit_ridge(chances[judged][:, others], truth[judged, target, None], _PENALTY)
            self._weights[others, target], self._offsets[target] = ridge.weights[:, 0], ridge.offset[0]
            companions[judged, target] = ridge.unseen[:, 0]
        self.unseen = self.scores(chances) | {"companions": companions}

    def scores(self, chances: Floats) -> dict[str, Floats]:
        return {
            "rivals": self._rivalry(chances) - self._usual_rivalry,
            "companions": chances @ self._weights - self._offsets,
        }

    def _rivalry(self, chances: Floats) -> Floats:
        rivalry: Floats = np.log(chances @ self._rivals + 0.2)
        return rivalry
