"""From the phrases of a table to its rows, columns and header."""

import re
from bisect import bisect
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

import numpy as np

from tagwright_core.reading.blocks import Block, table_block
from tagwright_core.reading.lines import Line
from tagwright_core.reading.pages import Rule, Word
from tagwright_core.reading.spanning import with_labels_repeated
from tagwright_core.reading.spelling import Speller

_NUMBER = re.compile(r"[^\w(\[]{0,3}\d[^A-Za-z]*([a-zKM]|to [^A-Za-z]*)?")
_SHORT_VALUE = re.compile(r"[-–—+]|N[A-Z]|N/A")
_YEAR = re.compile(r"(19|20)\d\d")
_UNFINISHED = re.compile(r"(\w-|[,;/&(±]|\b(of|and|or|the|an?|in|on|at|to|for|with|by|per|from|de|da|do|e|y))$")


class Phrase(Line):
    """The part of a line that lies in one cell."""

    def __init__(self, line: Line, words: list[Word], order: int) -> None:
        if len(words) == len(line.words):
            vars(self).update(vars(line))  # most lines are one phrase
        else:
            super().__init__(words)
        self.order = order  # in which it is drawn


Row = list[list[Phrase]]
"""For each column, the cell's lines."""


@dataclass(eq=False)
class Grid:
    rows: list[Row]
    header_rows: int
    drawn_by_rows: bool

    def __post_init__(self) -> None:
        phrases = [phrase for row in self.rows for cell in row for phrase in cell]
        self.words = [word for phrase in phrases for word in phrase.words]
        self.left, self.right = min(each.left for each in phrases), max(each.right for each in phrases)
        self.top, self.bottom = min(each.baseline for each in phrases), max(each.baseline for each in phrases)

    def continue_from(self, earlier: "Grid") -> None:
        """Takes the header of the table that this one carries on from the page before."""
        follows = self.words[0].page == earlier.words[0].page + 1 and len(self.rows[0]) == len(earlier.rows[0])
        if follows and not self.header_rows:
            self.rows, self.header_rows = earlier.rows[: earlier.header_rows] + self.rows, earlier.header_rows

    def block(self, speller: Speller) -> Block:
        cells = [[speller.join(phrase.words for phrase in cell) for cell in row] for row in self.rows]
        return table_block(cells, self.header_rows)


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def bands_of(phrases: list[Phrase]) -> list[list[Phrase]]:
    """The phrases on each baseline, from the top left."""
    bands: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.baseline):
        if bands and phrase.baseline - bands[-1][0].baseline < 0.4 * phrase.size:
            bands[-1].append(phrase)
        else:
            bands.append([phrase])
    return [sorted(band, key=lambda phrase: phrase.left) for band in bands]


def is_ruled(rules: list[Rule], above: list[Phrase], below: list[Phrase]) -> bool:
    return any(_is_over(rule, phrase) for rule in _rules_between(rules, above, below) for phrase in below)


def _rules_between(rules: list[Rule], above: list[Phrase], below: list[Phrase]) -> list[Rule]:
    top, bottom = above[0].baseline + 0.1 * above[0].size, below[0].baseline - 0.4 * below[0].size
    return rules[bisect(rules, (top,)) : bisect(rules, (bottom,))]


def _is_over(rule: Rule, phrase: Phrase) -> bool:
    return rule.left < phrase.left + 3 and rule.right > phrase.right - 3


def column_edges(bands: list[list[Phrase]]) -> list[float]:
    """The places where more lines have a gap than run across, the clearest first."""
    rows = [band for band in bands if len(band) > 1]
    gaps = np.array([(a.right, b.left) for band in rows for a, b in pairwise(band) if a.right < b.left]).reshape(-1, 2)
    spans = np.array([(phrase.left, phrase.right) for band in rows for phrase in band]).reshape(-1, 2)
    places = np.unique(np.concatenate([gaps[:, 1] - 1, gaps[:, 0] + 1]).round())[::-1, None]
    across = ((spans[:, 0] < places) & (places < spans[:, 1])).sum(axis=1)
    inside = (gaps[:, 0] < places) & (places < gaps[:, 1])
    edges: list[float] = []
    while inside.any():
        # On a tie the rightmost place wins, which leaves room for a cell's longer lines.
        best = int((scores := inside.sum(axis=1) - across).argmax())
        if scores[best] <= 0:
            break
        edges.append(float(places[best, 0]))
        inside = inside[:, ~inside[best]]
    return sorted(edges)


