"""Docling's full pipeline, with its layout and table models."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any

from docling_core.types.doc import DoclingDocument, ProvenanceItem

from tagwright_core.quotes import skeleton
from tagwright_core.reading.blocks import Block, Box
from tagwright_core.reading.documents import blocks_from
from tagwright_core.reading.lines import drawn_lines
from tagwright_core.reading.pages import Frame, Page, Word
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.spelling import UNKNOWN, Speller
from tagwright_core.superscripts import FIGURES

_SIGNS = re.compile(f"[{FIGURES}{UNKNOWN}=+<>≤≥±×μ-]")


def read_layout(path: Path, pdf: Pdf, pages: list[Page]) -> list[Block]:
    from io import BytesIO

    from docling.datamodel.base_models import ConversionStatus, DocumentStream

    result = _converter().convert(DocumentStream(name="paper.pdf", stream=BytesIO(path.read_bytes())))
    if result.status != ConversionStatus.SUCCESS:
        raise RuntimeError("some pages were not converted")
    return placed_blocks(result.document, pdf, pages)


@cache
def _converter() -> Any:
    from docling.datamodel.base_models import InputFormat
    from docling.datamodel.pipeline_options import PdfPipelineOptions
    from docling.document_converter import DocumentConverter, PdfFormatOption

    options = PdfPipelineOptions(do_ocr=False)  # scans go through tesseract instead, which keeps word boxes
    converter = DocumentConverter(
        allowed_formats=[InputFormat.PDF], format_options={InputFormat.PDF: PdfFormatOption(pipeline_options=options)}
    )
    converter.initialize_pipeline(InputFormat.PDF)
    return converter


def placed_blocks(document: DoclingDocument, pdf: Pdf, pages: list[Page]) -> list[Block]:
    """Docling gives a box per paragraph. Word boxes come from lining its text up with the words in that box."""
    words: dict[int, list[Word]] = defaultdict(list)
    for page in pages:
        words[page.number] += page.words
    frames = {number: pdf.frame(number) for number in words}

    speller = Speller(word for page in pages for word in page.words)

    def locate(places: Sequence[ProvenanceItem], text: str) -> tuple[str, list[Box]]:
        found = [(p.page_no, _inside(p, frames[p.page_no], words[p.page_no])) for p in places if p.page_no in frames]
        lines = [line.words for number, own in found if own for line in drawn_lines(Page(number, 0, 0, own))]
        spelt, boxes = speller.join(lines)
        # Docling flattens exponents and takes maths fonts at their word, so where that matters our spelling is used.
        if (
            Counter(_SIGNS.findall(spelt)) - Counter(_SIGNS.findall(text))
            and 0.8 < len(spelt) / max(1, len(text)) < 1.25
        ):
            return spelt, boxes
        return text, _align(text, [word for _, own in found for word in own])

    return blocks_from(document, locate)


def _inside(place: ProvenanceItem, frame: Frame, words: list[Word]) -> list[Word]:
    box = place.bbox.to_top_left_origin(frame.size[1])
    left, bottom, right, top = frame.rect(box.l - 1, box.t - 1, box.r + 1, box.b + 1)
    return [
        word
        for word in words
        if left <= (word.rect[0] + word.rect[2]) / 2 <= right and bottom <= (word.rect[1] + word.rect[3]) / 2 <= top
    ]


def _align(text: str, words: list[Word]) -> list[Box]:
    letters, offsets = skeleton(text)
    spelt = [skeleton(word.text)[0] for word in words]
    owners = [index for index, each in enumerate(spelt) for _ in each]
    drawn = "".join(spelt)
    if drawn == letters:
        matches = [(0, 0, len(letters))]
    else:
        found = SequenceMatcher(None, letters, drawn, autojunk=False).get_matching_blocks()
        matches = [(match.a, match.b, match.size) for match in found if match.size > 2]
    boxes: dict[int, Box] = {}
    for in_text, in_drawn, size in matches:
        for step in range(size):
            owner, offset = owners[in_drawn + step], int(offsets[in_text + step])
            start = boxes[owner].start if owner in boxes else offset
            boxes[owner] = Box(start, offset + 1, words[owner].page, words[owner].rect)
    return list(boxes.values())
