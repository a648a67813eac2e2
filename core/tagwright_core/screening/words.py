"""Texts as weighted words and pairs of words, quickly enough for 50,000 abstracts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from scipy import sparse

# Six letters stand in for a stem in any language. Chinese and Japanese have no spaces, so each character is a word.
_STEM = re.compile(r"([\u3040-\u9fff]|\w\w{1,5})(?:(?<![\u3040-\u9fff])\w*)?")
_WORDS, _COLUMNS = 2**19, 2**22  # pairs are hashed into the columns after those of words
_WORD_OVER_PAIR = 1.4
_AT_ONCE = 2000


def weighted_words(texts: Sequence[str], weight: float) -> sparse.csr_array:
    """A row of TF-IDF for each text, of squared length `weight`. A term that only one text has is left out."""
    ids: dict[str, int] = defaultdict(count().__next__)
    parts = [_counts(texts[at : at + _AT_ONCE], ids) for at in range(0, len(texts), _AT_ONCE)]
    having = np.zeros(_COLUMNS, dtype=np.int32)
    for part in parts:
        np.add.at(having, part.indices, 1)
    shared = np.flatnonzero(having > 1)
    rarity = np.zeros(_COLUMNS, dtype=np.float32)
    rarity[shared] = (1 + np.log((1 + len(texts)) / (1 + having[shared]))) * np.where(
        shared < _WORDS, _WORD_OVER_PAIR, 1
    )
    column = np.cumsum(having > 1, dtype=np.int32) - 1
    for at, part in enumerate(parts):
        part.data = (1 + np.log(part.data)) * rarity[part.indices]
        part.eliminate_zeros()
        lengths = np.sqrt(part.power(2).sum(axis=1) / weight)
        data = part.data / np.repeat(lengths, np.diff(part.indptr))
        parts[at] = sparse.csr_array((data, column[part.indices], part.indptr), shape=(part.shape[0], len(shared) + 1))
    return sparse.vstack(parts, format="csr")


def _counts(texts: Sequence[str], ids: dict[str, int]) -> sparse.csr_array:
    stems = [np.fromiter(map(ids.__getitem__, _STEM.findall(text.lower())), dtype=np.int64) for text in texts]
    words, rows = np.concatenate(stems), np.repeat(np.arange(len(texts)), list(map(len, stems)))
    paired = rows[1:] == rows[:-1]
    pairs = _WORDS + (words[:-1] * 1_000_003 + words[1:])[paired] % (_COLUMNS - _WORDS)
    places = np.append(rows, rows[1:][paired]).astype(np.int32), np.append(words % _WORDS, pairs).astype(np.int32)
    return sparse.csr_array((np.ones(len(places[0]), dtype=np.float32), places), shape=(len(texts), _COLUMNS))
