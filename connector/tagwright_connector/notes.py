"""The note on each paper, in the HTML that Zotero's editor keeps. All text is escaped here."""

import hashlib
import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from typing import Literal, NamedTuple
from urllib.parse import quote

from tagwright_connector.items import Library
from tagwright_core.paper import Evidence

_LONGEST_TEXT = 6000  # keeps a note far below the 500,000 characters that Zotero syncs
_MOST_ROWS = 100
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class NoteLabel:
    name: str
    standing: str  # such as "suggested, 82%"
    reasoning: str = ""
    evidence: Sequence[Evidence] = ()


@dataclass(frozen=True)
class NoteField:
    name: str
    labels: Sequence[NoteLabel] = ()
    table: Sequence[Sequence[str]] = ()  # a header, then the rows
    remarks: Sequence[str] = ()
    passages: Sequence[Evidence] = ()


@dataclass(frozen=True)
class NoteContent:
    title: str
    problems: Sequence[str]
    summary: Sequence[str | list[str]]  # paragraphs, and lists
    fields: Sequence[NoteField]
    reasoning: str
    about: Sequence[tuple[str, str]]
    library: Library
    attachment_key: str  # empty when no PDF was read


class Link(NamedTuple):
    text: str
    target: str  # empty where there is nothing to open


class Block(NamedTuple):
    """A heading, paragraph or quotation of a note that has no fields."""

    kind: Literal["h1", "h2", "p", "blockquote"]
    parts: Sequence[str | Link]

    @property
    def text(self) -> str:
        return "".join(part if isinstance(part, str) else part.text for part in self.parts)


def render_blocks(blocks: Iterable[Block]) -> str:
    lines = []
    for kind, parts in blocks:
        inner = "".join(_escape(part) if isinstance(part, str) else _link(part) for part in parts)
        lines.append(f"<{kind}>{f'<p>{inner}</p>' if kind == 'blockquote' else inner}</{kind}>")
    return "\n".join(lines)


def render_note(content: NoteContent) -> str:
    parts = [_element("h1", content.title)]
    if content.problems:
        parts += [_element("h2", "Needs attention"), _list(_escape(problem) for problem in content.problems)]
    parts += [_element("p", part) if isinstance(part, str) else _list(map(_escape, part)) for part in content.summary]
    for field in content.fields:
        parts += _field(field, content)
    if content.reasoning:
        parts.append(_element("h2", "The model's reasoning"))
        parts += [_element("p", line) for line in content.reasoning[:_LONGEST_TEXT].splitlines() if line.strip()]
    parts.append(_element("h2", "About this note"))
    parts.append(_list([f"{_element('strong', f'{name}:')} {_escape(text)}" for name, text in content.about]))
    return "\n".join(parts)


class _Outline(HTMLParser):
    """A note's words and formatting, without what Zotero's editor and server add when they save it."""

    _WRAPPERS = ("div", "p", "tbody", "thead")
    _ATTRIBUTES = ("href", "src", "style", "data-attachment-key")

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        kept = sorted(f"{name}={value}" for name, value in attrs if name in self._ATTRIBUTES)
        if kept or tag not in self._WRAPPERS:
            self.parts.append(f"\0{tag}{kept}")

    def handle_endtag(self, tag: str) -> None:
        if tag not in self._WRAPPERS:
            self.parts.append(f"\0/{tag}")

    def handle_data(self, data: str) -> None:
        self.parts += data.split()


def note_digest(note_html: str) -> str:
    """Changes when a person edits the note. Its HTML changes more often: an open editor saves every update anew."""
    outline = _Outline()
    outline.feed(note_html)
    outline.close()
    return hashlib.sha256(unicodedata.normalize("NFC", "".join(outline.parts)).encode(errors="replace")).hexdigest()


def page_link(library: Library, attachment_key: str, page: int) -> str:
    return f"zotero://open-pdf/{_path(library, attachment_key)}?page={page}"


def item_link(library: Library, key: str) -> str:
    return f"zotero://select/{_path(library, key)}"


def _path(library: Library, key: str) -> str:
    owner = f"groups/{library.id}" if library.kind == "group" else "library"
    return f"{owner}/items/{quote(key, safe='')}"


def _link(link: Link) -> str:
    return f'<a href="{html.escape(link.target)}">{_escape(link.text)}</a>' if link.target else _escape(link.text)


def _field(field: NoteField, content: NoteContent) -> list[str]:
    parts = [_element("h2", field.name)]
    for label in field.labels:
        line = f"{_element('strong', label.name)} ({_escape(label.standing)}) {_escape(label.reasoning)}"
        parts.append(f"<p>{line.strip()}</p>")
        parts += [_quote(evidence, content) for evidence in label.evidence]
    if field.table:
        header, *rows = field.table
        lines = ["".join(_element("th", cell) for cell in header)]
        lines += ["".join(_element("td", cell[:500]) for cell in row) for row in rows[:_MOST_ROWS]]
        parts.append(f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>")
        if len(rows) > _MOST_ROWS:
            parts.append(_element("p", f"{len(rows) - _MOST_ROWS} more rows are not shown."))
    parts += [f"<p>{_element('em', remark)}</p>" for remark in field.remarks]
    return parts + [_quote(evidence, content) for evidence in field.passages]


def _quote(evidence: Evidence, content: NoteContent) -> str:
    source = [_escape(evidence.section)] if evidence.section else []
    if evidence.page and content.attachment_key:
        link = page_link(content.library, content.attachment_key, evidence.page)
        source.append(_link(Link(f"page {evidence.page}", link)))
    where = f" ({', '.join(source)})" if source else ""
    header = f"<p>{_escape(evidence.header.partition(chr(10))[0])}</p>" if evidence.header else ""
    return f"<blockquote>{header}<p>“{_escape(' '.join(evidence.quote.split()))}”{where}</p></blockquote>"


def _list(items: Iterable[str]) -> str:
    return f"<ul>{''.join(f'<li>{item}</li>' for item in items)}</ul>"


def _element(name: str, text: str) -> str:
    return f"<{name}>{_escape(text)}</{name}>"


def _escape(text: str) -> str:
    shortened = text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
    return html.escape(_CONTROL_CHARACTERS.sub("", shortened), quote=False)
