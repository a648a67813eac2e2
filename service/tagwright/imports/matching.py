"""Which paper of the review a row is about. What is not certain is left for the user to say."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote

from tagwright.domain.paper import PaperRecord
from tagwright.imports.front_pages import FrontPage, doi_in, letters, surnames, words
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold

_NEARLY_THE_SAME = 0.85
_UNRELATED = 0.5
_ENOUGH_AUTHORS = 3  # fewer people often write several papers together in one year
_MOST_FRONT_PAGES = 2000
_LINK = re.compile(r"(?:https?://|www\.)\S+|^[\w.-]+\.[a-z]{2,}/\S+")
_ARCHIVES = (
    re.compile(r"(?:aclweb\.org/anthology|aclanthology\.org|doi\.org/10\.18653/v1)/(?:.*/)?([^/]+)"),
    re.compile(r"arxiv\.org/(?:abs|pdf)/(.+?)(?:v\d+)?"),
)


class Identity(NamedTuple):
    """What a row says about its paper."""

    key: str = ""
    doi: str = ""
    url: str = ""
    title: str = ""
    authors: str = ""
    year: str = ""

    @property
    def name(self) -> str:
        return self.key or self.doi or self.title or self.url or f"{self.authors} {self.year}".strip()


@dataclass(frozen=True)
class Match:
    paper: PaperRecord | None = None
    by: str = ""  # what found the paper; without a paper, why not
    candidates: tuple[PaperRecord, ...] = ()
    left_out: bool = False  # on the user's word


class Matcher:
    def __init__(
        self, papers: list[PaperRecord], in_folder: bool, front_page: Callable[[PaperRecord], FrontPage]
    ) -> None:
        self._papers = {paper.id: paper for paper in papers if paper.present}
        self._in_folder, self._front_page = in_folder, front_page
        self._index: dict[tuple[str, str], set[int]] = defaultdict(set)
        for paper in papers:
            if (paper_id := paper.id if paper.present else paper.merged_into) in self._papers and paper_id:
                for entry in self._entries(paper):
                    self._index[entry].add(paper_id)

    def match(self, identities: Iterable[Identity], given: Mapping[str, str]) -> dict[Identity, Match]:
        """`given` has the user's word on rows, by any of their identifiers: a paper's key, or nothing to skip."""
        given = {fold(name): key for name, key in given.items()}
        matches = {each: self._given(each, given) or self._by_catalogue(each) for each in identities}
        unknown = [each for each, match in matches.items() if not match.by]
        taken = {match.paper.id for match in matches.values() if match.paper}
        free = [paper for paper in self._papers.values() if paper.id not in taken]
        # Zotero knows its papers' titles and DOIs, but only the page itself shows Tagwright the authors.
        worth_a_look = [each for each in unknown if self._in_folder or (each.authors and not each.title)]
        if worth_a_look and len(free) <= _MOST_FRONT_PAGES:
            matches |= self._by_front_pages(worth_a_look, {paper.id: self._front_page(paper) for paper in free})
        return {each: match if match.by else self._by_likeness(each) for each, match in matches.items()}

    def _entries(self, paper: PaperRecord) -> list[tuple[str, str]]:
        entries = [("key", fold(paper.key)), ("DOI", doi_in(paper.doi) or doi_in(unquote(paper.url)))]
        entries += [("URL", _link(paper.url)), ("title", letters(paper.title))]
        entries += [("word", word) for word in words(paper.title)]
        if self._in_folder:
            path = PurePosixPath(fold(paper.key))
            entries += [("file name", path.stem)]
        return [entry for entry in entries if entry[1]]

    def _find(self, kind: str, text: str) -> set[int]:
        return self._index.get((kind, text), set())

    def _by_key(self, key: str) -> set[int]:
        key = fold(key).replace("\\", "/")
        return self._find("key", key) or self._find("file name", key.rpartition("/")[2].removesuffix(".pdf"))

    def _given(self, identity: Identity, given: dict[str, str]) -> Match | None:
        key = next((given[fold(text)] for text in (identity.name, *identity[:4]) if text and fold(text) in given), None)
        if not key:
            return None if key is None else Match(by="left out by the mapping", left_out=True)
        if len(found := self._by_key(key)) != 1:
            raise TagwrightError(f"The mapping's [papers] names '{key}', which is not the key of one paper here.")
        return Match(self._papers[min(found)], "mapping")

    def _by_catalogue(self, identity: Identity) -> Match:
        doi = doi_in(identity.doi) or doi_in(unquote(identity.url)) or doi_in(identity.key)
        last_steps = (text.rpartition("/")[2] for text in (_link(identity.url), doi))
        # A name such as main.pdf or 1.pdf ends the links of many papers.
        stems = [step for step in last_steps if len(step) >= 6 and re.search(r"\d", step)]
        clues = {
            "key": self._by_key(identity.key),
            "DOI": self._find("DOI", doi),
            "URL": self._find("URL", _link(identity.url)),
            "file name": {paper for stem in stems for paper in self._find("file name", stem)},
            "title": self._find("title", letters(identity.title)),
        }
        if not (clues := {kind: found for kind, found in clues.items() if found}):
            return Match()
        by, agreed = next(iter(clues)), set.intersection(*clues.values())
        if not agreed:
            return self._doubt(f"its {' and '.join(clues)} belong to different papers", set.union(*clues.values()))
        if len(agreed) > 1:
            return self._doubt(f"{len(agreed)} papers have this {by}", agreed)
        paper = self._papers[min(agreed)]
        if by != "key" and doi_in(identity.doi) and doi_in(paper.doi) not in ("", doi):
            return self._doubt(f"the {by} is the same, but the DOI is not", agreed)
        comparable = by != "key" and not self._in_folder and identity.title and paper.title
        if comparable and _likeness(identity.title, paper.title) < _UNRELATED:
            return self._doubt(f"the {by} is the same, but the title is not", agreed)
        return Match(paper, by)

    def _by_front_pages(self, identities: list[Identity], pages: dict[int, FrontPage]) -> dict[Identity, Match]:
        printed: dict[str, set[int]] = defaultdict(set)
        for paper_id, page in pages.items():
            for text in filter(None, (page.doi, *page.titles)):
                printed[text].add(paper_id)
        matches = {}
        for each in identities:
            by, found = "DOI", printed.get(doi_in(each.doi) or doi_in(each.url))
            if not found:
                by, found = "title", printed.get(letters(each.title))
            if found:
                matches[each] = self._if_one(f"{by} on the first page", found)
            elif not each.title:
                matches[each] = self._by_authors(each, pages)
        claims = Counter(match.paper.id for match in matches.values() if match.paper)
        for each, match in matches.items():
            if match.paper and match.by.startswith("authors") and claims[match.paper.id] > 1:
                matches[each] = self._doubt(f"same {match.by}, as has another row", {match.paper.id})
        return matches

    def _by_authors(self, identity: Identity, pages: dict[int, FrontPage]) -> Match:
        if not (names := surnames(identity.authors)):
            return Match()
        found = {paper_id for paper_id, page in pages.items() if page.lists_in_order(names)}
        year = re.search(r"\b(19|20)\d\d\b", identity.year)
        dated = {paper_id for paper_id in found if year and re.search(rf"\b{year[0]}\b", pages[paper_id].text)}
        if dated and len(names) >= _ENOUGH_AUTHORS:
            return self._if_one("authors and year on the first page", dated)
        if found:
            return self._doubt(f"same authors{' and year' if dated else ''} on the first page", dated or found)
        close = {paper_id for paper_id, page in pages.items() if page.lists_most(names)}
        return self._doubt("most of its authors on the first page", close) if close else Match()

    def _if_one(self, by: str, found: set[int]) -> Match:
        return Match(self._papers[min(found)], by) if len(found) == 1 else self._doubt(f"same {by}", found)

    def _by_likeness(self, identity: Identity) -> Match:
        rarest = sorted((self._find("word", word) for word in set(words(identity.title))), key=len)
        shared = Counter(paper_id for found in list(filter(None, rarest))[:6] for paper_id in found)
        nearest = (paper_id for paper_id, _ in shared.most_common(5))
        close = {each for each in nearest if _likeness(identity.title, self._papers[each].title) >= _NEARLY_THE_SAME}
        return self._doubt("nearly the same title", close) if close else Match(by="not in the review")

    def _doubt(self, why: str, candidates: set[int]) -> Match:
        return Match(None, why, tuple(self._papers[each] for each in sorted(candidates)[:5]))


def _link(text: str) -> str:
    if not (found := _LINK.search(unquote(text).casefold())):
        return ""
    link = re.sub(r"^(https?://)?(www\.|dx\.)?", "", found[0]).partition("#")[0].rstrip("/").removesuffix(".pdf")
    known = ((number, archive.fullmatch(link)) for number, archive in enumerate(_ARCHIVES))
    return next((f"archive {number}/{found[1]}" for number, found in known if found), link)


def _likeness(one: str, other: str) -> float:
    """A title that only lacks its subtitle counts as nearly the same."""
    short, long = sorted((letters(one)[:300], letters(other)[:300]), key=len)
    cut_short = len(short) >= 12 and long.startswith(short)
    return max(_NEARLY_THE_SAME * cut_short, SequenceMatcher(None, short, long, autojunk=False).ratio())
