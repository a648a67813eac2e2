"""The probability that no label of a field applies."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.targets import Group, Mask

# Finding no match is weak proof that nothing applies, so those log odds start this much lower.
_DEFAULT_SHIFT = -1.5
_SHIFT_SPREAD = 1.5


class NoneApplies:
    """For one field. Until that has been settled once, the probability stays at one half or less, and makes no tag."""

    def __init__(self, group: Group, fitted: Floats, truth: Floats, settled: Mask) -> None:
        """The arrays are checked papers by targets."""
        self._field = group.field
        rows = settled[:, group.span].any(axis=1)
        self._ceiling = 1.0 if rows.any() else 0.5
        empty = ~(truth[rows, group.span] == 1).any(axis=1)
        self._shift = _fit_shift(_none_logit(fitted[rows, group.span]), empty)

    def apply(self, labels: Floats) -> tuple[Floats, float]:
        """The probabilities of the field's labels, and that of none."""
        if not (self._field.none_applies and self._field.closed):
            return labels, 0.0
        if self._field.type.one_value:
            none = min(max(0.0, 1 - labels.sum()), self._ceiling)
            return labels * (1 - none) / max(labels.sum(), 1e-300), float(none)
        return labels, float(min(expit(_none_logit(labels) + self._shift), 1 - labels.max(), self._ceiling))


def _none_logit(labels: Floats) -> Floats:
    none = np.minimum(np.maximum((1 - labels).prod(axis=-1), 1e-6), 1 - 1e-6)
    logits: Floats = np.log(none / (1 - none))
    return logits


def _fit_shift(logits: Floats, empty: Mask) -> float:
    def slope(shift: float) -> float:
        return float((expit(logits + shift) - empty).sum()) + (shift - _DEFAULT_SHIFT) / _SHIFT_SPREAD**2

    reach = (len(logits) + 1) * _SHIFT_SPREAD**2
    return float(brentq(slope, _DEFAULT_SHIFT - reach, _DEFAULT_SHIFT + reach))
