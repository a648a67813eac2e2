"""Titles, headings and paragraphs: what every way of reading hands to the cleaning."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tagwright_core.paper import Rect

Kind = Literal["title", "heading", "text", "note", "exhibit"]
"""A note is in smaller type than the body. An exhibit is a caption or a table."""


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
    rank: float = 0  # how prominent its type is

    @property
    def page(self) -> int:
        return self.boxes[0].page if self.boxes else 0

    @property
    def word_count(self) -> int:
        return self.text.count(" ") + 1

    def after(self, offset: int) -> "Block":
        boxes = [Box(max(0, b.start - offset), b.end - offset, b.page, b.rect) for b in self.boxes if b.end > offset]
        return replace(self, text=self.text[offset:], boxes=boxes)
