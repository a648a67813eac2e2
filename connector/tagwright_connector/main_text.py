"""Orders a paper's files, the likeliest main text first."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

from tagwright_connector.items import Attachment

SUFFIXES = {
    "application/pdf": ".pdf",
    "application/epub+zip": ".epub",
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ".docx",
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/xml": ".xml",
    "text/xml": ".xml",
    "application/jats+xml": ".nxml",
}
_FORMAT_ORDER = list(SUFFIXES)

_SIDE_MATTER = re.compile(
    r"\b(supp?l?|supplement(s|al|ary)?|suppmat|supporting (information|materials?|info)"
    r"|si( \d+)?$|esm|moesm|mmc|sapp|s 0\d\d$"
    r"|(additional|extended) (files?|data)|e?(appendix|appendices)|annex|s \d+ (file|text|table|fig)|(table|figure) s"
    r"|slides?|presentation|poster|talk|handout|protocol|sap$|analysis plan|pre ?registration|checklist|questionnaire"
    r"|reviewers?|referees?|peer review|review (history|reports?|comments)|comments|rebuttal|response to"
    r"|(cover|decision) letter|reporting summary|disclosures?|data sharing|erratum|corrigendum|correction)\b"
)
_WHOLE_PAPER = re.compile(r"\b(with|incl|including|plus) (\w+ )?(supp\w*|appendix|appendices)\b")
_MAIN_TEXT = re.compile(r"\b(full ?text|main|manuscript|(published|accepted|submitted) version)\b")


def main_text_first(paper_title: str, oldest_first: Iterable[Attachment]) -> tuple[Attachment, ...]:
    def ranked(attachment: Attachment) -> tuple[tuple[bool, int, bool, bool], Attachment]:
        supplementary, looks_main = _judge_names(paper_title, attachment.title, attachment.filename)
        absent = attachment.file_version is None
        rank = supplementary, _FORMAT_ORDER.index(attachment.content_type), absent, not looks_main
        return rank, replace(attachment, supplementary=supplementary)

    return tuple(attachment for _, attachment in sorted(map(ranked, oldest_first), key=itemgetter(0)))


@lru_cache(maxsize=2**15)  # every pass asks about every file
def _judge_names(paper_title: str, *file_names: str) -> tuple[bool, bool]:
    """Whether they say that the file is side matter, and whether that it is the paper."""
    title = _words(paper_title)
    names = [_words(re.sub(r"\.[a-zA-Z]{3,5}$", "", name)) for name in file_names]
    own_words = [_without_title(name, title) for name in names]
    supplementary = any(_SIDE_MATTER.search(_WHOLE_PAPER.sub("", name)) for name in own_words)
    return supplementary, own_words != names or any(_MAIN_TEXT.search(name) for name in own_words)


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", name.casefold()))


def _without_title(name: str, title: str) -> str:
    """A file's name without the paper's title.

    Zotero names files "Author - Year - Title", cut short, and a title may itself speak of a protocol or slides.
    """
    start = name.find(title[:20]) if len(title) >= 8 else -1
    if start < 0:
        return name
    shared = next((at for at, (a, b) in enumerate(zip(name[start:], title, strict=False)) if a != b), len(title))
    if shared < min(len(title), len(name) - start):
        shared = title.rfind(" ", 0, shared) + 1  # what follows may only begin like the title's next word
    return f"{name[:start]}| {name[start + shared :].strip()}"
