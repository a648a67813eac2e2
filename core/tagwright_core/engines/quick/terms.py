"""Words and word pairs as numbers, so that papers can be compared without a shared vocabulary."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import numpy.typing as npt
from scipy import sparse

Terms = npt.NDArray[np.int64]
Columns = npt.NDArray[np.int32]

# Scripts without spaces count a character as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_]+")
_STEM = 6  # letters; cutting words short joins most of their forms and spellings, in any language
_PAIR = 1 << 32  # words lie below this number and pairs above it
_COMMONEST = (
    "a about also an and any are as at be been both but by can do does for from had has have how if in into is it its "
    "of on or such than that the their there these they this those to was were what when where whether which who with"
)
FUNCTION_WORDS = frozenset(_COMMONEST.split())


@lru_cache(maxsize=200_000)
def _number(word: str) -> int:
    if word in FUNCTION_WORDS:
        return 0
    if word.isdigit() and len(word) > 1:
        word = "0" * min(len(word), 5)
    elif len(word) > 3:
        word = unicodedata.normalize("NFKD", word).removesuffix("s")
    return zlib.crc32(word[:_STEM].encode()) or 1


def count_terms(texts: Sequence[str]) -> tuple[Terms, sparse.csr_array]:
    """The sorted terms of the texts, and a matrix with a 1 where a text (row) holds a term (column)."""
    found = [_WORD.findall(text.casefold()) for text in texts]
    words = np.array([_number(word) for each in found for word in each], dtype=np.int64)
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(each) for each in found])
    words, rows = words[words > 0], rows[words > 0]
    joined = rows[1:] == rows[:-1]
    pairs = (_PAIR + words[:-1] * 1_000_003 + words[1:])[joined]
    terms, columns = np.unique(np.concatenate([words, pairs]), return_inverse=True)
    places = np.concatenate([rows, rows[1:][joined]]), columns.astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(columns), np.float32), places), shape=(len(texts), len(terms)))
    matrix.data[:] = 1
    return terms, matrix


def is_word(terms: Terms) -> npt.NDArray[np.bool_]:
    return terms < _PAIR


def columns_in(known: Terms, terms: Terms) -> Columns:
    """The place of each term in a sorted list of terms, or -1 where that lacks it."""
    places = np.searchsorted(known, terms)
    return np.where(np.append(known, 0)[places] == terms, places, -1).astype(np.int32)


def move_columns(rows: sparse.csr_array, columns: Columns, width: int) -> sparse.csr_array:
    """The matrix with column i moved to `columns[i]`, or dropped where that is -1."""
    moved = columns.take(rows.indices)
    kept = np.flatnonzero(moved >= 0)
    starts = np.searchsorted(kept, rows.indptr).astype(np.int32)
    return sparse.csr_array((rows.data.take(kept), moved.take(kept), starts), shape=(rows.shape[0], width))
