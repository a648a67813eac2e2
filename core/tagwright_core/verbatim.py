"""Checking the cells that must be a paper's own words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tagwright_core.engines.base import Row
from tagwright_core.paper import Evidence, Paper, Section
from tagwright_core.quotes import evidence_at, find_quote, skeleton
from tagwright_core.scheme import Field

_LONGEST_NAME = 40  # letters and digits; a longer text does not occur inside other words by chance
_CLOSERS = {")": "(", "]": "["}
_SIGNS = re.compile(r"[+#%]*$")


@dataclass(frozen=True)
class CheckedRows:
    rows: tuple[Row, ...]
    evidence: tuple[Evidence, ...]
    dropped: int


def find_verbatim(paper: Paper, text: str) -> Evidence | None:
    """As lenient as a quote about case, spacing and hyphens, but a name must be whole words."""
    wanted = skeleton(text)[0]
    if len(wanted) > _LONGEST_NAME:
        return find_quote(paper, text)
    signs = _SIGNS.findall(text.strip())[0]  # they tell chrF++ from chrF
    found = [
        (section, start, end + len(signs))
        for section in [*paper.parts(appendices=True), Section("Title", paper.title)]
        for start, end in _whole_words(section.text, wanted)
        if section.text.startswith(signs, end)
    ]
    if not found:
        return None
    # The abstract only announces a measure, and the very spelling is the likelier place.
    section, start, end = min(found, key=lambda at: (at[0].text[at[1] : at[2]] != text, at[0].heading == "Abstract"))
    opener = _CLOSERS.get(section.text[end : end + 1])
    return evidence_at(paper, section, start, end + bool(opener and opener in section.text[start:end]))


def check_rows(paper: Paper, field: Field, rows: Iterable[Row]) -> CheckedRows:
    """A model's rows, with verbatim cells in the paper's spelling or else emptied, and a missing location filled."""
    kept, evidence, dropped = [], [], 0
    for row in map(dict, rows):
        found = {name: find_verbatim(paper, text) for name, text in _verbatim_cells(field, row)}
        row |= {name: " ".join(each.quote.split()) if each else None for name, each in found.items()}
        dropped += sum(each is None for each in found.values())
        if longest := max(filter(None, found.values()), key=lambda each: len(each.quote), default=None):
            evidence.append(longest)
            if (location := field.holding("location")) and not row.get(location.name):
                row[location.name] = longest.section or None
        if any(row.values()):
            kept.append(row)
    return CheckedRows(tuple(kept), tuple(evidence), dropped)


def not_in_paper(paper: Paper, field: Field, rows: Iterable[Row]) -> list[str]:
    texts = dict.fromkeys(text for row in rows for _, text in _verbatim_cells(field, row))
    return [text for text in texts if find_verbatim(paper, text) is None]


def _verbatim_cells(field: Field, row: Row) -> Iterator[tuple[str, str]]:
    for column in field.fields:
        if column.verbatim and (cell := row.get(column.name)):
            yield column.name, cell if isinstance(cell, str) else " ".join(cell)


def _whole_words(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    letters, offsets = skeleton(text)
    at = -1
    while wanted and (at := letters.find(wanted, at + 1)) >= 0:
        start, end = int(offsets[at]), int(offsets[at + len(wanted) - 1]) + 1
        if not (_joined(text, start) or _joined(text, end)):
            yield start, end


def _joined(text: str, at: int) -> bool:
    """Whether `at` is inside a word. Scripts from Thai on may have no spaces to tell by."""
    return 0 < at < len(text) and all(each.isalnum() and each < "\u0e00" for each in text[at - 1 : at + 1])
