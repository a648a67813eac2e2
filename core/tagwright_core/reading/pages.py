"""Words and pages, as the PDF parser and OCR both give them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tagwright_core.paper import Rect


@dataclass(frozen=True, slots=True)
class Style:
    font: str
    size: float
    bold: bool = False
    italic: bool = False


@dataclass(slots=True)
class Word:
    """Left, right and baseline are measured with the text upright, from the page's top left corner."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    page: int
    rect: Rect
    turns: int = 0  # the clockwise quarter turns of the page that set it upright


class Rule(NamedTuple):
    """A ruled line that runs the way the text does."""

    level: float
    left: float
    right: float


@dataclass
class Page:
    number: int
    width: float
    height: float
    words: list[Word]  # in the order they are drawn
    rules: list[Rule] = field(default_factory=list)
    aside: bool = False  # a few words that run another way than the page: a stamp, an axis or a small table


@dataclass(frozen=True)
class Frame:
    """A page's crop box, seen after some clockwise quarter turns, with the origin at the top left."""

    crop: Rect
    turns: int

    @property
    def size(self) -> tuple[float, float]:
        width, height = self.crop[2] - self.crop[0], self.crop[3] - self.crop[1]
        return (height, width) if self.turns % 2 else (width, height)

    def to_pdf(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.crop
        if not self.turns:
            return left + x, top - y
        return ((left + y, bottom + x), (right - x, bottom + y), (right - y, top - x))[self.turns - 1]

    def from_pdf(self, x: float, y: float) -> tuple[float, float]:
        left, bottom, right, top = self.crop
        if not self.turns:
            return x - left, top - y
        return ((y - bottom, x - left), (right - x, y - bottom), (top - y, right - x))[self.turns - 1]

    def rect(self, left: float, top: float, right: float, bottom: float) -> Rect:
        if not self.turns and left <= right and top <= bottom:  # nearly every word
            return self.crop[0] + left, self.crop[3] - bottom, self.crop[0] + right, self.crop[3] - top
        (x1, y1), (x2, y2) = self.to_pdf(left, top), self.to_pdf(right, bottom)
        return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)
