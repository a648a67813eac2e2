"""Finding a paper by its authors and year."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import PurePosixPath

from tagwright.domain.paper import PaperRecord
from tagwright.imports.identities import NEARLY_THE_SAME, Identity, likeness
from tagwright_core.citations.works import Work
from tagwright_core.identifiers.author_year import AuthorYear, author_year, spellings
from tagwright_core.identifiers.dois import doi_in
from tagwright_core.identifiers.front_pages import MOST_FRONT_PAGES, FrontPage


class Studies:
    """Knows each paper's authors and year from Zotero or its file's name, or else from its first page."""

    def __init__(
        self,
        papers: Mapping[int, PaperRecord],
        in_folder: bool,
        front_page: Callable[[int], FrontPage],
        works: Callable[[], Iterable[Work]],
    ) -> None:
        self._papers, self._in_folder, self._front_page, self._works = papers, in_folder, front_page, works

    def find(self, identity: Identity, study: AuthorYear) -> tuple[set[int], str]:
        """The papers that the row may be about, and why they are doubtful if they are."""
        same_author = {paper for name in study.surnames[0] for paper in self._by_surname.get(name, ())}
        sure = {paper for paper in same_author if study.fits(self._catalogued[paper])}
        printed = {paper for name in study.surnames[0] for paper in self._by_printed_name.get(name, ())} - same_author
        first = {paper for paper in printed if self._front_page(paper).opens_with(study)}
        sure |= {paper for paper in first if self._front_page(paper).year == study.year}
        if not sure:
            years = {paper: self._catalogued[paper].year for paper in same_author}
            years |= {paper: self._front_page(paper).year for paper in first}
            near = {paper for paper, year in years.items() if not year or abs(int(year) - int(study.year)) < 2}
            near |= {paper for paper in printed if self._front_page(paper).year == study.year}
            return near, "may have this first author and year"
        if title := identity.real_title or study.title:
            if not (found := {paper for paper in sure if self._bears(paper, title)}):
                return sure, "same author and year, but not the title"
        elif study.letter:
            if not (found := {each for each in sure & same_author if self._catalogued[each].letter == study.letter}):
                return sure, f"same author and year, but nothing shows which is '{study.letter}'"
        else:
            found = sure
        if (dois := identity.dois) and any(self._has_another_doi(paper, dois) for paper in found):
            return found, "same author and year, but not the DOI"
        return found, ""

    @cached_property
    def _catalogued(self) -> dict[int, AuthorYear]:
        if self._in_folder:
            named = ((each.id, author_year(PurePosixPath(each.key).stem)) for each in self._papers.values())
            return {paper_id: study for paper_id, study in named if study}
        works = {work.key: work for work in self._works() if work.surnames and work.year}
        known = ((each.id, works[each.key]) for each in self._papers.values() if each.key in works)
        studies = ((paper_id, tuple(map(spellings, work.surnames)), work.year) for paper_id, work in known)
        return {paper_id: AuthorYear(surnames, year, complete=True) for paper_id, surnames, year in studies}

    @cached_property
    def _by_surname(self) -> dict[str, set[int]]:
        return _index((paper, study.surnames[0]) for paper, study in self._catalogued.items())

    @cached_property
    def _by_printed_name(self) -> dict[str, set[int]]:
        # A file's name may be no author's, as in "scan 2021".
        papers = self._papers.keys() - (() if self._in_folder else self._catalogued.keys())
        return _index((each, self._front_page(each).names) for each in papers if len(papers) <= MOST_FRONT_PAGES)

    def _bears(self, paper: int, title: str) -> bool:
        """Whether a row's title, or the rest of its reference, is nearly the paper's."""
        named = self._catalogued.get(paper)
        known = [self._papers[paper].title, named.title if named else ""]
        known += self._front_page(paper).titles if self._in_folder else ()
        return any(likeness(title, each) >= NEARLY_THE_SAME for each in known if each)

    def _has_another_doi(self, paper: int, dois: list[str]) -> bool:
        own = self._front_page(paper).dois[0] if self._in_folder else {doi_in(self._papers[paper].doi)} - {""}
        return bool(own) and own.isdisjoint(dois)


def _index(names: Iterable[tuple[int, Iterable[str]]]) -> dict[str, set[int]]:
    index = defaultdict(set)
    for paper, own in names:
        for name in own:
            index[name].add(paper)
    return index
