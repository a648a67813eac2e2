"""Arithmetic on the stored values of a sparse matrix. On matrices this small, SciPy's checks outweigh its sums."""

from copy import copy

import numpy as np
import numpy.typing as npt
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats


def with_values(rows: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """The matrix with `values` in place of its stored ones."""
    other = copy(rows)
    other.data = values
    return other


def moved_rows(rows: sparse.csr_array, which: slice, columns: npt.NDArray[np.int32], width: int) -> sparse.csr_array:
    """Some of the rows, with each of their stored values moved to its own one of `columns`."""
    starts = rows.indptr[which.start : which.stop + 1]
    values = rows.data[starts[0] : starts[-1]]
    return sparse.csr_array((values, columns, starts - starts[0]), shape=(len(starts) - 1, width))


def without_empty_columns(rows: sparse.csr_array) -> tuple[sparse.csr_array, npt.NDArray[np.intp]]:
    """The narrower matrix, and the columns that it has."""
    is_used, places = np.zeros(rows.shape[1], bool), rows.indices.astype(np.intp)
    is_used[places] = True
    used, columns = np.flatnonzero(is_used), np.empty(rows.shape[1], np.int32)
    columns[used] = np.arange(len(used))
    return moved_rows(rows, slice(0, rows.shape[0]), columns.take(places), len(used)), used


def row_numbers(rows: sparse.csr_array) -> npt.NDArray[np.intp]:
    """The row of each stored value."""
    return np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))


def row_sums(rows: sparse.csr_array, values: Floats) -> Floats:
    """The sums that the rows would have with `values` in place of their stored ones."""
    sums, filled = np.zeros(rows.shape[0], values.dtype), np.flatnonzero(np.diff(rows.indptr))
    sums[filled] = np.add.reduceat(values, rows.indptr[filled])
    return sums


def row_products(rows: sparse.csr_array) -> Floats:
    """The product of each row with each. Dense is quicker, once the columns that only one row has are left out."""
    shared = np.bincount(rows.indices, minlength=rows.shape[1]) > 1
    columns, width = np.cumsum(shared) * shared, 1 + int(shared.sum())  # the others all go to the first
    dense = np.zeros((rows.shape[0], width), np.float32)
    dense.ravel()[row_numbers(rows) * width + columns.take(rows.indices)] = rows.data
    dense[:, 0] = 0
    products: Floats = dense @ dense.T
    np.fill_diagonal(products, row_sums(rows, rows.data * rows.data))
    return products
