"""Each paper's authors and year, as a table of results names it."""

import string
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from tagwright.domain.paper import PaperRecord
from tagwright.sources.base import PaperSource, main_attachment
from tagwright_core.identifiers.author_year import author_year
from tagwright_core.identifiers.front_pages import MOST_FRONT_PAGES, FrontPage, read_front_page


class Byline(NamedTuple):
    author: str = ""  # as in "Lee et al."
    year: str = ""


def bylines(source: PaperSource, papers: Sequence[PaperRecord]) -> dict[str, Byline]:
    """By the papers' keys. What is not known stays empty."""
    if source.has_catalogue:
        return {
            work.key: Byline(
                f"{work.surnames[0]} et al." if len(work.surnames) > 2 else " and ".join(work.surnames), work.year
            )
            for work in source.works(papers)
        }
    return {
        each.key: _of_file(each.key, _front_page(source, each) if len(papers) <= MOST_FRONT_PAGES else FrontPage())
        for each in papers
    }


def study_labels(papers: Sequence[PaperRecord], known: dict[str, Byline]) -> dict[str, str]:
    """A distinct label for each paper, by its key: `Lee 2019`, or `Lee 2019a` in the order of the titles."""
    alike = defaultdict(list)
    for paper in sorted(papers, key=lambda paper: (paper.title.casefold(), paper.key)):
        author, year = known.get(paper.key, Byline())
        alike[f"{author} {year or 'n.d.'}" if author else paper.title[:60] or paper.key].append(paper.key)
    labels: dict[str, str] = {}
    for label, keys in alike.items():
        endings = [f" ({number})" for number in range(1, len(keys) + 1)]
        if label[-4:].isdigit() and len(keys) <= len(string.ascii_lowercase):
            endings = list(string.ascii_lowercase)
        labels |= {key: label + ending * (len(keys) > 1) for key, ending in zip(keys, endings, strict=False)}
    return labels


def _front_page(source: PaperSource, paper: PaperRecord) -> FrontPage:
    item = source.item(paper.key)
    attachment = main_attachment(item, paper.chosen_attachment) if item else None
    path = source.file(item, attachment) if item and attachment else None
    return read_front_page(path) if path else FrontPage()


def _of_file(key: str, page: FrontPage) -> Byline:
    """A file's name gives the authors only if its first page does not deny them: "scan 2021" names nobody."""
    study = author_year(PurePosixPath(key).stem)
    if study and (study.surnames[0] & page.names or not page.text):
        return Byline(study.written, study.year)
    return Byline("", page.year)
