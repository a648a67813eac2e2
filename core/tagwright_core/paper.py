"""A paper as the engines see it, and quotes from it."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import numpy.typing as npt

Source = Literal["layout", "rules", "ocr", "document", "text", "abstract"]
"""How the text was got: docling's layout models, its model-free pipeline with our rules, OCR, a file
that has no pages (HTML, EPUB, DOCX), text given as it is, or the title and abstract alone."""

Rect = tuple[float, float, float, float]
"""x1, y1, x2, y2 in PDF points from the bottom left, as Zotero's highlights take them."""


@dataclass(frozen=True)
class WordBoxes:
    """Where the words of one text are: row i of each array is word i."""

    spans: npt.NDArray[np.int32]  # start and end offsets in the text
    pages: npt.NDArray[np.int32]  # physical pages, counted from 1
    rects: npt.NDArray[np.float32]

    @cached_property
    def placed(self) -> "dict[tuple[int, int], tuple[Place, ...]]":
        """The places found so far, by start and end. A refresh mostly quotes the same sentences again."""
        return {}


@dataclass(frozen=True)
class Section:
    heading: str
    text: str  # paragraphs are separated by a blank line
    appendix: bool = False
    boxes: WordBoxes | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Place:
    """The part of a quote that lies on one page, as a rectangle per line."""

    page: int
    rects: tuple[Rect, ...]
    from_top: float = 0.0  # points from the page's top edge, by which Zotero orders highlights


@dataclass(frozen=True)
class Evidence:
    """A quote that occurs in the paper, in the paper's own spelling."""

    quote: str
    section: str
    text_version: str
    places: tuple[Place, ...] = ()
    header: str = ""  # if it is from a table, the rows that name the columns

    @property
    def page(self) -> int | None:
        return self.places[0].page if self.places else None


@dataclass(frozen=True)
class Paper:
    id: str
    title: str
    abstract: str = ""
    sections: tuple[Section, ...] = ()
    source: Source = "text"
    warnings: tuple[str, ...] = ()
    abstract_boxes: WordBoxes | None = field(default=None, compare=False, repr=False)
    page_heights: tuple[float, ...] = field(default=(), compare=False, repr=False)
    # The entries of its reference list, which no engine sees. None if the list was not looked for.
    references: tuple[str, ...] | None = field(default=None, compare=False, repr=False)

    @cached_property
    def text_version(self) -> str:
        parts = [self.title, self.abstract, *(part for each in self.sections for part in (each.heading, each.text))]
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:16]

    def parts(self, appendices: bool = False) -> list[Section]:
        """The abstract, then the body."""
        opening = [Section("Abstract", self.abstract, boxes=self.abstract_boxes)] if self.abstract else []
        return opening + [section for section in self.sections if appendices or not section.appendix]
