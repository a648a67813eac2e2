"""The quick engine's arithmetic, held to slow and obvious versions of it."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge
from sklearn.preprocessing import normalize

from tagwright_core.engines.quick import ridge
from tagwright_core.engines.quick.calibration import LogLoss, Prior, fit_weights, probabilities
from tagwright_core.engines.quick.key_terms import KeyTerms
from tagwright_core.engines.quick.representation import Representation
from tagwright_core.engines.quick.similarity import Similarity
from tagwright_core.engines.quick.targets import groups_of
from tagwright_core.scheme import Field, Label, Scheme

LABELS = tuple(Label(name=name) for name in "abc")


def groups(*kinds):
    fields = [Field(name=kind, kind=kind, labels=LABELS, none_applies=True) for kind in kinds]
    return groups_of(Scheme(name="test", fields=fields), [])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_unseen_scores_equal_refitting_without_the_paper(form):
    random = np.random.default_rng(0)
    rows, truth = np.maximum(random.random((12, 30)) - 0.8, 0), (random.random((12, 2)) < 0.4).astype(float)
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
    monkeypatch.setattr(ridge, "_inverse", lambda gram, real=ridge._inverse: sizes.append(len(gram)) or real(gram))
    unseen = ridge.fit_ridge(rows, truth, 1.0).leave_one_out
    signal, noise = (np.corrcoef(unseen[:, column], truth[:, column])[0, 1] for column in (0, 1))
    assert sizes == [300] * 3
    assert signal > 0.6
    assert abs(noise) < 0.12


def test_an_unseen_paper_is_scored_as_by_a_dense_regression_for_each_row():
    random, both = np.random.default_rng(0), groups("single", "multi")
    # For each paper a row for the whole, two for fields and six for labels, and four passages. The last is unseen.
    has = random.random((21, 1, 80)) < np.repeat([0.6, 0.05], 40)
    rows = (has * (random.random((21, 13, 80)) < 0.5) * random.uniform(0.1, 2, (21, 13, 80))).astype(np.float32)
    rows[20, 4] = 0
    vectors, truth = random.random((21, 7, 5), np.float32), (random.random((20, 6)) < 0.5).astype(float)
    papers = []
    for own, each, mask in zip(rows, vectors, has[:, 0], strict=True):
        passages, term_rows = sparse.csr_array(own[9:, mask]), sparse.csr_array(own[:9, mask])
        papers.append(Representation(None, each[0], each[1:], 1 + np.flatnonzero(mask), passages, term_rows))
    scores, by_passage = Similarity(both, papers[:20], truth).scores(papers[20])

    uses = has[:20, 0].sum(axis=0)
    assert (has[20, 0] & (uses < 2)).any()
    rows = rows[:, :, uses > 1]
    tf_idf = normalize((rows * (np.log(21 / (uses[uses > 1] + 1)) + 1)).reshape(21 * 13, -1)).reshape(rows.shape)
    for target, yes in enumerate(truth.T):
        support, field, label = min(yes.sum(), 20 - yes.sum(), 6) / 6, 1 + target // 3, 3 + target
        for name, features, penalty in (
            ("similar whole", tf_idf[:, 0], 0.7),
            ("similar field terms", tf_idf[:, field], 0.7),
            ("similar terms", tf_idf[:, label], 0.7),
            ("similar opening", vectors[:, 0], 3),
            ("similar vectors", vectors[:, 1 + target], 3),
        ):
            slow = Ridge(alpha=penalty * features[:20].var(axis=0, ddof=1).sum()).fit(features[:20], yes)
            assert scores[name][target] == pytest.approx(support * (slow.predict(features)[20] - yes.mean()), abs=1e-4)
        for name, row in (("key field terms", field), ("key terms", label)):
            cubes, left_out = KeyTerms(sparse.csr_array(rows[:20, row])).fit(yes)
            slow = np.cbrt(np.minimum(rows[20, row], 1) ** 3 @ cubes) - left_out.mean()
            assert scores[name][target] == pytest.approx(support * slow, abs=1e-4)
        assert by_passage[:, target] == pytest.approx(np.cbrt(rows[20, 9:] @ cubes), abs=1e-4)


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