def grid_of(bands: list[list[Phrase]], rules: list[Rule]) -> Grid | None:
    if not (edges := column_edges(bands)):
        return None
    edges = sorted(edges + _channels(edges, bands))
    gaps = _gaps(edges, bands)
    lines = [
        _in_columns(band, [_beside(band, edge, *gap) for edge, gap in zip(edges, gaps, strict=True)]) for band in bands
    ]
    by_rows = _is_drawn_by_rows([phrase for band in bands for phrase in band])
    starts = _Rows(bands, lines, rules, by_rows).starts()
    rows = [
        [[phrase for line in lines[start:end] for phrase in line[column]] for column in range(len(edges) + 1)]
        for start, end in pairwise([*starts, len(bands)])
    ]
    ruled = [index for index, at in enumerate(starts) if at and is_ruled(rules, bands[at - 1], bands[at][:1])]
    header_rows = _header_rows(rows, ruled)
    for index in range(header_rows - 1):
        _spread(rows[index], rows[header_rows - 1], rules)
    return Grid(rows[:header_rows] + with_labels_repeated(rows[header_rows:]), header_rows, by_rows)


def _channels(edges: list[float], bands: list[list[Phrase]]) -> list[float]:
    """Further edges, between columns whose cells are centred on their rows and so never share a line."""
    phrases = sorted((phrase for band in bands for phrase in band), key=lambda phrase: phrase.left)
    found = []
    for _, group in groupby(phrases, key=lambda phrase: bisect(edges, phrase.left + 1)):
        column = list(group)
        reached = list(accumulate((phrase.right for phrase in column), max))
        clear = (at for at in range(3, len(column) - 2) if column[at].left - reached[at - 1] > column[at].size)
        found += [column[at].left - 1 for at in clear]
    return found


def _gaps(edges: list[float], bands: list[list[Phrase]]) -> list[tuple[float, float]]:
    """The space around each edge that the full rows leave empty."""
    full = [band for band in bands if [bisect(edges, phrase.left + 1) for phrase in band] == [*range(len(edges) + 1)]]
    if not full:
        return [(edge, edge) for edge in edges]
    return [(max(b[at].right for b in full), min(b[at + 1].left for b in full)) for at in range(len(edges))]


def _beside(band: list[Phrase], edge: float, left: float, right: float) -> float:
    """The edge for one line. A header that is centred in the gap between short cells joins the nearer column."""
    inside = [phrase for phrase in band if left < phrase.left and phrase.right < right]
    if len(inside) != 1:
        return edge
    phrase = inside[0]
    return phrase.right + 0.5 if phrase.left - left < right - phrase.right else phrase.left - 0.5


def _is_drawn_by_rows(phrases: list[Phrase]) -> bool:
    """Or else the pen goes back from the bottom to the top, as it does between the columns of a page."""
    levels = [phrase.baseline for phrase in sorted(phrases, key=lambda phrase: phrase.order)]
    height = max(levels) - min(levels)
    return all(above - below < 0.8 * height for above, below in pairwise(levels))


def _in_columns(band: list[Phrase], edges: list[float]) -> Row:
    """Cells that stand so close that they came as one phrase are parted."""
    row: Row = [[] for _ in range(len(edges) + 1)]
    for phrase in band:
        words = phrase.words
        cuts = [
            index + 1
            for index, (a, b) in enumerate(pairwise(words))
            if bisect(edges, (a.left + a.right) / 2) != bisect(edges, (b.left + b.right) / 2)
            and b.left - a.right > (0.2 if is_number(a.text) and is_number(b.text) else 0.45) * phrase.size
        ]
        for start, end in pairwise([0, *cuts, len(words)]):
            part = Phrase(phrase, words[start:end], phrase.order) if cuts else phrase
            first, last = bisect(edges, part.left + 1), bisect(edges, part.right - 1)
            # One that only reaches a little into the column before it does not belong there.
            if first < last and (row[first] or edges[first] - part.left < 0.3 * (part.right - part.left) * bool(first)):
                first += 1
            row[first].append(part)
    return row


