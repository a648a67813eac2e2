"""The order in which records are screened: likeliest first, from the criteria and then from decisions.

One ridge regression reads words and, once they are there, embeddings. The criteria count as included records, so their
say fades as real ones are found, and a sample of unseen records counts as excluded, as most will be.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import numpy.typing as npt
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.screening.words import stems_and_pairs, tf_idf, word_pieces

Positions = npt.NDArray[np.intp]

# Each view's share of the similarity of two records. Embeddings vary far more than words, so a small share goes far.
_TEXT_WORDS, _TITLE_WORDS, _TEXT_MEANING, _TITLE_MEANING = 0.86, 0.075, 0.043, 0.022
_CRITERIA = 2  # count as this many inclusions
_ALL_EXCLUDED, _ALL_UNSEEN = 0.1, 0.04  # what each group weighs, as a share of the inclusions
_FIT = 12  # over the root of the inclusions, the weight of each against the penalty
_UNSEEN = 300
_MOST_LEARNT = 2000  # of each decision, which bounds the time of a refit
_LIFT = 0.5  # of the gap between records with and without an abstract
_REFIT_AFTER = 0.01  # exclusions are learnt from once they have added this share to the decisions
_EMBEDDED_AT_ONCE = 16


class Ranker:
    """Ranks records, each a title and an abstract, which are known by their position."""

    def __init__(self, records: Sequence[tuple[str, str]], criteria: str) -> None:
        self._records, self._criteria = records, criteria
        # The criteria are the last row.
        text = tf_idf([*map(" ".join, records), criteria], stems_and_pairs, _TEXT_WORDS)
        titles = tf_idf([*(title for title, _ in records), criteria], word_pieces, _TITLE_WORDS)
        self._words = sparse.hstack([text, titles], format="csr")
        self._meanings: Floats = np.zeros((len(records) + 1, 0), dtype=np.float32)
        self._embedded: list[Floats] = []
        self._bare = np.array([not abstract.strip() for _, abstract in records], dtype=bool)
        self._shuffled = np.random.default_rng(0).permutation(len(records))
        self._waiting = np.ones(len(records), dtype=bool)
        self._refit([])

    def learn(self, decisions: Mapping[int, bool]) -> None:
        """Takes all the decisions that stand, oldest first. True is an inclusion."""
        given, known = list(decisions.items()), len(self._learnt)
        self._waiting[:] = True
        self._waiting[list(decisions)] = False
        new = [included for _, included in given[known:]]
        changed = given[:known] != self._learnt or self._meanings is not self._fitted_on
        if changed or any(new) or len(new) > _REFIT_AFTER * known:
            self._refit(given)

    def next(self, count: int = 1, skip: Collection[int] = ()) -> list[int]:
        """The likeliest records that are neither decided nor to be skipped."""
        waiting = self._waiting.copy()
        waiting[list(skip)] = False
        return [int(record) for record in self._order[waiting[self._order]][:count]]

    def embed_more(self, encoder: Encoder) -> bool:
        """Embeds a few more records, and says whether any are left. Another thread may learn meanwhile.

        The embeddings count once all records have one, so that those at the end of a file are at no disadvantage.
        """
        if self._meanings.shape[1] or not self._records:
            return False
        start = _EMBEDDED_AT_ONCE * len(self._embedded)
        if some := self._records[start : start + _EMBEDDED_AT_ONCE]:
            texts = [text for title, abstract in some for text in (f"{title} {abstract}", title)]
            self._embedded.append(encoder.embed(texts).reshape(len(some), 2, -1))
            return True
        vectors = np.concatenate([*self._embedded, encoder.embed([self._criteria] * 2)[None]])
        self._embedded = []
        vectors -= vectors[:-1].mean(axis=0)  # what the whole search has in common says nothing
        vectors = unit(vectors)
        vectors *= np.sqrt([[_TEXT_MEANING], [_TITLE_MEANING]], dtype=np.float32)
        vectors[-1] *= bool(self._criteria.strip())
        self._meanings = vectors.reshape(len(vectors), -1)
        return False

    def _refit(self, decisions: list[tuple[int, bool]]) -> None:
        meanings = self._meanings
        included, excluded = (
            _thinned([record for record, said in decisions if said == kind]) for kind in (True, False)
        )
        unseen = self._shuffled[self._waiting[self._shuffled]][:_UNSEEN]
        found = len(included) + _CRITERIA
        groups = [np.array([len(self._records)]), included, excluded, unseen]
        totals, sizes = [_CRITERIA, len(included), _ALL_EXCLUDED * found, _ALL_UNSEEN * found], list(map(len, groups))
        weights = np.repeat(totals / np.maximum(sizes, 1), sizes) * _FIT / np.sqrt(found)
        rows = np.concatenate(groups)
        row_words, row_meanings = self._words[rows], meanings[rows]
        squares = row_words.power(2).sum(axis=1)
        # The terms that only one record has are not stored. Fitting them comes to the same as weighing it less.
        weights /= 1 + weights * (_TEXT_WORDS + _TITLE_WORDS - squares)
        shares = _ridge(row_words, row_meanings, np.repeat([1, 1, -1, -1], sizes), weights)
        scores = self._words @ (shares @ row_words) + meanings @ (shares @ row_meanings)
        # No record counts against itself, or those in the sample of unseen ones would come late for that alone.
        scores[rows] -= shares * (squares + (row_meanings**2).sum(axis=1))
        scores = scores[:-1]
        # A bare title shares fewer words with the inclusions, whatever it is about.
        if 5 < self._bare.sum() < len(scores):
            scores[self._bare] += _LIFT * max(scores[~self._bare].mean() - scores[self._bare].mean(), 0)
        self._order = np.argsort(-scores, kind="stable")
        self._learnt, self._fitted_on = decisions, meanings


def _thinned(records: list[int]) -> Positions:
    """At even steps, from the latest back."""
    return np.array(records[:: -1 - len(records) // _MOST_LEARNT], dtype=np.intp)


def _ridge(words: sparse.csr_array, meanings: Floats, targets: Floats, weights: Floats) -> Floats:
    """Each row's share in the coefficients. There are far fewer rows than words, so that is quicker to solve for."""
    roots, by_word = np.sqrt(weights, dtype=np.float32), words.T

    def times(solution: Floats) -> Floats:
        scaled = roots * solution
        product: Floats = solution + roots * (
            words @ (by_word @ scaled) + meanings @ (scaled @ meanings) + scaled.sum()
        )
        return product

    system = LinearOperator((len(roots), len(roots)), times, dtype=np.float32)
    shares: Floats = roots * cg(system, (roots * targets).astype(np.float32), rtol=1e-3, maxiter=30)[0]
    return shares
