"""From the fields of one entry, under whatever names its database gives them, to a record."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tagwright_core.identifiers.dois import doi_in
from tagwright_core.names import tidy
from tagwright_core.search_results.record import Record

Fields = Mapping[str, Sequence[str]]
"""An entry's lines or cells, by their tag or header."""
Names = Mapping[str, Sequence[str]]
"""For each part of a record, the tags or headers that may hold it, best first."""

_MARKUP = re.compile(
    r"</?(?:i|b|u|em|strong|su[bp]|inf|scp?|italic|bold|span|p|h\d|br|(?:jats|mml):\w+)(?: [^<>]*=[^<>]*)?/?>"
)
_ENTITY = re.compile(r"&#?\w+;")
_NO_ABSTRACT = re.compile(r"\W*(no abstract( is)?( available)?|abstract (not available|unavailable)|n/?a|nan)\W*", re.I)
_INITIALS_LAST = re.compile(r"(.+?) ((?:[A-ZÀ-Þ]\.?-?){1,4})")
_SOURCES = {
    "Scopus": re.compile(r"2-s2\.0-\d+"),
    "Web of Science": re.compile(r"WOS:\w+"),
    "Cochrane CENTRAL": re.compile(r"CN-\d{8}"),
    "Embase": re.compile(r"(?:^|(?<=viewrecord&id=))L\d{6,}"),
}
_RAYYAN_VOTE = re.compile(r'"([^"]*)"\s*=>\s*"(Included|Excluded|Maybe)"')
_RAYYAN_REASONS = re.compile(r"RAYYAN-EXCLUSION-REASONS:([^|]*)")
_CHOICES = {"Included": "include", "Excluded": "exclude", "Maybe": "defer"}


class Entry(NamedTuple):
    record: Record
    votes: Mapping[str, str]  # include, exclude or defer, by the person who decided it in Rayyan
    reasons: Sequence[str]


def entry_of(fields: Fields, names: Names, source: str = "") -> Entry:
    """`source` is the database, where the format of the file gives that away."""

    def lines(part: str) -> list[str]:
        for name in names.get(part, ()):
            if name in fields and (found := list(filter(None, fields[name]))):
                return found
        return []

    def first(part: str) -> str:
        return _clean(found[0]) if (found := lines(part)) else ""

    def every(part: str) -> list[str]:
        return [line for name in names.get(part, ()) for line in fields.get(name, ()) if line]

    abstract = "\n".join(filter(None, map(_clean, " ".join(lines("abstract")).split("\n"))))
    year = re.search(r"(?<!\d)(1[5-9]|20)\d\d", " ".join(every("year")))
    url, accession, notes = first("url").partition(" ")[0], first("accession"), " ".join(every("notes"))
    source = source or re.sub(r"\s*<.*", "", first("source"))  # Ovid adds the years that were searched
    for name, pattern in _SOURCES.items():
        if found := pattern.search(accession) or pattern.search(url):
            source, accession = name, found[0]  # Embase calls some of its records Medline's
            break
    reasons = _RAYYAN_REASONS.search(notes)
    record = Record(
        title=_clean(" ".join(lines("title"))),
        abstract="" if _NO_ABSTRACT.fullmatch(abstract) else abstract,
        authors=tuple(name for line in lines("authors") for name in _people(_clean(line))),
        year=year[0] if year else "",
        journal=first("journal"),
        volume=first("volume"),
        issue=first("issue"),
        pages="-".join(filter(None, (first("pages"), first("last page")))),
        doi=next(filter(None, map(doi_in, every("doi"))), doi_in(url) if "doi.org/" in url else ""),
        pmid=next(
            (
                found[1]
                for each in every("pmid")
                if (found := re.fullmatch(r"(?:PUBMED )?([1-9]\d{0,7})(?:\.0)?", each))
            ),
            "",
        ),
        url=url,
        keywords=tuple(word for line in lines("keywords") for word in map(str.strip, line.split(";")) if word),
        kind=first("kind"),
        accession=accession,
        source=source,
    )
    votes = {coder: _CHOICES[vote] for coder, vote in _RAYYAN_VOTE.findall(notes)}
    return Entry(record, votes, [tidy(each) for each in reasons[1].split(",") if tidy(each)] if reasons else [])


def _clean(text: str) -> str:
    if text.isascii() and text.isprintable() and not ("&" in text or "<" in text or "  " in text):
        return text.strip()
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _MARKUP.sub(lambda tag: " " * bool(re.match(r"</?(p|h\d|br|jats:(p|title))\b", tag[0])), text)
    return tidy(text)


def _people(line: str) -> list[str]:
    """The names in "Lee, A.; Park, B.", "Lee, A. and Park, B." or "Lee A, Park B.", each with its surname first."""
    if line.count(",") == 1 and " " not in line.partition(",")[0] and ";" not in line:
        return [line]
    names = line.split(";") if ";" in line else line.split(" and ") if line.count(",") > 1 else [line]
    parts = [part.strip() for part in line.split(",")]
    if len(names) == 1 and len(parts) > 1 and _INITIALS_LAST.fullmatch(parts[0]):
        names = parts
    return [_surname_first(name) for name in map(str.strip, names) if name]


def _surname_first(name: str) -> str:
    found = None if "," in name else _INITIALS_LAST.fullmatch(name)
    return f"{found[1]}, {found[2]}" if found else name
