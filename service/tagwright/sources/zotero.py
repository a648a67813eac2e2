"""A Zotero collection as the source of a review's papers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import CollectionSource
from tagwright.home import Home
from tagwright.sources.base import Identities, StoredText
from tagwright.store.papers import KnownPaper
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.citations.works import Work
from tagwright_core.reading.supplements import is_supplement


def pairing_file(home: Home) -> Path:
    """Where the add-on is offered the service's address. While it is there, writes may go through the add-on."""
    return home.folder / "pairing.json"


@dataclass
class ZoteroCollection:
    client: ZoteroClient
    collection: CollectionSource
    cache: Path
    has_catalogue = True

    def snapshot(self) -> Snapshot:
        return self.client.snapshot(self.collection.collection_key, self.collection.subcollections)

    def item(self, key: str) -> Item | None:
        return self.client.item(key)

    def file(self, item: Item, attachment: Attachment) -> Path | None:
        return self.client.fetch_file(attachment, self.cache)

    def supplements(self, item: Item, main: Attachment) -> list[tuple[str, Path]]:
        """The paper's supplementary files.

        Slides, protocols and referees' reports are side matter too, but they are not the paper's own.
        """
        side = [each for each in item.attachments if each.supplementary and each != main]
        own = [each for each in side if is_supplement(each.title) or is_supplement(each.filename)]
        return [(each.filename or each.title, path) for each in own if (path := self.file(item, each))]

    def identify(self, snapshot: Snapshot, known: Sequence[KnownPaper], text_of: StoredText) -> Identities:
        """Goes by keys. A paper that was merged into an item from outside the review lives on as that item."""
        by_key, found = {paper.key: paper for paper in known}, Identities()
        for item in snapshot.items.values():
            gone = [by_key[key] for key in sorted(item.replaces) if key in by_key and key not in snapshot.items]
            if paper := by_key.get(item.key) or min(gone, key=lambda each: bool(each.merged_into), default=None):
                found.papers[item.key] = paper.id
                found.merged |= {each.id: paper.id for each in gone if paper.id not in (each.id, each.merged_into)}
        return found

    def works(self, papers: Sequence[PaperRecord]) -> list[Work]:
        return list(self.client.works())
