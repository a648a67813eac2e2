"""What the stand-in holds: libraries, their records, and the files on disk."""

import random
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path


@dataclass
class Library:
    kind: str
    id: int
    name: str
    editable: bool = True
    version: int = 0
    items: dict = field(default_factory=dict)
    collections: dict = field(default_factory=dict)

    def touch(self, *records):
        """Records that are saved together share one new version."""
        self.version += 1
        for record in records:
            record["version"] = self.version

    def children(self, key):
        return [item for item in self.items.values() if item.get("parentItem") == key]

    def descendants(self, key):
        return [each for child in self.children(key) for each in (child, *self.descendants(child["key"]))]

    def subtree(self, key):
        below = [each["key"] for each in self.collections.values() if each["parentCollection"] == key]
        return [key, *(each for child in below for each in self.subtree(child))]

    def in_trash(self, item):
        return bool(item.get("deleted") or ("parentItem" in item and self.in_trash(self.items[item["parentItem"]])))

    def erase(self, key):
        for item in (self.items[key], *self.descendants(key)):
            del self.items[item["key"]]
        self.touch()


class Database:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.libraries = {None: Library("user", 0, "My Library")}  # by group id
        self.base_folder = None  # where links that start with "attachments:" lead
        self._random = random.Random(0)
        self._clock = datetime(2026, 1, 1)

    def new_key(self):
        return "".join(self._random.choices("23456789ABCDEFGHIJKLMNPQRSTUVWXYZ", k=8))

    def library_of(self, key):
        for library in self.libraries.values():
            if key in library.items or key in library.collections:
                return library
        raise KeyError(f"no item or collection {key}")

    def item(self, key):
        return self.library_of(key).items[key]

    def add_item(self, library, fields):
        self._clock += timedelta(seconds=1)
        now = f"{self._clock.isoformat()}Z"
        item = {"key": self.new_key(), "tags": [], "relations": {}, "dateAdded": now, "dateModified": now}
        if fields["itemType"] == "attachment":
            item["charset"] = ""
        elif fields["itemType"] not in ("note", "annotation"):
            item |= {"creators": [], "collections": []}
        item |= {name: value for name, value in fields.items() if value != "" or name == "note"}
        item["tags"] = stored_tags(item["tags"])
        library.items[item["key"]] = item
        library.touch(item)
        return item

    def add_collection(self, library, name, parent):
        collection = {"key": self.new_key(), "name": name, "parentCollection": parent or False, "relations": {}}
        library.collections[collection["key"]] = collection
        library.touch(collection)
        return collection

    def file_of(self, item):
        if "filename" in item:
            return self.folder / "storage" / item["key"] / item["filename"]
        if item["path"].startswith("attachments:"):
            return self.base_folder and self.base_folder / item["path"].removeprefix("attachments:")
        return Path(item["path"])


def stored_tags(tags):
    """One copy of each name, trimmed and composed. The last copy decides the type."""
    types = {unicodedata.normalize("NFC", tag["tag"].strip()): tag.get("type") for tag in tags}
    return [{"tag": name, "type": 1} if types[name] else {"tag": name} for name in sorted(types)]


def stored_note(html):
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]", "", html).strip()
