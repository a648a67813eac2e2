"""Where a page's tables are.

A table's words are drawn together, apart from the running text, and stand in columns. Lists, bylines, formulas and
charts do so too, so a table must also have a caption, or else columns of numbers or ruled lines.
"""

import re
import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tagwright_core.reading.grids import Grid, Phrase, bands_of, column_edges, grid_of, is_number, is_ruled
from tagwright_core.reading.lines import Line
from tagwright_core.reading.pages import Rule, Word
from tagwright_core.reading.paragraphs import same_size
from tagwright_core.reading.vocabulary import CAPTION, SECTION_NUMBER, TABLE_CAPTION

_CELL_GAP = 0.75  # of the type's size
_BYLINE_DEPTH = 350  # points from the top of the first page
_MOST_PHRASES = 3000  # on a page; more are a chart's labels
_DOTTED_RULE = re.compile(r"[. _]{20,}")
_NOTE = re.compile(r"Notes?\b|Sources?\b|Abbrev|[*†‡]")
_ITEM_MARK = re.compile(r"\W{1,2}|\W?(\d{1,3}|[a-z]|[ivx]+)\W{0,2}")
_EQUATION_NUMBER = re.compile(r"\(\d+(\.\d+)?[a-z]?\)")


@dataclass(frozen=True)
class Measure:
    """The size of the running text, and the width of its lines."""

    size: float
    width: float

    @classmethod
    def of(cls, lines: list[Line]) -> "Measure":
        full = [line for line in lines if len(line.words) > 5 and not line.is_row] or lines
        sizes: Counter[float] = Counter()
        for line in full:
            sizes[line.size] += len(line.text)
        size = max(sizes, key=sizes.__getitem__, default=10)
        widths = sorted(line.right - line.left for line in full if line.size == size) or [0]
        return cls(size, widths[len(widths) // 2])


def find_tables(lines: list[Line], rules: list[Rule], measure: Measure) -> list[Grid]:
    """Takes a page's lines in the order they are drawn."""
    dotted = [line for line in lines if is_dotted_rule(line)]
    rules = sorted([*rules, *(Rule(line.baseline, line.left, line.right) for line in dotted)])
    cut = [(line, words) for line in lines if not is_dotted_rule(line) for words in _cut(line)]
    if len(cut) > _MOST_PHRASES:
        return []
    phrases = [Phrase(line, words, order) for order, (line, words) in enumerate(cut)]
    captions = _captions(phrases, rules)
    barriers = {*captions, *_running_text(phrases, measure)}
    regions = (_without_chart(region, rules) for region in _regions(phrases, barriers))
    parts = (part for region in regions for part in _tabular_parts(bands_of(region), rules))
    grids = [grid for part in parts if (grid := grid_of(part, rules)) and len(_full_rows(grid)) > 1]

    def captions_of(grid: Grid) -> set[str]:
        return {opening for phrase, opening in captions.items() if _adjoins(phrase, grid)}

    found = [
        grid
        for grid in grids
        if _looks_like_a_table(grid, rules) and (not (near := captions_of(grid)) or any(map(TABLE_CAPTION.match, near)))
    ]
    claimed = {caption for grid in found for caption in captions_of(grid)}
    for grid in sorted(grids, key=lambda grid: -len(grid.words)):
        own = set(filter(TABLE_CAPTION.match, captions_of(grid)))
        if grid not in found and own and (own - claimed or _rules_across(grid, rules) > 1):
            found.append(grid)
            claimed |= own
    return found


def is_dotted_rule(line: Line) -> bool:
    return bool(_DOTTED_RULE.fullmatch(line.text))


def _cut(line: Line) -> list[list[Word]]:
    gaps = [b.left - a.right for a, b in pairwise(line.words)]
    if max(gaps, default=0) <= _CELL_GAP * line.size:
        return [line.words]
    if line.style.bold and SECTION_NUMBER.match(line.text) and max(*gaps[1:], gaps[0] / 2, 0) < _CELL_GAP * line.size:
        return [line.words]  # a heading
    spaces = sorted(gap for gap in gaps if gap > 0.15 * line.size)
    least = _CELL_GAP * line.size
    if len(spaces) > 2 and spaces[-1] < min(1.5 * spaces[0], 2 * line.size):
        lower = sum(word.text[0].islower() for word in line.words)
        least = 2 * line.size if 2 * lower >= len(line.words) else least  # a justified line
    cuts = [index + 1 for index, gap in enumerate(gaps) if gap > least]
    return [line.words[start:end] for start, end in pairwise([0, *cuts, len(line.words)])]


def _is_below(above: Phrase, phrase: Phrase, most: float) -> bool:
    drop = above.drop_to(phrase)
    return drop is not None and drop < most * above.size and same_size(above.size, phrase.size)


def _is_beside(phrase: Phrase, other: Phrase) -> bool:
    return other.left > phrase.right and abs(other.baseline - phrase.baseline) < 0.5 * phrase.size


def _captions(phrases: list[Phrase], rules: list[Rule]) -> dict[Phrase, str]:
    """Each phrase of a caption, with the words that open it."""
    found: dict[Phrase, str] = {}
    for start, first in enumerate(phrases):
        if not CAPTION.match(first.text):
            continue
        end = start + 1
        if len(first.words) < 4 and end < len(phrases) and _is_beside(first, phrases[end]):
            end += 1
        opening = end
        while end < len(phrases) and _is_below(phrases[end - 1], phrases[end], 1.45):
            if is_ruled(rules, [phrases[end - 1]], [phrases[end]]):
                break
            end += 1
        # The table's first cell may follow as closely. Then it has a neighbour, and further cells below it.
        if any(
            each.left < first.left + 2 * first.size and each.baseline > first.baseline
            for each in phrases[end : end + 20]
        ):
            end = next((at for at in range(opening, end) if _is_beside(phrases[at], phrases[end])), end)
        found |= dict.fromkeys(phrases[start:end], first.text)
    return found


def _running_text(phrases: list[Phrase], measure: Measure) -> set[Phrase]:
    """Full lines in the body's type, the short lines that end their paragraphs, and large headings."""

    def is_full(phrase: Phrase) -> bool:
        return phrase.right - phrase.left > 0.8 * measure.width and len(phrase.words) > 3

    found: set[Phrase] = set()
    for before, phrase, after in zip([None, *phrases], phrases, [*phrases[1:], None], strict=False):
        pairs = ((before, phrase), (phrase, after))
        in_row = any(a and b and _is_beside(a, b) and not (is_full(a) and is_full(b)) for a, b in pairs)
        if phrase.size < 0.95 * measure.size or in_row:
            continue
        ends = before is not None and before in found and _is_below(before, phrase, 1.5)
        if is_full(phrase) or ends or phrase.size > (1.1 if phrase.style.bold else 1.2) * measure.size:
            found.add(phrase)
    return found


class _Region:
    def __init__(self, phrase: Phrase) -> None:
        self.phrases = [phrase]
        self.left, self.right, self.top, self.bottom = phrase.left, phrase.right, phrase.baseline, phrase.baseline

    def add(self, phrases: list[Phrase]) -> None:
        for phrase in phrases:
            self.phrases.append(phrase)
            self.left, self.right = min(self.left, phrase.left), max(self.right, phrase.right)
            self.top, self.bottom = min(self.top, phrase.baseline), max(self.bottom, phrase.baseline)


def _regions(phrases: list[Phrase], barriers: set[Phrase]) -> list[list[Phrase]]:
    """What is drawn in one go and in one place, with whatever else is drawn there later or earlier."""
    regions: list[_Region] = []
    for before, phrase in zip([None, *phrases], phrases, strict=False):
        if phrase in barriers:
            continue
        reach = (7 if before and before.overlaps(phrase) else 4) * phrase.size
        if before and before not in barriers and regions[-1].top - reach < phrase.baseline < regions[-1].bottom + reach:
            regions[-1].add([phrase])
        else:
            regions.append(_Region(phrase))
    merged: list[_Region] = []
    for region in sorted(regions, key=lambda region: region.top):
        if host := next((each for each in merged[-20:] if _belong_together(each, region, barriers)), None):
            host.add(region.phrases)
        else:
            merged.append(region)
    return [region.phrases for region in merged if len(region.phrases) > 3]


def _belong_together(upper: _Region, lower: _Region, barriers: set[Phrase]) -> bool:
    left, right = max(upper.left, lower.left), min(upper.right, lower.right)
    if right <= left or lower.top - upper.bottom > 2.5 * lower.phrases[0].size:
        return False
    left, right, bottom = min(upper.left, lower.left), max(upper.right, lower.right), max(upper.bottom, lower.bottom)
    return not any(upper.top < each.baseline < bottom and each.left < right and each.right > left for each in barriers)


def _without_chart(region: list[Phrase], rules: list[Rule]) -> list[Phrase]:
    """What stands beyond the ends of a table's rules, in a type that the table does not use, is a figure's."""
    extents = Counter((round(rule.left), round(rule.right)) for rule in rules)
    for left, right in (extent for extent, count in extents.most_common(3) if count > 2):
        inside = [phrase for phrase in region if phrase.left < right and phrase.right > left]
        beyond = {phrase.style.font for phrase in region if phrase.left >= right or phrase.right <= left}
        shares_line = {round(phrase.baseline) for phrase in inside}
        aligned = sum(round(phrase.baseline) in shares_line for phrase in region) - len(inside)
        outside = len(region) - len(inside)
        if len(inside) > outside > 2 * aligned and beyond.isdisjoint(phrase.style.font for phrase in inside):
            return inside
    return region


def _tabular_parts(bands: list[list[Phrase]], rules: list[Rule]) -> Iterator[list[list[Phrase]]]:
    """From a line with several cells to the last one, with the wrapped lines around them but without any notes."""
    edges = column_edges(bands)
    rows = [index for index, band in enumerate(bands) if len(band) > 1]
    if not edges or len(rows) < 2:
        return

    pitch = statistics.median(b[0].baseline - a[0].baseline for a, b in pairwise(bands[rows[0] : rows[-1] + 1]))

    def spans(index: int) -> bool:
        return any(phrase.left < edge < phrase.right for phrase in bands[index] for edge in edges)

    def belongs(outer: int, inner: int) -> bool:
        phrase, (above, below) = bands[outer][0], sorted((outer, inner))
        drop = bands[below][0].baseline - bands[above][0].baseline
        if len(bands[outer]) > 1 or not same_size(phrase.size, bands[inner][0].size):
            return False
        if phrase.left > edges[0]:  # a header over several columns, or a cell's further lines
            return drop < max((2.4 if outer < inner else 1.5) * phrase.size, 1.1 * pitch)
        if outer < inner:
            return drop < 1.05 * phrase.size and not spans(outer)
        is_note = spans(outer) or is_ruled(rules, bands[above], bands[below]) or _NOTE.match(phrase.text)
        return drop < 1.5 * phrase.size and not is_note

    def parted(above: int, below: int) -> bool:
        between = range(above + 1, below)
        far = any(bands[i + 1][0].baseline - bands[i][0].baseline > 4.5 * bands[i][0].size for i in range(above, below))
        return far or sum(map(spans, between)) > 2

    breaks = [index + 1 for index, pair in enumerate(pairwise(rows)) if parted(*pair)]
    for start, end in pairwise([0, *breaks, len(rows)]):
        first, last = rows[start], rows[end - 1]
        while first > 0 and belongs(first - 1, first):
            first -= 1
        while last + 1 < len(bands) and belongs(last + 1, last):
            last += 1
        if end - start > 1:
            yield bands[first : last + 1]


def _adjoins(caption: Phrase, grid: Grid) -> bool:
    """Above the table, below it or in the margin beside it."""
    reach = 5 * caption.size
    if caption.right < grid.left:
        return abs(caption.baseline - grid.top) < reach and grid.left - caption.right < 3 * reach
    return caption.left < grid.right and grid.top - reach < caption.baseline < grid.bottom + reach


def _full_rows(grid: Grid) -> list[list[str]]:
    rows = ([" ".join(phrase.text for phrase in cell) for cell in row] for row in grid.rows)
    return [row for row in rows if sum(map(bool, row)) > 1]


def _rules_across(grid: Grid, rules: list[Rule]) -> int:
    """A frame with no rule inside it counts for nothing."""
    levels = [
        rule.level
        for rule in rules
        if grid.top - 25 < rule.level < grid.bottom + 20
        and min(rule.right, grid.right) - max(rule.left, grid.left) > 0.9 * (grid.right - grid.left)
    ]
    return len(levels) if any(grid.top < level < grid.bottom for level in levels) else 0


def _looks_like_a_table(grid: Grid, rules: list[Rule]) -> bool:
    rows = _full_rows(grid)
    columns = [[cell for cell in column if cell] for column in zip(*rows, strict=True)]
    cells = [cell for column in columns for cell in column]
    if len(cells) < 0.6 * len(rows) * len(columns) or not any(re.search(r"[^\W\d_]{3}", cell) for cell in cells):
        return False
    if any(map(_EQUATION_NUMBER.fullmatch, columns[-1][:2])) or any(
        ". . . ." in cell or "...." in cell for cell in cells
    ):
        return False
    if sum(bool(_ITEM_MARK.fullmatch(cell)) for cell in columns[0]) > 0.6 * len(columns[0]):
        columns = columns[1:]  # a numbered list, unless more columns follow
    numeric = sum(sum(map(is_number, column)) >= max(2, 0.6 * len(rows)) for column in columns[1:])
    if numeric > 1:
        return grid.drawn_by_rows or 2 * numeric > len(columns)
    if len(rows) < 3 or len(columns) < 2:
        return False
    if not grid.drawn_by_rows:
        return _rules_across(grid, rules) >= len(rows)
    is_byline = grid.words[0].page == 1 and grid.top < _BYLINE_DEPTH and not numeric
    return _rules_across(grid, rules) > 1 or (
        (len(columns) > 2 or numeric > 0) and not is_byline and len(rows) + numeric > 3
    )
