"""The terms by which papers are compared, and their inverse document frequencies."""

from collections.abc import Sequence

import numpy as np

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
        # A last zero stands for every other term.
        self.idf = np.append(idf * np.where(is_word(self._terms), 1, _PAIR_WEIGHT), 0).astype(np.float32)

    def __len__(self) -> int:
        return len(self._terms)

    def columns(self, terms: Terms) -> Columns:
        return columns_in(self._terms, terms)
