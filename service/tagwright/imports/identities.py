"""What a row says about its paper, and how such names are compared."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple
from urllib.parse import unquote

from tagwright.imports.mapping import Role
from tagwright_core.identifiers.author_year import AuthorYear, author_year, letters, looks_like_study_id
from tagwright_core.identifiers.dois import doi_in, doi_readings

NEARLY_THE_SAME = 0.85
SHORTEST_TITLE = 12  # letters; a shorter text may agree with a title by chance
_LINK = re.compile(r"(?:https?://|www\.)\S+|^[\w.-]+\.[a-z]{2,}/\S+")
_ARCHIVES = (
    re.compile(r"(?:aclweb\.org/anthology|aclanthology\.org|doi\.org/10\.18653/v1)/(?:.*/)?([^/]+)"),
    re.compile(r"(?:arxiv\.org/(?:abs|pdf)/|doi\.org/10\.48550/arxiv\.)(.+?)(?:v\d+)?"),
)


class Identity(NamedTuple):
    """What a row says about its paper."""

    key: str = ""
    doi: str = ""
    url: str = ""
    title: str = ""
    authors: str = ""
    year: str = ""
    serial: str = ""  # another program's number for it, which tells apart two studies with one id

    @property
    def name(self) -> str:
        return self.key or self.doi or self.title or self.url or f"{self.authors} {self.year}".strip() or self.serial

    @property
    def names(self) -> list[str]:
        """All by which a mapping can name it."""
        return list(filter(None, (self.name, self.key, self.doi, self.url, self.title)))

    @property
    def dois(self) -> list[str]:
        """What its DOI may be, from the first cell that holds one."""
        return next(filter(None, map(doi_readings, (self.doi, self.url, self.key, self.title))), [])

    @property
    def real_title(self) -> str:
        """Empty if the column of titles holds another kind of name, as one headed "Paper" may."""
        role, study = role_by_shape(self.title), author_year(self.title)
        return self.title if not role or (role == "key" and study and study.title) else ""

    @property
    def study(self) -> AuthorYear | None:
        """Its authors and year, from their own columns or from an id such as `Lee 2019`."""
        year = found[0] if (found := re.search(r"\b(19|20)\d\d[a-z]?\b", self.year)) else ""
        # In "Lee, Ann; Park, Bo" a comma does not part two people.
        authors = re.sub(r",[^;\d]*", "", self.authors) if ";" in self.authors else self.authors
        texts = (f"{authors} {year}", self.key, f"{self.key} {year}", self.title * looks_like_study_id(self.title))
        return next(filter(None, map(author_year, texts)), None)


def role_by_shape(text: str) -> Role | None:
    """What kind of name for a paper a cell looks like, whatever papers there are."""
    if text.casefold().endswith(".pdf") and not link_in(text):
        return "key"
    if len(text.split()) < 3 and (link_in(text) or doi_in(text)):
        return "url" if link_in(text) else "doi"
    return "key" if looks_like_study_id(text) else None


def link_in(text: str) -> str:
    """The link in a cell, as links are compared."""
    if not (found := _LINK.search(unquote(text).casefold())):
        return ""
    link = re.sub(r"^(https?://)?(www\.|dx\.)?", "", found[0]).partition("#")[0].rstrip("/").removesuffix(".pdf")
    known = ((number, archive.fullmatch(link)) for number, archive in enumerate(_ARCHIVES))
    return next((f"archive {number}/{found[1]}" for number, found in known if found), link)


def archive_link(doi: str) -> str:
    """The link at arXiv or the ACL Anthology that a DOI of theirs stands for."""
    link = link_in(f"https://doi.org/{doi}")
    return link if link.startswith("archive ") else ""


def likeness(one: str, other: str) -> float:
    """How alike two titles are, from 0 to 1. One that only lacks its subtitle counts as nearly the same."""
    short, long = sorted((letters(one)[:300], letters(other)[:300]), key=len)
    cut_short = len(short) >= SHORTEST_TITLE and long.startswith(short)
    return max(NEARLY_THE_SAME * cut_short, SequenceMatcher(None, short, long, autojunk=False).ratio())
