"""Cutting a paper into passages of about a sentence, or a table's row: the unit that is embedded and quoted."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tagwright_core.paper import Paper, Section
from tagwright_core.tables import header_above, is_table

_SHORTEST = 20  # characters; a shorter piece joins the next one in its paragraph
_LONGEST = 500  # characters; about what the encoder reads of one passage

_PARAGRAPH = re.compile(r"\S(?:[^\n]|\n(?![^\S\n]*\n))*")
_BREAK = re.compile(
    r"[.!?][\"'”’)\]]*(?:\s?\[[\d,;–\- ]{1,30}\]|\s?[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹⁻,]{0,30}(?![^\W\d]))?\s+|[。！？]\s*|\n\s*"
)
_ABBREVIATION = re.compile(
    r"(?:\b(?:al|approx|ca|cf|Dr|Eqs?|[Ff]igs?|Inc|Mrs?|Ms|[Nn]o|pp?|Prof|resp|Sec|St|Tab|[Vv]ol|vs|viz)"
    r"|\b[a-z]\.[a-z]|(?:^|[\s.(])[A-Z])\Z"
)
_ROW = re.compile(r"\S.*")
_LETTER = re.compile(r"[^\W\d_]")


@dataclass(frozen=True, slots=True)
class Passage:
    section: Section
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.section.text[self.start : self.end]

    @property
    def header(self) -> str:
        """For a row of a table, the rows that name its columns."""
        return header_above(self.section.text, self.start)


def passages(paper: Paper, appendices: bool = False) -> list[Passage]:
    """The title, then the sentences of the abstract and the body, in reading order."""
    title = [Passage(Section("Title", paper.title), 0, len(paper.title))] if paper.title.strip() else []
    return title + [passage for section in paper.parts(appendices) for passage in section_passages(section)]


def section_passages(section: Section) -> list[Passage]:
    text = section.text
    return [
        Passage(section, start, start + len(text[start:end].rstrip()))
        for paragraph in _PARAGRAPH.finditer(text)
        for sentence in (_rows if is_table(paragraph[0]) else _sentences)(text, *paragraph.span())
        for start, end in _pieces(text, *sentence)
        if _LETTER.search(text, start, end) or text.startswith("| ", start)
    ]


def excerpt(chosen: Sequence[Passage], gap: str) -> str:
    """Some of one section's passages, in order, with `gap` where text is left out. A table's rows keep their header."""
    text = ""
    for last, passage in zip([None, *chosen], chosen, strict=False):
        between = passage.section.text[last.end : passage.start] if last else ""
        skipped = any(map(str.isalnum, between))
        if not passage.header:
            text += (gap if skipped else between) + passage.text
        elif last and "\n\n" not in between:
            text += (f"\n{gap.strip()}\n" if skipped else between) + passage.text
        else:
            text += ("\n\n" if last else "") + f"{passage.header}\n{passage.text}"
    return text


def _rows(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    return (row.span() for row in _ROW.finditer(text, start, end))


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for gap in _BREAK.finditer(text, start, end):
        if gap.end() == end or gap.start() - start < _SHORTEST or text[gap.end()].islower():
            continue
        if gap[0][0] == "." and _ABBREVIATION.search(text[max(start, gap.start() - 8) : gap.start()]):
            continue
        yield start, gap.end()
        start = gap.end()
    yield start, end


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Cuts a run-on sentence or a table at the strongest pause within reach."""
    while end - start > _LONGEST:
        earliest, latest = start + _LONGEST // 3, min(start + _LONGEST, end - _LONGEST // 5)
        pauses = (text.rfind(pause, earliest, latest) for pause in ("\n", ". ", "; ", ", ", " "))
        cut = next((at + 1 for at in pauses if at >= 0), latest)
        yield start, cut
        start = cut
        while start < end and text[start].isspace():
            start += 1
    yield start, end
