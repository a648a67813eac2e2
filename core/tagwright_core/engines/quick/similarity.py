"""How similar a paper is to the checked papers that have a label, by ridge regressions and by key terms.

Checked papers get leave-one-out scores, because calibrating on scores that had seen their labels would flatter them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.key_terms import KeyTerms, cubed_presence
from tagwright_core.engines.quick.representation import Representation
from tagwright_core.engines.quick.ridge import fit_ridge
from tagwright_core.engines.quick.targets import Group, fields_of
from tagwright_core.engines.quick.terms import move_columns
from tagwright_core.engines.quick.vocabulary import Vocabulary, row_numbers, row_sums

_ON_VECTORS = ("similar opening", "similar vectors")
_ON_TERMS = ("similar whole", "similar field terms", "similar terms", "key terms", "key field terms")
_VECTOR_PENALTY = 3.0
_TERM_PENALTY = 0.7
_FULL_SUPPORT = 6  # papers with the label, or without it if those are fewer, from which similarity counts in full


class Similarity:
    def __init__(self, groups: Sequence[Group], papers: Sequence[Representation], truth: Floats) -> None:
        targets = truth.shape[1]
        self._vocabulary = Vocabulary([each.terms for each in papers])
        self._fields = fields_of(groups)
        widths = dict.fromkeys(_ON_VECTORS, len(papers[0].opening)) | dict.fromkeys(_ON_TERMS, len(self._vocabulary))
        self._weights = {name: np.zeros((targets, width), np.float32) for name, width in widths.items()}
        self._offsets = {name: np.zeros(targets) for name in widths}
        self.leave_one_out = {name: np.zeros(truth.shape) for name in widths}

        # What one or two papers have in common is mostly their topic, and not the label.
        support = np.minimum((truth == 1).sum(axis=0), (truth == 0).sum(axis=0))
        self._shrinkage = np.minimum(support / _FULL_SUPPORT, 1)
        learnable = np.flatnonzero(support)
        whole, field_terms, label_terms = (
            sparse.vstack(each, format="csr") for each in zip(*map(self._term_rows, papers), strict=True)
        )
        self._fit_ridge("similar opening", np.stack([each.opening for each in papers]), truth, learnable)
        self._fit_ridge("similar whole", self._vocabulary.tf_idf(whole), truth, learnable)
        for field in range(len(groups)):
            rows, own = (
                field_terms[np.arange(len(papers)) * len(groups) + field],
                learnable[self._fields[learnable] == field],
            )
            self._fit_ridge("similar field terms", self._vocabulary.tf_idf(rows), truth, own)
            self._fit_key_terms("key field terms", rows, truth, own.tolist())
        for target in learnable.tolist():
            rows = label_terms[np.arange(len(papers)) * targets + target]
            self._fit_ridge(
                "similar vectors", np.stack([each.label_vectors[target] for each in papers]), truth, [target]
            )
            self._fit_ridge("similar terms", self._vocabulary.tf_idf(rows), truth, [target])
            self._fit_key_terms("key terms", rows, truth, [target])
        self.leave_one_out = {name: self._shrinkage * each for name, each in self.leave_one_out.items()}

        # Laid out a term to a row, these multiply a paper's few terms without reading the rest.
        self._by_term = {
            name: np.ascontiguousarray(self._weights[name].T)
            for name in ("similar whole", "similar field terms", "key field terms", "key terms")
        }
        for name in self._by_term.keys() - {"key terms"}:
            del self._weights[name]

    def scores(self, paper: Representation) -> tuple[dict[str, Floats], Floats]:
        """Each feature's score per target, and as passages by targets how strongly key terms speak for each label."""
        weights, by_term, tf_idf = self._weights, self._by_term, self._vocabulary.tf_idf
        whole, field_terms, label_terms, passages = self._term_rows(paper, paper.passage_terms)
        own_field = self._fields, np.arange(len(self._fields))
        own_label = row_numbers(label_terms) * label_terms.shape[1] + label_terms.indices
        scores = {
            "similar opening": weights["similar opening"] @ paper.opening,
            "similar vectors": np.einsum("td,td->t", paper.label_vectors, weights["similar vectors"]),
            "similar whole": (tf_idf(whole) @ by_term["similar whole"])[0],
            "similar field terms": (tf_idf(field_terms) @ by_term["similar field terms"])[own_field],
            "similar terms": row_sums(label_terms, tf_idf(label_terms).data * weights["similar terms"].take(own_label)),
            "key terms": np.cbrt(
                row_sums(label_terms, cubed_presence(label_terms) * weights["key terms"].take(own_label))
            ),
        }
        field_terms.data = cubed_presence(field_terms)
        scores["key field terms"] = np.cbrt((field_terms @ by_term["key field terms"])[own_field])
        centred = {name: self._shrinkage * (each - self._offsets[name]) for name, each in scores.items()}
        return centred, np.cbrt(passages @ by_term["key terms"])

    def _term_rows(self, paper: Representation, *more: sparse.csr_array) -> list[sparse.csr_array]:
        """The paper's term matrices, with a column for each term of the vocabulary."""
        columns = self._vocabulary.columns(paper.terms)
        own = paper.whole_terms, paper.field_terms, paper.label_terms, *more
        return [move_columns(rows, columns, len(self._vocabulary)) for rows in own]

    def _fit_ridge(self, name: str, rows: Any, truth: Floats, targets: Any) -> None:
        if not len(judged := np.flatnonzero(np.isfinite(truth[:, targets]).any(axis=1))):
            return
        penalty, partly = _TERM_PENALTY if sparse.issparse(rows) else _VECTOR_PENALTY, len(judged) < len(truth)
        ridge = fit_ridge(rows[judged] if partly else rows, truth[:, targets][judged], penalty)
        self._weights[name][targets], self._offsets[name][targets] = ridge.weights.T, ridge.offset
        if partly:
            self.leave_one_out[name][:, targets] = rows @ ridge.weights - ridge.offset
        self.leave_one_out[name][np.ix_(judged, targets)] = ridge.leave_one_out

    def _fit_key_terms(self, name: str, rows: sparse.csr_array, truth: Floats, targets: Sequence[int]) -> None:
        key_terms = KeyTerms(rows)
        for target in targets:
            self._weights[name][target], scores = key_terms.fit(truth[:, target])
            self._offsets[name][target] = scores.mean()
            self.leave_one_out[name][:, target] = scores - scores.mean()
