"""Answers to POST, PATCH and DELETE requests within a library."""

import copy
import re

from support.stand_in.database import stored_note, stored_tags
from support.stand_in.reading import Reading
from support.stand_in.schema import FIELDS, reparse_extra
from support.stand_in.wire import Reply


class Writing:
    def __init__(self, zotero, library, request):
        self.zotero, self.library, self.request = zotero, library, request
        self.web = zotero.flavour == "web"
        self.precondition = request.headers.get("if-unmodified-since-version")

    def answer(self, parts):
        match self.request.method, parts:
            case "POST", ["items" | "collections" as kind]:
                return self.batch(kind)
            case "PATCH", ["items", key]:
                self.patch(key)
            case "DELETE", ["items", key]:
                self.library.erase(key)
            case _:
                return Reply(400, "Endpoint does not support method\n")
        return Reply(204, "", {"Last-Modified-Version": self.library.version})

    def patch(self, key):
        body, item = self.request.body, self.library.items.get(key)
        if item is None and self.web:
            raise Reply(404, "Item does not exist")
        if item is None:
            raise Reply(500) if "itemType" in body else Reply(400, "itemType property not provided")
        if "version" in body:
            self.check_version(item, body["version"])
        elif self.precondition is None:
            raise Reply(428, "If-Unmodified-Since-Version not provided")
        elif item["version"] > int(self.precondition):
            found = f"(expected {self.precondition}, found {item['version']})"
            raise Reply(412, f"item has been modified since specified version {found}")
        self.update(item, body)

    def check_version(self, item, version):
        if version != item["version"]:
            raise Reply(412, f"item version mismatch: expected {version}, found {item['version']}")

    def update(self, item, body):
        """Whether anything changed."""
        if not self.web:
            self.zotero.faults.run_race()
        changed = copy.deepcopy(item) | {name: value for name, value in body.items() if name not in ("key", "version")}
        self.clean(changed)
        if not self.web:
            reparse_extra(changed)
        if any(key not in self.library.collections for key in changed.get("collections", ())):
            item["tags"] = changed["tags"]  # half applied, under the old version
            raise Reply(500)
        if changed == item:
            return False
        item.clear()
        item.update(changed)
        self.library.touch(item)
        return True

    def clean(self, data):
        data["tags"] = stored_tags(data.get("tags", ()))
        if any(not tag["tag"] for tag in data["tags"]):
            raise Reply(500)
        if self.web and any(len(tag["tag"]) > 255 for tag in data["tags"]):
            raise Reply(413, "Tag is too long")
        if "note" in data:
            data["note"] = stored_note(data["note"])
        if self.web and "note" in data:
            # The server tidies HTML by rules of its own. This stands for them.
            data["note"] = re.sub(r"<!--.*?-->", "", data["note"])
        if not data.get("deleted"):
            data.pop("deleted", None)

    def batch(self, kind):
        objects, token = self.request.body, self.request.headers.get("zotero-write-token")
        if token in self.zotero.write_tokens:
            return Reply(412, "Write token already used")
        if self.precondition is not None and self.library.version > int(self.precondition):
            found = f"(expected {self.precondition}, found {self.library.version})"
            return Reply(412, f"Library has been modified since specified version {found}")
        if not objects and not self.web:
            return Reply(400, f"No {kind} provided")
        if len(objects) > 50:
            return Reply(413, f"Cannot add more than 50 {kind} at a time")
        report = {"successful": {}, "success": {}, "unchanged": {}, "failed": {}}
        for position, data in ((str(index), data) for index, data in enumerate(objects)):
            try:
                saved = self.save_item(data) if kind == "items" else self.save_collection(data)
            except Reply as failure:
                report["failed"][position] = {
                    "key": data.get("key", ""),
                    "code": failure.status,
                    "message": failure.body,
                }
                continue
            if saved is None:
                report["unchanged"][position] = data["key"]
            else:
                report["successful"][position] = Reading(self.zotero, self.library, self.request).render(saved)
                report["success"][position] = saved["key"]
        if token:
            self.zotero.write_tokens.add(token)
        return Reply(200, report, {"Last-Modified-Version": self.library.version})

    def save_collection(self, data):
        return self.zotero.database.add_collection(self.library, data["name"], data.get("parentCollection"))

    def save_item(self, data):
        if "key" not in data:
            return self.create(dict(data))
        if "version" not in data and self.precondition is None:
            raise Reply(
                428, "Either If-Unmodified-Since-Version or 'version' property must be provided for 'key'-based writes"
            )
        item = self.library.items.get(data["key"])
        if item is None and data.get("version"):
            raise Reply(404, f"item doesn't exist (expected version {data['version']}; use 0 instead)")
        if item is None:
            raise Reply(400, f"'primaryData' not loaded for item (null/1/{data['key']})")
        self.check_version(item, data.get("version", item["version"]))
        return item if self.update(item, data) else None

    def create(self, data):
        if data.get("itemType") not in FIELDS:
            raise Reply(400, f"Unknown itemType '{data.get('itemType')}'")
        if not self.web:
            self.zotero.faults.run_race()
        parent = self.library.items.get(data.get("parentItem"))
        if "parentItem" in data and parent is None:
            name = data["parentItem"] if self.web else f"1/{data['parentItem']}"
            raise Reply(409 if self.web else 400, f"Parent item {name} not found")
        if data["itemType"] == "annotation":
            _check_annotation(data, parent)
        self.clean(data)
        return self.zotero.database.add_item(self.library, data)


def _check_annotation(data, parent):
    if next(name for name in data if name.startswith("annotation")) != "annotationType":
        raise Reply(400, "annotationType must be set before other annotation properties")
    if not isinstance(data["annotationPosition"], str):
        raise Reply(400, "annotationPosition must be a string")
    if "annotationSortIndex" not in data:
        raise Reply(400, "Error(s) encountered during statement execution: NOT NULL constraint failed")
    if not re.fullmatch(r"\d{5}\|\d{6}\|\d{5}", data["annotationSortIndex"]):
        raise Reply(400, f"Invalid sortIndex '{data['annotationSortIndex']}'")
    if not re.fullmatch(r"#[0-9a-f]{6}", data["annotationColor"]):
        raise Reply(400, f"Invalid annotation color '{data['annotationColor']}'")
    if parent["itemType"] != "attachment":
        raise Reply(400, "Annotation parent must be an attachment item")
