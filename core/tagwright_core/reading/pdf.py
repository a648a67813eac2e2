"""A PDF's words, from docling-parse: the parser of docling's model-free pipeline.

Its native module is called directly, because docling's converter takes seconds to import and spends half of each
page on objects that are not needed here. It reports no font sizes; those and page images come from PDFium.
"""

import ctypes
import math
import re
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c
from docling_parse.pdf_parsers import DecodePageConfig, pdf_parser

from tagwright_core.errors import ReadError
from tagwright_core.reading.pages import Frame, Page, Style, Word
from tagwright_core.reading.spelling import tidy

_BOLD = re.compile(
    r"bold|black|heavy|demi|semib|medi(?!um)|-medium|\.BI?\b|-B[dI]?$|^(CM|SF|EC)(SS)?BX?(TI)?\d|T[BZ]I?$", re.I
)
_ITALIC = re.compile(r"ital|obli|slant|\.B?I\b|-(Bd|Bold)?It$|^(CM|SF|EC)(BX)?(TI|SL)\d", re.I)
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
                decoder = self._parser.get_page_decoder(key="pdf", page=number - 1, config=_config())
                cells = decoder.get_word_cells() if decoder else None
                return None if cells is None else self._pages(number, self.frame(number), cells, _Fonts(page))
        except (RuntimeError, ValueError):
            return None
        finally:
            self._parser.unload_document_page(key="pdf", page=number - 1)

    def _pages(self, number: int, shown: Frame, cells: Any, fonts: "_Fonts") -> list[Page]:
        width, height = shown.size
        frames = [Frame(shown.crop, turns) for turns in range(4)]
        by_turns: dict[int, list[Word]] = defaultdict(list)
        for cell in cells:
            x0, y0, x1, y1, x3, y3 = cell.r_x0, cell.r_y0, cell.r_x1, cell.r_y1, cell.r_x3, cell.r_y3
            angle = math.atan2(y1 - y0, x1 - x0) / (math.pi / 2)
            if not (-1 <= x0 <= width + 1 and -1 <= y0 <= height + 1) or abs(angle - round(angle)) > 0.1:
                continue  # cropped away, or a slanted watermark
            if not (text := tidy(cell.text)):
                continue
            upright = frames[(shown.turns + round(angle)) % 4]
            start = shown.to_pdf(x0, height - y0)
            left, baseline = upright.from_pdf(*start)
            right, tall = left + math.hypot(x1 - x0, y1 - y0), math.hypot(x3 - x0, y3 - y0)
            key = (cell.font_name, round(tall, 1))
            if (style := self._styles.get(key)) is None:
                inside = upright.to_pdf((left + right) / 2, baseline - tall / 4)
                style, found = fonts.style_at(inside, cell.font_name, tall)
                if found:
                    self._styles[key] = style
            rect = upright.rect(left, baseline - 0.8 * style.size, right, baseline + 0.2 * style.size)
            by_turns[upright.turns].append(Word(text, left, right, baseline, style, number, rect))
        ranked = sorted(by_turns.items(), key=lambda each: -len(each[1]))
        return [
            Page(number, *frames[turns].size, words)
            for rank, (turns, words) in enumerate(ranked)
            if rank == 0 or len(words) >= _FEWEST_SIDEWAYS_WORDS
        ]


class _Fonts:
    def __init__(self, page: Any) -> None:
        self._page = page
        self._text: Any = None

    def style_at(self, point: tuple[float, float], parsed_name: str, tall: float) -> tuple[Style, bool]:
        """The style of the letter at a point, and whether PDFium has a letter there."""
        if self._text is None:
            self._text = self._page.get_textpage()
        name, size, flags = parsed_name, tall, ctypes.c_int()
        if (index := pdfium_c.FPDFText_GetCharIndexAtPos(self._text, *point, 2, 2)) >= 0:
            buffer, matrix = ctypes.create_string_buffer(256), pdfium_c.FS_MATRIX()
            pdfium_c.FPDFText_GetFontInfo(self._text, index, buffer, len(buffer), flags)
            pdfium_c.FPDFText_GetMatrix(self._text, index, matrix)
            name = buffer.value.decode(errors="replace") or parsed_name
            stated = abs(pdfium_c.FPDFText_GetFontSize(self._text, index)) * math.hypot(matrix.c, matrix.d)
            size = stated if stated > 2 else tall  # bitmap fonts state no real size
        name = re.sub(r"^/?([A-Z]{6}\+)?|\+\w\w$", "", name)
        bold = bool(_BOLD.search(name))
        italic = bool(_ITALIC.search(name)) or bool(flags.value & 64)
        return Style(name, max(1.0, round(size, 1)), bold, italic), index >= 0


def _config() -> Any:
    config = DecodePageConfig()
    config.page_boundary = "crop_box"
    config.create_word_cells = True
    config.keep_char_cells = config.create_line_cells = config.keep_shapes = config.keep_bitmaps = False
    config.keep_clips = config.extract_bitmap_pixels = False
    return config
