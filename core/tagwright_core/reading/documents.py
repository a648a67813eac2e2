"""From docling's documents to blocks: HTML, EPUB and DOCX files, and what the layout pipeline gives."""

from collections.abc import Callable, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from docling_core.types.doc import (
    DocItem,
    DocItemLabel,
    DoclingDocument,
    FormulaItem,
    GroupItem,
    InlineGroup,
    NodeItem,
    PictureItem,
    SectionHeaderItem,
    TableItem,
    TextItem,
)

from tagwright_core.errors import ReadError
from tagwright_core.reading.blocks import Block, Box, Kind
from tagwright_core.reading.spelling import tidy
from tagwright_core.reading.vocabulary import SECTION_NUMBER, ends_sentence, role_of

Locate = Callable[[DocItem, str], list[Box]]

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

    content = _article_of(path.read_bytes()) if kind == "html" else path.read_bytes()
    # Backends are used without the converter, which would import torch. They fetch nothing by default.
    source = InputDocument(BytesIO(content), InputFormat(kind), _backend(kind), filename=f"paper.{kind}")
    if not source.valid:
        raise ReadError(f"the {kind.upper()} file is damaged. Save or download it again.")
    backend: Any = source._backend
    return blocks_from(backend.convert(), lambda item, text: [])


def _backend(kind: str) -> Any:
    if kind == "docx":
        from docling.backend.msword_backend import MsWordDocumentBackend

        return MsWordDocumentBackend
    from docling.backend.epub_backend import EpubDocumentBackend
    from docling.backend.html_backend import HTMLDocumentBackend

    return EpubDocumentBackend if kind == "epub" else HTMLDocumentBackend


def _article_of(html: bytes) -> bytes:
    """A snapshot without the site around the paper."""
    from bs4 import BeautifulSoup

    page = BeautifulSoup(html, "html.parser")
    stated = page.select_one("meta[name=citation_title][content]")
    for element in page.select("nav, aside, footer, button, script, style, dialog, [role=navigation], [role=banner]"):
        element.extract()
    whole = page.body or page
    largest = max(page.select("article, main"), key=lambda element: len(element.get_text()), default=whole)
    article = largest if len(largest.get_text()) > len(whole.get_text()) / 2 else whole
    title = page.new_tag("h1")
    if shown := article.h1 or page.h1 or page.title:
        title.string = shown.get_text()
    if stated:
        title.string = str(stated["content"])
    if shown and shown.name == "h1" and not role_of(shown.get_text().strip()):
        shown.extract()
    return f'<html><head><meta charset="utf-8"></head><body>{title}{article.decode_contents()}</body></html>'.encode()


def blocks_from(document: DoclingDocument, locate: Locate) -> list[Block]:
    """Running heads, formulas, references and the text inside pictures are left out."""
    blocks = [block for block in _walk(document, document.body, locate) if block.text]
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


def _walk(document: DoclingDocument, node: NodeItem, locate: Locate) -> Iterator[Block]:
    for item in (reference.resolve(document) for reference in node.children):
        if item.content_layer != document.body.content_layer:
            continue
        if isinstance(item, InlineGroup):
            yield Block("text", _inline_text(document, item))
        elif isinstance(item, PictureItem | TableItem):
            for caption in (reference.resolve(document) for reference in item.captions):
                if caption.parent and caption.parent.cref == item.self_ref:
                    yield Block("exhibit", tidy(caption.text), locate(caption, tidy(caption.text)))
            if isinstance(item, TableItem) and item.label == DocItemLabel.TABLE:
                text = tidy(" ".join(cell.text for cell in item.data.table_cells))
                yield Block("exhibit", text, locate(item, text))
        elif isinstance(item, TextItem):
            if kind := _KINDS.get(item.label):
                text = tidy(item.text)
                yield Block(kind, text, locate(item, text), _rank(item))
            yield from _walk(document, item, locate)
        elif isinstance(item, GroupItem):
            yield from _walk(document, item, locate)


def _inline_text(document: DoclingDocument, group: InlineGroup) -> str:
    """Docling cuts a paragraph at each change of format, and keeps no record of the spaces."""
    text = ""
    for item in (reference.resolve(document) for reference in group.children):
        if isinstance(item, TextItem) and not isinstance(item, FormulaItem) and (piece := tidy(item.text)):
            text += piece if not text or text[-1] in "([" or piece[0] in ".,;:)]" else f" {piece}"
    return text


def _rank(item: TextItem) -> float:
    if not isinstance(item, SectionHeaderItem):
        return 0
    number = SECTION_NUMBER.match(item.text)
    return _TOP_RANK - item.level - (0.5 * number[1].rstrip(".").count(".") if number else 0)
