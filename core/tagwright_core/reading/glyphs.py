"""What PDFium knows of a page's letters: their type, and the words that docling-parse could not decode."""

import ctypes
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium_c

from tagwright_core.reading.pages import Style

_BOLD = re.compile(
    r"bold|black|heavy|demi|semib|medi(?!um)|-medium|\.BI?\b|-B[dI]?$|^(CM|SF|EC)(SS)?BX?(TI)?\d|T[BZ]I?$", re.I
)
_ITALIC = re.compile(r"ital|obli|slant|\.B?I\b|-(Bd|Bold)?It$|^(CM|SF|EC)(BX)?(TI|SL)\d", re.I)
_ITALIC_FLAG = 64
_LINE_END_HYPHENS = (0x02, 0xFFFE)  # as PDFium reports them


class Cell(NamedTuple):
    """A word that starts at a point in PDF coordinates."""

    text: str
    font: str
    start: tuple[float, float]
    angle: float  # anticlockwise, in quarter turns
    length: float
    height: float
    on_baseline: bool = False  # docling-parse starts at the foot of the font's descenders instead


class Glyphs:
    def __init__(self, text_page: Any) -> None:
        self._text = text_page

    def text(self) -> str:
        return str(self._text.get_text_range())

    def type_at(self, point: tuple[float, float], cell: Cell) -> tuple[Style, tuple[float, float]] | None:
        """The style of the cell's letter at a point, and a point on its baseline."""
        index = pdfium_c.FPDFText_GetCharIndexAtPos(self._text, *point, 2, 2)
        if index < 0:
            return None
        name, flags = self._font(index)
        size, _ = self._size_and_angle(index)
        # Bitmap fonts state no real size.
        return style_of(name or cell.font, size if size > 2 else cell.height, bool(flags & _ITALIC_FLAG)), self._origin(
            index
        )

    def cells(self) -> Iterator[Cell]:
        letters: list[tuple[int, str]] = []
        for index in range(self._text.count_chars()):
            code = pdfium_c.FPDFText_GetUnicode(self._text, index)
            is_letter = 32 < code < 0xD800 or 0xE000 <= code < 0x110000 or code in _LINE_END_HYPHENS
            if is_letter and letters and self._is_apart(letters[-1], index, code):
                yield self._cell(letters)
                letters = []
            if is_letter:
                letters.append((index, "-" if code in _LINE_END_HYPHENS else chr(code)))
            if letters and (not is_letter or code in _LINE_END_HYPHENS):
                yield self._cell(letters)
                letters = []
        if letters:
            yield self._cell(letters)

    def _is_apart(self, last: tuple[int, str], index: int, code: int) -> bool:
        """A change of type beside a figure or a sign: an exponent, a citation mark or a maths font."""
        if (last[1] + chr(code)).isalpha():
            return False
        one, other = ((self._font(at)[0], round(self._size_and_angle(at)[0])) for at in (last[0], index))
        return one != other

    def _cell(self, letters: list[tuple[int, str]]) -> Cell:
        first = letters[0][0]
        x, y = self._origin(first)
        size, angle = self._size_and_angle(first)
        left, bottom, right, top = self._text.get_charbox(letters[-1][0], loose=True)
        length = (right - x, top - y, x - left, y - bottom)[round(angle) % 4]
        text = "".join(letter for _, letter in letters)
        return Cell(text, self._font(first)[0], (x, y), angle, max(0.0, length), size, on_baseline=True)

    def _origin(self, index: int) -> tuple[float, float]:
        x, y = ctypes.c_double(), ctypes.c_double()
        pdfium_c.FPDFText_GetCharOrigin(self._text, index, x, y)
        return x.value, y.value

    def _font(self, index: int) -> tuple[str, int]:
        name, flags = ctypes.create_string_buffer(256), ctypes.c_int()
        pdfium_c.FPDFText_GetFontInfo(self._text, index, name, len(name), flags)
        return name.value.decode(errors="replace"), flags.value

    def _size_and_angle(self, index: int) -> tuple[float, float]:
        matrix = pdfium_c.FS_MATRIX()
        pdfium_c.FPDFText_GetMatrix(self._text, index, matrix)
        size = abs(pdfium_c.FPDFText_GetFontSize(self._text, index)) * math.hypot(matrix.c, matrix.d)
        return size, math.atan2(matrix.b, matrix.a) / (math.pi / 2)


def style_of(font: str, size: float, italic: bool = False) -> Style:
    name = re.sub(r"^/?([A-Z]{6}\+)?|\+\w\w$", "", font)  # without the marks of a subset
    return Style(name, max(1.0, round(size, 1)), bool(_BOLD.search(name)), italic or bool(_ITALIC.search(name)))
