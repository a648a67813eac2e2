"""The terms by which papers are compared, and their TF-IDF weights."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
from scipy import sparse

from tagwright_core.engines.quick.terms import Columns, Terms, columns_in, is_word

_MOST_TERMS = 60_000
_PAIR_WEIGHT = 0.6  # beside that of a word


class Vocabulary:
    """The terms that at least two checked papers use."""

    def __init__(self, papers: Sequence[Terms]) -> None:
        terms, uses = np.unique(np.concatenate(papers), return_counts=True)
        kept = np.sort(np.argsort(-uses, kind="stable")[: min(_MOST_TERMS, max(1, (uses > 1).sum()))])
        self._terms = terms[kept]
        idf = np.log((len(papers) + 1) / (uses[kept] + 1)) + 1
        self._weights = (idf * np.where(is_word(self._terms), 1, _PAIR_WEIGHT)).astype(np.float32)

    def __len__(self) -> int:
        return len(self._terms)

    def columns(self, terms: Terms) -> Columns:
        return columns_in(self._terms, terms)

    def tf_idf(self, rows: sparse.csr_array) -> sparse.csr_array:
        """The rows weighted by inverse document frequency, each of unit length."""
        values = rows.data * self._weights.take(rows.indices)
        values /= np.repeat(np.sqrt(row_sums(rows, values * values)), np.diff(rows.indptr))
        return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def row_numbers(rows: sparse.csr_array) -> npt.NDArray[np.intp]:
    """The row of each stored value."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def row_sums(rows: sparse.csr_array, values: npt.NDArray[np.float32]) -> npt.NDArray[np.float32]:
    """The sums that the rows would have with `values` in place of their stored ones."""
    sums, filled = np.zeros(rows.shape[0], values.dtype), np.flatnonzero(np.diff(rows.indptr))
    sums[filled] = np.add.reduceat(values, rows.indptr[filled])
    return sums
