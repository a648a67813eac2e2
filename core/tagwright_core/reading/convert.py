"""From a file to a paper. Runs in the worker."""

import zipfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from tagwright_core.errors import MissingExtraError, ReadError
from tagwright_core.paper import Paper, Source
from tagwright_core.reading import scans
from tagwright_core.reading.blocks import Block
from tagwright_core.reading.cleaning import clean
from tagwright_core.reading.jats import START_BYTES, is_jats
from tagwright_core.reading.pages import Page
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.pipelines import layout_installed, reader_name, wants_layout
from tagwright_core.reading.rules import blocks_of
from tagwright_core.reading.settings import ReadingSettings
from tagwright_core.reading.spelling import is_garbled
from tagwright_core.reading.symbols import settle_unknown_fonts

_STAMP_WORDS = 60  # a scan may carry a library's stamp as real text
_MOST_UNPACKED = 4  # times the largest file


class Converter:
    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        self._layout_failure: str | None = None  # remembered, so that refused models are asked for only once

    def convert(self, path: Path) -> tuple[Paper, bool]:
        """The paper, and False if installing what is missing would give a better one."""
        if (kind := self._kind_of(path)) == "pdf":
            with closing(Pdf(path)) as pdf:
                paper, complete = self._convert_pdf(path, pdf)
        else:
            from tagwright_core.reading.documents import read_document

            paper, complete = clean(read_document(path, kind), "document"), True
            if kind == "xml_jats" and not any(section.text for section in paper.sections if not section.appendix):
                paper = replace(paper, warnings=("The XML holds only the abstract. Use the paper's PDF.",))
        if not paper.abstract and not any(section.text for section in paper.sections):
            raise ReadError("it holds no running text.")
        return paper, complete

    def _kind_of(self, path: Path) -> str:
        with path.open("rb") as file:
            start = file.read(START_BYTES)
        suffix = path.suffix.lower()
        if start.startswith(b"PK"):
            return self._kind_of_archive(path)
        if b"%PDF-" in start[:1024]:
            return "pdf"
        if is_jats(start) and suffix != ".pdf":
            return "xml_jats"
        is_html = b"<html" in start.lower() or b"<!doctype html" in start.lower()
        if suffix == ".pdf":
            found = "a web page, probably a login or error page" if is_html else "not a PDF"
            raise ReadError(f"despite its name it is {found}. Download it again.")
        if is_html or (suffix in (".html", ".htm", ".xhtml") and b"<" in start):
            return "html"
        if suffix in (".docx", ".epub"):
            raise ReadError(f"it is encrypted, damaged or no {suffix[1:].upper()} file. Save or download it again.")
        if suffix in (".xml", ".nxml"):
            raise ReadError("it is not a JATS article, which is the only XML that can be read. Use the paper's PDF.")
        raise ReadError("it is not a PDF, HTML, EPUB, DOCX or JATS XML file.")

    def _kind_of_archive(self, path: Path) -> str:
        try:
            with zipfile.ZipFile(path) as archive:
                sizes = {member.filename: member.file_size for member in archive.infolist()}
        except zipfile.BadZipFile:
            raise ReadError("the file is damaged or cut short. Download it again.") from None
        if sum(sizes.values()) > (limit := _MOST_UNPACKED * self._settings.max_file_mb) * 2**20:
            raise ReadError(f"it unpacks to more than {limit:g} MB. Raise max_file_mb under [reading] to read it.")
        if "word/document.xml" in sizes:
            return "docx"
        if "META-INF/rights.xml" in sizes:
            raise ReadError("the EPUB is encrypted. Use a copy without copy protection.")
        if "META-INF/container.xml" in sizes:
            return "epub"
        raise ReadError("it is a ZIP archive, not a PDF, HTML, EPUB or DOCX file.")

    def _convert_pdf(self, path: Path, pdf: Pdf) -> tuple[Paper, bool]:
        if len(pdf) > (limit := self._settings.max_pages):
            raise ReadError(f"it has {len(pdf)} pages, more than {limit}. Raise max_pages under [reading] to read it.")
        warnings: list[str] = []
        pages = _parse(pdf, warnings)
        unreadable = _unreadable(pdf, pages)
        is_scan = 2 * len(unreadable) > len(pages)
        if unreadable and scans.has_tesseract():
            for page in scans.recognise(pdf, unreadable, self._settings.ocr_languages):
                pages[page.number] = [page]
            warnings.append(f"{_count(unreadable)} had no usable text and went through OCR, which makes mistakes.")
        elif is_scan:
            raise ReadError(f"it is a scan, or its text is garbled. {scans.HOW_TO_GET}")
        elif unreadable:
            warnings.append(f"{_count(unreadable)} had missing or garbled text. {scans.HOW_TO_GET}")

        views = [page for number in sorted(pages) for page in pages[number]]
        settle_unknown_fonts([word for page in views for word in page.words], pdf.sign_shown)
        source: Source = "ocr" if is_scan else "rules"
        if wants_layout(self._settings) and not unreadable and (blocks := self._layout(path, pdf, views, warnings)):
            source = "layout"
        else:
            blocks = blocks_of(views, pdf.stated_title)
        tops = tuple(pdf.top_edge(number) for number in sorted(pages))
        paper = clean(blocks, source)
        paper = replace(paper, warnings=(*warnings, *paper.warnings), page_heights=tops)
        # A fall-back is not filed as the layout pipeline's work when its models are there but fail to load.
        misfiled = self._layout_failure is not None and reader_name(self._settings).startswith("layout")
        return paper, not misfiled and (not unreadable or scans.has_tesseract())

    def _layout(self, path: Path, pdf: Pdf, pages: list[Page], warnings: list[str]) -> list[Block]:
        failure = self._layout_failure
        if not layout_installed():
            failure = str(MissingExtraError("docling's layout pipeline", "layout"))
        if failure is None:
            try:
                from tagwright_core.reading.layout import read_layout

                if blocks := read_layout(path, pdf, pages):
                    return blocks
                failure = "docling's layout pipeline found no text."
            except (ImportError, OSError) as error:
                failure = self._layout_failure = f"docling's layout models could not be loaded ({_brief(error)})."
            except Exception as error:  # the rules may still manage
                failure = f"docling's layout pipeline failed ({_brief(error)})."
        warnings.append(f"Read without layout models: {failure}")
        return []


def _parse(pdf: Pdf, warnings: list[str]) -> dict[int, list[Page]]:
    pages: dict[int, list[Page]] = {}
    damaged = []
    for number in range(1, len(pdf) + 1):
        if (found := pdf.read_page(number)) is None:
            damaged.append(number)
        pages[number] = found or []
    if len(damaged) == len(pages):
        raise ReadError("the PDF is damaged or cut short. Download it again.")
    if damaged:
        warnings.append(f"{_count(damaged)} could not be parsed; the first is page {damaged[0]}.")
    return pages


def _unreadable(pdf: Pdf, pages: dict[int, list[Page]]) -> list[int]:
    """Pages without text count only where they are most of the file: a few are figures."""
    garbled = [number for number, views in pages.items() if is_garbled("".join(w.text for v in views for w in v.words))]
    sparse = [number for number, views in pages.items() if sum(len(view.words) for view in views) < _STAMP_WORDS]
    if 2 * len({*garbled, *sparse}) <= len(pages):
        return garbled
    bare = [number for number in sparse if pdf.hides_text(number, has_words=bool(pages[number]))]
    return sorted({*garbled, *bare})


def _count(pages: list[int]) -> str:
    return "One page" if len(pages) == 1 else f"{len(pages)} pages"


def _brief(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:160]
