"""Finding a quote in a paper, and on its pages."""

import unicodedata
from functools import lru_cache

import numpy as np
import numpy.typing as npt

from tagwright_core.paper import Evidence, Paper, Place, Rect, Section
from tagwright_core.tables import header_above, whole_rows

_SHORTEST_QUOTE = 8  # letters and digits; anything shorter occurs by chance


def evidence_at(paper: Paper, section: Section, start: int, end: int) -> Evidence:
    """The evidence for `section.text[start:end]`."""
    places, header = _places(paper, section, start, end), header_above(section.text, start)
    return Evidence(section.text[start:end], section.heading, paper.text_version, places, header)


def find_quote(paper: Paper, quote: str) -> Evidence | None:
    """Matches letters and digits only, since models and PDF parsers both alter quotes, hyphens and spacing."""
    wanted = quote.translate(_FOLDED)
    if len(wanted) < _SHORTEST_QUOTE:
        return None
    for section in [*paper.parts(appendices=True), Section("Title", paper.title)]:
        if (found := _letters(section.text).find(wanted)) >= 0:
            offsets = _offsets(section.text)
            start, end = int(offsets[found]), int(offsets[found + len(wanted) - 1]) + 1
            while end < len(section.text) and unicodedata.category(section.text[end]).startswith("M"):
                end += 1  # an accent belongs to the letter before it
            return evidence_at(paper, section, *whole_rows(section.text, start, end))
    return None


def skeleton(text: str) -> tuple[str, npt.NDArray[np.int32]]:
    """A text's letters and digits without case or accents, and the offset that each came from."""
    return text.translate(_FOLDED), _offsets(text)


class _Folded(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", chr(code)).casefold()))
        return self[code]


_FOLDED = _Folded()


@lru_cache(maxsize=1024)  # the sections of the papers being coded at one time
def _letters(text: str) -> str:
    return text.translate(_FOLDED)


@lru_cache(maxsize=128)
def _offsets(text: str) -> npt.NDArray[np.int32]:
    codes, which = np.unique(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"), return_inverse=True)
    lengths = np.array([len(_FOLDED[code]) for code in codes.tolist()], np.intp)
    return np.repeat(np.arange(len(text), dtype=np.int32), lengths[which])


def _places(paper: Paper, section: Section, start: int, end: int) -> tuple[Place, ...]:
    if (boxes := section.boxes) is None or not len(boxes.spans):
        return ()
    if (start, end) not in boxes.placed:
        inside = (boxes.spans[:, 0] < end) & (boxes.spans[:, 1] > start)
        words = boxes.rects[inside].astype(float)
        boxes.placed[start, end] = _places_of_words(boxes.pages[inside].tolist(), words, paper.page_heights)
    return boxes.placed[start, end]


def _places_of_words(numbers: list[int], words: npt.NDArray[np.float64], tops: tuple[float, ...]) -> tuple[Place, ...]:
    lines: dict[int, list[Rect]] = {}
    last = (0.0, 0.0, 0.0, 0.0)
    for page, word, (x1, y1, x2, y2) in zip(numbers, words.tolist(), words.round(2).tolist(), strict=True):
        rects = lines.setdefault(page, [])
        if rects and _adjoins(rects[-1], last, word):
            line = rects.pop()
            x1, y1, x2, y2 = min(line[0], x1), min(line[1], y1), max(line[2], x2), max(line[3], y2)
        rects.append((x1, y1, x2, y2))
        last = word
    return tuple(
        Place(page, tuple(rects), max(0.0, tops[page - 1] - rects[0][3]) if page <= len(tops) else 0.0)
        for page, rects in lines.items()
    )


def _adjoins(line: Rect, last: Rect, word: Rect) -> bool:
    """Whether a word extends the line that `last` ends. On a rotated page, lines run along y."""
    for along, across in ((0, 1), (1, 0)):
        thickness = word[across + 2] - word[across]
        off_centre = abs(line[across] + line[across + 2] - word[across] - word[across + 2]) / 2
        gap = max(word[along] - last[along + 2], last[along] - word[along + 2])
        as_thick = abs(line[across + 2] - line[across] - thickness) < 0.05 * thickness
        # Across the page, a raised or smaller word is still on the line; along it, only the same type is.
        tallest = max(thickness, line[3] - line[1] if line[2] - line[0] > 1.5 * (line[3] - line[1]) else 0)
        level = off_centre < 0.5 * tallest if along == 0 else off_centre < 0.02 * thickness and as_thick
        if level and -thickness / 2 <= gap <= 2 * thickness:
            return True
    return False
