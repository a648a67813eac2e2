"""What `citations collect` found in a review. It is kept in the cache, since another run finds it again."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tagwright.domain.review import Review
from tagwright.errors import NotFound
from tagwright.home import Home
from tagwright_core.citations.spans import Style
from tagwright_core.citations.tagging import CitationType
from tagwright_core.citations.versions import TaggerStore
from tagwright_core.citations.works import Work
from tagwright_core.files import save_atomically
from tagwright_core.names import fold


class Quote(BaseModel):
    text: str
    section: str
    page: int | None
    link: str  # opens the page; empty where the text has no pages


class Citation(BaseModel):
    mark: str
    type: CitationType
    span: Quote
    entry: str = ""  # of the reference list
    cited: Work | None = None
    problem: str = ""  # why it is not linked
    best_match: Quote | None = None  # in the cited paper
    rouge_recall: float | None = None


class PaperFindings(BaseModel):
    work: Work
    problem: str = ""  # why its own citations were not read
    style: Style | None = None
    citations: list[Citation] = []


class Description(BaseModel):
    by: Work
    citation: Citation


class Findings(BaseModel):
    tagger: str
    papers: list[PaperFindings]

    def descriptions(self) -> dict[str, list[Description]]:
        """By the cited item's key, the fullest first."""
        found: dict[str, list[Description]] = {}
        for paper in self.papers:
            linked = {(each.cited.key, each.span.text): each for each in paper.citations if each.cited}
            for (key, _), citation in linked.items():
                found.setdefault(key, []).append(Description(by=paper.work, citation=citation))
        return {key: sorted(each, key=lambda one: one.citation.type != "dominant") for key, each in found.items()}


def taggers(home: Home) -> TaggerStore:
    return TaggerStore(home.models / "citations")


def save_findings(home: Home, review: Review, findings: Findings) -> None:
    save_atomically(_path(home, review), findings.model_dump_json().encode())


def load_findings(home: Home, review: Review) -> Findings:
    try:
        return Findings.model_validate_json(_path(home, review).read_bytes())
    except (FileNotFoundError, ValidationError):
        raise NotFound(f"No citations are collected for '{review.name}': run `tagwright citations collect`.") from None


def choose(works: Iterable[Work], wanted: str) -> Work:
    """By its key, its title, or words that only its title has."""
    listed, words = list(works), fold(wanted).split()
    exact = [work for work in listed if wanted == work.key or fold(wanted) == fold(work.title)]
    matches = exact or [work for work in listed if words and all(word in fold(work.title) for word in words)]
    if not matches:
        raise NotFound(f"The review has no paper {wanted[:80]!r}; give its key, or words of its title.")
    if len(matches) > 1:
        keys = ", ".join(work.key for work in matches[:5])
        raise NotFound(f"{len(matches)} papers match {wanted[:80]!r}; give more of the title, or a key: {keys}.")
    return matches[0]


def _path(home: Home, review: Review) -> Path:
    # After a restore, the same id can be another review's.
    return home.cache / "citations" / f"review-{review.id}-{review.owner.began:x}.json"
