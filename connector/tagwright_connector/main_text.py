"""Orders a paper's files, the likeliest main text first."""

import re
from collections.abc import Iterable

from tagwright_connector.items import Attachment

SUFFIXES = {
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
}
_FORMAT_ORDER = list(SUFFIXES)

_SIDE_MATTER = re.compile(
    r"\b(supp?l?|supplement(s|al|ary)?|suppmat|supporting (information|materials?|info)|si|esm|moesm|mmc|sapp"
    r"|(additional|extended) (files?|data)|e?(appendix|appendices)|annex|s \d+ (file|text|table|fig)|(table|figure) s"
    r"|slides?|presentation|poster|talk|handout|protocol|sap|analysis plan|pre ?registration|checklist|questionnaire"
    r"|reviewers?|referees?|peer review|review (history|reports?|comments)|comments|rebuttal|response to"
    r"|(cover|decision) letter|reporting summary|disclosures?|data sharing|erratum|corrigendum|correction)\b"
)
_WHOLE_PAPER = re.compile(r"\b(with|incl|including|plus) (\w+ )?(supp\w*|appendix|appendices)\b")
_MAIN_TEXT = re.compile(r"\b(full ?text|main|manuscript|(published|accepted|submitted) version)\b")


def main_text_first(paper_title: str, oldest_first: Iterable[Attachment]) -> tuple[Attachment, ...]:
    title = _words(paper_title)

    def rank(attachment: Attachment) -> tuple[bool, int, bool, bool]:
        names = [_words(attachment.title), _words(attachment.filename.rpartition(".")[0] or attachment.filename)]
        own_words = [_without_title(name, title) for name in names]
        side_matter = any(_SIDE_MATTER.search(_WHOLE_PAPER.sub("", name)) for name in own_words)
        looks_main = own_words != names or any(_MAIN_TEXT.search(name) for name in own_words)
        absent = attachment.file_version is None
        return side_matter, _FORMAT_ORDER.index(attachment.content_type), absent, not looks_main

    return tuple(sorted(oldest_first, key=rank))


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _without_title(name: str, title: str) -> str:
    """Zotero names files "Author - Year - Title", cut short, and a title may itself speak of a protocol or slides."""
    start = name.find(title[:20]) if len(title) >= 8 else -1
    if start < 0:
        return name
    shared = next((at for at, (a, b) in enumerate(zip(name[start:], title, strict=False)) if a != b), len(title))
    if shared < min(len(title), len(name) - start):
        shared = title.rfind(" ", 0, shared) + 1  # what follows may only begin like the title's next word
    before = re.sub(r"^.*\b(1[5-9]|20)\d\d\b", "", name[:start]) if not _starts_as_side_matter(name) else name[:start]
    return f"{before} {name[start + shared :]}".strip()


def _starts_as_side_matter(name: str) -> bool:
    match = _SIDE_MATTER.match(name)
    return match is not None and len(match[0]) > 3  # "Si" and "Sap" are also authors
