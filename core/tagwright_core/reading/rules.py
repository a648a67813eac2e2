"""From pages of words to blocks, by rules of typography in place of a layout model."""

import re
from dataclasses import dataclass

from tagwright_core.reading.blocks import Block, Kind
from tagwright_core.reading.furniture import without_furniture
from tagwright_core.reading.headings import find_headings, split_run_in
from tagwright_core.reading.lines import Line, lines_of
from tagwright_core.reading.order import in_reading_order
from tagwright_core.reading.pages import Page
from tagwright_core.reading.paragraphs import Piece, Typography, pieces_of
from tagwright_core.reading.spelling import Speller
from tagwright_core.reading.titles import find_title
from tagwright_core.reading.vocabulary import ends_sentence, is_imprint, is_prose

_MATHEMATICS = re.compile(r"[=∑∏∫∈≤≥√∂∇−|]|\(\d+\)$")
_REAL_WORD = re.compile(r"[^\W\d_]{4,}")


@dataclass
class _Paragraph:
    kind: Kind
    lines: list[Line]
    rank: float


def blocks_of(pages: list[Page], stated_title: str = "") -> list[Block]:
    kept = without_furniture([(page.height, lines_of(page)) for page in pages])
    lines = [line for page in kept for line in in_reading_order(page)]
    if not lines:
        return []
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
    speller = Speller(word for line in lines for word in line.words)
    return [Block(each.kind, *speller.join(line.words for line in each.lines), each.rank) for each in paragraphs]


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
    if _MATHEMATICS.search(piece.text) and in_words < 0.25 * len(piece.text) and digits < 0.25 * len(piece.text):
        return True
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
