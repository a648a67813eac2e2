"""Imported records as the source of a screening review, and its included records as that of a coding review."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from urllib.parse import unquote

from tagwright.domain.paper import PaperRecord
from tagwright.sources.base import Identities, StoredText
from tagwright.sources.folder import find_papers, require_folder
from tagwright.sources.zotero import ZoteroCollection
from tagwright.store import papers, records, standings
from tagwright.store.database import Database
from tagwright.store.papers import KnownPaper
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.citations.works import Work
from tagwright_core.identifiers.author_year import letters
from tagwright_core.identifiers.front_pages import read_front_page
from tagwright_core.search_results.record import Record

_SHORTEST_NAME = 25  # letters of a title that a file's name must have to be known by them


@dataclass
class ImportedRecords:
    """They are in the store already, so a pass has nothing to fetch."""

    db: Database
    screening_id: int
    has_catalogue = True

    @cached_property
    def _ids(self) -> Mapping[str, int]:
        return {paper.key: paper.id for paper in papers.known(self.db, self.screening_id) if paper.listed}

    @cached_property
    def _records(self) -> dict[str, Record]:
        by_id = dict(records.of_review(self.db, self.screening_id, self._ids.values()))
        return {key: by_id[paper_id] for key, paper_id in self._ids.items()}

    def snapshot(self) -> Snapshot:
        return Snapshot("", 0, {key: item for key in self._records if (item := self.item(key))})

    def item(self, key: str) -> Item | None:
        if (record := self._records.get(key)) is None:
            return None
        return Item(key, record.title, record.abstract, record.doi, frozenset(), url=record.url)

    def file(self, item: Item, attachment: Attachment) -> Path | None:
        return None

    def supplements(self, item: Item, main: Attachment) -> list[tuple[str, Path]]:
        return []

    def identify(self, snapshot: Snapshot, known: Sequence[KnownPaper], text_of: StoredText) -> Identities:
        return Identities({paper.key: paper.id for paper in known if paper.key in snapshot.items})

    def works(self, papers: Sequence[PaperRecord]) -> list[Work]:
        return [record.work(key) for key, record in self._records.items()]


@dataclass
class IncludedRecords(ImportedRecords):
    """The imported records that were included, each with its full text once that is in the folder."""

    folder: Path

    @cached_property
    def _ids(self) -> Mapping[str, int]:
        return standings.included_keys(self.db, self.screening_id)

    @cached_property
    def owners(self) -> dict[Path, str | None]:
        """For each file, the key of its record: by the file's name, or else by the DOI or title on its first page."""
        require_folder(self.folder)
        return {path: self._owner(path) for path in find_papers(self.folder)}

    @cached_property
    def _named(self) -> dict[str, set[str]]:
        """The keys of the records, by the letters of each thing that names one."""
        named: dict[str, set[str]] = defaultdict(set)
        for key, record in self._records.items():
            for name in filter(None, map(letters, (key, record.doi, record.title, record.pmid))):
                named[name].add(key)
        return named

    def _owner(self, path: Path) -> str | None:
        keys = self._named.get(letters(unquote(path.stem)), set())
        if len(keys) != 1:
            printed = [self._named[name] for name in _printed(path, _version(path)) if name in self._named]
            keys = set.intersection(*printed) if printed else set()
        # Zotero and others name a file "Lee - 2019 - The start of the title".
        if not keys and len(start := letters(path.stem.rpartition(" - ")[2])) >= _SHORTEST_NAME:
            keys = {key for name, found in self._named.items() if name.startswith(start) for key in found}
        return min(keys) if len(keys) == 1 else None

    def item(self, key: str) -> Item | None:
        files = (path for path, owner in self.owners.items() if owner == key)
        attachments = tuple(
            Attachment(self._name(path), path.name, path.name, "application/pdf", True, _version(path))
            for path in files
        )
        return (item := super().item(key)) and replace(item, attachments=attachments)

    def file(self, item: Item, attachment: Attachment) -> Path:
        return self.folder / attachment.key

    def _name(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()


@dataclass
class IncludedItems(ZoteroCollection):
    """The items of a collection that its screening review has included."""

    db: Database
    screening_id: int

    def snapshot(self) -> Snapshot:
        whole, included = super().snapshot(), standings.included_keys(self.db, self.screening_id)
        return replace(whole, items={key: item for key, item in whole.items.items() if key in included})


def _version(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""  # it was moved a moment ago
    return f"{stat.st_size}-{stat.st_mtime_ns}"


@lru_cache(maxsize=8192)
def _printed(path: Path, version: str) -> frozenset[str]:
    """The file's own DOI and what may be its title. Every pass asks, so each version of it is opened once."""
    page = read_front_page(path)
    return frozenset(page.titles).union(map(letters, page.dois[0]))
