"""From pages of words to blocks, by rules of typography in place of a layout model."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from tagwright_core.reading.blocks import Block, Kind
from tagwright_core.reading.covers import cover_pages
from tagwright_core.reading.furniture import without_furniture
from tagwright_core.reading.grids import Grid
from tagwright_core.reading.headings import find_headings, split_run_in
from tagwright_core.reading.lines import Line, drawn_lines, in_columns
from tagwright_core.reading.order import in_reading_order
from tagwright_core.reading.pages import Page
from tagwright_core.reading.paragraphs import Piece, Typography, pieces_of
from tagwright_core.reading.spelling import Speller
from tagwright_core.reading.stamps import is_stamp
from tagwright_core.reading.table_regions import Measure, find_tables, is_dotted_rule
from tagwright_core.reading.titles import find_title
from tagwright_core.reading.vocabulary import TABLE_CAPTION, ends_sentence, is_imprint, is_prose

_NEAR = 60  # points from a table
_MATHEMATICS = re.compile(r"[=∑∏∫∈≤≥√∂∇−|]|\(\d+\)$")
_REAL_WORD = re.compile(r"[^\W\d_]{4,}")
_TWO_WORDS = re.compile(r"[^\W\d_]{3} [^\W\d_]{3}")


@dataclass
class _Paragraph:
    kind: Kind
    lines: list[Line]
    rank: float


def blocks_of(pages: list[Page], stated_title: str = "") -> list[Block]:
    lines, tables = _lines_and_tables(pages)
    speller = Speller(word for page in pages for word in page.words)
    if not lines:
        return [table.block(speller) for _, table in tables]
    typography = Typography(lines)
    pieces = split_run_in(pieces_of(lines, typography), typography)
    title = find_title(pieces, typography, stated_title)
    headings = find_headings(pieces, typography)

    paragraphs: list[_Paragraph] = []
    for index, piece in enumerate(pieces):
        if index in title:
            if index == title.start:
                paragraphs.append(_Paragraph("title", [line for i in title for line in pieces[i].lines], 0))
        elif index in headings:
            paragraphs.append(_Paragraph("heading", piece.lines, headings[index]))
        elif _is_debris(piece, typography):
            continue
        elif unfinished := _continued_by(piece, paragraphs):
            unfinished.lines += piece.lines
        else:
            paragraphs.append(_Paragraph(_kind(piece, typography), list(piece.lines), piece.style.size))
    places = {id(line.words[0]): index for index, line in enumerate(lines)}
    placed: list[tuple[float, Block]] = [(at - 0.5, table.block(speller)) for at, table in tables]
    at = 0
    for each in paragraphs:
        at = places.get(id(each.lines[0].words[0]), at)
        placed.append((at, Block(each.kind, *speller.join(line.words for line in each.lines), each.rank)))
    return [block for _, block in sorted(placed, key=lambda each: each[0])]


def _lines_and_tables(pages: list[Page]) -> tuple[list[Line], list[tuple[int, Grid]]]:
    """The lines of text in reading order, and each table with the number of lines that come before it."""
    drawn = [[line for line in drawn_lines(page) if not is_stamp(line.text)] for page in pages]
    measure = Measure.of([line for page in drawn for line in page])
    covers = cover_pages({page.number: own for page, own in reversed([*zip(pages, drawn, strict=True)])}, measure.size)
    drawn = [[] if page.number in covers else lines for page, lines in zip(pages, drawn, strict=True)]
    found = _tables(pages, drawn, measure)
    rest = [
        (page.height, in_columns([line for line in _outside(grids, lines) if not page.aside or _is_by(grids, line)]))
        for page, lines, grids in zip(pages, drawn, found, strict=True)
    ]
    lines: list[Line] = []
    tables: list[tuple[int, Grid]] = []
    for page, grids in zip(without_furniture(rest), found, strict=True):
        ordered = in_reading_order(page)
        tables += [(len(lines) + _place(grid, ordered), grid) for grid in sorted(grids, key=lambda grid: grid.top)]
        lines += ordered
    for (end, earlier), (start, grid) in pairwise(tables):
        if start - end < 3:
            grid.continue_from(earlier)
    return lines, tables


def _tables(pages: list[Page], drawn: list[list[Line]], measure: Measure) -> list[list[Grid]]:
    """Each page's tables. One at the top of a page does not take in the running head that other pages have there."""
    found = [find_tables(lines, page.rules, measure) for page, lines in zip(pages, drawn, strict=True)]
    if not any(found):
        return found
    free = [(page.height, _outside(grids, lines)) for page, lines, grids in zip(pages, drawn, found, strict=True)]
    heads = Counter(
        place
        for (height, lines), kept in zip(free, without_furniture(free), strict=True)
        for place in {(height, round(line.baseline)) for line in set(lines) - set(kept)}
    )
    for at, page in enumerate(pages):
        ends = {round(end) for grid in found[at] for end in (grid.top, grid.bottom)}
        if levels := {level for level in ends if heads[page.height, level] > 1}:
            inner = [line for line in drawn[at] if round(line.baseline) not in levels]
            found[at] = find_tables(inner, page.rules, measure)
    return found


