"""Choosing one of a paper's options: a softmax regression that is drawn towards default weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import softmax

from tagwright_core.engines.quick.encoder import Floats

# How far checked papers are expected to move a weight.
_SIGNAL_SPREAD, _CUE_SPREAD, _MEANING_SPREAD = 0.7, 0.7, 3.0
_STEPS = 40
_FOLDS = 4


@dataclass(frozen=True)
class Options:
    """A row for each option."""

    signals: Floats  # these have default weights
    cues: sparse.csr_array
    about: sparse.csr_array  # by words
    vectors: Floats  # a row per word

    @classmethod
    def of_signals(cls, signals: Floats) -> "Options":
        nothing = sparse.csr_array((len(signals), 0), dtype=np.float32)
        return cls(signals, nothing, nothing, np.zeros((0, 0)))


@dataclass(frozen=True)
class Ranker:
    signals: Floats
    cues: sparse.csr_array | None = None  # one column
    meaning: Floats | None = None

    def chances(self, options: Options) -> Floats:
        logits = options.signals @ self.signals
        if self.cues is not None and self.meaning is not None:
            logits = logits + (options.cues @ self.cues).toarray()[:, 0]
            logits += options.about @ (options.vectors.astype(np.float32) @ self.meaning)
        chances: Floats = softmax(logits)
        return chances


def diagonal(blocks: Sequence[sparse.csr_array]) -> sparse.csr_array:
    """As `sparse.block_diag`, which is slow for many small blocks."""
    offsets = np.cumsum([0, *(each.shape[1] for each in blocks)])
    columns = np.concatenate([each.indices + offset for each, offset in zip(blocks, offsets, strict=False)])
    starts = np.cumsum(np.concatenate([[0], *(np.diff(each.indptr) for each in blocks)]))
    values = np.concatenate([each.data for each in blocks])
    return sparse.csr_array((values, columns, starts), shape=(len(starts) - 1, offsets[-1]))


def learn(defaults: Floats, papers: Sequence[Options], credits: Sequence[Floats]) -> tuple[Ranker, list[Floats]]:
    """The ranker, and each paper's chances under one that has not seen it. A credit says how right an option is."""

    def without(fold: int) -> Ranker:
        kept = [at for at, credit in enumerate(credits) if at % _FOLDS != fold and credit.any()]
        return _fit(defaults, [papers[at] for at in kept], [credits[at] for at in kept])

    rankers = [without(fold) for fold in range(min(_FOLDS, len(papers)))]
    return without(-1), [rankers[at % _FOLDS].chances(each) for at, each in enumerate(papers)]


def _fit(defaults: Floats, papers: Sequence[Options], credits: Sequence[Floats]) -> Ranker:
    if not papers:
        return Ranker(defaults)
    signals = np.vstack([each.signals for each in papers], dtype=np.float32)
    cues = sparse.vstack([each.cues for each in papers], format="csr")
    width, used = cues.shape[1], np.flatnonzero(np.bincount(cues.indices))
    cues = cues[:, used]
    about = diagonal([each.about for each in papers])
    vectors = np.vstack([each.vectors for each in papers], dtype=np.float32)
    sizes = [len(each) for each in credits]
    starts, credit = np.cumsum([0, *sizes[:-1]]), np.concatenate(credits)
    widths = [len(defaults), len(used), vectors.shape[1]]
    spread = np.repeat([_SIGNAL_SPREAD, _CUE_SPREAD, _MEANING_SPREAD], widths)

    def parts(moved: Floats) -> list[Floats]:
        first, *others = np.split((moved * spread).astype(np.float32), np.cumsum(widths[:-1]))
        return [(defaults + first).astype(np.float32), *others]

    def loss(moved: Floats) -> tuple[float, Floats]:
        of_signals, of_cues, of_meaning = parts(moved)
        logits = (signals @ of_signals + cues @ of_cues + about @ (vectors @ of_meaning)).astype(float)
        odds = np.exp(logits - np.repeat(np.maximum.reduceat(logits, starts), sizes)) + 1e-200
        total, right = np.add.reduceat(odds, starts), np.add.reduceat(odds * credit, starts)
        errors = (odds / np.repeat(total, sizes) - odds * credit / np.repeat(right, sizes)).astype(np.float32)
        slope = np.concatenate([errors @ signals, cues.T @ errors, (about.T @ errors) @ vectors])
        return float(np.log(total / right).sum() + moved @ moved / 2), slope * spread + moved

    limits = {"maxiter": _STEPS, "ftol": 1e-3}
    of_signals, of_cues, of_meaning = parts(minimize(loss, 0 * spread, jac=True, method="L-BFGS-B", options=limits).x)
    places = used.astype(np.int32), np.zeros(len(used), np.int32)
    return Ranker(of_signals, sparse.csr_array((of_cues, places), shape=(width, 1)), of_meaning)
