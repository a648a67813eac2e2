"""A client that writes through the Tagwright add-on whenever Zotero has it, and through the API otherwise."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from types import MappingProxyType
from typing import TypeVar

from tagwright_connector.addon_writes import AddonAbsent, AddonWriter
from tagwright_connector.client import ZoteroClient
from tagwright_connector.errors import ZoteroRefused
from tagwright_connector.items import Highlight, Item, Library, Note, Snapshot
from tagwright_connector.settings import ZoteroSettings
from tagwright_connector.writes import ApiWriter
from tagwright_core.paper import Place

T = TypeVar("T")


class AddonClient(ZoteroClient):
    """For the local API only. Reads are unchanged. `token` is the secret that pairing gave the add-on."""

    def __init__(self, settings: ZoteroSettings, library: Library, key: str | None, token: str) -> None:
        super().__init__(settings, library, key)
        self._addon = AddonWriter(self._connection, self._guard, token)
        self._absence: str | None = None  # why the add-on cannot be used: empty if it can, None until asked

    def addon_absence(self) -> str:
        """Asks now. Empty if the add-on is installed and paired; otherwise what to do about it."""
        try:
            self._addon.greet()
            self._absence = ""
        except AddonAbsent as absent:
            self._absence = str(absent)
        return self._absence

    def snapshot(self, collection_key: str, subcollections: bool = True) -> Snapshot:
        snapshot = super().snapshot(collection_key, subcollections)
        if self.addon_absence():
            return snapshot
        return replace(snapshot, items=MappingProxyType({key: _safe(item) for key, item in snapshot.items.items()}))

    def item(self, key: str) -> Item | None:
        item = super().item(key)
        return _safe(item) if item and self._has_addon() else item

    def check_write_access(self) -> None:
        self._absence = None
        self._write(lambda writer: writer.check_access())

    def change_tags(
        self,
        key: str,
        add: Iterable[str],
        remove: Iterable[str],
        expected: frozenset[str] | None = None,
        watched: Callable[[str], bool] = lambda _: True,
    ) -> frozenset[str]:
        adding, removing = list(add), list(remove)
        return self._write(lambda writer: writer.change_tags(key, adding, removing, expected, watched))

    def create_note(self, parent_key: str, html: str, tags: Iterable[str]) -> Note:
        names = list(tags)
        return self._write(lambda writer: writer.create_note(parent_key, html, names))

    def update_note(self, key: str, html: str, expected_html: str) -> Note:
        return self._write(lambda writer: writer.update_note(key, html, expected_html))

    def create_highlight(
        self, attachment_key: str, text: str, place: Place, comment: str, color: str, tags: Iterable[str]
    ) -> Highlight:
        names = list(tags)
        return self._write(lambda writer: writer.create_highlight(attachment_key, text, place, comment, color, names))

    def trash(self, key: str) -> None:
        self._write(lambda writer: writer.trash(key))

    def _has_addon(self) -> bool:
        return not (self.addon_absence() if self._absence is None else self._absence)

    def _write(self, write: Callable[[ApiWriter], T]) -> T:
        if self._has_addon():
            try:
                return write(self._addon)
            except AddonAbsent as absent:
                self._absence = str(absent)
        if self._connection.key is None:
            raise ZoteroRefused(f"{self._absence} On Zotero 10, `tagwright connect` lets Tagwright write without it.")
        return write(self._writer)


def _safe(item: Item) -> Item:
    """The add-on leaves Extra alone."""
    return replace(item, unsafe_to_write="") if item.unsafe_to_write else item
