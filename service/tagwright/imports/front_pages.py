"""What a PDF's first page shows of its identity, for papers that the catalogue says too little about."""

import re
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

DOI = re.compile(r"\b10\.\d{4,9}/[^\s\"?#]+")
_BYLINE_WITHIN = 1200
_TITLE_WITHIN_LINES = 12
_INITIALS = re.compile(r"(?:[A-ZÀ-Þ]\.?[- ]?){1,3}")


def letters(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(_is_plain, unicodedata.normalize("NFKD", text).casefold()))


def words(text: str) -> list[str]:
    # PDFs often draw an accent as a character of its own, and put footnote numbers straight after a name.
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", re.sub("[¨´`ˇ˜¸ˆ] ?", "", text)))
    return re.findall(r"[^\W\d_]+", plain.casefold())


def doi_in(text: str) -> str:
    found = DOI.search(text)
    return found[0].casefold().rstrip(".,;").removesuffix(".pdf") if found else ""


def surnames(authors: str) -> list[str]:
    names = re.split(r"[;,&]|\band\b", re.sub(r"\bet al\b.*", "", authors))
    own = ([part for part in name.split() if not _INITIALS.fullmatch(part)] for name in names)
    return [found[-1] for parts in own if (found := words(" ".join(parts)))]


@dataclass(frozen=True)
class FrontPage:
    text: str = ""

    @property
    def doi(self) -> str:
        """Only if the page has just one, since any other may be a citation."""
        found = {doi_in(each) for each in DOI.findall(self.text)}
        return found.pop() if len(found) == 1 else ""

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

    @cached_property
    def _byline(self) -> list[str]:
        return words(re.split(r"(?im)^\s*abstract\b", self.text[:_BYLINE_WITHIN])[0])


def read_front_page(path: Path) -> FrontPage:
    """Empty for a file that is no readable PDF."""
    import pypdfium2

    try:
        with closing(pypdfium2.PdfDocument(path)) as document:
            return FrontPage(document[0].get_textpage().get_text_bounded())
    except (pypdfium2.PdfiumError, OSError, IndexError):
        return FrontPage()


def _is_plain(character: str) -> bool:
    return character.isalnum() and not unicodedata.combining(character)
