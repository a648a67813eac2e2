"""The authors and year of an entry in a reference list, and which entries a citation mark can mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tagwright_core.citations.marks import Mark
from tagwright_core.quotes import skeleton

# Not a page, nor part of a DOI or an arXiv number.
YEAR = re.compile(r"(?<![\w/:–-])(?<!\d\.)(?:19|20)\d\d[a-h]?\b(?![–-]\d|\.\d)")
_NUMBER = re.compile(r"\[(\d{1,3})\] ?|(\d{1,3})(?!\d)[.)]? ?")
_END_OF_AUTHORS = re.compile(r"(?<=[^\W\d_]{2})(?<!Jr)(?<!St)\. |\.: |[“\"]")
_SEPARATOR = re.compile(r"[,;&]|\band\b")
_NOT_A_SURNAME = re.compile(r"(?:\w\.-?)+\w?|[A-Z]{1,2}\.?|Jr\.?|II+|et|al\.?|\(?[Ee]ds?\.\)?|editors?|\W*")


@dataclass(frozen=True)
class Entry:
    text: str
    number: int | None
    surnames: tuple[str, ...]  # as `letters` gives them
    more_authors: bool  # "et al."
    joined: bool  # "and" stands between its names
    years: frozenset[str]


def letters(text: str) -> str:
    return skeleton(text.replace("ˇ", "").replace("ˆ", "").replace("ı", "i"))[0]


@lru_cache(maxsize=4096)
def parse_entry(text: str) -> Entry:
    numbered = _NUMBER.match(text)
    body = text[numbered.end() if numbered else 0 :]
    year, stop = YEAR.search(body), _END_OF_AUTHORS.search(body)
    head = body[: min((match.start() for match in (year, stop) if match), default=len(body))]
    names = ([word for word in part.split() if not _NOT_A_SURNAME.fullmatch(word)] for part in _SEPARATOR.split(head))
    follows_authors = year is not None and year.start() <= len(head) + 3
    return Entry(
        text=text,
        number=int(numbered[1] or numbered[2]) if numbered else None,
        surnames=tuple(letters(words[-1]) for words in names if words),
        more_authors=bool(re.search(r"\bet al\b", head)),
        joined=bool(re.search(r"&|\band\b", head)),
        years=frozenset(YEAR.findall(body)[: 1 if follows_authors else None]),
    )


def by_author_and_year(entries: Sequence[Entry], mark: Mark, year: str) -> list[Entry]:
    first, *others = (letters(name.split()[-1]) for name in mark.names)
    fitting = [
        entry
        for entry in entries
        if year in entry.years and entry.surnames[:1] == (first,) and _has_authors(entry, others, mark.et_al)
    ]
    return [entry for entry in fitting if len(entry.surnames) == len(mark.names)] or fitting


def _has_authors(entry: Entry, others: Sequence[str], et_al: bool) -> bool:
    """A list may give its first author as "Lee, Min", which counts as one name too many."""
    if et_al:
        return entry.more_authors or len(entry.surnames) > 2
    if others:
        return set(others) <= set(entry.surnames[1:]) and len(entry.surnames) <= len(others) + 2
    return len(entry.surnames) <= 2 and not entry.joined and not entry.more_authors
