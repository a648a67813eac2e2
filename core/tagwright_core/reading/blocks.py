"""Titles, headings and paragraphs: what every way of reading hands to the cleaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from tagwright_core.paper import Rect
from tagwright_core.tables import write_table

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


def table_block(rows: Sequence[Sequence[tuple[str, list[Box]]]], header_rows: int) -> Block:
    """From each cell's text and boxes."""
    text, offsets = write_table([[text for text, _ in row] for row in rows], header_rows)
    boxes = [
        box._replace(start=box.start + offset, end=box.end + offset)
        for row, starts in zip(rows, offsets, strict=True)
        for (_, own), offset in zip(row, starts, strict=True)
        for box in own
    ]
    return Block("exhibit", text, boxes)
