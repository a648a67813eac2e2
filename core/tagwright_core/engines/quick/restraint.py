"""The chance that no label applies, and holding back where a score above one half would be a mere guess."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.targets import Flags, Group

# Finding no match is weak proof that nothing applies, so those log odds start this much lower.
_NONE_SHIFT = -1.5
_NONE_SPREAD = 1.5
_CLEAR_CHOICE = 0.75


class Restraint:
    def __init__(self, groups: Sequence[Group], chances: Floats, truth: Floats, settled: Flags) -> None:
        """The arrays are checked papers by targets."""
        self._groups = groups
        self._untaught = [not settled[:, group.span].any() for group in groups]
        self._shifts = []
        for group in groups:
            rows = settled[:, group.span].any(axis=1)
            empty = ~(truth[rows, group.span] == 1).any(axis=1)
            self._shifts.append(_fit_shift(_none_logit(chances[rows, group.span]), empty))

    def apply(self, chances: Floats) -> tuple[Floats, list[float]]:
        """The final score of each target, and each field's chance that none applies."""
        chances = chances.astype(float)
        nones = []
        for group, untaught, shift in zip(self._groups, self._untaught, self._shifts, strict=True):
            own, field, none = chances[group.span], group.field, 0.0
            ceiling = 0.5 if untaught else 1.0
            if field.kind == "multi" and field.none_applies:
                none = min(float(expit(_none_logit(own) + shift)), 1 - own.max(), ceiling)
            elif field.kind == "single" and field.none_applies:
                none = min(max(0.0, 1 - own.sum()), ceiling)
                own *= (1 - none) / max(own.sum(), 1e-300)
            elif field.kind == "single" and untaught and len(own) == 2 and own.max() < _CLEAR_CHOICE:
                # One of two always passes one half. A tie that keeps their order writes no tag.
                own[:] = np.where(np.arange(2) == own.argmax(), 0.5, np.nextafter(0.5, 0))
            nones.append(float(none))
        return chances, nones


def _none_logit(chances: Floats) -> Floats:
    none = np.clip(np.prod(1 - chances, axis=-1), 1e-6, 1 - 1e-6)
    logits: Floats = np.log(none / (1 - none))
    return logits


def _fit_shift(logits: Floats, empty: Flags) -> float:
    def slope(shift: float) -> float:
        return float((expit(logits + shift) - empty).sum()) + (shift - _NONE_SHIFT) / _NONE_SPREAD**2

    reach = (len(logits) + 1) * _NONE_SPREAD**2
    return float(brentq(slope, _NONE_SHIFT - reach, _NONE_SHIFT + reach))
