"""Finding a paper's related-work sections, and cutting them into paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tagwright_core.citations.marks import find_marks
from tagwright_core.citations.tagging import Paragraph, Stretch
from tagwright_core.paper import Paper, Section
from tagwright_core.passages import section_passages
from tagwright_core.reading.vocabulary import CAPTION, SECTION_NUMBER, is_prose, role_of

_HEADING = re.compile(
    r"\b(related|previous|prior|earlier|past|existing) (works?|research|studies|literature|approaches)\b"
    r"|\bliterature (review|survey)\b|\breview of (the )?literature\b"
    r"|^((theoretical|research|\w+ and) )?background( and \w+)?$|^(the )?state.of.the.art$",
    re.I,
)
# "Comparison with previous work" reports results.
_COMPARISON = re.compile(r"\bcompari", re.I)


@dataclass(frozen=True)
class Located:
    section: Section
    offset: int
    paragraph: Paragraph


def related_sections(paper: Paper) -> list[Section]:
    """With their subsections."""
    found = []
    parent: str | None = None  # the number of the related-work section that is still open
    for section in paper.sections:
        match = SECTION_NUMBER.match(section.heading)
        number, name = (match[1].rstrip("."), section.heading[match.end() :]) if match else ("", section.heading)
        if parent and _is_below(number, name, parent):
            found.append(section)
        elif _HEADING.search(name.strip(" .:")) and not _COMPARISON.search(name):
            found.append(section)
            parent = number
        elif parent == "" and not found[0].text and not number and not role_of(name):
            found.append(section)  # an unnumbered heading with no text of its own can only be followed by its parts
        else:
            parent = None
    return found


def related_paragraphs(paper: Paper) -> Iterator[Located]:
    for section in related_sections(paper):
        for block in re.finditer(r"\S(?:[^\n]|\n(?!\n))*", section.text):
            sentences = tuple(Stretch(each.start, each.end) for each in section_passages(Section("", block[0])))
            if sentences and _is_running_text(block[0]):
                yield Located(section, block.start(), Paragraph(block[0], sentences))


def _is_below(number: str, name: str, parent: str) -> bool:
    if not number:
        return role_of(name) is None
    lettered_under_roman = bool(re.fullmatch("[A-H]", number) and re.fullmatch("[IVX]+", parent))
    return number.startswith(f"{parent}.") or lettered_under_roman


def _is_running_text(text: str) -> bool:
    return not CAPTION.match(text) and (is_prose(text, 6) or bool(find_marks(text)))
