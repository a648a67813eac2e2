"""How similar a paper is to the checked papers that have a label, by ridge regressions and by key terms.

Checked papers get leave-one-out scores, because calibrating on scores that had seen their labels would flatter them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.key_terms import KeyTerms, cube_root, cubed_presence
from tagwright_core.engines.quick.representation import Representation
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.sparse_rows import moved_rows, row_sums, with_values, without_empty_columns
from tagwright_core.engines.quick.targets import Group
from tagwright_core.engines.quick.terms import move_columns
from tagwright_core.engines.quick.vocabulary import Vocabulary

_ON_VECTORS = ("similar opening", "similar vectors")
_ON_TERMS = ("similar whole", "similar field terms", "similar terms", "key terms", "key field terms")
_VECTOR_PENALTY = 3.0
_TERM_PENALTY = 0.7
_FULL_SUPPORT = 6  # papers with the label, or without it if those are fewer, from which similarity counts in full


class Similarity:
    def __init__(self, groups: Sequence[Group], papers: Sequence[Representation], truth: Floats) -> None:
        self._truth, self._vocabulary = truth, Vocabulary([each.terms for each in papers])
        self._offsets = {name: np.zeros(truth.shape[1]) for name in (*_ON_VECTORS, *_ON_TERMS)}
        self.leave_one_out = {name: np.zeros(truth.shape) for name in self._offsets}
        # What one or two papers have in common is mostly their topic, and not the label.
        support = np.minimum((truth == 1).sum(axis=0), (truth == 0).sum(axis=0))
        self._shrinkage = np.minimum(support / _FULL_SUPPORT, 1)

        every = slice(0, truth.shape[1])
        labels = [slice(target, target + 1) for target in range(every.stop)]
        vectors = np.stack([each.label_vectors for each in papers], axis=1)
        self._opening = self._fit_ridge("similar opening", np.stack([each.opening for each in papers]), every)
        self._vectors = np.zeros((every.stop, vectors.shape[2]), np.float32)
        for span, own in zip(labels, vectors, strict=True):
            self._vectors[span] = self._fit_ridge("similar vectors", own, span).T

        width, kinds = len(self._vocabulary), 1 + len(groups) + every.stop
        moved = [move_columns(each.term_rows, self._vocabulary.columns(each.terms), width) for each in papers]
        stacked = sparse.vstack(moved, format="csr")
        rows = (stacked[np.arange(len(papers)) * kinds + kind] for kind in range(kinds))
        # Weights are terms by targets. A last row, of zeros, is for the terms that the vocabulary lacks.
        self._whole = self._fit_terms(next(rows), every, "similar whole")
        self._fields = [
            self._fit_terms(next(rows), group.span, "similar field terms", "key field terms") for group in groups
        ]
        self._labels = np.zeros((every.stop, width + 1, 2), np.float32)
        for span in labels:
            self._labels[span] = self._fit_terms(next(rows), span, "similar terms", "key terms")
        self._key_terms = np.ascontiguousarray(self._labels[:, :, 1].T)
        self.leave_one_out = {name: self._shrinkage * each for name, each in self.leave_one_out.items()}

    def scores(self, paper: Representation) -> tuple[dict[str, Floats], Floats]:
        """Each feature's score per target, and as passages by targets how strongly key terms speak for each label."""
        rows, width, first_label = paper.term_rows, len(self._key_terms), 1 + len(self._fields)
        own = self._vocabulary.columns(paper.terms)
        own[own < 0] = width - 1
        columns, presence, starts = own.take(rows.indices), cubed_presence(rows), rows.indptr.tolist()
        lengths = np.sqrt(with_values(rows, rows.data * rows.data) @ self._vocabulary.idf.take(own) ** 2) + 1e-30

        by_ridge, by_key_terms = [], []
        for row, weights in enumerate(self._fields, 1):
            part = slice(starts[row], starts[row + 1])
            met, targets = weights.take(columns[part], axis=0), weights.shape[1] // 2
            by_ridge.append(rows.data[part] @ met[:, :targets] / lengths[row])
            by_key_terms.append(presence[part] @ met[:, targets:])

        # Each label's row is moved to that label's own weights, so that one product serves all.
        weights, part = self._labels.ravel(), slice(starts[first_label], None)
        shifts = np.arange(0, len(weights), 2 * width, dtype=np.int32).repeat(np.diff(rows.indptr[first_label:]))
        labels = moved_rows(rows, slice(first_label, len(lengths)), 2 * columns[part] + shifts, len(weights) - 1)
        whole = moved_rows(rows, slice(0, 1), columns[: starts[1]], width)
        scores = {
            "similar opening": paper.opening @ self._opening,
            "similar vectors": np.einsum("td,td->t", paper.label_vectors, self._vectors),
            "similar whole": (whole @ self._whole)[0] / lengths[0],
            "similar field terms": np.concatenate(by_ridge),
            "similar terms": labels @ weights[:-1] / lengths[first_label:],
            "key terms": cube_root(with_values(labels, presence[part]) @ weights[1:]),
            "key field terms": cube_root(np.concatenate(by_key_terms)),
        }
        centred = {name: self._shrinkage * (each - self._offsets[name]) for name, each in scores.items()}
        passages = paper.passage_terms
        passages = moved_rows(passages, slice(0, passages.shape[0]), own.take(passages.indices), width)
        return centred, cube_root(passages @ self._key_terms)

    def _fit_terms(self, rows: sparse.csr_array, span: slice, ridge: str, key_terms: str = "") -> Floats:
        """The ridge's weights, times the IDF so that a paper's terms need not be, and then any of key terms."""
        count = span.stop - span.start
        weights = np.zeros((rows.shape[1] + 1, 2 * count if key_terms else count), np.float32)
        if not len(learnable := np.flatnonzero(self._shrinkage[span])):
            return weights
        rows, used = without_empty_columns(rows)
        idf = self._vocabulary.idf.take(used)
        values = rows.data * idf.take(rows.indices)
        values /= np.repeat(np.sqrt(row_sums(rows, values * values)), np.diff(rows.indptr))
        weights[used, :count] = self._fit_ridge(ridge, with_values(rows, values), span) * idf[:, None]
        if key_terms:
            finder = KeyTerms(rows)
            for place, target in zip(count + learnable, span.start + learnable, strict=True):
                weights[:, place][used], scores = finder.fit(self._truth[:, target])
                self._offsets[key_terms][target] = scores.mean()
                self.leave_one_out[key_terms][:, target] = scores - scores.mean()
        return weights

    def _fit_ridge(self, name: str, rows: Any, span: slice) -> Floats:
        """Notes the offsets and the leave-one-out scores, and returns the weights."""
        truth = np.where(self._shrinkage[span] > 0, self._truth[:, span], np.nan)
        if not (judged := np.isfinite(truth).any(axis=1)).any():
            return np.zeros((rows.shape[1], truth.shape[1]), np.float32)
        ridge = fit_ridge(
            rows if judged.all() else rows[np.flatnonzero(judged)],
            truth[judged],
            _VECTOR_PENALTY if name in _ON_VECTORS else _TERM_PENALTY,
        )
        self._offsets[name][span] = ridge.offset
        if not judged.all():
            self.leave_one_out[name][:, span] = rows @ ridge.weights - ridge.offset
        self.leave_one_out[name][judged, span] = ridge.leave_one_out
        return ridge.weights
