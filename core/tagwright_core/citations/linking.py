"""From a citation mark, through the reference list, to an item of the library. In doubt, there is no link."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tagwright_core.citations.entries import YEAR, Entry, by_author_and_year, letters, parse_entry
from tagwright_core.citations.marks import Mark
from tagwright_core.citations.works import Work

NO_LIST = "no reference list was found"
NO_ENTRY = "no entry of the reference list fits"
MANY_ENTRIES = "several entries of the reference list fit"
NO_ITEM = "the work is not in the library"
MANY_ITEMS = "several items of the library fit"
ITSELF = "the work is the citing paper itself"

_DOI = re.compile(r"\b10\.\d{4,9}/\S+")
_BEFORE_TITLE = re.compile(r"\.: |[.,)] |[“\"‘]|\d{4}[a-h]?:? |(?<=\d\.)")
_AFTER_TITLE = re.compile(r"[.?!”\"]|[,’](?! (?!in\b|vol|pp\b|pages)[a-z])| [(\[]|\Z")
_PAST_AUTHORS = re.compile(rf"{YEAR.pattern}\W*[^\W\d]|\. In\b|(?: [a-z]{{4,}}\b.*){{2}}")
_TELLING_TITLE = 20  # letters; a shorter title counts only together with its author
_LONGEST_ENTRY = 1500  # characters
_YEARS_APART = 2  # a preprint and its paper


@dataclass(frozen=True)
class Link:
    entry: str = ""
    work: Work | None = None
    problem: str = ""


class Catalogue:
    def __init__(self, works: Iterable[Work], preferred: Collection[str] = ()) -> None:
        """Of duplicates, a link goes to the one whose key is `preferred`."""
        self._preferred = preferred
        self._by_title: dict[str, list[Work]] = {}
        self._by_doi: dict[str, list[Work]] = {}
        for work in works:
            self._by_title.setdefault(letters(work.title), []).append(work)
            if doi := _doi(work.doi):
                self._by_doi.setdefault(doi, []).append(work)

    def find(self, entry: Entry) -> list[Work]:
        found = [*self._by_doi.get(_doi(entry.text), ()), *self._by_whole_title(entry)]
        if len({letters(work.title) for work in found}) == 1:
            found = [work for work in found if work.key in self._preferred] or found
        return list(dict.fromkeys(found))

    def _by_whole_title(self, entry: Entry) -> Iterator[Work]:
        text = entry.text[:_LONGEST_ENTRY]
        for start in (match.end() for match in _BEFORE_TITLE.finditer(text)):
            if _PAST_AUTHORS.search(text, 0, start):
                break  # what follows is a journal's or a book's title
            for title in {letters(text[start : end.start()]) for end in _AFTER_TITLE.finditer(text, start)} - {""}:
                for work in self._by_title.get(title, ()):
                    by_author = letters(work.surnames[0]) in letters(text[:start]) if work.surnames else None
                    if (len(title) >= _TELLING_TITLE if by_author is None else by_author) and _of_its_time(work, entry):
                        yield work


def link(mark: Mark, references: Sequence[str], catalogue: Catalogue, citing_key: str) -> Iterator[Link]:
    """A link or a problem for each work that the mark cites."""
    entries = list(map(parse_entry, references))
    meant = [[entry for entry in entries if entry.number == number] for number in mark.numbers]
    meant += [by_author_and_year(entries, mark, year) for year in mark.years]
    for fitting in meant:
        if len(fitting) != 1:
            yield Link(problem=MANY_ENTRIES if fitting else NO_ENTRY if entries else NO_LIST)
        elif len(works := catalogue.find(fitting[0])) != 1:
            yield Link(fitting[0].text, problem=MANY_ITEMS if works else NO_ITEM)
        elif works[0].key == citing_key:
            yield Link(fitting[0].text, problem=ITSELF)
        else:
            yield Link(fitting[0].text, works[0])


def _doi(text: str) -> str:
    return match[0].rstrip(".,;").lower() if (match := _DOI.search(text)) else ""


def _of_its_time(work: Work, entry: Entry) -> bool:
    gaps = [abs(int(year[:4]) - int(work.year)) for year in entry.years] if work.year else []
    return min(gaps, default=0) <= _YEARS_APART
