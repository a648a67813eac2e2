"""Which paper of the review a row is about. What is not certain is left for the user to say."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from tagwright.domain.paper import PaperRecord
from tagwright.imports.identities import (
    NEARLY_THE_SAME,
    SHORTEST_TITLE,
    Identity,
    archive_link,
    likeness,
    link_in,
    role_by_shape,
)
from tagwright.imports.mapping import Role
from tagwright.imports.studies import Studies
from tagwright_core.citations.works import Work
from tagwright_core.errors import TagwrightError
from tagwright_core.identifiers.author_year import letters, looks_like_study_id
from tagwright_core.identifiers.dois import doi_in, doi_readings
from tagwright_core.identifiers.front_pages import MOST_FRONT_PAGES, FrontPage, surnames, words
from tagwright_core.names import fold

_UNRELATED = 0.5
_ENOUGH_AUTHORS = 3  # fewer people often write several papers together in one year
_BY_ID = "author and year"


@dataclass(frozen=True)
class Match:
    paper: PaperRecord | None = None
    by: str = ""  # what found the paper; without a paper, why not
    candidates: tuple[PaperRecord, ...] = ()
    left_out: bool = False  # on the user's word


class Matcher:
    def __init__(
        self,
        papers: list[PaperRecord],
        in_folder: bool,
        front_page: Callable[[PaperRecord], FrontPage],
        works: Callable[[], Iterable[Work]] = tuple,
    ) -> None:
        """`works` gives the library's authors and years. It and `front_page` are slow, and called only if needed."""
        self._papers = {paper.id: paper for paper in papers if paper.present}
        self._in_folder = in_folder
        self._departed = {letters(paper.title) for paper in papers if not paper.present and paper.merged_into is None}
        self._front_page = cache(lambda paper_id: front_page(self._papers[paper_id]))
        self._studies = Studies(self._papers, in_folder, self._front_page, works)
        self._index: dict[tuple[str, str], set[int]] = defaultdict(set)
        for paper in papers:
            if (paper_id := paper.id if paper.present else paper.merged_into) in self._papers and paper_id:
                for entry in self._entries(paper):
                    self._index[entry].add(paper_id)

    def match(self, identities: Iterable[Identity], given: Mapping[str, str]) -> dict[Identity, Match]:
        """`given` has the user's word on rows, by any of their identifiers: a paper's key, or nothing to skip."""
        given = {fold(name): key for name, key in given.items()}
        identities = list(identities)
        shared = _shared_ids(identities)
        matches = {
            each: self._given(each, given) or self._by_catalogue(each, each.key in shared) for each in identities
        }
        if not self._in_folder:
            matches |= {each: match for each, match in self._by_ids(matches).items() if match.paper}
        # Zotero knows its papers' titles and DOIs, so there a page is worth a look only for its authors.
        unknown = [each for each, match in matches.items() if not match.by]
        unknown = [each for each in unknown if self._in_folder or (each.authors and not each.title)]
        taken = {match.paper.id for match in matches.values() if match.paper}
        free = [paper_id for paper_id in self._papers if paper_id not in taken]
        if unknown and len(free) <= MOST_FRONT_PAGES:
            matches |= self._by_front_pages(unknown, free)
        matches |= self._by_ids(matches)
        matches |= self._claimed_twice(matches)
        return {each: match if match.by else self._by_likeness(each) for each, match in matches.items()}

    def recognise(self, text: str, closely: bool = False) -> Role | None:
        """What kind of name for a paper a cell holds, if any. `closely` also looks at the first pages."""
        if self._by_key(text):
            return "key"
        if len(title := letters(text)) >= SHORTEST_TITLE and (
            self._find("title", title) or (closely and self._in_folder and title in self._printed)
        ):
            return "title"
        return role_by_shape(text)

    def _entries(self, paper: PaperRecord) -> list[tuple[str, str]]:
        doi = doi_in(paper.doi)
        entries = [("key", fold(paper.key)), *(("DOI", each) for each in ([doi] if doi else _whole_dois(paper.url)))]
        entries += [("URL", link_in(paper.url)), ("URL", archive_link(doi)), ("title", letters(paper.title))]
        entries += [("word", word) for word in words(paper.title)]
        if self._in_folder:
            stem = PurePosixPath(fold(paper.key)).stem
            # A file cannot have the slash of its DOI in its name.
            entries += [
                ("file name", stem),
                ("DOI as a name", letters(unquote(stem)) if stem.startswith("10.") else ""),
            ]
        return [entry for entry in entries if entry[1]]

    def _find(self, kind: str, text: str) -> set[int]:
        return self._index.get((kind, text), set())

    def _by_key(self, key: str) -> set[int]:
        key = fold(key).replace("\\", "/")
        return self._find("key", key) or self._find("file name", key.rpartition("/")[2].removesuffix(".pdf"))

    def _given(self, identity: Identity, given: dict[str, str]) -> Match | None:
        key = next((given[fold(text)] for text in identity.names if fold(text) in given), None)
        if not key:
            return None if key is None else Match(by="left out by the mapping", left_out=True)
        if len(found := self._by_key(key)) != 1:
            raise TagwrightError(f"The mapping's [papers] names '{key}', which is not the key of one paper here.")
        return Match(self._papers[min(found)], "mapping")

    def _by_catalogue(self, identity: Identity, key_is_shared: bool) -> Match:
        dois, link = identity.dois, link_in(identity.url) or link_in(identity.doi)
        doi = next((each for each in dois if self._find("DOI", each)), "")
        last_steps = (text.rpartition("/")[2] for text in (link, *dois[:2]))
        # A name such as main.pdf or 1.pdf ends the links of many papers.
        stems = [step for step in last_steps if len(step) >= 6 and re.search(r"\d", step)]
        named = [self._find("file name", stem) for stem in stems]
        named += [self._find("DOI as a name", letters(each)) for each in dois]
        if not re.match(r"https?://|www\.", identity.url) and identity.url.casefold().endswith(".pdf"):
            named.append(self._by_key(unquote(identity.url)))
        clues = {
            "key": set() if key_is_shared else self._by_key(identity.key),
            "DOI": self._find("DOI", doi),
            "URL": self._find("URL", link) or self._find("URL", archive_link(dois[0] if dois else "")),
            "file name": set().union(*named),
            "title": self._find("title", letters(identity.title)),
        }
        if not any(clues.values()) and identity.title:  # a column headed "Paper" may hold the files' names
            clues["key"] = self._by_key(identity.title) if identity.title.casefold().endswith(".pdf") else set()
        if not (clues := {kind: found for kind, found in clues.items() if found}):
            return Match()
        by, agreed = next(iter(clues)), set.intersection(*clues.values())
        if not agreed:
            return self._doubt(f"its {' and '.join(clues)} belong to different papers", set.union(*clues.values()))
        if len(agreed) > 1:
            return self._doubt(f"{len(agreed)} papers have this {by}", agreed)
        paper = self._papers[min(agreed)]
        # A file's name can pass to another paper. The title of one that could not be read is only that name.
        title, stem = letters(identity.title), letters(PurePosixPath(paper.key).stem)
        if self._in_folder and "title" not in clues and title in self._departed - {"", stem}:
            return self._doubt("its title is that of a paper that has left the review", agreed)
        if by != "key" and doi_in(identity.doi) and doi_in(paper.doi) not in ("", *dois):
            return self._doubt(f"the {by} is the same, but the DOI is not", agreed)
        comparable = by != "key" and not self._in_folder and identity.real_title and paper.title
        if comparable and likeness(identity.title, paper.title) < _UNRELATED:
            return self._doubt(f"the {by} is the same, but the title is not", agreed)
        return Match(paper, by)

    @cached_property
    def _printed(self) -> dict[str, set[int]]:
        """The papers by the titles and DOIs on their first pages, if they are few enough to look at them all."""
        return self._printed_on(self._papers if len(self._papers) <= MOST_FRONT_PAGES else ())

    def _printed_on(self, papers: Iterable[int]) -> dict[str, set[int]]:
        printed: dict[str, set[int]] = defaultdict(set)
        for paper_id in papers:
            page = self._front_page(paper_id)
            for text in (*page.dois[0], *page.titles):
                printed[text].add(paper_id)
        return printed

    def _by_front_pages(self, identities: list[Identity], free: list[int]) -> dict[Identity, Match]:
        printed = (self._printed if self._in_folder else None) or self._printed_on(free)
        pages = {paper_id: self._front_page(paper_id) for paper_id in free}
        matches = {}
        for each in identities:
            dois = each.dois
            by_doi, by_title = next(filter(None, map(printed.get, dois)), None), printed.get(letters(each.title))
            if by_doi and by_title and not by_doi & by_title:
                matches[each] = self._doubt("its DOI and title belong to different papers", by_doi | by_title)
            elif by_doi:
                matches[each] = self._if_one("DOI on the first page", by_doi & (by_title or by_doi))
            elif by_title:
                matches[each] = self._if_one("title on the first page", by_title)
            elif dois and (citing := {paper for paper, page in pages.items() if page.dois[1].intersection(dois)}):
                matches[each] = self._doubt("one of several DOIs on the first page", citing)
            elif not each.title:
                matches[each] = self._by_authors(each, pages)
        return matches

    def _by_ids(self, matches: dict[Identity, Match]) -> dict[Identity, Match]:
        """By author and year, for the rows that nothing firmer has found or put in doubt."""
        better = {}
        for each, match in matches.items():
            if (not match.by or (not match.paper and "authors" in match.by)) and (study := each.study):
                found, doubt = self._studies.find(each, study)
                if found and not (doubt and match.by):
                    better[each] = self._doubt(doubt, found) if doubt else self._if_one(_BY_ID, found)
        return better

    def _claimed_twice(self, matches: dict[Identity, Match]) -> dict[Identity, Match]:
        """Authors and a year name a paper only if no other entry of the sheet has as good a claim to it."""
        claims: dict[int, set[Hashable]] = defaultdict(set)
        for each, match in matches.items():
            if match.paper:
                study = each.study
                # Two coders may spell one id differently.
                by_id = match.by == _BY_ID and study and not each.authors
                claims[match.paper.id].add((each.serial, study.letter) if by_id and study else each)
        return {
            each: self._doubt(f"same {match.by}, as has another row", {match.paper.id})
            for each, match in matches.items()
            if match.paper and match.by.startswith("author") and len(claims[match.paper.id]) > 1
        }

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
        close = {each for each in nearest if likeness(identity.title, self._papers[each].title) >= NEARLY_THE_SAME}
        return self._doubt("nearly the same title", close) if close else Match(by="not in the review")

    def _doubt(self, why: str, candidates: set[int]) -> Match:
        return Match(None, why, tuple(self._papers[each] for each in sorted(candidates)[:5]))


def _shared_ids(identities: list[Identity]) -> set[str]:
    """The author-year ids that the sheet gives to several studies."""
    studies = defaultdict(set)
    for each in identities:
        if (each.serial or each.title) and not each.key.casefold().endswith(".pdf"):
            studies[each.key].add(each.serial or letters(each.title))
    return {key for key, found in studies.items() if len(found) > 1 and looks_like_study_id(key)}


def _whole_dois(url: str) -> list[str]:
    """The readings of a link's DOI, but for one so short that it may be its journal's."""
    return [doi for doi in doi_readings(url) if re.search(r"/.*\d", doi) or doi == doi_in(url)]
