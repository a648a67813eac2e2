"""Ridge regression with leave-one-out scores: those that each training paper would get from the others."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.sparse_rows import row_products

# Solving costs the cube of the papers, so larger sets are split into blocks whose solutions are averaged.
_BLOCK = 400


@dataclass(frozen=True)
class Ridge:
    """`rows @ weights - offset` says how far above its base rate each label is."""

    weights: Floats  # features by labels
    offset: Floats
    leave_one_out: Floats  # papers by labels


def fit_ridge(rows: Any, truth: Floats, penalty: float) -> Ridge:
    """`rows` is dense or sparse; `truth` is papers by labels, where NaN pulls neither way."""
    count = len(truth)
    known = np.isfinite(truth)
    truth = np.where(known, truth - np.nansum(truth, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
    blocks = -(-count // _BLOCK)
    duals, correction = np.zeros_like(truth), np.zeros_like(truth)
    for block in range(blocks):
        own = rows[block::blocks] if blocks > 1 else rows
        gram = row_products(own) if sparse.issparse(own) else own @ own.T
        duals[block::blocks], correction[block::blocks] = _solve(gram, truth[block::blocks], penalty / blocks)
    weights = rows.T @ (duals / blocks).astype(np.float32)
    fitted = rows @ weights
    offset = fitted.mean(axis=0)
    return Ridge(weights, offset, fitted - offset + correction / blocks)


def _solve(gram: Floats, truth: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The dual weights, and how each paper's score changes when it is left out."""
    count = len(truth)
    gram = gram.astype(np.float64)
    means = gram.mean(axis=0)
    gram += means.mean() - means - means[:, None]
    if count < 3 or (spread := np.trace(gram) / (count - 1)) < 1e-6:
        return np.zeros_like(truth), np.zeros_like(truth)
    gram[np.diag_indices(count)] += penalty * spread
    # Without its constant part, this inverse is that of a regression with a free intercept.
    inverse = _inverse(gram) - 1 / (count * penalty * spread)
    duals = inverse @ truth
    centred = truth - truth.mean(axis=0)
    left_out = centred * count / (count - 1) - duals / np.diag(inverse)[:, None]
    return duals, left_out - (centred - penalty * spread * duals)


def _inverse(gram: Floats) -> Floats:
    """Of a positive definite matrix, which takes half the time."""
    root = lapack.dtrtri(lapack.dpotrf(gram)[0])[0]
    inverse: Floats = root @ root.T
    return inverse
