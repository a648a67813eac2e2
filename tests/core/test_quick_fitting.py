"""The quick engine's arithmetic, held to slow and obvious versions of it."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge

from tagwright_core.engines.quick import ridge
from tagwright_core.engines.quick.calibration import LogLoss, Prior, fit_weights, probabilities
from tagwright_core.engines.quick.targets import groups_of
from tagwright_core.scheme import Field, Label, Scheme

LABELS = tuple(Label(name=name) for name in "abc")


def groups(*kinds):
    fields = [Field(name=kind, kind=kind, labels=LABELS, none_applies=True) for kind in kinds]
    return groups_of(Scheme(name="test", fields=fields), [])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_unseen_scores_equal_refitting_without_the_paper(form):
    random = np.random.default_rng(0)
    rows, truth = random.random((12, 30)), (random.random((12, 2)) < 0.4).astype(float)
    fitted = ridge.fit_ridge(form(rows), truth, 2.0)
    penalty = 2.0 * rows.var(axis=0, ddof=1).sum()
    for left_out in range(12):
        rest = np.arange(12) != left_out
        slow = Ridge(alpha=penalty).fit(rows[rest], truth[rest]).predict(rows[[left_out]])[0]
        assert fitted.leave_one_out[left_out] == pytest.approx(slow - truth[rest].mean(axis=0), abs=1e-5)


def test_many_papers_are_solved_in_bounded_blocks_without_seeing_their_own_labels(monkeypatch):
    random = np.random.default_rng(0)
    rows = random.normal(size=(900, 200))
    truth = np.column_stack([rows[:, 0] > 0, random.random(900) < 0.5]).astype(float)
    sizes = []
    monkeypatch.setattr(np.linalg, "inv", lambda gram, real=np.linalg.inv: sizes.append(len(gram)) or real(gram))
    unseen = ridge.fit_ridge(rows, truth, 1.0).leave_one_out
    signal, noise = (np.corrcoef(unseen[:, column], truth[:, column])[0, 1] for column in (0, 1))
    assert sizes == [300] * 3
    assert signal > 0.6
    assert abs(noise) < 0.12


def test_the_loss_has_the_slope_it_claims():
    both = groups("single", "multi")
    truth = np.array([[0, 1, 0, 1, np.nan, 0], [0, np.nan, np.nan, 0, 0, 0], [0, 0, 0, *[np.nan] * 3]])
    logits = np.random.default_rng(0).normal(size=truth.shape)
    slope = approx_fprime(logits.ravel(), lambda point: LogLoss(both, truth)(point.reshape(truth.shape))[0])
    assert LogLoss(both, truth)(logits)[1].ravel() == pytest.approx(slope, abs=1e-5)


def test_enough_verdicts_overrule_wrong_defaults():
    random = np.random.default_rng(0)
    features = np.dstack([np.ones((2000, 3)), random.normal(size=(2000, 3))])
    chances = probabilities(groups("multi"), (features * [[-2, 1], [0, 2], [1, 0]]).sum(axis=2))
    truth = (random.random(chances.shape) < chances).astype(float)
    prior = Prior(np.full((3, 2), -3.0), *np.ones((3, 2)))
    weights = fit_weights(groups("multi"), features, truth, np.isfinite(truth), prior)
    assert np.abs(probabilities(groups("multi"), (features * weights).sum(axis=2)) - chances).mean() < 0.02
