"""How much a paper is like the checked papers that have a label, judged on each of its views.

Every checked paper also gets the scores it would have had unseen, so that calibration is not flattered.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.targets import Group, fields_of
from tagwright_core.engines.quick.views import Views, Vocabulary, row_numbers

_LIKENESSES = (
    "like opening",
    "like whole",
    "like field terms",
    "like vectors",
    "like terms",
    "key terms",
    "key field terms",
)
_VECTOR_PENALTY = 3.0
_TERM_PENALTY = 0.7


class Likeness:
    def __init__(self, groups: Sequence[Group], vocabulary: Vocabulary, views: Sequence[Views], truth: Floats) -> None:
        papers, targets = truth.shape
        self._vocabulary = vocabulary
        self._fields = fields_of(groups)
        widths = {"like opening": len(views[0].opening), "like vectors": len(views[0].opening)}
        self._weights = {
            name: np.zeros((targets, widths.get(name, len(vocabulary.terms))), np.float32) for name in _LIKENESSES
        }
        self._offsets = {name: np.zeros(targets) for name in _LIKENESSES}
        self.unseen = {name: np.zeros((papers, targets)) for name in _LIKENESSES}

        # With only yeses or only noes there is nothing to tell apart.
        learnable = np.flatnonzero((truth == 1).any(axis=0) & (truth == 0).any(axis=0))
        self._learn("like opening", np.stack([each.opening for each in views]), truth, learnable)
        self._learn("like whole", vocabulary.tf_idf(_stack([each.whole_terms for each in views])), truth, learnable)
        field_terms = _stack([each.field_terms for each in views])
        for field in range(len(groups)):
            rows, own = field_terms[field :: len(groups)], learnable[self._fields[learnable] == field]
            self._learn("like field terms", vocabulary.tf_idf(rows), truth, own)
            for target in own.tolist():
                self._learn_key_terms("key field terms", rows, truth[:, target], target)
        label_terms = _stack([each.label_terms for each in views])
        for target in learnable.tolist():
            rows = label_terms[target::targets]
            self._learn("like vectors", np.stack([each.label_vectors[target] for each in views]), truth, [target])
            self._learn("like terms", vocabulary.tf_idf(rows), truth, [target])
            self._learn_key_terms("key terms", rows, truth[:, target], target)

        # Laid out a term to a row, these multiply a paper's few terms without reading the rest.
        self._whole, self._by_field = (
            np.ascontiguousarray(self._weights.pop(name).T) for name in ("like whole", "like field terms")
        )
        self._key_cubes = np.ascontiguousarray(np.square(self._weights["key terms"]).T * self._weights["key terms"].T)

    def passage_scores(self, holds: sparse.csr_array) -> Floats:
        """Passages by targets: how strongly the terms of each passage speak for each label."""
        scores: Floats = np.cbrt(holds @ self._key_cubes)
        return scores

    def scores(self, views: Views) -> dict[str, Floats]:
        weights, tf_idf, targets = self._weights, self._vocabulary.tf_idf, len(self._fields)
        terms, owners = views.label_terms, row_numbers(views.label_terms)
        scores = {
            "like opening": weights["like opening"] @ views.opening,
            "like whole": (tf_idf(views.whole_terms) @ self._whole)[0],
            "like field terms": (tf_idf(views.field_terms) @ self._by_field)[self._fields, np.arange(targets)],
            "like vectors": (views.label_vectors * weights["like vectors"]).sum(axis=1),
            "like terms": np.bincount(owners, tf_idf(terms).data * _at(weights["like terms"], terms), targets),
            "key terms": _key_scores(weights["key terms"], terms),
            "key field terms": _key_scores(weights["key field terms"], views.field_terms[self._fields]),
        }
        return {name: each - self._offsets[name] for name, each in scores.items()}

    def _learn(self, name: str, rows: Any, truth: Floats, targets: Any) -> None:
        if not len(judged := np.flatnonzero(np.isfinite(truth[:, targets]).any(axis=1))):
            return
        penalty = _TERM_PENALTY if sparse.issparse(rows) else _VECTOR_PENALTY
        ridge = fit_ridge(rows if len(judged) == len(truth) else rows[judged], truth[judged][:, targets], penalty)
        self._weights[name][targets], self._offsets[name][targets] = ridge.weights.T, ridge.offset
        scores = rows @ ridge.weights - ridge.offset
        scores[judged] = ridge.unseen
        self.unseen[name][:, targets] = scores

    def _learn_key_terms(self, name: str, rows: sparse.csr_array, truth: Floats, target: int) -> None:
        """Ridge spreads its weight thinly; this finds the few terms that settle a label by themselves."""
        owners, terms, present = row_numbers(rows), rows.indices, np.minimum(rows.data, 1)
        yes, no = (truth == 1).astype(np.float32), (truth == 0).astype(np.float32)
        own_yes, own_no = present * yes[owners], present * no[owners]
        in_yes, in_no = (np.bincount(terms, each, rows.shape[1]).astype(np.float32) for each in (own_yes, own_no))
        self._weights[name][target] = _telling(in_yes, in_no, yes.sum(), no.sum())
        others = in_yes[terms] - own_yes, in_no[terms] - own_no, (yes.sum() - yes)[owners], (no.sum() - no)[owners]
        scores = _strongest(present * _telling(*others), owners, len(truth))
        self._offsets[name][target] = scores.mean()
        self.unseen[name][:, target] = scores - scores.mean()


def _telling(in_yes: Floats, in_no: Floats, yes: Any, no: Any) -> Floats:
    """Roughly a term's correlation with the label, smoothed, and zero where it is negative."""
    gap = np.maximum(in_yes / (yes + 1) - in_no / (no + 1), 0)
    share = (in_yes + in_no + 2) / (yes + no + 2)
    telling: Floats = gap * np.sqrt(yes * no / (share * np.maximum(1 - share, 0.1))) / (yes + no + 1)
    return telling


def _at(weights: Floats, rows: sparse.csr_array) -> Floats:
    """The weight in the place of each stored value."""
    picked: Floats = weights.take(row_numbers(rows) * rows.shape[1] + rows.indices)
    return picked


def _key_scores(weights: Floats, rows: sparse.csr_array) -> Floats:
    return _strongest(_at(weights, rows) * np.minimum(rows.data, 1), row_numbers(rows), rows.shape[0])


def _strongest(strengths: Floats, owners: Any, rows: int) -> Floats:
    return np.cbrt(np.bincount(owners, strengths * strengths * strengths, rows))


def _stack(matrices: Sequence[sparse.csr_array]) -> sparse.csr_array:
    return sparse.vstack(matrices, format="csr")
