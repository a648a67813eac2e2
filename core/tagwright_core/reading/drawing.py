"""What is painted on a page beside its letters: the ruled lines, and the text that nobody sees."""

import ctypes
import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from tagwright_core.paper import Rect

_MOST_OBJECTS = 20_000  # more are the dots of a chart
_THIN = 2.5  # points; a ruled line
_WHITE, _PALE, _GREY = 0.94, 0.65, 0.45  # of full brightness
_STAMP_HEIGHT = 14  # points; pale letters this tall are a watermark
_HUGE_HEIGHT = 32  # and so are grey ones this tall
_PIXELS = 600  # along a page
_FILLED_MODES = (pdfium_c.FPDF_TEXTRENDERMODE_FILL, pdfium_c.FPDF_TEXTRENDERMODE_FILL_CLIP)
_UNPAINTED_MODES = (pdfium_c.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium_c.FPDF_TEXTRENDERMODE_CLIP)


class _Painted(NamedTuple):
    order: int
    handle: Any
    rect: Rect
    brightness: float  # as it looks on white paper
    opaque: bool = True
    is_picture: bool = False


class Drawing:
    def __init__(self, page: Any, text_page: Any) -> None:
        self._page = page
        self._numbers = [ctypes.c_float() for _ in range(4)]
        self._channels = [ctypes.c_uint() for _ in range(4)]
        self.rules: list[Rect] = []
        self._texts: list[_Painted] = []
        self._areas: list[_Painted] = []
        for order, (handle, kind, rect) in zip(range(_MOST_OBJECTS), self._objects(page.raw, None), strict=False):
            if kind == pdfium_c.FPDF_PAGEOBJ_TEXT:
                self._texts.append(_Painted(order, handle, rect, self._fill(handle)[0]))
            elif kind == pdfium_c.FPDF_PAGEOBJ_PATH:
                self._add_path(order, handle, rect)
            else:
                self._areas.append(_Painted(order, handle, rect, 0, is_picture=True))
        unseen = self._unseen()
        self._unseen_rects = [each.rect for each in unseen]
        self._unseen_letters = _spelt("".join(_text_of(each.handle, text_page) for each in unseen))
        self._unseen_handles = {_address(each.handle) for each in unseen}
        self._text_page = text_page

    def hides(self, text: str, rect: Rect, size: float) -> bool:
        """Unseen text may lie across the paper's own, so a word must match it in place, size and letters."""
        if not self._unseen_rects:
            return False
        there = any(_holds(each, rect, 0.45 * size) and _thickness(each) < 1.3 * size for each in self._unseen_rects)
        return there and _spelt(text) in self._unseen_letters and not self._begins_seen(text[0], rect)

    def _begins_seen(self, letter: str, rect: Rect) -> bool:
        """Whether that letter is painted for all to see where an upright word begins."""
        return any(abs(x - rect[0]) < 0.3 and rect[1] < y < rect[3] for x, y in self._seen_letters.get(letter, ()))

    @cached_property
    def _seen_letters(self) -> dict[str, list[tuple[float, float]]]:
        page, x, y = self._text_page.raw, ctypes.c_double(), ctypes.c_double()
        found = defaultdict(list)
        for index in range(self._text_page.count_chars()):
            if _address(pdfium_c.FPDFText_GetTextObject(page, index)) not in self._unseen_handles:
                pdfium_c.FPDFText_GetCharOrigin(page, index, x, y)
                found[chr(min(pdfium_c.FPDFText_GetUnicode(page, index), sys.maxunicode))].append((x.value, y.value))
        return found

    def _objects(self, parent: Any, matrix: pdfium.PdfMatrix | None) -> Iterator[tuple[Any, int, Rect]]:
        count, get = (
            (pdfium_c.FPDFPage_CountObjects, pdfium_c.FPDFPage_GetObject)
            if matrix is None
            else (pdfium_c.FPDFFormObj_CountObjects, pdfium_c.FPDFFormObj_GetObject)
        )
        left, bottom, right, top = self._numbers
        for index in range(count(parent)):
            handle = get(parent, index)
            if (kind := pdfium_c.FPDFPageObj_GetType(handle)) == pdfium_c.FPDF_PAGEOBJ_FORM:
                pdfium_c.FPDFPageObj_GetMatrix(handle, raw := pdfium_c.FS_MATRIX())
                yield from self._objects(handle, pdfium.PdfMatrix.from_raw(raw).multiply(matrix or pdfium.PdfMatrix()))
            elif pdfium_c.FPDFPageObj_GetBounds(handle, left, bottom, right, top):
                rect = left.value, bottom.value, right.value, top.value
                yield handle, kind, matrix.on_rect(*rect) if matrix else rect

    def _fill(self, handle: Any) -> tuple[float, bool]:
        """Its brightness, and whether it is opaque."""
        if not pdfium_c.FPDFPageObj_GetFillColor(handle, *self._channels):
            return 0, False
        red, green, blue, alpha = self._channels
        # By the darkest channel, so that yellow and orange type is not taken for pale.
        return 1 - (1 - min(red.value, green.value, blue.value) / 255) * alpha.value / 255, alpha.value == 255

    def _add_path(self, order: int, handle: Any, rect: Rect) -> None:
        left, bottom, right, top = rect
        if max(right - left, top - bottom) < 6:
            return
        filled, stroked = ctypes.c_int(), ctypes.c_int()
        pdfium_c.FPDFPath_GetDrawMode(handle, filled, stroked)
        if min(right - left, top - bottom) < _THIN:
            if stroked.value or self._fill(handle)[0] < _WHITE:
                self.rules.append(rect)
            return
        if filled.value:
            self._areas.append(_Painted(order, handle, rect, *self._fill(handle)))
        if stroked.value:  # the frame of a cell
            self.rules += [(left, y, right, y) for y in (bottom, top)] + [(x, bottom, x, top) for x in (left, right)]

    def _unseen(self) -> list[_Painted]:
        unpainted, faint = [], []
        for text in self._texts:
            mode = pdfium_c.FPDFTextObj_GetTextRenderMode(text.handle)
            height = _thickness(text.rect)
            is_faint = text.brightness > (
                _WHITE if height <= _STAMP_HEIGHT else _PALE if height < _HUGE_HEIGHT else _GREY
            )
            if mode in _UNPAINTED_MODES:
                unpainted.append(text)
            elif is_faint and mode in _FILLED_MODES and not self._on_dark(text):
                faint.append(text)
        # Text that is not painted, or lies behind a picture, is how a scan carries its OCR.
        pictures = [area.rect for area in self._areas if area.is_picture]
        stray = self._if_minor([text for text in unpainted if not any(_holds(rect, text.rect) for rect in pictures)])
        faint, covered = self._if_minor(faint), self._if_minor(self._covered())
        if not faint and not covered:
            return stray
        # A shape may be clipped or clear, and a dark ground can be painted in many ways, so the page is drawn to see.
        without = self._pixels(leaving_out=faint + covered)
        whole = self._pixels(leaving_out=faint) if covered else without
        return [
            *stray,
            *(text for text in faint if not (ground := without(text.rect)).size or np.median(ground) > 200),
            *(text for text in covered if np.array_equal(whole(text.rect), without(text.rect))),
        ]

    def _if_minor(self, texts: list[_Painted]) -> list[_Painted]:
        """What holds for most of a page's text is how that page is made."""
        is_minor = texts and 2 * sum(_length(each.rect) for each in texts) < sum(
            _length(each.rect) for each in self._texts
        )
        return texts if is_minor else []

    def _on_dark(self, text: _Painted) -> bool:
        return any(area.brightness < text.brightness - 0.1 and _holds(area.rect, text.rect) for area in self._areas)

    def _covered(self) -> list[_Painted]:
        """Text that lies under a later shape or picture."""
        covers = [area for area in self._areas if area.opaque and self._texts and area.order > self._texts[0].order]
        if not covers:
            return []
        rects, orders = np.array([text.rect for text in self._texts]), np.array([text.order for text in self._texts])
        under = np.zeros(len(orders), bool)
        for cover in covers[:500]:
            inside = (rects[:, :2] >= cover.rect[:2]) & (rects[:, 2:] <= cover.rect[2:])
            under |= inside.all(axis=1) & (orders < cover.order)
        under &= (rects[:, 2:] - rects[:, :2]).min(axis=1) > 3  # spaces and full stops
        return [self._texts[index] for index in np.flatnonzero(under)]

    def _pixels(self, leaving_out: list[_Painted]) -> Callable[[Rect], npt.NDArray[np.uint8]]:
        """Draws the page, and gives the greys in any rectangle of it."""
        for text in leaving_out:
            pdfium_c.FPDFPageObj_SetIsActive(text.handle, False)
        bitmap = self._page.render(scale=_PIXELS / max(self._page.get_size()), grayscale=True, draw_annots=False)
        for text in leaving_out:
            pdfium_c.FPDFPageObj_SetIsActive(text.handle, True)
        greys, place = bitmap.to_numpy().copy(), bitmap.get_posconv(self._page).to_bitmap

        def within(rect: Rect) -> npt.NDArray[np.uint8]:
            (left, right), (top, bottom) = np.sort(np.maximum(0, [place(*rect[:2]), place(*rect[2:])]).T)
            return np.asarray(greys[top : bottom + 1, left : right + 1])

        return within


def _holds(outer: Rect, inner: Rect, slack: float = 0) -> bool:
    """Whether the middle of `inner` lies in `outer`."""
    x, y = (inner[0] + inner[2]) / 2, (inner[1] + inner[3]) / 2
    return outer[0] - slack <= x <= outer[2] + slack and outer[1] - slack <= y <= outer[3] + slack


def _address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def _spelt(text: str) -> str:
    """PDFium and docling-parse differ on ligatures, quotes and dashes."""
    return re.sub(r"[^\w.,:;()=<>%]", "", unicodedata.normalize("NFKC", text))


def _thickness(rect: Rect) -> float:
    return min(rect[2] - rect[0], rect[3] - rect[1])


def _length(rect: Rect) -> float:
    """Roughly in letters."""
    return max(rect[2] - rect[0], rect[3] - rect[1]) / max(5, _thickness(rect))


def _text_of(handle: Any, text_page: Any) -> str:
    size = pdfium_c.FPDFTextObj_GetText(handle, text_page.raw, None, 0)
    buffer = ctypes.create_string_buffer(size)
    pdfium_c.FPDFTextObj_GetText(handle, text_page.raw, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size)
    return buffer.raw.decode("utf-16-le", errors="ignore")
