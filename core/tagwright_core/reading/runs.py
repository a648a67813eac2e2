"""docling-parse's words, cut where their type changes.

It joins an exponent or a maths font's sign to its neighbour, so that 10⁶ would be 106.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from tagwright_core.reading.spelling import is_accent
from tagwright_core.reading.symbols import is_maths_font

# Not "mg" or "lmol", which may have a μ from a maths font.
_PLAIN_WORD = re.compile(r"(?!.mol)\(?[^\W\d_][a-zà-öø-ýÿ]{2,}(-[a-z]*)?[.,;:)]?|[A-Za-kn-z][a-z][.,]?")
_REACH = 12  # points between a word's corner and its first letter's
_SPARE_LETTERS = 40  # that belong to no word, such as a run of spaces


def runs_of(decoder: Any) -> Iterator[tuple[str, Any, Any]]:
    """Each run's text, with the cells that begin and end it."""
    letters = decoder.get_char_cells()
    # Fetching every letter would add a tenth to a page's time. They come in the words' order, so it is enough to count.
    expected = passed = 0
    for word in decoder.get_word_cells():
        text = word.text
        if _may_be_mixed(text, word.font_name) and (found := _letters_of(word, letters, expected, passed)):
            own, expected, passed = found[0], found[1] + 1, 1
            if len(runs := _in_one_type(own)) > 1:
                yield from (("".join([letter.text for letter in run]), run[0], run[-1]) for run in runs)
                continue
        else:
            expected, passed = expected + len(text) + 1, passed + 1
        yield text, word, word


@lru_cache(maxsize=2**14)
def _may_be_mixed(text: str, font: str) -> bool:
    return len(text) > 1 and (not _PLAIN_WORD.fullmatch(text) or is_maths_font(font))


def _letters_of(word: Any, letters: Any, expected: int, passed: int) -> tuple[list[Any], int] | None:
    """With the index after them. Each word passed may lack its space or hold a ligature, so the count may be off."""
    text, x, y, count = word.text, word.r_x0, word.r_y0, len(letters)
    for distance in range(4 * passed + _SPARE_LETTERS):
        for start in (expected - distance, expected + distance + 1):
            if not 0 <= start < count or not text.startswith((first := letters[start]).text or " "):
                continue
            if abs(first.r_x0 - x) + abs(first.r_y0 - y) < _REACH:
                own, spelt = [first], first.text
                while len(spelt) < len(text) and start + len(own) < count:
                    own.append(letters[start + len(own)])
                    spelt += own[-1].text
                if spelt == text:
                    return own, start + len(own)
    return None


def _in_one_type(letters: list[Any]) -> list[list[Any]]:
    first = letters[0]
    along_x = abs(first.r_x3 - first.r_x0) < abs(first.r_y3 - first.r_y0)
    types = [(letter.font_name, letter.r_y0 if along_x else letter.r_x0) for letter in letters]
    if len(set(types)) == 1:
        return [letters]
    runs = [[first]]
    for (last, letter), (one, other) in zip(pairwise(letters), pairwise(types), strict=True):
        if (
            (one[0] != other[0] or abs(one[1] - other[1]) > 0.5)
            and not is_accent(last.text)
            and not is_accent(letter.text)
        ):
            runs.append([])
        runs[-1].append(letter)
    return runs
