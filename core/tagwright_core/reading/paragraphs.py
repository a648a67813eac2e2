"""From lines in reading order to pieces: stretches of lines in one type, with no break between them."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from tagwright_core.reading.lines import Line
from tagwright_core.reading.pages import Style
from tagwright_core.reading.vocabulary import CAPTION, SECTION_NUMBER, ends_sentence, is_prose, role_of

_LIST_ITEM = re.compile(r"[•·▪◦●■–*-] |\[\d+\] |\(?\d{1,3}[.)] ")


class Typography:
    """The body's type, and the usual distance between lines of each size."""

    def __init__(self, lines: list[Line]) -> None:
        prose = [line for line in lines if is_prose(line.text, 6) and not line.is_row] or lines
        styles: Counter[Style] = Counter()
        for line in prose:
            styles[line.style] += len(line.text)
        self.body = styles.most_common(1)[0][0]
        drops: dict[int, Counter[float]] = defaultdict(Counter)
        for above, below in pairwise(lines):
            if (drop := above.drop_to(below)) and same_size(above.size, below.size) and len(above.words) > 5:
                drops[round(below.size)][round(drop * 2) / 2] += 1 if ends_sentence(above.text) else 5
        self._leading = {size: seen.most_common(1)[0][0] for size, seen in drops.items() if seen.total() >= 15}

    def leading(self, size: float) -> float:
        body = self._leading.get(round(self.body.size), 1.2 * self.body.size)
        return self._leading.get(round(size), size * max(1.25, body / self.body.size))

    def is_small(self, size: float) -> bool:
        return size < 0.94 * self.body.size


class Piece:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.first, self.last = lines[0], lines[-1]
        self.text = " ".join(line.text for line in lines)
        self.styles: Counter[Style] = Counter()
        for line in lines:
            self.styles.update(line.styles)
        self.style = self.styles.most_common(1)[0][0]
        self.word_count = self.text.count(" ") + 1
        self.is_caption = bool(CAPTION.match(self.text))
        self.is_table = sum(line.is_row for line in lines) > len(lines) / 2


def same_size(one: float, other: float) -> bool:
    return abs(one - other) <= 0.06 * max(one, other)


def pieces_of(lines: list[Line], typography: Typography) -> list[Piece]:
    """Cuts eagerly, so that every heading is a piece; paragraphs that were cut by mistake are joined again later."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and not _breaks(groups[-1], line, typography):
            groups[-1].append(line)
        else:
            groups.append([line])
    return [Piece(group) for group in groups]


def _breaks(group: list[Line], line: Line, typography: Typography) -> bool:
    last = group[-1]
    drop = last.drop_to(line)
    if drop is None or drop > 1.15 * typography.leading(line.size) + 0.5 or not same_size(last.size, line.size):
        return True
    if last.is_row and line.is_row:
        return False
    if _changes_type(last, line):
        return True
    short = last.right < max(line.right, *(each.right for each in group[-3:])) - 2 * last.size
    if len(group) == 1 and not line.text[0].islower():
        if role_of(last.text) and len(last.words) <= 4:
            return True
        if short and last.text.isupper() and not line.text.isupper():
            return True
    if SECTION_NUMBER.match(line.text) and SECTION_NUMBER.match(group[0].text) and len(group) < 3:
        return True
    if not ends_sentence(last.text):
        return short and bool(_LIST_ITEM.match(line.text) or CAPTION.match(line.text))
    indented = line.left > last.left + 0.6 * line.size
    return short or indented or bool(_LIST_ITEM.match(line.text) or role_of(line.text))


def _changes_type(above: Line, below: Line) -> bool:
    """Whether one of the lines is wholly in a type that the other one hardly has."""
    if above.style.font == below.style.font:
        return False
    if above.style.bold and below.style.bold and above.style.italic != below.style.italic:
        return bool(SECTION_NUMBER.match(below.text)) or _share(above, below) + _share(below, above) == 0
    return _share(above, below) < 0.15 or _share(below, above) < 0.15


def _share(line: Line, other: Line) -> float:
    return sum(count for style, count in line.styles.items() if style.font == other.style.font) / sum(
        line.styles.values()
    )