class _Rows:
    """Tells the lines that begin a row from those on which its cells go on."""

    def __init__(self, bands: list[list[Phrase]], lines: list[Row], rules: list[Rule], by_rows: bool) -> None:
        self._bands, self._lines, self._rules, self._by_rows = bands, lines, rules, by_rows
        self._drops = [0, *((b[0].baseline - a[0].baseline) / b[0].size for a, b in pairwise(bands))]
        self._ruled = [False, *(is_ruled(rules, a, b) for a, b in pairwise(bands))]
        self._widths = [
            max((p.right - p.left for line in lines for p in line[i]), default=0) for i in range(len(lines[0]))
        ]
        # Where cells are centred on their rows, a cell's own lines have others between them.
        columns = ([cell[0] for cell in column if cell] for column in zip(*lines, strict=True))
        within = [(b.baseline - a.baseline) / b.size for column in columns for a, b in pairwise(column)]
        self._tight = min((drop for drop in (*self._drops, *within) if drop > 0.85), default=0) + 0.12
        self._all_ruled = self._parts_rows(self._ruled)
        self._spaced = self._tight < 1.6 and self._parts_rows([drop > self._tight for drop in self._drops])

    def _parts_rows(self, marks: list[bool]) -> bool:
        """Whether a mark, such as a rule or extra space, comes between all rows and not only between groups of them."""
        body = self._lines[marks.index(True) if True in marks[:5] else 1 :]
        tops = [next((cell[0].text for cell in column if cell), "X") for column in zip(*body, strict=True)]

        def begins_row(line: Row) -> bool:
            # A small letter says little in a column whose cells begin with one.
            goes_on = any(
                _goes_on(cell[0].text) and not _goes_on(top) for cell, top in zip(line, tops, strict=True) if cell
            )
            return _has_numbers(line) or (bool(line[0]) and any(line[1:]) and not goes_on)

        firsts = Counter(
            stretch for stretch, line in zip(accumulate(marks), self._lines, strict=True) if begins_row(line)
        )
        return sum(marks) > 1 and firsts.total() - len(firsts) <= 0.2 * firsts.total()

    def starts(self) -> list[int]:
        starts = [0]
        for index in range(1, len(self._lines)):
            row = [[p for line in self._lines[starts[-1] : index] for p in line[i]] for i in range(len(self._widths))]
            if not self._continues(row, index):
                starts.append(index)
        return starts

    def _continues(self, row: Row, index: int) -> bool:
        line, drop = self._lines[index], self._drops[index]
        pairs = [(above[-1], cell[0]) for above, cell in zip(row, line, strict=True) if above and cell]
        if self._ruled[index] or any(is_ruled(self._rules, [above], [below]) for above, below in pairs):
            return False
        stacked = [
            (a, b) for a, b in pairs if _is_value(a.text) and _is_value(b.text) and not _UNFINISHED.search(a.text)
        ]
        if any(is_number(phrase.text) for pair in stacked for phrase in pair) and (
            len(stacked) > 1 or line[0] or (len(pairs) == 1 and not self._all_ruled)
        ):
            return False  # whatever else is wrong, two rows' numbers never share a cell
        if _has_numbers(row) and self._leads_to_numbers(index):
            return False
        if drop < 0.85 or (self._all_ruled and drop < max(self._tight, 1.4)) or self._is_drawn_within(row, line):
            return True
        if line[0] and row[0] and line[0][0].style.bold != row[0][-1].style.bold:
            return False
        if self._spaced or drop > max(self._tight, 1.6):
            return drop <= self._tight
        if line[0] and row[0]:
            return self._label_goes_on(row, index)
        if any(_goes_on(below.text) or _UNFINISHED.search(above.text) for above, below in pairs):
            return True
        return all(
            above and self._is_full(above[-1], cell[0], at)
            for at, (above, cell) in enumerate(zip(row, line, strict=True))
            if cell
        )

    def _leads_to_numbers(self, index: int) -> bool:
        """Whether a label begins here whose numbers stand beside one of its later lines."""
        label = self._lines[index][0]
        if not label or _goes_on(label[0].text) or _has_numbers(self._lines[index]):
            return False
        for line in self._lines[index + 1 : index + 5]:
            if not line[0]:
                return False
            if not _goes_on(line[0][0].text) or _has_numbers(line):
                return _goes_on(line[0][0].text)
        return False

    def _label_goes_on(self, row: Row, index: int) -> bool:
        """Where neither rules nor spacing tell, the wording must."""
        label, above = self._lines[index][0][0], row[0][-1]
        wraps, alone = self._is_full(above, label, 0), len(self._bands[index]) == 1
        bare = not any(row[1:])  # no cell stands beside the label so far
        if bare and not alone and label.left > above.left + 2 and not _goes_on(label.text) and self._has_twin(index):
            return False  # the first row of a group
        if _UNFINISHED.search(above.text):
            return True
        if _goes_on(label.text):
            # A small letter says little in a table whose cells begin with one.
            opened = [cell[0].text for cell, more in zip(row, self._lines[index], strict=True) if cell and more]
            return (wraps and alone) if any(map(_goes_on, opened)) else (wraps or alone)
        if bare and not alone:  # the numbers may stand beside a label's later line
            return wraps and len(above.words) > 3 and abs(label.left - above.left) < 2 and above.text[-1] not in ":)"
        return wraps and alone and len(above.words) > 1 and not self._heads_group(index)

    def _has_twin(self, index: int) -> bool:
        """Whether the next line is a row whose label is indented as far."""
        left, following = self._lines[index][0][0].left, self._lines[index + 1 : index + 2]
        return any(line[0] and any(line[1:]) and abs(line[0][0].left - left) < 1 for line in following)

    def _is_drawn_within(self, row: Row, line: Row) -> bool:
        """Most programs draw a cell's further lines before they go on to the next cell."""
        latest = max(phrase.order for cell in row for phrase in cell)
        return self._by_rows and any(
            above and cell and cell[0].order == above[-1].order + 1 < latest
            for above, cell in zip(row, line, strict=True)
        )

    def _is_full(self, above: Phrase, below: Phrase, column: int) -> bool:
        """Whether the next word would not have fitted."""
        word = below.words[0]
        return above.right - above.left + word.right - word.left + 0.25 * above.size > self._widths[column]

    def _heads_group(self, index: int) -> bool:
        label, following = self._lines[index][0][0], self._lines[index + 1 : index + 2]
        return label.text.endswith(":") or any(line[0] and line[0][0].left > label.left + 2 for line in following)


