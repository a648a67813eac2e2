"""A PDF's words, from docling-parse: the parser of docling's model-free pipeline.

Its native module is called directly, because docling's converter takes seconds to import and spends half of each
page on objects that are not needed here. It reports no font sizes; those and page images come from PDFium.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from docling_parse.pdf_parsers import DecodePageConfig, pdf_parser

from tagwright_core.errors import ReadError
from tagwright_core.reading.glyphs import Cell, Glyphs, style_of
from tagwright_core.reading.pages import Frame, Page, Style, Word
from tagwright_core.reading.spelling import is_garbled, tidy

_FEWEST_SIDEWAYS_WORDS = 40  # fewer are a stamp in the margin or the labels of an axis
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
        self._styles: dict[tuple[str, float], Style] = {}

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

    def frame(self, number: int) -> Frame:
        """The page as a viewer shows it."""
        page = self._document[number - 1]
        frame = Frame(page.get_bbox(), page.get_rotation() // 90)
        page.close()
        return frame

    def read_page(self, number: int) -> list[Page] | None:
        """One Page for the main direction of the text, and one more for a sideways table. None if it is damaged."""
        if self._parser is None:
            self._parser = pdf_parser(level="fatal")
            with self._path.open("rb") as file:
                if not self._parser.load_document_from_bytesio("pdf", file):
                    raise ReadError(_DAMAGED)
        try:
            with closing(self._document[number - 1]) as page:
                shown, glyphs = self.frame(number), Glyphs(page)
                cells = list(self._cells(number, shown))
                # docling-parse leaves out, without a word, the text in fonts that it cannot decode.
                parsed, present = "".join(cell.text for cell in cells), glyphs.text()
                if _letter_count(parsed) < 0.93 * _letter_count(present) and not is_garbled(present):
                    cells = list(glyphs.cells())
                return self._pages(number, shown, cells, glyphs)
        except (RuntimeError, ValueError):
            return None
        finally:
            self._parser.unload_document_page(key="pdf", page=number - 1)

    def _cells(self, number: int, shown: Frame) -> Iterator[Cell]:
        decoder = self._parser.get_page_decoder(key="pdf", page=number - 1, config=_config())
        height = shown.size[1]
        for cell in decoder.get_word_cells() if decoder else ():
            x, y = cell.r_x0, cell.r_y0  # from the bottom left of the page as it is shown
            run, rise = cell.r_x1 - x, cell.r_y1 - y
            angle = shown.turns + math.atan2(rise, run) / (math.pi / 2)
            tall = math.hypot(cell.r_x3 - x, cell.r_y3 - y)
            start = shown.to_pdf(x, height - y)
            yield Cell(cell.text, cell.font_name, start, angle, math.hypot(run, rise), tall, _is_clipped(cell))

    def _pages(self, number: int, shown: Frame, cells: Iterable[Cell], glyphs: Glyphs) -> list[Page]:
        x1, y1, x2, y2 = shown.crop
        frames = [Frame(shown.crop, turns) for turns in range(4)]
        by_turns: dict[int, list[Word]] = defaultdict(list)
        for cell in cells:
            visible = not cell.clipped and x1 - 1 <= cell.start[0] <= x2 + 1 and y1 - 1 <= cell.start[1] <= y2 + 1
            if not visible or abs(cell.angle - round(cell.angle)) > 0.1 or not (text := tidy(cell.text)):
                continue  # cropped away, or a slanted watermark
            upright = frames[round(cell.angle) % 4]
            left, baseline = upright.from_pdf(*cell.start)
            right = left + cell.length
            key = (cell.font, round(cell.height, 1))
            if (style := self._styles.get(key)) is None:
                if style := glyphs.style_at(upright.to_pdf((left + right) / 2, baseline - cell.height / 4), cell):
                    self._styles[key] = style
                else:
                    style = style_of(cell.font, cell.height)
            rect = upright.rect(left, baseline - 0.8 * style.size, right, baseline + 0.2 * style.size)
            by_turns[upright.turns].append(Word(text, left, right, baseline, style, number, rect))
        ranked = sorted(by_turns.items(), key=lambda each: -len(each[1]))
        return [
            Page(number, *frames[turns].size, words)
            for rank, (turns, words) in enumerate(ranked)
            if rank == 0 or len(words) >= _FEWEST_SIDEWAYS_WORDS
        ]


def _is_clipped(cell: Any) -> bool:
    if not cell.has_clip_bbox:
        return False
    x, y = (cell.r_x0 + cell.r_x2) / 2, (cell.r_y0 + cell.r_y2) / 2
    return not (cell.clip_x0 - 4 <= x <= cell.clip_x1 + 4 and cell.clip_y0 - 4 <= y <= cell.clip_y1 + 4)


def _letter_count(text: str) -> int:
    return sum(map(str.isalpha, text))


def _config() -> Any:
    config = DecodePageConfig()
    config.page_boundary = "crop_box"
    config.create_word_cells = config.keep_clips = True
    config.keep_char_cells = config.create_line_cells = config.keep_shapes = config.keep_bitmaps = False
    config.extract_bitmap_pixels = False
    return config