def _outside(grids: list[Grid], lines: list[Line]) -> list[Line]:
    if not (taken := {id(word) for grid in grids for word in grid.words}):
        return lines
    rows = (
        (line, [word for word in line.words if id(word) not in taken]) for line in lines if not is_dotted_rule(line)
    )
    return [line if len(words) == len(line.words) else Line(words) for line, words in rows if words]


def _is_by(grids: list[Grid], line: Line) -> bool:
    """Where a table's caption or notes would be."""
    return any(grid.top - _NEAR < line.baseline < grid.bottom + _NEAR for grid in grids)


def _place(grid: Grid, lines: list[Line]) -> int:
    """After a caption above or beside it, or else before the next line below it."""
    near = [
        (line.baseline, index)
        for index, line in enumerate(lines)
        if line.left < grid.right
        and (line.right > grid.left or (TABLE_CAPTION.match(line.text) and line.right > grid.left - 100))
    ]
    above = max((each for each in near if each[0] < grid.top + 5), default=None)
    below = min((each for each in near if each[0] > grid.bottom), default=(0, 0))
    is_close = above and (grid.top - above[0] < _NEAR or below == (0, 0))
    return (
        above[1] + 1 if above and is_close else min((i for level, i in near if abs(level - below[0]) < 20), default=0)
    )


def _kind(piece: Piece, typography: Typography) -> Kind:
    if piece.is_caption or piece.is_table:
        return "exhibit"
    return "note" if typography.is_small(piece.style.size) else "text"


def _is_debris(piece: Piece, typography: Typography) -> bool:
    """Displayed formulas, which do not survive as text, and the labels inside pictures."""
    if piece.is_caption or (ends_sentence(piece.text) and is_prose(piece.text, 4)):
        return False
    in_words = sum(map(len, _REAL_WORD.findall(piece.text)))
    digits = sum(letter.isdigit() for letter in piece.text)
    if _MATHEMATICS.search(piece.text) and max(in_words, digits) < 0.25 * len(piece.text):
        return not _TWO_WORDS.search(piece.text)  # or it is a sentence that is thick with statistics
    if len(piece.text) < 3 and not digits:
        return True
    return piece.style.size < 0.6 * typography.body.size and not piece.is_table and piece.word_count < 6


def _continued_by(piece: Piece, paragraphs: list[_Paragraph]) -> _Paragraph | None:
    """The paragraph that a piece carries on, past any footnotes, captions and tables in between."""
    if piece.is_caption or _is_imprint_line(piece.first) or not paragraphs:
        return None
    latest = paragraphs[-1]
    if piece.is_table and not (piece.text[0].islower() and is_prose(piece.text, 4)):
        return latest if latest.kind == "exhibit" and latest.lines[-1].is_row else None
    for paragraph in reversed(paragraphs[-150:]):
        last = paragraph.lines[-1]
        if paragraph.kind in ("title", "heading") or piece.first.page - last.page > 3:
            return None
        if abs(paragraph.rank - piece.style.size) > 0.075 * piece.style.size:
            continue
        if paragraph is latest and (drop := last.drop_to(piece.first)) and drop < 2.6 * last.size:
            broken = not ends_sentence(last.text) and not last.is_row
            return paragraph if broken and (piece.text[0].islower() or _runs_on(paragraph, piece, drop)) else None
        if _is_imprint_line(paragraph.lines[0]):
            continue
        if paragraph.kind == "exhibit" or not is_prose(" ".join(line.text for line in paragraph.lines[-3:]), 5):
            continue
        if ends_sentence(last.text):
            return None
        if piece.text[0].islower():
            return paragraph if piece.word_count > 3 or ends_sentence(piece.text) else None
        return paragraph if paragraph.kind == "text" and _is_full(paragraph) and is_prose(piece.text, 8) else None
    return None


def _is_imprint_line(line: Line) -> bool:
    return line.page <= 2 and is_imprint(line.text[:40])


def _runs_on(paragraph: _Paragraph, piece: Piece, drop: float) -> bool:
    last = paragraph.lines[-1]
    return drop < 1.5 * last.size and len(last.words) > 4 and last.right > piece.first.right - 2 * last.size


def _is_full(paragraph: _Paragraph) -> bool:
    widths = [line.right - line.left for line in paragraph.lines[-4:]]
    return widths[-1] > 0.85 * max(widths) and len(paragraph.lines[-1].words) > 4
