"""Texts as TF-IDF, quickly enough for 50,000 abstracts."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import count

import numpy as np
import numpy.typing as npt
from scipy import sparse

Numbers = npt.NDArray[np.int64]
Terms = Callable[[Sequence[str], dict[str, int]], tuple[Numbers, Numbers]]  # the row and column of each occurrence

# Six letters stand in for a stem in any language. Chinese and Japanese have no spaces, so each character is a word.
_STEM = re.compile(r"([\u3040-\u9fff]|\w\w{1,5})(?:(?<![\u3040-\u9fff])\w*)?")
_WORD = re.compile(r"[\u3040-\u9fff]|\w{2,}")
_PIECE = 4
_SINGLES, _COLUMNS = 2**19, 2**22  # pairs are hashed into the columns after those of single terms
_SINGLE_OVER_PAIR = 1.4
_AT_ONCE = 2000


def stems_and_pairs(texts: Sequence[str], ids: dict[str, int]) -> tuple[Numbers, Numbers]:
    rows, stems = _numbered(texts, lambda text: _STEM.findall(text.lower()), ids)
    paired = rows[1:] == rows[:-1]
    pairs = _SINGLES + (stems[:-1] * 1_000_003 + stems[1:])[paired] % (_COLUMNS - _SINGLES)
    return np.append(rows, rows[1:][paired]), np.append(stems, pairs)


def word_pieces(texts: Sequence[str], ids: dict[str, int]) -> tuple[Numbers, Numbers]:
    """Runs of four characters. Titles share few whole words, but "hyperglycaemia" has much of "glycemic"."""

    def pieces(text: str) -> list[str]:
        words = [f" {word} " for word in _WORD.findall(text.lower())]
        return [word[at : at + _PIECE] for word in words for at in range(max(len(word) - _PIECE, 0) + 1)]

    return _numbered(texts, pieces, ids)


def tf_idf(texts: Sequence[str], terms: Terms, weight: float) -> sparse.csr_array:
    """A row for each text, of squared length `weight` before the terms that no other text has are left out.

    Those match nothing, but count in the length: a text that is mostly about other things is less like any other.
    """
    ids: dict[str, int] = defaultdict(count().__next__)
    parts = [_counts(texts[at : at + _AT_ONCE], terms, ids) for at in range(0, len(texts), _AT_ONCE)]
    having = np.zeros(_COLUMNS, dtype=np.int32)
    for part in parts:
        np.add.at(having, part.indices, 1)
    rarity = 1 + np.log((1 + len(texts)) / (1 + having), dtype=np.float32)
    rarity[:_SINGLES] *= _SINGLE_OVER_PAIR
    shared = having > 1
    column = np.cumsum(shared, dtype=np.int32)
    for at, part in enumerate(parts):
        part.data = (1 + np.log(part.data)) * rarity[part.indices]
        lengths = np.sqrt(part.power(2).sum(axis=1) / weight)
        part.data *= shared[part.indices] / np.repeat(lengths, np.diff(part.indptr))
        part.eliminate_zeros()
        shape = part.shape[0], int(column[-1]) + 1
        parts[at] = sparse.csr_array((part.data.copy(), column[part.indices], part.indptr), shape=shape)
    return sparse.vstack(parts, format="csr")


def _numbered(texts: Sequence[str], split: Callable[[str], list[str]], ids: dict[str, int]) -> tuple[Numbers, Numbers]:
    found = [np.fromiter(map(ids.__getitem__, split(text)), dtype=np.int64) for text in texts]
    return np.repeat(np.arange(len(texts)), list(map(len, found))), np.concatenate(found) % _SINGLES


def _counts(texts: Sequence[str], terms: Terms, ids: dict[str, int]) -> sparse.csr_array:
    rows, columns = (each.astype(np.int32) for each in terms(texts, ids))
    return sparse.csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=(len(texts), _COLUMNS))
