"""What the tagger finds in one paper: each citation with its span, and the paper's writing style."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tagwright_core.citations.marks import Mark, find_marks, without_marks
from tagwright_core.citations.sections import Located, related_paragraphs
from tagwright_core.citations.tagging import CitationType, Discourse, Paragraph, Stretch, Tagging
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at

_NAMED_BEFORE = re.compile(r"(?:et al\.?|[A-Z]\w+ (?:and|&) [A-Z]\w+) ?\Z")


@dataclass(frozen=True)
class Citation:
    mark: Mark
    wording: str  # of the mark
    type: CitationType
    span: Evidence


@dataclass(frozen=True)
class Style:
    name: Literal["descriptive", "integrative", "mixed"]  # mixed where neither kind of sentence leads
    summarising: int  # sentences
    narrative: int


def read_citations(paper: Paper, tag: Callable[[Paragraph], Tagging]) -> tuple[list[Citation], Style | None]:
    """There is no style without a sentence that cites."""
    citations: list[Citation] = []
    sentences: Counter[Discourse] = Counter()
    for located in related_paragraphs(paper):
        marks = find_marks(located.paragraph.text)
        tagging = _tag_as_author_year(located.paragraph, marks, tag)
        sentences.update(tagging.discourse)
        citations += _citations(paper, located, marks, tagging)
    summarising, narrative = sentences["single_summ"] + sentences["multi_summ"], sentences["narrative_cite"]
    if summarising == narrative:
        return citations, Style("mixed", summarising, narrative) if narrative else None
    return citations, Style("descriptive" if summarising > narrative else "integrative", summarising, narrative)


def _citations(paper: Paper, located: Located, marks: Sequence[Mark], tagging: Tagging) -> Iterator[Citation]:
    text = located.paragraph.text
    for mark in marks:
        kinds = [kind for place, kind in tagging.marks if place.overlaps(mark.place)]
        span = _covering(mark.place, tagging.spans)
        span = _covering(span, [each.place for each in marks])
        if not re.search(r"\w{3}", without_marks(span.of(text)).replace("and", "")):
            span = _covering(span, located.paragraph.sentences)  # a bare mark says nothing without its sentence
        evidence = evidence_at(paper, located.section, located.offset + span.start, located.offset + span.end)
        yield Citation(
            mark, mark.place.of(text).strip("(),; "), "dominant" if "dominant" in kinds else "reference", evidence
        )


def _covering(place: Stretch, others: Sequence[Stretch]) -> Stretch:
    touched = [place, *filter(place.overlaps, others)]
    return Stretch(min(each.start for each in touched), max(each.end for each in touched))


def _tag_as_author_year(paragraph: Paragraph, marks: Sequence[Mark], tag: Callable[[Paragraph], Tagging]) -> Tagging:
    """CORWA has next to no numeric marks, so the tagger is shown author-year marks in their place."""
    text, origins, done = "", list[Stretch](), 0
    for place in (*(mark.place for mark in marks if mark.form == "numeric"), Stretch(*[len(paragraph.text)] * 2)):
        text += paragraph.text[done : place.start]
        origins += (Stretch(at, at + 1) for at in range(done, place.start))
        if place.end > place.start:
            stand_in = "(2015)" if _NAMED_BEFORE.search(text[-80:]) else "(Lee et al., 2015)"
            text, origins, done = text + stand_in, origins + [place] * len(stand_in), place.end

    def forth(place: Stretch) -> Stretch:
        return Stretch(*(bisect_left(origins, offset, key=lambda origin: origin.start) for offset in place))

    def back(place: Stretch) -> Stretch:
        return Stretch(origins[place.start].start, origins[place.end - 1].end)

    tagging = tag(Paragraph(text, tuple(map(forth, paragraph.sentences))))
    typed = tuple((back(place), kind) for place, kind in tagging.marks)
    return replace(tagging, spans=tuple(map(back, tagging.spans)), marks=typed)
