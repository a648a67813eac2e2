"""Turns the API's records into the connector's items."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePath, PurePosixPath, PureWindowsPath

from tagwright_connector import files
from tagwright_connector.connection import Connection, Json
from tagwright_connector.extra import ExtraGuard
from tagwright_connector.items import Attachment, Highlight, Item, Note
from tagwright_connector.main_text import SUFFIXES, main_text_first
from tagwright_core.citations.works import Work

_CHILD_TYPES = ("note", "attachment", "annotation")
_FILE_MODES = ("imported_file", "imported_url", "linked_file")
_RELATIVE = "attachments:"
_TYPE_OF_SUFFIX = {suffix: content_type for content_type, suffix in reversed(SUFFIXES.items())}


def is_regular(data: Json) -> bool:
    return data["itemType"] not in _CHILD_TYPES


def tag_names(data: Json) -> frozenset[str]:
    return frozenset(tag["tag"] for tag in data.get("tags", ()))


def to_note(data: Json) -> Note:
    return Note(data["key"], data.get("note", ""), tag_names(data))


def to_highlight(data: Json) -> Highlight:
    text, comment, color, position = (
        data.get(f"annotation{part}") or "" for part in ("Text", "Comment", "Color", "Position")
    )
    return Highlight(data["key"], text, comment, color, position, tag_names(data))


def to_work(data: Json) -> Work:
    creators = data.get("creators") or []
    authors = [each for each in creators if each.get("creatorType") == "author"] or creators
    surnames = tuple(filter(None, (each.get("lastName") or each.get("name") for each in authors)))
    year = re.search(r"\b\d{4}\b", data.get("date") or "")
    return Work(data["key"], _title(data), surnames, year[0] if year else "", _doi(data))


class ItemBuilder:
    """Builds items from records. Good for one reading, because it remembers where linked files are kept."""

    def __init__(self, connection: Connection, guard: ExtraGuard) -> None:
        self._connection = connection
        self._guard = guard
        self._base_folder: PurePath | None = None
        self._asked_for_base = False

    def build(self, records: Iterable[Json]) -> dict[str, Item]:
        """The regular items among these records, oldest first, each with its children."""
        by_parent: defaultdict[str | None, list[Json]] = defaultdict(list)
        for record in sorted(records, key=lambda record: (record["data"].get("dateAdded", ""), record["key"])):
            if not record["data"].get("deleted"):
                by_parent[record["data"].get("parentItem") or None].append(record)
        papers = (record["data"] for record in by_parent[None] if is_regular(record["data"]))
        return {data["key"]: self._item(data, by_parent.get(data["key"], [])) for data in papers}

    def _item(self, data: Json, children: list[Json]) -> Item:
        work = to_work(data)
        replaced = (data.get("relations") or {}).get("dc:replaces", [])
        return Item(
            key=data["key"],
            title=work.title,
            abstract=data.get("abstractNote", ""),
            doi=work.doi,
            tags=tag_names(data),
            attachments=main_text_first(work.title, filter(None, map(self._attachment, children))),
            notes=tuple(to_note(child["data"]) for child in children if child["data"]["itemType"] == "note"),
            replaces=frozenset(
                uri.rpartition("/")[2] for uri in ([replaced] if isinstance(replaced, str) else replaced)
            ),
            unsafe_to_write=self._guard.objection(data),
            url=data.get("url", ""),
            surnames=work.surnames,
            year=work.year,
            journal=data.get("publicationTitle") or data.get("proceedingsTitle") or data.get("bookTitle") or "",
        )

    def _attachment(self, record: Json) -> Attachment | None:
        data = record["data"]
        if data.get("linkMode") not in _FILE_MODES:
            return None
        linked = data["linkMode"] == "linked_file"
        # A path may come from another computer; the Windows rules know both separators.
        filename = data.get("filename") or PureWindowsPath((data.get("path") or "").removeprefix(_RELATIVE)).name
        content_type = data.get("contentType") or ""
        if content_type in ("", "application/octet-stream"):
            content_type = _TYPE_OF_SUFFIX.get(PurePosixPath(filename).suffix.lower(), "")
        if content_type not in SUFFIXES:
            return None
        if self._connection.local:
            version = files.version_on_disk(self._path(record))
        else:
            # A file on WebDAV has an md5 too, but only one in Zotero Storage has a link from which it can be had.
            version = (data.get("md5") or None) if record.get("links", {}).get("enclosure") else None
        return Attachment(data["key"], data.get("title", ""), filename, content_type, linked, version)

    def _path(self, record: Json) -> PurePath | None:
        if record["data"]["linkMode"] != "linked_file":
            return files.path_of_file_url(record.get("links", {}).get("enclosure", {}).get("href") or "")
        path = record["data"].get("path") or ""
        if not path.startswith(_RELATIVE):
            return PurePath(path) if PurePath(path).is_absolute() else None
        relative = PurePosixPath(path.removeprefix(_RELATIVE).replace("\\", "/"))
        if not self._asked_for_base:
            # All relative links start from one folder, so one answer serves them all.
            self._asked_for_base = True
            located = files.locate(self._connection, record["key"])
            self._base_folder = PurePath(*located.parts[: -len(relative.parts)]) if located else None
        return self._base_folder / relative if self._base_folder else None


def _title(data: Json) -> str:
    """The item's title. Cases, statutes and emails have their own names for it."""
    return data.get("title") or data.get("caseName") or data.get("nameOfAct") or data.get("subject") or ""


def _doi(data: Json) -> str:
    """The item's DOI. Some item types have no field for it, and keep it in Extra."""
    lines = data.get("extra", "").splitlines()
    return data.get("DOI") or next((line[4:].strip() for line in lines if line.upper().startswith("DOI:")), "")
