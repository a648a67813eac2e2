"""What HTML, EPUB and DOCX files need before docling reads them.

Docling cuts a paragraph at each change of format and forgets the spaces, and in a table it forgets the format, so
raised type is spelt out first.
"""

import re
import zipfile
from io import BytesIO

from bs4 import BeautifulSoup, Tag

from tagwright_core.reading.spelling import marked
from tagwright_core.reading.symbols import as_shown
from tagwright_core.reading.vocabulary import role_of
from tagwright_core.superscripts import fraction, lowered, raised

_SITE = "nav, aside, footer, button, script, style, dialog, [role=navigation], [role=banner]"
_INLINE = [
    "a",
    "abbr",
    "b",
    "em",
    "font",
    "i",
    "small",
    "span",
    "strong",
    "u",
    "math",
    "mrow",
    "mi",
    "mn",
    "mo",
    "mtext",
]
_RAISED = re.compile(r"vertical-align: *super", re.I)
_UNSEEN = re.compile(r"display: *none|visibility: *hidden|font-size: *0(px|pt|em)? *(;|$)", re.I)
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def plain_html(content: bytes) -> bytes:
    """A snapshot without the site around the paper."""
    page = BeautifulSoup(content, "html.parser")
    stated = page.select_one("meta[name=citation_title][content]")
    for element in [*page.select(_SITE), *filter(_is_menu, page.find_all("ul"))]:
        element.extract()
    _flatten(page)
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


def plain_epub(content: bytes) -> bytes:
    with zipfile.ZipFile(BytesIO(content)) as book, zipfile.ZipFile(result := BytesIO(), "w") as copy:
        for name in book.namelist():
            member = book.read(name)
            if name.lower().endswith((".xhtml", ".html", ".htm")):
                _flatten(page := BeautifulSoup(member, "html.parser"))
                member = page.encode()
            copy.writestr(name, member)
    return result.getvalue()


def plain_docx(content: bytes) -> bytes:
    import docx
    from docx.text.run import Run

    document = docx.Document(BytesIO(content))
    for paragraph in document.element.iter(f"{_WORD}p"):
        before = ""
        for run in [Run(each, document) for each in paragraph.iter(f"{_WORD}r")]:
            for symbol in run.element.findall(f"{_WORD}sym"):
                sign = chr(int(symbol.get(f"{_WORD}char", "FFFD"), 16))
                run.text += marked(as_shown(sign, symbol.get(f"{_WORD}font", "")))
            if not run.text:
                continue
            font, style = run.font, run.style.font if run.element.style else run.font
            text = "" if font.hidden or style.hidden else as_shown(run.text, font.name or "")
            if text.strip() and (font.superscript or style.superscript):
                text = raised(text, before)
            elif font.subscript:
                text = lowered(text, before)
            if font.superscript or font.subscript:
                font.superscript = font.subscript = None
            if text != run.text:
                run.text = text
            before = before[-4:] + text
    document.save(result := BytesIO())
    return result.getvalue()


def _is_menu(listing: Tag) -> bool:
    """Nothing but links. Its "Abstract" or "Supporting information" would be taken for a heading."""
    linked = sum(len(link.get_text(strip=True)) for link in listing.find_all("a"))
    return linked > 0.8 * len(listing.get_text(strip=True))


def _flatten(page: BeautifulSoup) -> None:
    # A whole section that is not shown is a closed tab of the paper; a few unseen words are not the paper.
    for element in page.find_all(["span", "a", "p"]):
        if element.has_attr("hidden") or _UNSEEN.search(str(element.get("style", ""))):
            element.extract()
    for element in page.find_all(["annotation", "annotation-xml"]):
        element.extract()
    for element in page.find_all(_is_script):
        text, before = element.get_text(), _text_before(element)
        if text.strip():
            spell = lowered if element.name == "sub" else raised
            element.replace_with(text.replace(text.strip(), spell(text.strip(), before)))
    for element in reversed(page.find_all("mfrac")):
        if len(parts := element.find_all(True, recursive=False)) == 2:
            element.replace_with(fraction(*(part.get_text() for part in parts)))
    for element in page.find_all(_INLINE):
        if not element.find(["p", "div", "table"]):
            element.unwrap()


def _is_script(element: Tag) -> bool:
    is_exponent = element.parent is not None and element.parent.name == "msup" and element.find_previous_sibling()
    is_styled = _RAISED.search(str(element.get("style", ""))) or {"sup", "superscript"} & {
        *element.get_attribute_list("class")
    }
    return element.name in ("sup", "sub") or bool(is_exponent or is_styled)


def _text_before(element: Tag) -> str:
    return str(element.find_previous(string=True) or "")