def _has_numbers(row: Row) -> bool:
    cells = [cell for cell in row[1:] if cell]
    return 3 * sum(is_number(cell[0].text) for cell in cells) > len(cells)


def _is_value(text: str) -> bool:
    return is_number(text) or bool(_SHORT_VALUE.fullmatch(text))


def _goes_on(text: str) -> bool:
    return (text[0].islower() and not text[1:2].isupper()) or text[0] in "(["


def _header_rows(rows: list[Row], ruled: list[int]) -> int:
    """Down to the first rule, if no numbers come before it, and on while a header spans the columns below it.

    A table that is continued from another page may have none.
    """

    first = [cell[0] for cell in rows[0] if cell]
    set_apart = (ruled[:1] == [1] and 2 not in ruled) or first[-1].style.bold or _YEAR.fullmatch(first[-1].text)
    if _has_numbers(rows[0]) and rows[0][0] and not set_apart:
        return 0
    count = ruled[0] if ruled and ruled[0] <= 3 and not any(map(_has_numbers, rows[1 : ruled[0]])) else 1
    while count < min(3, len(rows) - 1) and not _has_numbers(rows[count]):
        if sum(map(bool, rows[count][1:])) <= sum(map(bool, rows[count - 1][1:])):
            break
        count += 1
    return count


def _spread(row: Row, below: Row, rules: list[Rule]) -> None:
    """Repeats a header over each column that it spans: those under its own rule, or those it is centred or set on."""
    columns = {at: (cell[0].left, cell[0].right) for at, cell in enumerate(below) if cell and at}
    own = [(at, cell) for at, cell in enumerate(row) if cell and at]
    in_groups = 2 * len(own) <= len(columns)
    middles = [(cell[0].left + cell[0].right) / 2 for _, cell in own]
    for index, (at, cell) in enumerate(own):
        if not below[at]:
            continue
        end = own[index + 1][0] if index + 1 < len(own) else len(row)
        start = max(column for column in range(at) if row[column] or not column) + 1
        free = [column for column in columns if start <= column < end]
        spans = [free[a : b + 1] for a in range(len(free)) for b in range(a, len(free)) if free[a] <= at <= free[b]]
        under = [
            rule
            for rule in _rules_between(rules, cell[-1:], below[at])
            if [middle for middle in middles if rule.left < middle < rule.right] == [middles[index]]
            and rule.left > min(phrase.right for each in below for phrase in each)
        ]
        off_centre = [abs(columns[span[0]][0] + columns[span[-1]][1] - 2 * middles[index]) / 2 for span in spans]
        centred = [span for span, off in zip(spans, off_centre, strict=True) if off < cell[0].size and len(span) > 1]
        if under:
            chosen = [column for column in free if under[0].left < sum(columns[column]) / 2 < under[0].right]
        elif in_groups and abs(cell[0].left - columns[at][0]) < 1.5:
            chosen = free[free.index(at) :]
        else:
            chosen = max(centred, key=len, default=[])
        for column in chosen:
            row[column] = cell
