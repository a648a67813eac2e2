"""What a person does in Zotero, and what they see there."""

import copy
import functools
import json
from pathlib import Path

from support.stand_in.database import Library, stored_note, stored_tags


def locked(method):
    @functools.wraps(method)
    def wrapper(self, *args, **kwargs):
        with self.lock:
            return method(self, *args, **kwargs)

    return wrapper


class Person:
    """Needs `database`, `flavour` and `lock` from the class that it is part of."""

    @locked
    def create_group(self, name, editable=True):
        group = 111 * len(self.database.libraries)
        self.database.libraries[group] = Library("group", group, name, editable)
        return group

    @locked
    def create_collection(self, name, parent=None, group=None):
        library = self.database.library_of(parent) if parent else self.database.libraries[group]
        return self.database.add_collection(library, name, parent)["key"]

    @locked
    def add_paper(self, collection, title, abstract="", tags=(), extra="", doi=""):
        fields = {"itemType": "journalArticle", "title": title, "abstractNote": abstract, "extra": extra, "DOI": doi}
        fields |= {"tags": [{"tag": name} for name in tags], "collections": [collection]}
        return self.database.add_item(self.database.library_of(collection), fields)["key"]

    @locked
    def attach_pdf(self, item, path, title="Full Text PDF", linked=False):
        path = Path(path)
        if linked:
            return self.add_attachment(item, title=title, linkMode="linked_file", path=str(path.resolve()))
        return self.add_attachment(item, path.read_bytes(), title=title, filename=path.name)

    @locked
    def add_attachment(self, item, content=None, **fields):
        """Any kind of attachment, by its API fields. Only the stand-in has this."""
        usual = {"itemType": "attachment", "linkMode": "imported_file", "contentType": "application/pdf"}
        attachment = self.database.add_item(self.database.library_of(item), usual | fields | {"parentItem": item})
        if content is not None:
            self._store(attachment, content)
        return attachment["key"]

    @locked
    def put_file(self, attachment, content):
        """The file arrives, or changes, outside Zotero. Only the stand-in has this."""
        self._store(self.database.item(attachment), content)
        self._touch_on_web(attachment)

    @locked
    def remove_file(self, attachment):
        self.database.file_of(self.database.item(attachment)).unlink()
        self._touch_on_web(attachment)

    @locked
    def edit(self, key, **fields):
        """Types into any fields. Only the stand-in has this."""
        item = self.database.item(key)
        if any(item.get(name) != value for name, value in fields.items()):
            item.update(fields)
            self.database.library_of(key).touch(item)

    @locked
    def data(self, key):
        library = self.database.library_of(key)
        return copy.deepcopy(library.items.get(key) or library.collections[key])

    @locked
    def tags(self, item):
        return {tag["tag"] for tag in self.database.item(item)["tags"]}

    @locked
    def add_tag(self, item, name, automatic=False):
        self.edit(item, tags=stored_tags([*self.database.item(item)["tags"], {"tag": name, "type": int(automatic)}]))

    @locked
    def remove_tag(self, item, name):
        self.edit(item, tags=[tag for tag in self.database.item(item)["tags"] if tag["tag"] != name])

    @locked
    def rename_tag_everywhere(self, old, new):
        for library, items in self._tagged(old):
            for item in items:
                item["tags"] = stored_tags([*(tag for tag in item["tags"] if tag["tag"] != old), {"tag": new}])
            if self.flavour == "web":
                library.touch(*items)

    @locked
    def delete_tag_everywhere(self, name):
        for library, items in self._tagged(name):
            for item in items:
                item["tags"] = [tag for tag in item["tags"] if tag["tag"] != name]
            library.touch(*items)

    @locked
    def notes(self, item):
        return [
            {"key": note["key"], "html": note["note"], "tags": {tag["tag"] for tag in note["tags"]}}
            for note in self._children(item, "note")
        ]

    @locked
    def add_note(self, item, html):
        note = {"itemType": "note", "parentItem": item, "note": stored_note(html)}
        return self.database.add_item(self.database.library_of(item), note)["key"]

    def edit_note(self, key, html):
        self.edit(key, note=stored_note(html))

    @locked
    def highlights(self, attachment):
        return copy.deepcopy(self._children(attachment, "annotation"))

    @locked
    def highlight(self, attachment, text, comment="", tags=(), page=1):
        position = json.dumps({"pageIndex": page - 1, "rects": [[10, 10, 90, 20]]})
        made = {"itemType": "annotation", "parentItem": attachment, "annotationType": "highlight"}
        made |= {"annotationText": text, "annotationComment": comment, "annotationPosition": position}
        made["tags"] = [{"tag": tag} for tag in tags]
        return self.database.add_item(self.database.library_of(attachment), made)["key"]

    @locked
    def trash(self, key):
        self.database.item(key)["deleted"] = True
        self._touch_on_web(key)

    @locked
    def restore(self, key):
        item = self.database.item(key)
        if item.pop("deleted", False):
            self.database.library_of(key).touch(item)

    @locked
    def erase(self, key):
        self.database.library_of(key).erase(key)

    @locked
    def merge(self, keep, others):
        library = self.database.library_of(keep)
        survivor = library.items[keep]
        changed = [survivor]
        for other in (library.items[key] for key in others):
            for child in library.children(other["key"]):
                changed += self._hand_over(library, child, keep)
            # A manual copy of a tag beats an automatic one.
            survivor["tags"] = stored_tags(sorted(other["tags"] + survivor["tags"], key=lambda tag: "type" not in tag))
            survivor["collections"] = list(dict.fromkeys(survivor["collections"] + other["collections"]))
            replaced = survivor["relations"].setdefault("dc:replaces", [])
            replaced += other["relations"].pop("dc:replaces", [])
            replaced.append(f"http://zotero.org/users/local/CXuJRYvf/items/{other['key']}")
            other["deleted"] = True
            changed.append(other)
        library.touch(*changed)

    @locked
    def add_to_collection(self, item, collection):
        self.edit(item, collections=list(dict.fromkeys([*self.database.item(item)["collections"], collection])))

    @locked
    def remove_from_collection(self, item, collection):
        self.edit(item, collections=[key for key in self.database.item(item)["collections"] if key != collection])

    @locked
    def trash_collection(self, key):
        library = self.database.library_of(key)
        collections = [library.collections[each] for each in library.subtree(key)]
        for collection in collections:
            collection["deleted"] = True
        library.touch(*collections)

    @locked
    def restore_collection(self, key):
        library = self.database.library_of(key)
        del library.collections[key]["deleted"]
        library.touch(library.collections[key])

    @locked
    def erase_collection(self, key):
        library = self.database.library_of(key)
        erased = library.subtree(key)
        for each in erased:
            del library.collections[each]
        for item in library.items.values():
            if "collections" in item:
                item["collections"] = [each for each in item["collections"] if each not in erased]
        library.touch()

    @locked
    def backup(self):
        """The database, not the files."""
        return copy.deepcopy(self.database.libraries)

    @locked
    def restore_backup(self, backup):
        replaced, self.database.libraries = self.database.libraries, copy.deepcopy(backup)
        if self.flavour == "web":  # the server's versions never go back: the old items are uploaded as changes
            for group, library in self.database.libraries.items():
                library.version = replaced[group].version
                library.touch(*library.items.values())

    def _store(self, attachment, content):
        file = self.database.file_of(attachment)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def _touch_on_web(self, key):
        """For changes that move no version locally, but reach the server as ordinary edits."""
        if self.flavour == "web":
            self.database.library_of(key).touch(self.database.item(key))

    def _children(self, key, kind):
        children = self.database.library_of(key).children(key)
        return [child for child in children if child["itemType"] == kind and not child.get("deleted")]

    def _tagged(self, name):
        for library in self.database.libraries.values():
            if items := [item for item in library.items.values() if any(tag["tag"] == name for tag in item["tags"])]:
                yield library, items

    def _hand_over(self, library, child, keep):
        """Moves a duplicate's child. A second copy of a file goes to the trash and leaves its annotations."""
        content = self._content(child)
        twin = next((each for each in self._children(keep, "attachment") if self._content(each) == content), None)
        if content is None or twin is None:
            child["parentItem"] = keep
            return [child]
        annotations = library.children(child["key"])
        for annotation in annotations:
            annotation["parentItem"] = twin["key"]
        child["deleted"] = True
        return [child, twin, *annotations]

    def _content(self, item):
        file = self.database.file_of(item) if "filename" in item else None
        return file.read_bytes() if file and file.is_file() else None
