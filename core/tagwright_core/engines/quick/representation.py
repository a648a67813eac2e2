"""What the model sees of a paper: the whole of it, and the best passages for each field and each label.

None of this depends on a verdict, so it is kept from one refit to the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.matching import Match, Matcher
from tagwright_core.engines.quick.targets import Group
from tagwright_core.engines.quick.terms import Terms

_LABEL_PASSAGES = 14
_FIELD_PASSAGES = 30
_BYTES_IN_MEMORY = 250 * 2**20  # some 500 papers under a scheme of 80 labels; the rest are worked out again


@dataclass(frozen=True)
class Representation:
    """The sparse matrices have a column for each of `terms`."""

    match: Match
    opening: Floats  # one vector
    label_vectors: Floats  # a vector per target
    terms: Terms
    passage_terms: sparse.csr_array  # a row per passage
    # One row for the whole paper, then one per field, then one per target. A term of the best passage counts about 1.
    term_rows: sparse.csr_array

    @property
    def nbytes(self) -> int:
        dense = self.match.relevance, self.match.question_relevance, self.label_vectors, self.terms
        stored = self.passage_terms.nnz + self.term_rows.nnz
        return sum(each.nbytes for each in dense) + 8 * int(stored) + 10_000  # with the small arrays and their headers


class Representer:
    """Represents papers for one list of targets, and remembers the results."""

    def __init__(self, groups: Sequence[Group], encoder: Encoder) -> None:
        self.groups = groups
        self.matcher = Matcher(groups, encoder)
        self._kept: dict[object, Representation] = {}
        self._bytes = 0

    def represent(self, index: Index) -> Representation:
        if (found := self._kept.get(index.key)) is None:
            found = self._build(index)
            # A refresh goes through every paper in turn, so evicting the oldest would leave none to be found again.
            if self._bytes < _BYTES_IN_MEMORY:
                self._kept[index.key] = found
                self._bytes += found.nbytes
        return found

    def _build(self, index: Index) -> Representation:
        match, vectors = self.matcher.match(index), index.vectors
        whole = sparse.csr_array(1 + np.log(index.term_matrix.sum(axis=0))[None])
        odds = np.exp(0.5 * match.relevance)
        by_field = np.column_stack([np.log(odds[:, group.span].sum(axis=1) + 1e-9) for group in self.groups])
        of_fields = _best_terms(0.8 * by_field + 0.1 * match.question_relevance, _FIELD_PASSAGES, index)
        of_labels = _best_terms(0.5 * match.relevance, _LABEL_PASSAGES, index)
        return Representation(
            match,
            opening=unit(vectors[: index.opening].mean(axis=0)),
            label_vectors=(softmax(0.7 * match.relevance, axis=0).T @ vectors).astype(np.float32, copy=False),
            terms=index.terms,
            passage_terms=index.term_matrix,
            term_rows=sparse.vstack([whole, of_fields, of_labels], format="csr"),
        )


def _best_terms(logits: Floats, passages: int, index: Index) -> sparse.csr_array:
    """For each column of `logits`, the terms of its best passages."""
    weights = np.exp(logits - logits.max(axis=0)).T.astype(np.float32)
    if len(logits) > passages:
        weights[weights < np.partition(weights, -passages, axis=1)[:, -passages, None]] = 0
    terms = sparse.csr_array(weights) @ index.term_matrix
    terms.data = np.sqrt(terms.data)
    return terms
