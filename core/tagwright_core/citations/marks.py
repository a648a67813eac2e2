"""Finding citation marks, such as "Lee and Park (2019)", "(Lee et al., 2019a,b)" and "[3, 5-7]", by their form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tagwright_core.citations.tagging import Stretch

_CAPITALS = "".join(letter for letter in map(chr, (*range(0x530), *range(0x1E00, 0x1F00))) if letter.isupper())
_PARTICLE = r"(?:(?i:van|von|de[lnr]?|d[aiu]|dos|l[ae]|e[lr]|al|ter) )"
# PDFs often set an accent as a character of its own.
_NAME = (
    rf"{_PARTICLE}{{0,2}}(?:d['’])?[{_CAPITALS}](?:[^\W\d_]|[\u0300-\u036f¨´`˜˘˙˚˝¸]|['’-](?=[^\W\d_]{{2}})){{1,40}}"
)
_LAST_NAME = rf"(?:{_NAME} )?{_NAME}"
_AUTHORS = (
    rf"(?P<first>{_NAME})"
    rf"(?:(?P<others>,? et\.? ?al\b\.?| and colleagues)"
    rf"|(?P<rest>(?:, {_NAME}){{1,6}}(?:, and|,? &) {_LAST_NAME}| (?:and|&) {_LAST_NAME}))?"
)
_YEAR = r"(?:19|20)\d\d(?:[a-h](?:, ?[a-h]){0,5})?\b"
_YEARS = rf"(?P<years>{_YEAR}(?: ?[,;] ?{_YEAR}){{0,8}})"
_PAGES = r"(?:(?:, ?pp?\.|:) ?\d{1,4}(?:[-–]\d{1,4})?)?"
_NARRATIVE = re.compile(rf"(?<!\w){_AUTHORS}(?: ?['’]s?)?,? ?[(\[] ?{_YEARS}{_PAGES}(?: ?[)\]]|(?=[,;]))")
_PARENTHETICAL = re.compile(rf"(?:[(\[] ?)?(?<!\w){_AUTHORS}(?:,? |,|(?<=\.)){_YEARS}{_PAGES}(?: ?[)\]])?")
_RANGE = r"[1-9]\d{0,2}(?: ?[-–] ?[1-9]\d{0,2})?"
_NUMERIC = re.compile(rf"\[ ?({_RANGE}(?: ?[,;] ?{_RANGE}){{0,40}})(?:, ?pp?\. ?[\d–-]{{1,9}})? ?\]")
_LONGEST_RANGE = 30
_BRACKET_REACH = 600  # characters


@dataclass(frozen=True)
class Mark:
    place: Stretch
    form: Literal["narrative", "parenthetical", "numeric"]
    names: tuple[str, ...] = ()
    et_al: bool = False
    years: tuple[str, ...] = ()  # each with its letter, as in "2019a"
    numbers: tuple[int, ...] = ()


def find_marks(text: str) -> list[Mark]:
    """In reading order. Each work in a bracket of author-year citations is a mark of its own."""
    found = [_author_year(match, "narrative") for match in _NARRATIVE.finditer(text)]
    found += [
        _author_year(match, "parenthetical")
        for match in _PARENTHETICAL.finditer(text)
        if match["others"] or (match["rest"] and "," in match[0]) or _in_brackets(text, match.start("first"))
    ]
    found += [
        Mark(Stretch(*match.span()), "numeric", numbers=tuple(_numbers(match[1])))
        for match in _NUMERIC.finditer(text)
        if not text[: match.start()].rstrip().endswith(("∈", "="))
    ]
    marks: list[Mark] = []
    for mark in sorted(found, key=lambda mark: mark.place):
        if not marks or not marks[-1].place.overlaps(mark.place):
            marks.append(mark)
    return marks


def without_marks(text: str) -> str:
    for mark in reversed(find_marks(text)):
        text = f"{text[: mark.place.start]} {text[mark.place.end :]}"
    return " ".join(text.split())


def _author_year(match: re.Match[str], form: Literal["narrative", "parenthetical"]) -> Mark:
    names = [match["first"], *filter(None, re.split(r",? (?:and|&) |, ", match["rest"] or ""))]
    years: list[str] = []
    for year, letter in re.findall(r"(\d{4})?([a-h]?)", match["years"]):
        if year or letter:
            years.append((year or years[-1][:4]) + letter)
    return Mark(Stretch(*match.span()), form, tuple(names), bool(match["others"]), tuple(years))


def _in_brackets(text: str, offset: int) -> bool:
    before = text[max(0, offset - _BRACKET_REACH) : offset]
    return max(map(before.rfind, "([")) > max(map(before.rfind, ")]"))


def _numbers(listing: str) -> Iterator[int]:
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", listing):
        if int(last or first) - int(first) <= _LONGEST_RANGE:
            yield from range(int(first), int(last or first) + 1)
