"""When two names, as people type them, are the same name."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

SAME_TEXT = 0.5  # the word overlap from which two texts count as one answer
# Variation selectors, zero-width spaces and byte-order marks: invisible, and added freely by keyboards.
_INVISIBLE = dict.fromkeys([*range(0xFE00, 0xFE10), 0x200B, 0x2060, 0xFEFF])


def tidy(name: str) -> str:
    """The name as it is shown: one form of each accent, single spaces, nothing invisible."""
    return " ".join(unicodedata.normalize("NFC", name.translate(_INVISIBLE)).split())


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """The name as it is compared."""
    return unicodedata.normalize("NFC", tidy(name).casefold())


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.0) -> str | None:
    """The choice that was most likely meant. One that holds all the name's words beats one that only looks alike."""
    by_folded = {fold(choice): choice for choice in choices}
    words = set(re.findall(r"\w+", fold(name)))
    holding = [each for each in by_folded if words and words <= set(re.findall(r"\w+", each))]
    matches = difflib.get_close_matches(fold(name), holding, n=1, cutoff=cutoff)
    matches = matches or difflib.get_close_matches(fold(name), by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


@lru_cache(maxsize=20_000)
def words_of(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", text.casefold()))


def word_overlap(one: str, other: str) -> float:
    """The F1 of two texts' words, from 0 to 1."""
    ours, theirs = words_of(one), words_of(other)
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)
