"""A paper seen whole, through each field's best passages, and through each label's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagwright_core.engines.quick.encoder import Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.matching import Match
from tagwright_core.engines.quick.targets import Group
from tagwright_core.engines.quick.terms import Terms, is_word, translation

_MOST_TERMS = 60_000
_LABEL_PASSAGES = 14
_FIELD_PASSAGES = 30


@dataclass(frozen=True)
class Views:
    opening: Floats  # one vector
    label_vectors: Floats  # a vector per target
    whole_terms: sparse.csr_array  # one row
    field_terms: sparse.csr_array  # a row per field
    label_terms: sparse.csr_array  # a row per target; a term of the best passage counts about 1


class Vocabulary:
    """The terms that at least two checked papers use."""

    def __init__(self, papers: Iterable[Terms]) -> None:
        lists = list(papers)
        terms, uses = np.unique(np.concatenate(lists), return_counts=True)
        kept = np.sort(np.argsort(-uses, kind="stable")[: min(_MOST_TERMS, max(1, (uses > 1).sum()))])
        self.terms = terms[kept]
        rarity = np.log((len(lists) + 1) / (uses[kept] + 1)) + 1
        self._weights = (rarity * np.where(is_word(self.terms), 1, 0.6)).astype(np.float32)

    def holds(self, index: Index) -> sparse.csr_array:
        return index.holds @ translation(index.terms, self.terms)

    def tf_idf(self, rows: sparse.csr_array) -> sparse.csr_array:
        values = rows.data * self._weights[rows.indices]
        owners = row_numbers(rows)
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        return sparse.csr_array((values, rows.indices, rows.indptr), shape=rows.shape)


def row_numbers(rows: sparse.csr_array) -> Terms:
    """The row of each stored value."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def views_of(index: Index, match: Match, groups: Sequence[Group], holds: sparse.csr_array) -> Views:
    """`holds` is passages by the vocabulary's terms."""
    whole = sparse.csr_array(np.ones((1, len(index)), np.float32)) @ holds
    whole.data = 1 + np.log(whole.data)
    odds = np.exp(0.5 * match.relevance)
    by_field = np.column_stack([np.log(odds[:, group.span].sum(axis=1) + 1e-9) for group in groups])
    return Views(
        opening=unit(index.vectors[: index.opening].mean(axis=0)),
        label_vectors=softmax(0.7 * match.relevance, axis=0).T @ index.vectors,
        whole_terms=whole,
        field_terms=_focus(0.8 * by_field + 0.1 * match.question_relevance, _FIELD_PASSAGES, holds),
        label_terms=_focus(0.5 * match.relevance, _LABEL_PASSAGES, holds),
    )


def _focus(logits: Floats, passages: int, holds: sparse.csr_array) -> sparse.csr_array:
    """For each column of `logits`, the terms of its best passages."""
    weights = np.exp(logits - logits.max(axis=0)).T.astype(np.float32)
    if len(logits) > passages:
        weights[weights < np.partition(weights, -passages, axis=1)[:, -passages, None]] = 0
    terms = sparse.csr_array(weights) @ holds
    terms.data = np.sqrt(terms.data)
    return terms
