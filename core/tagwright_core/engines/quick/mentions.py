"""Where a paper uses names that are known."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tagwright_core.synonyms import spelling_key

_WORD = re.compile(r"[^\W\d_]+|\d+")
_WITHIN_A_NAME = re.compile(r"[-\u2010-\u2015_/@'’]?\s?")
_VARIANT = re.compile(r"(?:[-@]\d{1,3}|[1-4]|-[A-Z]{1,2}\d?)(?!\w|\.\d)|\+\+")  # as in ROUGE-L and recall@10


class Mention(NamedTuple):
    passage: int
    start: int
    end: int  # after the variant's ending, if it has one
    is_variant: bool


def name_key(name: str) -> str:
    return "".join(map(spelling_key, _WORD.findall(name)))


class NameFinder:
    def __init__(self, keys: Iterable[str]) -> None:
        self._keys = set(keys)
        self._beginnings = {key[:length] for key in self._keys for length in range(1, len(key) + 1)}

    def find(self, passages: Sequence[str]) -> dict[str, list[Mention]]:
        found: dict[str, list[Mention]] = defaultdict(list)
        for number, text in enumerate(passages):
            for key, start, end in self._longest(text):
                variant = _VARIANT.match(text, end)
                if variant or not text[end : end + 1].isalnum():
                    found[key].append(Mention(number, start, variant.end() if variant else end, bool(variant)))
        return found

    def _longest(self, text: str) -> Iterator[tuple[str, int, int]]:
        words = list(_WORD.finditer(text))
        taken = 0
        for first, word in enumerate(words):
            if word.start() < taken:
                continue
            key, best = "", None
            for at in range(first, len(words)):
                key += spelling_key(words[at][0])
                apart = at > first and not _WITHIN_A_NAME.fullmatch(text, words[at - 1].end(), words[at].start())
                if apart or key not in self._beginnings:
                    break
                best = (key, word.start(), words[at].end()) if key in self._keys else best
            if best:
                taken = best[2]
                yield best
