"""Files with a tag at the start of each line: RIS, PubMed's own format, and Web of Science's plain text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import rispy

from tagwright_core.search_results.entries import Entry, Names, entry_of
from tagwright_core.search_results.record import Record


@dataclass(frozen=True)
class Format:
    start: re.Pattern[str]  # finds the first line of each entry
    line: re.Pattern[str]  # gives a line's tag and text
    names: Names
    source: str = ""
    end: re.Pattern[str] | None = re.compile(r"^[ \t]*ER\b", re.MULTILINE)


RIS = Format(
    re.compile(r"^[ \t\ufeff]*TY[^\S\n]+[-–—]", re.MULTILINE),
    re.compile(r"\ufeff?([A-Z][A-Z0-9])\s{1,3}[-–—](?:\s(.*)|$)"),
    {
        "title": ("TI", "T1", "CT", "BT"),
        "abstract": ("AB", "N2"),
        "authors": ("AU", "A1"),
        "year": ("PY", "Y1", "DA"),
        "journal": ("T2", "JF", "JO", "JA", "J2"),
        "volume": ("VL",),
        "issue": ("IS",),
        "pages": ("SP",),
        "last page": ("EP",),
        "doi": ("DO", "DI", "L2", "L3", "M3"),
        "pmid": ("PM", "C5", "C2", "C3"),
        "url": ("UR",),
        "keywords": ("KW",),
        "kind": ("TY",),
        "accession": ("AN", "U2"),
        "source": ("DB",),
        "notes": ("N1",),
    },
)
PUBMED = Format(
    re.compile(r"^[ \t\ufeff]*PMID ?[-–—]", re.MULTILINE),
    re.compile(r"\ufeff?([A-Z]{2,4})\s{0,2}[-–—](?:\s(.*)|$)"),
    {
        "title": ("TI", "BTI", "TT"),
        "abstract": ("AB", "OAB"),
        "authors": ("FAU", "AU", "CN"),
        "year": ("DP",),
        "journal": ("JT", "TA"),
        "volume": ("VI",),
        "issue": ("IP",),
        "pages": ("PG",),
        "doi": ("LID", "AID"),
        "pmid": ("PMID",),
        "keywords": ("OT",),
        "accession": ("PMID",),
    },
    "PubMed",
    end=None,
)
WEB_OF_SCIENCE = Format(
    re.compile(r"^PT [A-Z] *$", re.MULTILINE),
    re.compile(r"([A-Z][A-Z0-9])(?: (.*)|$)"),
    {
        "title": ("TI",),
        "abstract": ("AB",),
        "authors": ("AF", "AU"),
        "year": ("PY", "EA"),
        "journal": ("SO",),
        "volume": ("VL",),
        "issue": ("IS",),
        "pages": ("BP",),
        "last page": ("EP",),
        "doi": ("DI",),
        "pmid": ("PM",),
        "keywords": ("DE",),
        "accession": ("UT",),
    },
    "Web of Science",
)


class _Parser(rispy.RisParser):  # type: ignore[misc]
    """Gives every line of each wanted tag."""

    START_TAG = ""

    def __init__(self, format: Format) -> None:
        tags = {tag for names in format.names.values() for tag in names}
        mapping = {"": ""} | {tag: tag for tag in tags}
        super().__init__(mapping=mapping, list_tags=tags, delimiter_tags_mapping={}, skip_unknown_tags=True)
        self._line = format.line

    def parse_line(self, line: str) -> tuple[str | None, str]:
        found = self._line.match(line)
        return (found[1], (found[2] or "").strip()) if found else (None, line.strip())


def format_of(text: str) -> Format | None:
    starts = (
        (found.start(), each) for each in (RIS, PUBMED, WEB_OF_SCIENCE) if (found := each.start.search(text, 0, 5000))
    )
    return min(starts, key=lambda each: each[0], default=(0, None))[1]


def read_tagged(text: str, format: Format) -> Iterator[Entry]:
    """Each entry is parsed alone, since rispy silently drops or joins those that lack their closing line."""
    parser = _Parser(format)
    for start, end in pairwise([*(found.start() for found in format.start.finditer(text)), len(text)]):
        first, *lines = text[start:end].split("\n")
        if indent := first[: len(first) - len(first.lstrip())]:
            lines = [line.removeprefix(indent) for line in lines]
        fields = parser.parse_lines(iter(["", first.lstrip(), *lines, "ER  - "]))[0]
        yield entry_of(fields, format.names, format.source)


def is_cut_short(text: str, format: Format) -> bool:
    """Whether its last entry has no closing line, as after a download that broke off."""
    tail = text[-100_000:]
    last = max((found.start() for found in format.start.finditer(tail)), default=0)
    return format.end is not None and not format.end.search(tail, last)


def ris_text(records: Iterable[tuple[Record, str]]) -> str:
    """The records, each with a note, as Zotero and other reference managers import them."""

    def entry(record: Record, note: str) -> dict[str, str | list[str]]:
        first_page, _, last_page = record.pages.partition("-")
        parts: dict[str, str | list[str]] = {
            "type_of_reference": record.kind or "JOUR",
            "title": record.title,
            "authors": list(record.authors),
            "year": record.year,
            "secondary_title": record.journal,
            "volume": record.volume,
            "number": record.issue,
            "start_page": first_page,
            "end_page": last_page,
            "abstract": " ".join(record.abstract.split()),
            "doi": record.doi,
            "urls": [record.url] if record.url else [],
            "keywords": [" ".join(word.split()) for word in record.keywords],
            "accession_number": record.accession,
            "name_of_database": record.source,
            "custom2": record.pmid,
            "notes": [note],
        }
        return {name: value for name, value in parts.items() if value}

    return str(rispy.dumps([entry(*each) for each in records], implementation=_Writer))


class _Writer(rispy.RisWriter):  # type: ignore[misc]
    def set_header(self, count: int) -> str:
        return ""  # it would number the entries, which is no part of the format
