"""The few terms that settle a label by themselves, which a ridge regression would spread its weight too thinly to find.

A row's score is the 3-norm of its terms' associations with the label, so the strongest few decide it.
"""

from typing import Any

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.sparse_rows import row_numbers, row_sums


class KeyTerms:
    """Finds them in `rows`, which are checked papers by terms, for one label after another."""

    def __init__(self, rows: sparse.csr_array) -> None:
        self._rows = rows
        self._present = np.minimum(rows.data, 1)
        self._by_term = sparse.csc_array((self._present, rows.indices, rows.indptr), shape=rows.shape[::-1])
        self._owners = row_numbers(rows)
        self._terms = rows.indices.astype(np.intp)

    def fit(self, truth: Floats) -> tuple[Floats, Floats]:
        """The cube of each term's association with the label, and each paper's leave-one-out score."""
        yes, no = (truth == 1).astype(np.float32), (truth == 0).astype(np.float32)
        in_yes, in_no = self._by_term @ yes, self._by_term @ no
        own_yes, own_no = yes.take(self._owners), no.take(self._owners)
        left_out = _association(
            in_yes.take(self._terms) - self._present * own_yes,
            in_no.take(self._terms) - self._present * own_no,
            yes.sum() - own_yes,
            no.sum() - own_no,
        )
        scores = np.cbrt(row_sums(self._rows, _cube(self._present * left_out)))
        return _cube(_association(in_yes, in_no, yes.sum(), no.sum())), scores


def cubed_presence(rows: sparse.csr_array) -> Floats:
    """For each stored value, what multiplies a cube from `KeyTerms.fit`. The score is the cube root of their sum."""
    return _cube(np.minimum(rows.data, 1))


def cube_root(values: Floats) -> Floats:
    root: Floats = np.exp(np.log(values + np.float32(1e-30)) / 3)  # three times as fast as np.cbrt
    return root


def _cube(values: Floats) -> Floats:
    return values * values * values  # many times faster than a power


def _association(in_yes: Floats, in_no: Floats, yes: Any, no: Any) -> Floats:
    """Roughly a term's correlation with the label, smoothed, and zero where it is negative."""
    gap = np.maximum(in_yes / (yes + 1) - in_no / (no + 1), 0)
    share = (in_yes + in_no + 2) / (yes + no + 2)
    association: Floats = gap * np.sqrt(yes * no / (share * np.maximum(1 - share, 0.1))) / (yes + no + 1)
    return association
