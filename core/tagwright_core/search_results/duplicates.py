"""Which records may be the same report. Only a person can say that they are."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tagwright_core.identifiers.author_year import letters
from tagwright_core.names import word_overlap
from tagwright_core.search_results.record import Record

_OWN_TITLE = 25  # letters; shorter titles, such as "Editorial", are shared by unrelated records
_NEARLY = 0.85  # of two titles' words
_OPENING = 200  # letters of an abstract
_MOST_COMPARED = 40  # earlier records that share one clue
_REMARKS = re.compile(r"(?<=\S)(?:[. ]*\[[^\[\]]*\])+\W*$")  # as in "A title. [Review] [25 refs]"


class Pair(NamedTuple):
    later: int
    earlier: int
    why: str
    sure: bool  # an identifier, or the whole citation, is the same


class _Clues(NamedTuple):
    id: int
    title: str
    letters: str
    opening: str
    author: str
    year: str
    place: tuple[str, str]  # volume and first page
    doi: str
    pmid: str


def likely_duplicates(records: Iterable[tuple[int, Record]]) -> Iterator[Pair]:
    """Compares each record with the earlier ones that share a clue with it, so the time grows with their number."""
    sharing: dict[tuple[str, str], list[_Clues]] = defaultdict(list)
    for record_id, record in records:
        own, earlier = _clues(record_id, record), set()
        keys = {
            "doi": own.doi,
            "pmid": own.pmid,
            "title": own.letters,
            "start": own.letters[:_OWN_TITLE],
            "end": own.letters[-_OWN_TITLE:],
            "abstract": own.opening,
            "author": own.author and own.author + own.year,
        }
        for key in filter(lambda key: key[1], keys.items()):
            earlier.update(sharing[key][-_MOST_COMPARED:])
            sharing[key].append(own)
        for other in sorted(earlier):
            if found := _likeness(own, other):
                yield Pair(own.id, other.id, *found)


def _clues(record_id: int, record: Record) -> _Clues:
    title = _REMARKS.sub("", record.title[:500])
    opening = letters(record.abstract[: 2 * _OPENING])[:_OPENING]
    author = letters(record.surnames[0]) if record.authors else ""
    place = record.volume, record.pages.partition("-")[0]
    opening = opening if len(opening) == _OPENING else ""
    return _Clues(record_id, title, letters(title), opening, author, record.year, place, record.doi, record.pmid)


def _likeness(one: _Clues, other: _Clues) -> tuple[str, bool] | None:
    def same(part: str) -> bool:
        return bool(getattr(one, part)) and getattr(one, part) == getattr(other, part)

    short, long = (
        (one.letters, other.letters) if len(one.letters) < len(other.letters) else (other.letters, one.letters)
    )
    cut_short = len(short) >= _OWN_TITLE and long.startswith(short)
    alike = same("letters") or cut_short or word_overlap(one.title, other.title) >= _NEARLY
    # All the abstracts of a conference may share one DOI.
    for part, name in (("pmid", "PubMed id"), ("doi", "DOI")):
        if same(part) and (alike or same("author") or same("opening") or part == "pmid"):
            return (f"same {name} and title", same("letters")) if alike else (f"same {name}, another title", False)
    if not alike:
        return ("same abstract, another title", False) if same("opening") else None
    if len(short) < _OWN_TITLE and not (same("opening") or (same("author") and same("year"))):
        return None
    if not same("letters"):
        return ("nearly the same title", False) if same("author") or not (one.author and other.author) else None
    if one.doi and other.doi:
        return "same title, another DOI", False
    if same("author") and same("year") and same("place") and all(one.place):
        return "same title, first author, year and page", True
    if same("opening") and one.year == other.year and (one.place == other.place):
        return "same title and abstract", True
    return "same title", False
