"""From a page's words to its lines."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

from tagwright_core.reading.pages import Page, Style, Word
from tagwright_core.reading.spelling import touches


class Line:
    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.style = words[0].style
        self.styles: dict[Style, int] = {}
        for _, run in groupby(words, key=lambda word: id(word.style)):
            alike = list(run)
            self.styles[alike[0].style] = self.styles.get(alike[0].style, 0) + sum([len(word.text) for word in alike])
        if len(self.styles) > 1:
            self.style = max(self.styles, key=self.styles.__getitem__)
        self.size = self.style.size
        self.page = words[0].page
        self.left, self.right = words[0].left, max([word.right for word in words])
        self.baseline = next(word.baseline for word in words if word.style is self.style)
        self.text = words[0].text + "".join([b.text if touches(a, b) else f" {b.text}" for a, b in pairwise(words)])

    @cached_property
    def is_row(self) -> bool:
        """A row of a table has wide gaps. One after the first word may only follow a number or a bullet."""
        gaps = [b.left - a.right for a, b in pairwise(self.words)]
        wide = [gap for gap in gaps[1 if len(self.words[0].text) < 8 else 0 :] if gap > 1.3 * self.size]
        justified = len(wide) > 2 and max(wide) - min(wide) < 0.3 and self.text.islower()
        return bool(wide) and not justified

    def overlaps(self, other: "Line") -> bool:
        return self.page == other.page and self.left < other.right and other.left < self.right

    def drop_to(self, other: "Line") -> float | None:
        """The distance down to another line of the same column."""
        return other.baseline - self.baseline if self.overlaps(other) and other.baseline > self.baseline else None


def drawn_lines(page: Page) -> list[Line]:
    """In the order they are drawn, without line numbers. One may run across the columns of a table or of the page."""
    rows: list[list[Word]] = []
    anchor: Word | None = None
    for word in _join_drop_capitals(_without_line_numbers(page.words)):
        if anchor and _follows(anchor, rows[-1][-1], word):
            rows[-1].append(word)
            anchor = word if word.style.size > anchor.style.size else anchor
        else:
            rows.append([word])
            anchor = word
    return [Line(row) for row in _fill_gaps(rows)]


def in_columns(lines: list[Line]) -> list[Line]:
    """Each line within one column of the page."""
    known = {(id(line.words[0]), len(line.words)): line for line in lines}
    rows = _split_at_gutters([line.words for line in lines])
    return [known.get((id(row[0]), len(row))) or Line(row) for row in rows]


def _follows(anchor: Word, last: Word, word: Word) -> bool:
    size = max(anchor.style.size, word.style.size)
    return abs(word.baseline - anchor.baseline) < 0.55 * size and word.left > last.left - size / 2


def _without_line_numbers(words: list[Word]) -> list[Word]:
    """Line numbers count up in even steps, in a margin where nothing else stands."""
    numbers: list[Word] = []
    others: list[Word] = []
    for word in words:
        (numbers if word.text.isdecimal() and len(word.text) < 5 else others).append(word)
    if len(numbers) < 3 or not others:
        return words
    spare = len(others) // 25  # a running head may reach into the margin
    left, right = sorted(w.left for w in others)[spare], sorted(w.right for w in others)[-1 - spare]
    dropped: set[int] = set()
    for margin in ([w for w in numbers if w.right < left], [w for w in numbers if w.left > right]):
        margin.sort(key=lambda word: word.baseline)
        steps = [(a, b) for a, b in pairwise(margin) if int(b.text) - int(a.text) in (1, 5)]
        close = [(a, b) for a, b in steps if b.baseline - a.baseline < 40 * (int(b.text) - int(a.text))]
        if len(close) >= max(2, 0.6 * len(margin)):
            dropped |= {id(word) for word in margin}
    return [word for word in words if id(word) not in dropped]


def _join_drop_capitals(words: list[Word]) -> list[Word]:
    joined: list[Word] = []
    for word in words:
        last = joined[-1] if joined else None
        if (
            last
            and len(last.text) == 1
            and last.text.isupper()
            and last.style.size > 2 * word.style.size
            and -word.style.size < word.left - last.right < word.style.size
            and 0 < last.baseline - word.baseline < last.style.size
        ):
            joined[-1] = replace(word, text=last.text + word.text, left=last.left)
        else:
            joined.append(word)
    return joined


def _fill_gaps(rows: list[list[Word]]) -> list[list[Word]]:
    """Some PDFs draw a line's italic words, minus signs or raised marks after the rest of the paragraph."""
    levels: dict[int, list[list[Word]]] = defaultdict(list)
    for row in rows:
        at = round(max(row[:3], key=lambda word: word.style.size).baseline)
        level = levels[at]
        hosts = [other for other in level[-16:] if other and _interlock(other, row)]
        if not hosts and all(len(word.text) < 4 for word in row):
            size = row[0].style.size
            near = (other for step in range(-1, round(0.8 * size)) for other in levels[at + step][-16:] if other)
            hosts = [
                o
                for o in near
                if (o[0].style.size > 1.1 * size or abs(o[0].baseline - at) < 1.5) and _interlock(o, row)
            ][:1]
        for host in hosts[1:]:
            row += host
            host.clear()
        if hosts:
            hosts[0][:] = sorted(hosts[0] + row, key=lambda word: word.left)
            row.clear()
        else:
            level.append(row)
    return [row for row in rows if row]


def _interlock(one: list[Word], other: list[Word]) -> bool:
    gap = min(max(a.left - b.right, b.left - a.right) for a in one for b in (other[0], other[-1]))
    return -1 < gap < 0.45 * min(one[0].style.size, other[0].style.size)


def _split_at_gutters(rows: list[list[Word]]) -> list[list[Word]]:
    """Some PDFs draw across the columns, a line of each in turn."""
    starts: dict[int, list[float]] = defaultdict(list)
    for row in rows:
        gaps = [i for i in range(1, len(row)) if row[i].left - row[i - 1].right > row[i].style.size]
        for before, at, after in zip([0, *gaps], gaps, [*gaps[1:], len(row)], strict=False):
            if at - before >= 4 and after - at >= 4:
                starts[round(row[at].left / 4)].append(row[at].left)
    lefts = max(starts.values(), key=len, default=[])
    if len(lefts) < 6:
        return rows
    gutter = min(lefts) - 2
    left: list[list[Word]] = []
    right: list[list[Word]] = []
    for row in rows:
        at = next((i for i, word in enumerate(row) if word.left >= gutter), len(row))
        if 0 < at < len(row) and row[at].left - row[at - 1].right < 0.8 * row[at].style.size:
            at = len(row)  # it spans both columns
        left.append(row[:at])
        right.append(row[at:])
    return [row for side in (left, right) for row in _split_at_gutters([each for each in side if each])]
