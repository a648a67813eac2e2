"""A linear ranker of a paper's passages, fitted to the passages that people chose.

It corrects a given ranking, and its weights are shrunk towards leaving that as it is, so a few choices move it little.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.targets import Mask
from tagwright_core.engines.quick.terms import Terms, columns_in, move_columns

# The standard deviations of the weights' priors, in log odds.
_SPREADS = {"meaning": 1.5, "terms": 0.25, "heading": 1.0, "place": 0.4, "neighbours": 1.0, "given": 0.2}
_SHARED = 1.0  # the spread of the weights that all fields share, beside that of a field's own
_EACH = 0.5  # how much of the loss asks for every wanted passage to rank high, and not just for one of them
_NEAR = 2  # passages on either side that count as neighbours
_PLACES = 8  # points along a paper that have a weight of their own
_FEWEST_USES = 3  # papers
_STEPS = 25


@dataclass(frozen=True)
class Choice:
    """In one paper, the passage to show for a field is among `wanted`."""

    paper: int
    field: int
    given: Floats  # the log odds of each passage in the ranking to be corrected
    wanted: Mask
    attached: bool  # each of them was chosen; otherwise they are just those that were not rejected


class _Features:
    """Acts as a matrix of passages by features, for some papers end to end, without ever being written out."""

    def __init__(self, papers: Sequence[Index], terms: Terms) -> None:
        present = [move_columns(each.term_matrix, columns_in(terms, each.terms), len(terms)) for each in papers]
        self._terms = sparse.vstack(present, format="csr") * np.float32(_SPREADS["terms"])
        self._vectors = np.vstack([each.vectors for each in papers]) * np.float32(_SPREADS["meaning"])
        self._headings = np.vstack([each.headings for each in papers]) * np.float32(_SPREADS["heading"])
        self._places = np.vstack([_places(each) for each in papers]) * np.float32(_SPREADS["place"])
        firsts = np.cumsum([0, *(len(each.headings) for each in papers)])
        sections = np.concatenate([each.spans[:, 0] + first for each, first in zip(papers, firsts, strict=False)])
        self._sections = sparse.eye_array(len(self._headings), dtype=np.float32, format="csr")[sections]
        rows = np.repeat(np.arange(len(sections)), 2 * _NEAR + 1)
        near = np.clip(rows + np.tile(np.arange(-_NEAR, _NEAR + 1), len(sections)), 0, len(sections) - 1)
        shares = (sections[rows] == sections[near]) * np.float32(_SPREADS["neighbours"] / (2 * _NEAR + 1))
        self._near = sparse.csr_array((shares, (rows, near)), shape=(len(sections),) * 2)
        widths = [2 * self._vectors.shape[1], 2 * len(terms), self._headings.shape[1], self._places.shape[1]]
        *self._cuts, self.width = np.cumsum(widths).tolist()

    def times(self, weights: Floats) -> Floats:
        """From features by fields to passages by fields."""
        fields = weights.shape[1]
        meaning, terms, heading, place = np.split(weights, self._cuts)
        text = self._vectors @ meaning.reshape(-1, 2 * fields) + self._terms @ terms.reshape(-1, 2 * fields)
        context = self._near @ text[:, fields:] + self._sections @ (self._headings @ heading)
        scores: Floats = text[:, :fields] + context + self._places @ place
        return scores

    def transposed_times(self, errors: Floats) -> Floats:
        """From passages by fields to features by fields."""
        text = np.hstack([errors, self._near.T @ errors])
        heading = self._headings.T @ (self._sections.T @ errors)
        parts = self._vectors.T @ text, self._terms.T @ text, heading, self._places.T @ errors
        return np.vstack([each.reshape(-1, errors.shape[1]) for each in parts])


def _places(index: Index) -> Floats:
    """Where each passage lies, in its paper and its section, and how long it is."""
    section, start, end = index.spans.T
    through = np.linspace(0, _PLACES - 1, len(index))
    along = np.maximum(1 - np.abs(through[:, None] - np.arange(_PLACES)), 0)
    opening, first = np.arange(len(index)) < index.opening, np.diff(section, prepend=-1) != 0
    return np.column_stack([along, section == 0, opening, first, np.log(end - start), index.salience / 2]).astype(
        np.float32
    )


class PassageRanker:
    """A softmax over each paper's passages. A field's weights are its own plus those that all fields share."""

    def __init__(self, papers: Sequence[Index], choices: Sequence[Choice], fields: int) -> None:
        self._terms = _telling_terms(papers, choices)
        features = _Features(papers, self._terms)
        firsts = np.cumsum([0, *map(len, papers)])
        sizes = np.array([len(each.given) for each in choices])
        starts = np.cumsum(sizes) - sizes
        field = np.repeat([each.field for each in choices], sizes)
        cells = np.concatenate([firsts[each.paper] + np.arange(len(each.given)) for each in choices]) * fields + field
        given, wanted = (np.concatenate([getattr(each, name) for each in choices]) for name in ("given", "wanted"))
        for_each = _EACH * np.array([each.attached for each in choices])
        even = wanted * np.repeat(for_each / [each.wanted.sum() for each in choices], sizes)
        mixing = np.vstack([np.eye(fields), np.full(fields, _SHARED)]).astype(np.float32)

        def unpack(flat: Floats) -> tuple[Floats, Floats]:
            weights = flat.reshape(-1, fields + 1).astype(np.float32) @ mixing
            return weights[:-1], np.exp(_SPREADS["given"] * weights[-1])

        def softmax(logits: Floats) -> tuple[Floats, Floats]:
            """Within each choice, and the logarithm of each denominator."""
            top = np.maximum.reduceat(logits, starts)
            odds = np.exp(logits - np.repeat(top, sizes))
            totals = np.add.reduceat(odds, starts)
            return odds / np.repeat(totals, sizes), top + np.log(totals)

        def loss(flat: Floats) -> tuple[float, Floats]:
            weights, trust = unpack(flat)
            trusted = trust[field] * given
            logits = trusted + features.times(weights).take(cells)
            (shown, of_all), (right, of_wanted) = softmax(logits), softmax(np.where(wanted, logits, -np.inf))
            misses = shown - np.repeat(1 - for_each, sizes) * right - even
            errors = np.bincount(cells, misses, firsts[-1] * fields).reshape(-1, fields).astype(np.float32)
            by_trust = _SPREADS["given"] * np.bincount(field, misses * trusted, fields)
            gradient = np.vstack([features.transposed_times(errors), by_trust]) @ mixing.T
            return float(
                of_all.sum() - (1 - for_each) @ of_wanted - even @ logits + flat @ flat / 2
            ), gradient.ravel() + flat

        start = np.zeros((features.width + 1) * (fields + 1))
        best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "maxcor": 5})
        self._weights, self.trust = unpack(best.x)  # the trust, per field, multiplies the given log odds

    def corrections(self, index: Index) -> Floats:
        """What to add to the log odds, as passages by fields."""
        return _Features([index], self._terms).times(self._weights)


def _telling_terms(papers: Sequence[Index], choices: Sequence[Choice]) -> Terms:
    """The terms of the passages that people singled out, without those that too few papers use to matter."""
    singled = []
    for choice in choices:
        index, rows = papers[choice.paper], choice.wanted if choice.attached else ~choice.wanted
        singled.append(index.terms[index.term_matrix[np.flatnonzero(rows)].indices])
    terms, uses = np.unique(np.concatenate([each.terms for each in papers]), return_counts=True)
    return np.intersect1d(np.concatenate(singled), terms[uses >= min(_FEWEST_USES, len(papers))])
