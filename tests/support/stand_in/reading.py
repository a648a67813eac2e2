"""Answers to GET requests within a library."""

import copy
import hashlib

from support.stand_in.wire import Reply


class Reading:
    def __init__(self, zotero, library, request):
        self.zotero, self.library, self.request = zotero, library, request
        self.web = zotero.flavour == "web"

    def answer(self, parts):
        library = self.library
        match parts:
            case ["collections"]:
                listed = [each for each in library.collections.values() if self.web or not each.get("deleted")]
                return self.many(listed)
            case ["collections", key]:
                return self.one(library.collections.get(key))
            case ["collections", key, "collections"]:
                return self.many([each for each in library.collections.values() if each["parentCollection"] == key])
            case ["collections", key, "items"] | ["collections", key, "items", "top"]:
                return self.items(self.members(key), top=parts[-1] == "top")
            case ["items"] | ["items", "top"]:
                return self.items(library.items.values(), top=parts[-1] == "top")
            case ["items", "trash"]:
                return self.many([item for item in library.items.values() if library.in_trash(item)])
            case ["items", key]:
                return self.one(library.items.get(key))
            case ["items", key, "children"]:
                return self.items(self.children(key))
            case ["items", key, "file"] | ["items", key, "file", "view", "url"]:
                return self.file(library.items.get(key), as_text=parts[-1] == "url")
        return Reply(404, "No endpoint found\n")

    def members(self, key):
        items = self.library.items
        if key not in self.library.collections:
            if self.web:
                raise Reply(404, "Collection not found")
            return [item for item in items.values() if item["itemType"] != "annotation"]
        return [
            item for item in items.values() if key in items.get(item.get("parentItem"), item).get("collections", ())
        ]

    def children(self, key):
        if self.web and key not in self.library.items:
            raise Reply(404, "Item not found")
        if self.web:
            return self.library.children(key)
        if "itemType" in self.request.query:
            return self.library.descendants(key)
        return [child for child in self.library.children(key) if child["itemType"] != "annotation"]

    def items(self, items, top=False):
        query = self.request.query
        if query.get("includeTrashed") != "1":
            # The Web API goes on listing the children of a paper in the trash.
            items = [item for item in items if not (item.get("deleted") if self.web else self.library.in_trash(item))]
        if "itemKey" in query:
            keys = set(query["itemKey"].split(","))
            items = [item for item in items if self.is_named(item, keys)]
        if "itemType" in query:
            items = [item for item in items if item["itemType"] == query["itemType"]]
        if "tag" in query:
            items = [item for item in items if any(tag["tag"] == query["tag"] for tag in item["tags"])]
        elif top:
            items = [item for item in items if "parentItem" not in item]
        return self.many(list(items))

    def is_named(self, item, keys):
        parent = None if self.web else self.library.items.get(item.get("parentItem"))
        return item["key"] in keys or (parent is not None and self.is_named(parent, keys))

    def many(self, records):
        query, version = self.request.query, self.version(self.library.version)
        records = [each for each in records if each["version"] > int(query.get("since", 0))]
        records.sort(key=lambda each: each.get("title", "") if query.get("sort") == "title" else -each["version"])
        headers = {"Total-Results": len(records), "Last-Modified-Version": version}
        seen = int(self.request.headers.get("if-modified-since-version", 0))
        if seen and version <= seen:
            return Reply(304, "", headers)
        form = query.get("format", "json")
        limit = int(query.get("limit", 0))
        if self.web and form == "json":
            limit = 100 if "itemKey" in query else min(limit or 25, 100)
        records = records[int(query.get("start", 0)) :][: limit or None]
        if form == "versions":
            return Reply(200, {each["key"]: self.version(each["version"]) for each in records}, headers)
        if form == "keys":
            return Reply(200, "\n".join(each["key"] for each in records), headers)
        return Reply(200, [self.render(each) for each in records], headers)

    def one(self, record):
        if record is None:
            return Reply(404, "Not found")
        headers = {"Total-Results": 1, "Last-Modified-Version": self.version(record["version"])}
        return Reply(200, self.render(record), headers)

    def version(self, number):
        """Before Zotero 10, versions come from syncing alone."""
        return 0 if self.zotero.flavour == "local-9" else number

    def render(self, record):
        data = copy.deepcopy(record) | {"version": self.version(record["version"])}
        links = {}
        if "filename" in data:
            file = self.zotero.database.file_of(record)
            present = file.is_file()
            data["md5"] = hashlib.md5(file.read_bytes()).hexdigest() if present else None
            data["mtime"] = file.stat().st_mtime_ns // 10**6 if present else None
            self.zotero.files_hashed += present
            if not self.web:
                links["enclosure"] = {"href": file.as_uri(), "type": data["contentType"], "title": data["filename"]}
                links["enclosure"] |= {"length": file.stat().st_size} if present else {}
            elif present and not self.zotero.storage.webdav:
                href = f"{self.zotero.api_url}/{self.library.kind}s/{self.library.id}/items/{data['key']}/file/view"
                links["enclosure"] = {"href": href, "type": data["contentType"], "title": data["filename"]}
        if self.web and data.get("deleted") and "itemType" in data:
            data["deleted"] = 1
        if self.web and len(replaced := data["relations"].get("dc:replaces", ())) == 1:
            data["relations"]["dc:replaces"] = replaced[0]
        library = {"type": self.library.kind, "id": self.library.id, "name": self.library.name}
        return {
            "key": data["key"],
            "version": data["version"],
            "library": library,
            "links": links,
            "meta": {},
            "data": data,
        }

    def file(self, item, as_text):
        if item is None:
            return Reply(404, "Not found")
        if self.web:
            return self.zotero.storage.redirect(item)
        if "filename" not in item and "path" not in item:
            return Reply(400, f"Not a file attachment: {item['key']}")
        file = self.zotero.database.file_of(item)
        url = file.as_uri() if file else ""
        return Reply(200, url) if as_text else Reply(302, "", {"Location": url})
