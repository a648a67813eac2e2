"""What a PDF's first page shows of its identity, for papers that the catalogue says too little about."""

import datetime
import re
import threading
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tagwright_core.identifiers.author_year import PARTICLES, AuthorYear, Surname, letters, spellings
from tagwright_core.identifiers.dois import printed_dois

MOST_FRONT_PAGES = 2000  # that one import looks at
_BYLINE_WITHIN = 1200
_TITLE_WITHIN_LINES = 12
_INITIALS = re.compile(r"(?:[A-ZÀ-Þ]\.?[- ]?){1,3}")
_LOOSE_ACCENTS = re.compile("[¨´`ˇ˜¸ˆ˚] ?")
_AFFILIATION = re.compile(r"@|\b(Universi|Department|Dept\b|Institut|Laborator|School of|College|Faculty)")
_BETWEEN_PEOPLE = re.compile(r"[,;&·•|]|\band\b")
_YEAR = re.compile(r"(?<![\d–/-])(?:19|20)\d\d(?![\d–-])")
_STAMP = re.compile(r"(?i)\b(download|accessed|retrieved)")
_IMPRINT = re.compile(
    r"©|\b(Copyright|Published|Accepted|Proceedings|Journal|Vol(ume|\.)|arXiv:|doi\b|DOI\b)|\d{4}\)?[;,]? ?\d+ ?[:(]"
)
_HEAD_LINES = 3
_PDFIUM = threading.Lock()  # it crashes when two threads use it at once


def words(text: str) -> list[str]:
    # PDFs often draw an accent as a character of its own, and put footnote numbers straight after a name.
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _LOOSE_ACCENTS.sub("", text)))
    return re.findall(r"[^\W\d_]+", plain.casefold())


def surnames(authors: str) -> list[str]:
    names = re.split(r"[;,&]|\band\b", re.sub(r"\bet al\b.*", "", authors))
    own = ([part for part in name.split() if not _INITIALS.fullmatch(part)] for name in names)
    return [found[-1] for parts in own if (found := words(" ".join(parts)))]


@dataclass(frozen=True)
class FrontPage:
    text: str = ""

    @cached_property
    def dois(self) -> tuple[set[str], set[str]]:
        """The readings of its own DOI, and of all that it prints."""
        return printed_dois(self.text)

    @cached_property
    def year(self) -> str:
        """The latest year of its head and its imprint, if it has one. Years in the text are those of citations."""
        lines = [line for line in self.text.splitlines() if not _STAMP.search(line)]
        imprint = " ".join(line for at, line in enumerate(lines) if at < _HEAD_LINES or _IMPRINT.search(line))
        return max((year for year in _YEAR.findall(imprint) if int(year) < datetime.date.today().year + 2), default="")

    @property
    def titles(self) -> set[str]:
        """Every run of whole lines near the top that is long enough to be a title, as `letters`."""
        lines = [letters(line) for line in self.text.splitlines()[:_TITLE_WITHIN_LINES]]
        runs = ("".join(lines[start : start + count]) for start in range(len(lines)) for count in (1, 2, 3, 4))
        return {run for run in runs if len(run) >= 20}

    def lists_in_order(self, names: list[str]) -> bool:
        remaining = iter(self._byline)
        return all(name in remaining for name in names)

    def lists_most(self, names: list[str]) -> bool:
        # A letter after a name may point to an affiliation.
        printed = {*self._byline, *(word[:-1] for word in self._byline)}
        return 3 * sum(name in printed for name in names) >= 2 * max(3, len(names))

    def opens_with(self, study: AuthorYear) -> bool:
        """Whether those authors surely open its list of authors."""
        lines = [_people(line) for line in self._top.splitlines()]
        at = next((at for at, people in enumerate(lines) if people and _is(people[0], study.surnames[0])), None)
        if at is None or any(map(_AFFILIATION.search, self._top.splitlines()[:at])):
            return False
        above = lines[at - 1] if at else []
        continues = at and self._top.splitlines()[at - 1].rstrip().endswith((",", "&", " and"))
        if above and all(map(_is_name, above)) and (len(above) > 1 or continues):
            return False
        # "Lee and Park" has no third author.
        whole = len(study.surnames) != 2 or len(lines[at]) == 2
        return whole and all(map(_is, lines[at], study.surnames)) and len(lines[at]) >= min(len(study.surnames), 3)

    @cached_property
    def _top(self) -> str:
        return re.split(r"(?im)^\s*abstract\b", self.text[:_BYLINE_WITHIN])[0]

    @cached_property
    def _byline(self) -> list[str]:
        return words(self._top)

    @cached_property
    def names(self) -> set[str]:
        """The spellings of every word that may be an author's surname."""
        people = (person for line in self._top.splitlines() for person in _people(line))
        return {name for person in people for word in person for name in spellings(word) | spellings(word[:-1])}


def _people(line: str) -> list[list[str]]:
    """The words of each name in a line, without footnote marks, degrees and letters that point to affiliations."""
    pieces = (re.findall(r"[^\W\d_]+(?:['’-][^\W\d_]+)*", piece) for piece in _BETWEEN_PEOPLE.split(_plain(line)))
    named = ([word for word in piece if len(word) > 1 or word.isupper()] for piece in pieces)
    return [piece for piece in named if piece and not re.fullmatch("MD|PhD|MSc|MPH|BSc|RN|MA|MS|Jr", "".join(piece))]


def _plain(line: str) -> str:
    return re.sub(r"\bID\b|(?<=[a-z])ID\b", "", unicodedata.normalize("NFKC", _LOOSE_ACCENTS.sub("", line)))


def _is_name(person: list[str]) -> bool:
    return 1 < len(person) < 6 and all(word[0].isupper() or word in PARTICLES for word in person)


def _is(person: list[str], surname: Surname) -> bool:
    """Whether the name ends in that surname, or begins with it and goes on in initials."""
    full = [word for word in person if len(word) > 1 and word.casefold() not in PARTICLES]
    if len(full) > 3 and all(word[0].isupper() for word in full):  # people side by side, with only space between
        person = full = full[:2]
    last = person[0] if all(len(word) < 3 and word.isupper() for word in person[1:]) else person[-1]
    # A letter after a long name may point to an affiliation.
    printed = spellings(last) | spellings(last[:-1] if len(last) > 5 and last[-1] in "abc" else last)
    return _is_name(person) and len(full) <= 3 and bool(printed & surname)


def read_front_page(path: Path) -> FrontPage:
    """Empty for a file that is no readable PDF."""
    import pypdfium2

    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(path)) as document:
            return FrontPage(document[0].get_textpage().get_text_bounded())
    except (pypdfium2.PdfiumError, OSError, IndexError):
        return FrontPage()
