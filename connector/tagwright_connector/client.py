"""One Zotero library, through the local API or the Web API."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from tagwright_connector import files
from tagwright_connector.connection import Call, Connection, Json
from tagwright_connector.errors import ZoteroRefused
from tagwright_connector.extra import ExtraGuard
from tagwright_connector.items import Attachment, Collection, Highlight, Item, Library, Note, Server, Snapshot
from tagwright_connector.records import ItemBuilder, is_regular, to_highlight, to_note, to_work
from tagwright_connector.settings import ZoteroSettings
from tagwright_connector.snapshots import SnapshotReader, Tree
from tagwright_connector.transport import KEYS_PAGE, Rejected
from tagwright_connector.writes import ApiWriter
from tagwright_core.citations.works import Work
from tagwright_core.paper import Place

_MY_LIBRARY = Library()


class ZoteroClient:
    """Reads and writes one library.

    Safe to call from several threads. Keep one for each library: it remembers what it has read.

    A write that raises WriteUncertain may have been applied. After any other error, nothing was written.
    """

    def __init__(self, settings: ZoteroSettings, library: Library = _MY_LIBRARY, key: str | None = None) -> None:
        self._connection = Connection(settings, library, key)
        self._guard = ExtraGuard(self._connection)
        self._snapshots = SnapshotReader(self._connection, self._guard)
        self._writer = ApiWriter(self._connection, self._guard)

    def close(self) -> None:
        self._connection.transport.close()

    def probe(self) -> Server:
        return self._connection.probe()

    def authorize(self) -> str:
        """Has Zotero ask its user for a key, and waits for as long as that takes. This client then uses the key."""
        if not self._connection.local:
            raise ZoteroRefused(f"Keys for Zotero's Web API are made at {KEYS_PAGE}.")
        self._connection.probe()
        self._connection.require_writable()
        grant = self._connection.ask(lambda call: call.authorize_local("Tagwright"), dialog=True).body
        if not grant.get("remember"):
            raise ZoteroRefused('"Allow" gives a key for one write only. Try again and press "Always Allow".')
        key = self._connection.key = str(grant["key"])
        return key

    def check_write_access(self) -> None:
        """Raises ZoteroRefused unless this key can write to this library. Changes nothing."""
        self._writer.check_access()

    def libraries(self) -> list[Library]:
        """The user's own library, then their groups; on the Web API, those that the key can read."""
        if self._connection.local:
            user_id, access = 0, {"user": True, "groups": {"all": True}}
        else:
            info = self._connection.key_info()
            user_id, access = info["userID"], info.get("access", {})
        own = Library("user", user_id, "My Library")
        allowed: Any = access.get("groups", {})
        groups = [
            Library("group", group["id"], group["data"]["name"])
            for group in self._connection.listing(Call.groups, own).body
            if "all" in allowed or str(group["id"]) in allowed
        ]
        return ([own] if access.get("user") else []) + sorted(groups, key=lambda group: group.name.casefold())

    def collections(self) -> list[Collection]:
        return Tree.read(self._connection).collections()

    def snapshot(self, collection_key: str, subcollections: bool = True) -> Snapshot:
        return self._snapshots.read(collection_key, subcollections)

    def works(self) -> list[Work]:
        """Every regular item of the library, as a reference list would name it."""
        records = self._connection.listing(Call.top).body
        return [
            to_work(each["data"]) for each in records if is_regular(each["data"]) and not each["data"].get("deleted")
        ]

    def item(self, key: str) -> Item | None:
        """A regular item with its children; None if it is erased or in the trash."""
        record = self._connection.record(key)
        if record is None or record["data"].get("deleted") or not is_regular(record["data"]):
            return None
        return ItemBuilder(self._connection, self._guard).build([record, *self._children(key)]).get(key)

    def note(self, key: str) -> Note | None:
        """None if it is erased or was itself put in the trash. A note under a paper in the trash still exists."""
        record = self._connection.record(key)
        if record is None or record["data"].get("deleted") or record["data"]["itemType"] != "note":
            return None
        return to_note(record["data"])

    def highlights(self, attachment_key: str) -> list[Highlight]:
        annotations = [record["data"] for record in self._children(attachment_key, itemType="annotation")]
        annotations.sort(key=lambda data: (data.get("annotationSortIndex", ""), data["key"]))
        return [to_highlight(data) for data in annotations if data.get("annotationType") == "highlight"]

    def annotated_since(self, version: int) -> set[str]:
        """The keys of the library's attachments with an annotation that was made or changed after that version."""
        listing = self._connection.listing(
            lambda call, **paging: call.items(itemType="annotation", since=version, **paging)
        )
        return {record["data"].get("parentItem", "") for record in listing.body}

    def annotation_keys(self) -> set[str]:
        """The keys of all annotations in the library. A deleted one shows only by its absence here."""
        return set(
            self._connection.ask(lambda call: call.items(itemType="annotation", format="versions", limit=None)).body
        )

    def fetch_file(self, attachment: Attachment, cache_dir: Path) -> Path | None:
        """The file, to be read only: locally it is Zotero's own copy. None while it is absent."""
        return files.fetch(self._connection, attachment, cache_dir)

    def change_tags(
        self,
        key: str,
        add: Iterable[str],
        remove: Iterable[str],
        expected: frozenset[str] | None = None,
        watched: Callable[[str], bool] = lambda _: True,
    ) -> frozenset[str]:
        """Adds and removes tags, keeps the others, and returns them all.

        If `expected` is given, the item's tags that satisfy `watched` must be exactly those, or ItemChanged is raised.
        """
        return self._writer.change_tags(key, add, remove, expected, watched)

    def create_note(self, parent_key: str, html: str, tags: Iterable[str]) -> Note:
        return self._writer.create_note(parent_key, html, tags)

    def update_note(self, key: str, html: str, expected_html: str) -> Note:
        """Replaces a note that still has the expected HTML.

        Zotero may tidy the HTML, so the next `expected_html` is that of the note returned.
        """
        return self._writer.update_note(key, html, expected_html)

    def create_highlight(
        self, attachment_key: str, text: str, place: Place, comment: str, color: str, tags: Iterable[str]
    ) -> Highlight:
        return self._writer.create_highlight(attachment_key, text, place, comment, color, tags)

    def trash(self, key: str) -> None:
        self._writer.trash(key)

    def _children(self, key: str, **filters: str) -> list[Json]:
        try:
            records = self._connection.listing(lambda call, **paging: call.children(key, **filters, **paging)).body
        except Rejected as rejection:
            if rejection.status in (400, 404):  # the Web API's answers for a parent that has no children, or is gone
                return []
            raise
        return [each for each in records if each["data"].get("parentItem") == key and not each["data"].get("deleted")]
