"""Titles, headings and paragraphs: what every way of reading hands to the cleaning."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tagwright_core.paper import Rect

Kind = Literal["title", "heading", "text", "aside"]
"""An aside is a caption, a table or a footnote."""


class Box(NamedTuple):
    start: int
    end: int
    page: int
    rect: Rect


@dataclass
class Block:
    kind: Kind
    text: str
    boxes: list[Box] = field(default_factory=list)
    rank: float = 0  # of a heading: the higher, the more prominent

    @property
    def page(self) -> int:
        return self.boxes[0].page if self.boxes else 0

    def after(self, offset: int) -> "Block":
        boxes = [Box(max(0, b.start - offset), b.end - offset, b.page, b.rect) for b in self.boxes if b.end > offset]
        return Block("text", self.text[offset:], boxes)
