"""Reads whole collections, fetching again only what may have changed."""

import threading
from dataclasses import dataclass, field
from functools import partial
from types import MappingProxyType
from typing import Any

from tagwright_connector import files
from tagwright_connector.connection import LISTING_ATTEMPTS, Answer, Call, Connection, Json
from tagwright_connector.errors import CollectionGone, ZoteroRefused
from tagwright_connector.extra import ExtraGuard
from tagwright_connector.items import Collection, Server, Snapshot
from tagwright_connector.records import ItemBuilder
from tagwright_connector.transport import Rejected

KEYS_PER_REQUEST = 50


@dataclass(frozen=True)
class Tree:
    """The collections that are not in the trash."""

    lineages: dict[str, list[Json]]  # for each key, the collections from the top down to it
    version: int

    @classmethod
    def read(cls, connection: Connection) -> "Tree":
        try:
            answer = connection.listing(Call.collections)
        except Rejected as rejection:
            if rejection.status != 404:
                raise
            library = connection.library
            raise ZoteroRefused(f"Zotero has no {library.kind} library {library.id}. Are you still a member?") from None
        live = {each["key"]: each["data"] for each in answer.body if not each["data"].get("deleted")}
        lineages = {}
        for key, data in live.items():
            lineage = [data]
            while lineage[0].get("parentCollection") in live and len(lineage) <= len(live):
                lineage.insert(0, live[lineage[0]["parentCollection"]])
            if not lineage[0].get("parentCollection"):  # otherwise it lies below one in the trash
                lineages[key] = lineage
        return cls(lineages, answer.version)

    def collections(self) -> list[Collection]:
        ordered = sorted(self.lineages.items(), key=lambda entry: [each["name"].casefold() for each in entry[1]])
        return [Collection(key, "/".join(each["name"] for each in lineage)) for key, lineage in ordered]

    def covered_by(self, root: str, subcollections: bool) -> list[str]:
        if root not in self.lineages:
            raise CollectionGone(f"Zotero collection {root} is deleted or in the trash. Restore it, or choose another.")
        if not subcollections:
            return [root]
        return sorted(key for key, lineage in self.lineages.items() if any(each["key"] == root for each in lineage))


@dataclass
class _Memory:
    records: dict[str, Json] = field(default_factory=dict)
    version: int = 0
    web_snapshot: Snapshot | None = None


class SnapshotReader:
    def __init__(self, connection: Connection, guard: ExtraGuard) -> None:
        self._connection = connection
        self._guard = guard
        self._lock = threading.Lock()
        self._server: Server | None = None
        self._memories: dict[tuple[str, bool], _Memory] = {}

    def read(self, root: str, subcollections: bool) -> Snapshot:
        with self._lock:
            server_id = self._meet_server()
            memory = self._memories.setdefault((root, subcollections), _Memory())
            if memory.web_snapshot and self._unchanged_since(memory.web_snapshot.library_version):
                return memory.web_snapshot
            collections, members = self._members(root, subcollections)
            # A restored backup gives old numbers to new edits.
            if members.version < memory.version or self._files_have_moved(memory):
                memory.records.clear()
            memory.version = members.version
            records = self._records(collections, members.body, memory)
            items = ItemBuilder(self._connection, self._guard).build(records)
            snapshot = Snapshot(server_id, members.version, MappingProxyType(items))
            memory.web_snapshot = None if self._connection.local else snapshot
            return snapshot

    def _meet_server(self) -> str:
        if not self._connection.local:
            return ""
        server = self._connection.probe()
        if self._server not in (None, server):
            self._memories.clear()
            self._guard.forget()
        self._server = server
        return server.server_id

    def _unchanged_since(self, version: int) -> bool:
        headers = {"If-Modified-Since-Version": str(version)}
        try:
            answer = self._connection.ask(lambda call: call.get("{library}/collections?limit=1", headers).status_code)
        except Rejected:
            return False
        return bool(answer.body == 304)

    def _files_have_moved(self, memory: _Memory) -> bool:
        """Whether the remembered paths are out of date.

        Moving Zotero's data folder changes no version. All stored files move together, so one is asked about.
        """
        for key, record in memory.records.items():
            remembered = files.path_of_file_url(record["links"]["enclosure"].get("href") or "")
            if remembered and files.version_on_disk(remembered) is None:
                return files.locate(self._connection, key) not in (None, remembered)
        return False

    def _members(self, root: str, subcollections: bool) -> tuple[list[str], Answer]:
        """The collections covered, and the keys and versions of all that is in them."""
        earlier: dict[str, int] | None = None
        tree = Tree.read(self._connection)
        for _ in range(LISTING_ATTEMPTS):
            collections = tree.covered_by(root, subcollections)
            before = tree.version
            try:
                answers = [self._connection.versions(key) for key in collections]
            except Rejected as rejection:
                if rejection.status != 404:
                    raise
                answers = []
            # Locally, a collection that has just been erased lists the whole library.
            tree = Tree.read(self._connection)
            if not answers or tree.covered_by(root, subcollections) != collections:
                continue
            members = {key: version for answer in answers for key, version in answer.body.items()}
            # A paper that moves between two collections while they are listed may show in neither.
            if (
                len(answers) == 1
                or before == tree.version
                or (earlier is not None and earlier.keys() == members.keys())
            ):
                return collections, Answer(members, answers[0].version, len(members))
            earlier = members
        raise self._connection.unsettled()

    def _records(self, collections: list[str], members: dict[str, int], memory: _Memory) -> list[Json]:
        fresh = self._read_every_time(collections)
        known = memory.records = {
            key: record for key, record in memory.records.items() if record["version"] == members.get(key)
        }
        wanted = sorted(members.keys() - fresh.keys() - known.keys())
        for start in range(0, len(wanted), KEYS_PER_REQUEST):
            keys = wanted[start : start + KEYS_PER_REQUEST]
            for record in self._connection.listing(partial(_items_with_keys, keys=keys)).body:
                if record["key"] in keys:  # the local API adds their descendants
                    is_kept = not self._connection.local or record["data"]["itemType"] == "attachment"
                    (known if is_kept else fresh)[record["key"]] = _slim(record)
        return [record for key in members if (record := fresh.get(key) or known.get(key))]

    def _read_every_time(self, collections: list[str]) -> dict[str, Json]:
        """The records that cannot be remembered.

        Locally a renamed tag moves no version, so all that bears tags is read in full.

        Attachments are not, because Zotero reads each file through to hash it whenever it lists one.
        Before Zotero 10 an edit moves no version at all.
        """
        if not self._connection.local:
            return {}
        views = (_top_items, _notes) if self._connection.server_id else (_all_items,)
        return {
            record["key"]: _slim(record)
            for key in collections
            for view in views
            for record in self._connection.listing(partial(view, collection=key)).body
        }


def _slim(record: Json) -> Json:
    """The record without the parts that would only fill the memory."""
    del record["data"].get("creators", [])[3:]
    enclosure = record.get("links", {}).get("enclosure", {})
    return {
        "key": record["key"],
        "version": record["version"],
        "data": record["data"],
        "links": {"enclosure": enclosure},
    }


def _items_with_keys(call: Call, keys: list[str], **paging: Any) -> Any:
    return call.items(itemKey=",".join(keys), **paging)


def _top_items(call: Call, collection: str, **paging: Any) -> Any:
    return call.collection_items_top(collection, **paging)


def _notes(call: Call, collection: str, **paging: Any) -> Any:
    return call.collection_items(collection, itemType="note", **paging)


def _all_items(call: Call, collection: str, **paging: Any) -> Any:
    return call.collection_items(collection, **paging)
