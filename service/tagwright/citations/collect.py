"""Tagging the related-work sections of a review's papers, and linking their citations to the library."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from tagwright.citations.findings import Citation, Findings, PaperFindings, Quote, taggers
from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.sources.base import main_attachment
from tagwright.store import papers
from tagwright.store.database import Database
from tagwright.sync.read_files import read_files
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_connector.errors import ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Item
from tagwright_connector.notes import page_link
from tagwright_core.citations.linking import Catalogue, link
from tagwright_core.citations.retrieval import SentenceFinder
from tagwright_core.citations.sections import related_sections
from tagwright_core.citations.spans import read_citations
from tagwright_core.citations.tagger import Tagger
from tagwright_core.citations.tagging import Paragraph, Tagging
from tagwright_core.citations.works import Work
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.paper import Evidence, Paper

_TAGGING = TypeAdapter(Tagging)


@dataclass(frozen=True)
class _File:
    path: Path
    attachment_key: str


class _RememberingTagger:
    """A tagger with a cache on disk. A second run tags only what is new."""

    def __init__(self, workspace: Workspace) -> None:
        self.version = taggers(workspace.home).current()
        self._folder = workspace.home.cache / "citations" / self.version.id
        self._threads = workspace.config.quick.threads

    @cached_property
    def _tagger(self) -> Tagger:
        return self.version.open(self._threads)

    def tag(self, paragraph: Paragraph) -> Tagging:
        key = digest(paragraph.text, paragraph.sentences)
        path = self._folder / key[:2] / f"{key}.json"
        with suppress(OSError, ValidationError):
            return _TAGGING.validate_json(path.read_bytes())
        tagging = self._tagger.tag(paragraph)
        with suppress(OSError):  # a full disk costs speed only
            save_atomically(path, _TAGGING.dump_json(tagging))
        return tagging


def collect(workspace: Workspace, review: Review, progress: Callable[[int, int], object] = lambda *_: None) -> Findings:
    """Writes nothing to Zotero."""
    tagger = _RememberingTagger(workspace)
    items, library = workspace.source(review).snapshot().items, library_works(workspace, review)
    records = [
        record for record in present_papers(workspace.db, review) if record.key in items and record.key in library
    ]
    found = {record.key: PaperFindings(work=library[record.key]) for record in records}
    files = dict(_files(workspace, review, records, items, found))
    catalogue = Catalogue(library.values(), preferred=found.keys())
    for done, (key, paper) in enumerate(_read(workspace, files), start=1):
        try:
            if isinstance(paper, ReadError):
                raise paper
            if not related_sections(paper):
                raise ReadError("It has no related-work section.")
            if paper.references is None:
                paper = workspace.reader.read(files[key].path, references=True)
            _add_citations(found[key], paper, tagger, catalogue, partial(_quote, review, files[key]))
        except ReadError as error:
            found[key].problem = str(error)
        progress(done, len(files))
    findings = Findings(tagger=tagger.version.id, papers=list(found.values()))
    descriptions = findings.descriptions()
    for key, paper in _read(workspace, {key: file for key, file in files.items() if key in descriptions}):
        if isinstance(paper, Paper):
            finder = SentenceFinder(paper)
            for citation in (each.citation for each in descriptions[key]):
                if best := finder.best(citation.span.text):
                    citation.best_match, citation.rouge_recall = _quote(review, files[key], best[0]), round(best[1], 3)
    return findings


def present_papers(db: Database, review: Review) -> list[PaperRecord]:
    if records := [record for record in papers.of_review(db, review.id) if record.present]:
        return records
    raise TagwrightError(f"'{review.name}' has no papers yet: run `tagwright sync`.")


def library_works(workspace: Workspace, review: Review) -> dict[str, Work]:
    """The works that citations can be linked to, by key."""
    return {work.key: work for work in workspace.source(review).works(present_papers(workspace.db, review))}


def _files(
    workspace: Workspace,
    review: Review,
    records: Sequence[PaperRecord],
    items: Mapping[str, Item],
    found: Mapping[str, PaperFindings],
) -> Iterator[tuple[str, _File]]:
    for record in records:
        attachment = main_attachment(items[record.key], record.chosen_attachment)
        try:
            if attachment and (path := workspace.source(review).file(items[record.key], attachment)):
                yield record.key, _File(path, attachment.key)
            else:
                found[record.key].problem = "It has no file to read."
        except (ZoteroUnavailable, ZoteroRefused):
            raise
        except ZoteroError as error:
            found[record.key].problem = str(error)


def _read(workspace: Workspace, files: Mapping[str, _File]) -> Iterator[tuple[str, Paper | ReadError]]:
    results = read_files(workspace, [file.path for file in files.values()])
    return zip(files, (result for _, result in results), strict=True)


def _add_citations(
    found: PaperFindings,
    paper: Paper,
    tagger: _RememberingTagger,
    catalogue: Catalogue,
    quote: Callable[[Evidence], Quote],
) -> None:
    citations, found.style = read_citations(paper, tagger.tag)
    found.citations = [
        Citation(
            mark=citation.wording,
            type=citation.type,
            span=quote(citation.span),
            entry=each.entry,
            cited=each.work,
            problem=each.problem,
        )
        for citation in citations
        for each in link(citation.mark, paper.references or (), catalogue, found.work.key)
    ]


def _quote(review: Review, file: _File, evidence: Evidence) -> Quote:
    target = ""
    if evidence.page and review.library:
        target = page_link(review.library, file.attachment_key, evidence.page)
    elif evidence.page:
        target = f"{file.path.resolve().as_uri()}#page={evidence.page}"
    return Quote(text=" ".join(evidence.quote.split()), section=evidence.section, page=evidence.page, link=target)
