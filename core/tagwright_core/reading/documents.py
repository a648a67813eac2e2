"""From docling's documents to blocks: HTML, EPUB, DOCX and JATS files, and what the layout pipeline gives."""

from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from docling_core.types.doc import (
    DocItemLabel,
    DoclingDocument,
    FormulaItem,
    GroupItem,
    InlineGroup,
    NodeItem,
    PictureItem,
    ProvenanceItem,
    SectionHeaderItem,
    TableCell,
    TableItem,
    TextItem,
)

from tagwright_core.errors import ReadError
from tagwright_core.reading.blocks import Block, Box, Kind, table_block
from tagwright_core.reading.grids import is_number
from tagwright_core.reading.spelling import tidy
from tagwright_core.reading.vocabulary import SECTION_NUMBER, ends_sentence, role_of
from tagwright_core.superscripts import FIGURES

Locate = Callable[[Sequence[ProvenanceItem], str], tuple[str, list[Box]]]
"""From where docling found a text, and that text, to the text as the page shows it and its words' boxes."""

_KINDS: dict[DocItemLabel, Kind] = {
    DocItemLabel.TITLE: "title",
    DocItemLabel.SECTION_HEADER: "heading",
    DocItemLabel.TEXT: "text",
    DocItemLabel.PARAGRAPH: "text",
    DocItemLabel.LIST_ITEM: "text",
    DocItemLabel.CODE: "text",
    DocItemLabel.FOOTNOTE: "note",
    DocItemLabel.CAPTION: "exhibit",
}
_TOP_RANK = 10


def read_document(path: Path, kind: str) -> list[Block]:
    from docling.datamodel.base_models import InputFormat
    from docling.datamodel.document import InputDocument

    prepare, backend_class = _route(kind)
    try:
        content = BytesIO(prepare(path.read_bytes()))
        # Backends are used without the converter, which would import torch. They fetch nothing by default.
        source = InputDocument(content, InputFormat(kind), backend_class, filename=f"paper.{kind.partition('_')[0]}")
    except (BadZipFile, KeyError, SyntaxError):
        source = None
    if source is None or not source.valid:
        raise ReadError(f"the {kind.partition('_')[0].upper()} file is damaged. Save or download it again.")
    backend: Any = source._backend
    return blocks_from(backend.convert(), lambda places, text: (text, []))


def _route(kind: str) -> tuple[Callable[[bytes], bytes], Any]:
    from tagwright_core.reading import jats, markup

    if kind == "docx":
        from docling.backend.msword_backend import MsWordDocumentBackend

        return markup.plain_docx, MsWordDocumentBackend
    if kind == "xml_jats":
        from docling.backend.xml.jats_backend import JatsDocumentBackend

        return jats.plain_jats, JatsDocumentBackend
    from docling.backend.epub_backend import EpubDocumentBackend
    from docling.backend.html_backend import HTMLDocumentBackend

    return (markup.plain_epub, EpubDocumentBackend) if kind == "epub" else (markup.plain_html, HTMLDocumentBackend)


def blocks_from(document: DoclingDocument, locate: Locate) -> list[Block]:
    """Running heads, formulas, references and the text inside pictures are left out."""
    captions = {caption.cref for item in (*document.tables, *document.pictures) for caption in item.captions}
    blocks = [block for block in _walk(document, document.body, locate, captions) if block.text]
    has_title = False
    for block in blocks:
        if block.kind == "title" and (has_title or role_of(block.text)):
            block.kind, block.rank = "heading", _TOP_RANK
        elif block.kind == "text" and block.word_count < 5 and role_of(block.text) and not ends_sentence(block.text):
            block.kind, block.rank = "heading", _TOP_RANK - 1  # set in bold by hand
        has_title = has_title or block.kind == "title"
    if not has_title:
        _guess_title(blocks)
    return blocks


def _guess_title(blocks: list[Block]) -> None:
    """The layout model calls most titles headings, and people often give theirs no style at all."""
    for block in [*(each for each in blocks[:12] if each.kind == "heading"), *blocks[:1]]:
        unnamed = not role_of(block.text) and not SECTION_NUMBER.match(block.text)
        earlier = blocks[: blocks.index(block)]
        if unnamed and 2 < block.word_count < 40 and not any(role_of(each.text) for each in earlier):
            block.kind = "title"
            return


def _walk(document: DoclingDocument, node: NodeItem, locate: Locate, captions: set[str]) -> Iterator[Block]:
    for item in (reference.resolve(document) for reference in node.children):
        if item.content_layer != document.body.content_layer or item.self_ref in captions:
            continue
        if isinstance(item, InlineGroup):
            yield Block("text", _inline_text(document, item))
        elif isinstance(item, PictureItem | TableItem):
            for caption in (reference.resolve(document) for reference in item.captions):
                yield Block("exhibit", *locate(caption.prov, tidy(caption.text)))
            if isinstance(item, TableItem) and item.label == DocItemLabel.TABLE:
                yield from _table(item, locate)
        elif isinstance(item, TextItem):
            if kind := _KINDS.get(item.label):
                yield Block(kind, *locate(item.prov, tidy(item.text)), _rank(item))
            yield from _walk(document, item, locate, captions)
        elif isinstance(item, GroupItem):
            yield from _walk(document, item, locate, captions)


def _table(item: TableItem, locate: Locate) -> Iterator[Block]:
    """A header is repeated over the columns that it spans, and a label beside the rows that it spans."""

    def placed(cell: TableCell) -> tuple[str, list[Box]]:
        places = [place.model_copy(update={"bbox": cell.bbox or place.bbox}) for place in item.prov[:1]]
        return locate(places, tidy(cell.text))

    grid = [row for row in item.data.grid if any(cell.text.strip() for cell in row)]
    if len(grid) < 2 or item.data.num_cols < 2:  # a frame around some text
        yield from (Block("exhibit", *placed(cell)) for cell in item.data.table_cells)
        return
    headers = next((index for index, row in enumerate(grid) if not any(cell.column_header for cell in row)), 1)
    rows = [
        [
            placed(cell) if index < headers or cell.start_col_offset_idx == at else ("", [])
            for at, cell in enumerate(row)
        ]
        for index, row in enumerate(grid)
    ]
    # A first row of words over numbers is a header, though nobody marked it.
    unmarked = not any(is_number(text) for text, _ in rows[0]) and any(is_number(text) for text, _ in rows[1])
    yield table_block(rows, headers or int(unmarked))


def _inline_text(document: DoclingDocument, group: InlineGroup) -> str:
    """Docling cuts a paragraph at each change of format, and keeps no record of the spaces."""
    text = ""
    for item in (reference.resolve(document) for reference in group.children):
        if isinstance(item, TextItem) and not isinstance(item, FormulaItem) and (piece := tidy(item.text)):
            text += piece if not text or text[-1] in "([" or piece[0] in f".,;:)]⁻{FIGURES}" else f" {piece}"
    return text


def _rank(item: TextItem) -> float:
    if not isinstance(item, SectionHeaderItem):
        return 0
    number = SECTION_NUMBER.match(item.text)
    return _TOP_RANK - item.level - (0.5 * number[1].rstrip(".").count(".") if number else 0)
