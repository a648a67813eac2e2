"""JATS XML, as PubMed Central and publishers give it, put in the form that docling's backend reads whole."""

import html
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from tagwright_core.errors import ReadError
from tagwright_core.superscripts import fraction, lowered, raised

START_BYTES = 16_384  # of a file, by which its kind is told

_DOCTYPE = '<!DOCTYPE article SYSTEM "JATS-archivearticle1.dtd">'  # the backend asks for one, and never fetches it
_START = re.compile(rb"<(\w+:)?(article[\s>].*<(\w+:)?front[\s>]|pmc-articleset)|<!DOCTYPE +article", re.S)
_NOT_THE_PAPER = ["sub-article", "response", "contrib-group", "object-id", "annotation", "annotation-xml", "alt-text"]
_RENAMED = {".//thead//td": "th", ".//ref/citation": "element-citation", ".//ref/nlm-citation": "element-citation"}
_INLINE = [
    "bold",
    "email",
    "ext-link",
    "italic",
    "monospace",
    "named-content",
    "sc",
    "styled-content",
    "underline",
    "xref",
]


def is_jats(start: bytes) -> bool:
    return bool(_START.search(start.replace(b"\0", b"")))


def plain_jats(content: bytes) -> bytes:
    article = _article(content)
    etree.strip_elements(article, *_NOT_THE_PAPER, with_tail=False)
    for element in list(article.iter("sup", "sub", "msup", "break")):
        _replace(element, _spelt(element))
    for element in reversed(article.xpath("//mfrac[count(*) = 2]")):
        _replace(element, fraction(*map(_text, element)))
    for formula in list(article.iter("inline-formula")):
        shown = next(formula.iter("math"), formula)
        _replace(formula, re.sub(r"(?s).*\\begin\{document\}|\\end\{document\}|\$", "", _text(shown)).rstrip())
    etree.strip_tags(article, *_INLINE)
    for title in article.xpath("front//article-title | .//sec/title"):
        etree.strip_tags(title, "*")  # the backend stops at the first element, such as the name of a species
    for path, tag in _RENAMED.items():
        for element in article.findall(path):
            element.tag = tag
    _keep_one_abstract(article)
    _arrange(article)
    return bytes(etree.tostring(article, encoding="utf-8", doctype=_DOCTYPE))


def _article(content: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise ReadError(f"its XML is damaged or cut short ({error.msg}). Download it again.") from None
    # Before the article leaves this document, since an entity points into its declarations and lxml frees those.
    for entity in list(root.iter(etree.Entity)):
        _replace(entity, html.unescape(entity.text))
    for element in root.iter(etree.Element):
        element.tag = etree.QName(element).localname
    articles = [article for article in root.iter("article") if article.find("front") is not None]
    if len(articles) != 1:
        raise ReadError(f"it holds {len(articles) or 'no'} JATS articles. Save each paper in a file of its own.")
    article = etree.Element("article")  # without the namespaces that were declared
    article.extend(articles[0])
    etree.cleanup_namespaces(article)
    return article


def _spelt(element: Any) -> str:
    text, before = _text(element), _text_before(element)
    if element.tag == "msup" and len(element) == 2:
        return _text(element[0]).strip() + raised(_text(element[1]).strip() or " ", _text(element[0])[-1:])
    if not text.strip():
        return " "
    return text.replace(text.strip(), (lowered if element.tag == "sub" else raised)(text.strip(), before))


def _keep_one_abstract(article: Any) -> None:
    """The main one, not a teaser or a lay summary, with each part's title before its text."""
    abstracts = sorted(article.iterfind("front//abstract"), key=lambda each: "abstract-type" in each.attrib)
    for other in abstracts[1:]:
        other.getparent().remove(other)
    for abstract in abstracts[:1]:
        paragraphs = list(_paragraphs(abstract, ""))
        abstract.clear()
        for text in paragraphs:
            etree.SubElement(abstract, "p").text = text


def _paragraphs(element: Any, label: str) -> Iterator[str]:
    for child in element:
        if child.tag == "sec":
            title = child.findtext("title", "").strip(" :.")
            yield from _paragraphs(child, f"{title}: " if title else "")
        elif child.tag in ("p", "list"):
            yield label + _text(child).strip()
            label = ""


def _arrange(article: Any) -> None:
    """The backend passes over floats, a table's notes, appendices' titles, and a title that follows a label."""
    if (body := article.find("body")) is None:
        body = etree.SubElement(article, "body")
    for floats in article.xpath("floats-group | floats-wrap"):
        _section(body, len(body), "Tables and figures").extend(floats)
    if opening := body.xpath("*[not(self::sec) and not(preceding-sibling::sec)]"):
        _section(body, 0, "Main text").extend(opening)  # or it would be taken for more of the abstract
    for notes in list(article.iter("table-wrap-foot")):
        paragraph = etree.Element("p")
        paragraph.text = " ".join(notes.itertext())
        notes.getparent().addnext(paragraph)
    for group in article.findall("back/app-group"):
        _section(group, 0, "Appendix")
    for section in list(article.iter("sec", "app")):
        section.tag = "sec"
        if (label := section.find("label")) is not None and (title := section.find("title")) is not None:
            title.text = f"{_text(label)} {title.text or ''}"
            section.remove(label)


def _section(parent: Any, index: int, title: str) -> Any:
    parent.insert(index, section := etree.Element("sec"))
    etree.SubElement(section, "title").text = title
    return section


def _text(element: Any) -> str:
    return "".join(element.itertext())


def _text_before(element: Any) -> str:
    if (previous := element.getprevious()) is not None:
        return str(previous.tail or _text(previous))
    parent = element.getparent()
    return str(parent.text or (_text_before(parent) if parent.tag in _INLINE else ""))


def _replace(element: Any, text: str) -> None:
    parent, previous = element.getparent(), element.getprevious()
    text += element.tail or ""
    if previous is None:
        parent.text = (parent.text or "") + text
    else:
        previous.tail = (previous.tail or "") + text
    parent.remove(element)
