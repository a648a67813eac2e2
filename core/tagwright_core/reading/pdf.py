"""A PDF's words, from docling-parse: the parser of docling's model-free pipeline.

Its native module is called directly, because docling's converter takes seconds to import and spends half of each
page on objects that are not needed here. It reports no font sizes; those and page images come from PDFium.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from docling_parse.pdf_parsers import DecodePageConfig, pdf_parser

from tagwright_core.errors import ReadError
from tagwright_core.paper import Rect
from tagwright_core.reading.drawing import Drawing
from tagwright_core.reading.glyphs import Cell, Glyphs, style_of
from tagwright_core.reading.pages import Frame, Page, Rule, Style, Word
from tagwright_core.reading.runs import runs_of
from tagwright_core.reading.shapes import PIXELS_AN_EM, sign_of
from tagwright_core.reading.spelling import UNKNOWN, is_garbled, marked, tidy, without_slips, without_unknown_ornaments
from tagwright_core.reading.stamps import without_overprint
from tagwright_core.reading.symbols import as_shown

_FEWEST_SIDEWAYS_WORDS = 40
_UNREADABLE_SIZE = 1.5  # points
_UNNAMED_GLYPH = re.compile(r"GLYPH<[^>]*>|\.notdef")
_QUARTER_TURN = math.pi / 2
_DAMAGED = "the PDF is damaged or cut short. Download it again."


class Pdf:
    def __init__(self, path: Path) -> None:
        try:
            self._document = pdfium.PdfDocument(path)
        except pdfium.PdfiumError as error:
            if error.err_code in (pdfium_c.FPDF_ERR_PASSWORD, pdfium_c.FPDF_ERR_SECURITY):
                raise ReadError("the PDF is encrypted. Save a copy without the password.") from None
            raise ReadError(_DAMAGED) from None
        self._path = path
        self._parser: Any = None
        self._types: dict[tuple[str, int, bool, str], tuple[Style, float]] = {}
        self._frames: dict[int, Frame] = {}

    def __len__(self) -> int:
        return len(self._document)

    def close(self) -> None:
        self._document.close()
        self._parser = None

    @property
    def stated_title(self) -> str:
        try:
            return str(self._document.get_metadata_value("Title"))
        except UnicodeError:
            return ""

    def top_edge(self, number: int) -> float:
        try:
            return self.frame(number).crop[3]
        except pdfium.PdfiumError:
            return 0.0

    def hides_text(self, number: int, has_words: bool) -> bool:
        """Whether a page with few words or none may show more: as a large image, as outlines or as unknown glyphs."""
        try:
            page = self._document[number - 1]
        except pdfium.PdfiumError:
            return False
        drawn = list(page.get_objects())
        bounds = [each.get_bounds() for each in drawn if each.type == pdfium_c.FPDF_PAGEOBJ_IMAGE]
        covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
        hides = covered > page.get_width() * page.get_height() / 2 or len(drawn) > (200 if has_words else 0)
        page.close()
        return bool(hides)

    def picture(self, number: int, scale: float) -> bytes:
        """The page as a viewer shows it, as a grey PGM image."""
        page = self._document[number - 1]
        pixels = page.render(scale=scale, grayscale=True, draw_annots=False).to_numpy()
        image = b"P5 %d %d 255\n" % (pixels.shape[1], pixels.shape[0]) + bytes(pixels.tobytes())
        page.close()
        return image

    def sign_shown(self, word: Word) -> str | None:
        """The mathematical sign that a word of one glyph looks like, if any."""
        shown = self.frame(word.page)
        (left, right), (top, bottom) = _sides(word.rect, shown)
        width, height = shown.size
        if min(right - left, bottom - top) < 1 or min(left, top, width - right, height - bottom) < 0:
            return None
        with closing(self._document[word.page - 1]) as page:
            crop = left, height - bottom, width - right, top
            bitmap = page.render(PIXELS_AN_EM / word.style.size, crop=crop, grayscale=True, draw_annots=False)
            return sign_of(np.rot90(bitmap.to_numpy(), shown.turns - word.turns))

    def frame(self, number: int) -> Frame:
        """The page as a viewer shows it."""
        if number not in self._frames:
            with closing(self._document[number - 1]) as page:
                self._frames[number] = _frame_of(page)
        return self._frames[number]

    def read_page(self, number: int) -> list[Page] | None:
        """One Page for each direction of the text, the main one first. None if it is damaged."""
        if self._parser is None:
            self._parser = pdf_parser(level="fatal")
            with self._path.open("rb") as file:
                if not self._parser.load_document_from_bytesio("pdf", file):
                    raise ReadError(_DAMAGED)
        try:
            with closing(self._document[number - 1]) as page, closing(page.get_textpage()) as text_page:
                shown = self._frames[number] = _frame_of(page)
                glyphs = Glyphs(text_page)
                cells = list(self._cells(number, shown))
                # docling-parse cannot decode some fonts that PDFium can.
                parsed, present = "".join(cell.text for cell in cells), glyphs.text()
                if _letter_count(parsed) < 0.93 * _letter_count(present) and not is_garbled(present):
                    cells = list(glyphs.cells())
                return self._pages(number, shown, cells, glyphs, Drawing(page, text_page))
        except (RuntimeError, ValueError):
            return None
        finally:
            self._parser.unload_document_page(key="pdf", page=number - 1)

    def _cells(self, number: int, shown: Frame) -> Iterator[Cell]:
        decoder = self._parser.get_page_decoder(key="pdf", page=number - 1, config=_config())
        height = shown.size[1]
        for text, cell, last in runs_of(decoder) if decoder else ():
            x, y, end_x, end_y = cell.r_x0, cell.r_y0, last.r_x1, last.r_y1  # from the bottom left of the page as shown
            up_x, up_y = cell.r_x3 - x, cell.r_y3 - y
            middle = (x + end_x + up_x) / 2, (y + end_y + up_y) / 2
            if _is_clipped(cell, *middle) or cell.artifact_subtype.endswith("Watermark"):
                continue
            run, rise = (end_x - x, end_y - y) if cell is last else (cell.r_x1 - x, cell.r_y1 - y)
            angle = shown.turns + math.atan2(rise, run) / _QUARTER_TURN
            length, tall = math.hypot(end_x - x, end_y - y), math.hypot(up_x, up_y)
            text = text if text.isalnum() else _UNNAMED_GLYPH.sub(UNKNOWN, text)
            yield Cell(text, cell.font_name, shown.to_pdf(x, height - y), angle, length, tall)

    def _pages(self, number: int, shown: Frame, cells: Iterable[Cell], glyphs: Glyphs, drawing: Drawing) -> list[Page]:
        x1, y1, x2, y2 = shown.crop
        frames = [Frame(shown.crop, turns) for turns in range(4)]
        by_turns: dict[int, list[Word]] = defaultdict(list)
        for cell in cells:
            (x, y), turns = cell.start, round(cell.angle)
            if not (x1 - 1 <= x <= x2 + 1 and y1 - 1 <= y <= y2 + 1) or abs(cell.angle - turns) > 0.1:
                continue  # cropped away, or a slanted watermark
            if not (text := _as_text(cell.text, cell.font)):
                continue
            upright = frames[turns % 4]
            left, foot = upright.from_pdf(x, y)
            right = left + cell.length
            style, descent = self._type_of(cell, upright, glyphs)
            baseline = foot if cell.on_baseline else foot - descent
            rect = upright.rect(left, baseline - 0.8 * style.size, right, baseline + 0.2 * style.size)
            if not (style.size < _UNREADABLE_SIZE and len(text) > 1) and not drawing.hides(cell.text, rect, style.size):
                by_turns[upright.turns].append(Word(text, left, right, baseline, style, number, rect, upright.turns))
        return [
            Page(
                number,
                *frames[turns].size,
                without_unknown_ornaments(without_slips(without_overprint(words))),
                _level_rules(drawing.rules, frames[turns]),
                aside=rank > 0 and len(words) < _FEWEST_SIDEWAYS_WORDS,
            )
            for rank, (turns, words) in enumerate(sorted(by_turns.items(), key=lambda each: -len(each[1])))
        ]

    def _type_of(self, cell: Cell, upright: Frame, glyphs: Glyphs) -> tuple[Style, float]:
        """Its style, and how far its font reaches below the baseline."""
        key = (cell.font, round(10 * cell.height), cell.on_baseline)
        if known := self._types.get((*key, "")) or self._types.get((*key, cell.text)):
            return known
        left, foot = upright.from_pdf(*cell.start)
        for share in (0.45, 0.25, 0.65):
            if not (found := glyphs.type_at(upright.to_pdf(left + cell.length / 2, foot - share * cell.height), cell)):
                continue
            style, (x, baseline) = found[0], upright.from_pdf(*found[1])
            if not left - 1.5 < x < left + 0.8 * cell.length:
                continue  # a neighbour
            if style.size < 1.7 * cell.height and -0.5 < foot - baseline < 0.7 * cell.height:
                return self._types.setdefault((*key, ""), (style, foot - baseline))
            # A font that states no height gives each sign the height of its ink, which says nothing of the next one.
            if style.font == style_of(cell.font, 0).font and (len(cell.text) < 4 or style.size < 2.5 * cell.height):
                return self._types.setdefault((*key, cell.text), (style, foot - baseline))
        return style_of(cell.font, cell.height), 0.22 * cell.height


def _frame_of(page: Any) -> Frame:
    return Frame(page.get_bbox(), page.get_rotation() // 90)


def _sides(rect: Rect, frame: Frame) -> Iterator[list[float]]:
    """Its left and right in the frame, then its top and bottom."""
    return map(sorted, zip(frame.from_pdf(*rect[:2]), frame.from_pdf(*rect[2:]), strict=True))


def _level_rules(rects: list[Rect], frame: Frame) -> list[Rule]:
    """Top down. A line that is drawn cell by cell becomes one."""
    found = []
    for rect in rects:
        (left, right), (top, bottom) = _sides(rect, frame)
        if right - left > bottom - top:
            found.append(Rule(round(top + bottom) / 2, left, right))
    rules: list[Rule] = []
    for rule in sorted(found):
        if rules and rule.level == rules[-1].level and rule.left < rules[-1].right + 1.5:
            rules[-1] = rules[-1]._replace(right=max(rule.right, rules[-1].right))
        else:
            rules.append(rule)
    return rules


def _is_clipped(cell: Any, x: float, y: float) -> bool:
    """Drawn outside its picture's frame, where nobody sees it."""
    return bool(cell.has_clip_bbox) and not (
        cell.clip_x0 - 4 <= x <= cell.clip_x1 + 4 and cell.clip_y0 - 4 <= y <= cell.clip_y1 + 4
    )


@lru_cache(maxsize=2**14)
def _as_text(coded: str, font: str) -> str:
    return tidy(marked(as_shown(coded, font)))


def _letter_count(text: str) -> int:
    return sum(map(str.isalpha, text))


def _config() -> Any:
    config = DecodePageConfig()
    config.page_boundary = "crop_box"
    config.create_word_cells = config.keep_char_cells = config.keep_clips = config.keep_glyphs = True
    config.do_sanitization = config.create_line_cells = config.keep_shapes = config.keep_bitmaps = False
    config.extract_bitmap_pixels = False
    return config
