"""The logistic model that turns features into probabilities.

A label's weights are the defaults plus three departures: one shared by the scheme, one by the field, and its own.
Each departure is held near zero, so the defaults rule at first and verdicts take over as they come.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tagwright_core.engines.quick.encoder import Floats, softmax
from tagwright_core.engines.quick.targets import Group, Mask, fields_of

_NONE_LOGIT = -2.5  # a little above that of a label with nothing for or against it
_RULED_OUT = -1e4  # the logit of an answer that cannot be given


@dataclass(frozen=True)
class Prior:
    """The default weights (targets by features), and per feature the standard deviation of each departure."""

    default: Floats
    scheme: Floats
    field: Floats
    label: Floats


def fit_weights(groups: Sequence[Group], features: Floats, truth: Floats, settled: Mask, prior: Prior) -> Floats:
    """Fits the weights, as targets by features. `features` is papers by targets by features."""
    fields = fields_of(groups)
    # Open and records fields share weights among themselves: their long tails would mislead the closed ones.
    families = np.array([int(group.field.closed) for group in groups])[fields]
    sharing = np.hstack([np.eye(2)[families], np.eye(len(groups))[fields]])
    sharing[~settled.any(axis=0)] = 0  # a field with nothing settled keeps the defaults
    spreads = np.repeat([prior.scheme, prior.field, prior.label], [2, len(groups), len(fields)], axis=0)
    shared, own = _fit(groups, features, np.where(settled, truth, np.nan), prior.default, sharing, spreads)
    if (np.isfinite(truth) & ~settled).any():
        # People add a label without marking the absent ones, so lone verdicts say nothing of a field's base rate.
        shared, own = _fit(groups, features, truth, shared, sharing[:, :0], spreads[sharing.shape[1] :])
    return shared + own


def _fit(
    groups: Sequence[Group], features: Floats, truth: Floats, default: Floats, sharing: Floats, spreads: Floats
) -> tuple[Floats, Floats]:
    """The most probable weights, as the part that labels share and the part that is their own."""
    shared, width = sharing.shape[1], features.shape[2]
    by_target = np.ascontiguousarray(features.transpose(1, 0, 2), dtype=np.float32)
    log_loss = LogLoss(groups, truth)

    def gather(values: Floats) -> Floats:
        return np.vstack([sharing.T @ values, values])

    # Steps in units of the curvature make the search take tens of rounds, not hundreds.
    curvature = gather(0.1 * np.einsum("tpf,pt->tf", by_target**2, np.isfinite(truth).astype(float)))
    steps = 1 / np.sqrt(1 + curvature * spreads**2)

    def weights_at(point: Floats) -> tuple[Floats, Floats]:
        departures = point.reshape(-1, width) * steps * spreads
        return default + sharing @ departures[:shared], departures[shared:]

    def objective(point: Floats) -> tuple[float, Floats]:
        loss, slopes = log_loss((by_target @ np.add(*weights_at(point), dtype=np.float32)[:, :, None])[:, :, 0].T)
        standard = point.reshape(-1, width) * steps
        gradient = gather((np.ascontiguousarray(slopes.T)[:, None, :] @ by_target)[:, 0]) * spreads + standard
        return loss + float((standard**2).sum()) / 2, (gradient * steps).ravel()

    point: Floats = np.zeros(spreads.size)
    if np.isfinite(truth).any():
        point = minimize(objective, point, jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 1e-6}).x
    return weights_at(point)


def probabilities(groups: Sequence[Group], logits: Floats) -> Floats:
    """The probability of each target, along the last axis. A single field's sum to one, less that of "none applies"."""
    shares: Floats = expit(logits)
    for group in groups:
        if group.field.type.one_value:
            shares[..., group.span] = softmax(_with_none(group, logits))[..., :-1]
    return shares


class LogLoss:
    """The loss over the labels that were judged. A fit asks for it some fifty times, with the same truth."""

    def __init__(self, groups: Sequence[Group], truth: Floats) -> None:
        self._yes, self._judged = truth == 1, np.isfinite(truth)
        self._choices: list[tuple[Group, Mask]] = []
        for group in (each for each in groups if each.field.type.one_value):
            self._judged[:, group.span] = False
            # A lone "no" only says that the answer is among the others.
            none = ~self._yes[:, group.span].any(axis=1) & group.field.none_applies
            possible = np.column_stack([truth[:, group.span] != 0, none])
            possible[~possible.any(axis=1)] = True
            self._choices.append((group, possible))

    def __call__(self, logits: Floats) -> tuple[float, Floats]:
        """The loss, and its slope in each logit."""
        logits = np.ascontiguousarray(logits)
        sizes = np.abs(logits)
        likelier = 1 / (1 + np.exp(-sizes))  # the probability of yes or of no; one exponential serves loss and slope
        loss = float(((((logits > 0) != self._yes) * sizes - np.log(likelier)) * self._judged).sum(dtype=float))
        slopes = (0.5 + np.copysign(likelier - 0.5, logits) - self._yes) * self._judged
        for group, possible in self._choices:
            shares = softmax(_with_none(group, logits))
            within = np.maximum((shares * possible).sum(axis=1, keepdims=True), 1e-30)
            loss -= float(np.log(within).sum(dtype=float))
            slopes[:, group.span] = (shares - shares * possible / within)[:, :-1]
        return loss, slopes


def _with_none(group: Group, logits: Floats) -> Floats:
    none = np.full((*logits.shape[:-1], 1), _NONE_LOGIT if group.field.none_applies else _RULED_OUT)
    return np.concatenate([logits[..., group.span], none], axis=-1)
