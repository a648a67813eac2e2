"""Every change that the connector makes to a library. Each reads first and sends as little as it can."""

import json
import re
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from tagwright_connector.connection import Connection, Json
from tagwright_connector.errors import ItemChanged, UnsafeWrite, ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.extra import ExtraGuard
from tagwright_connector.items import Highlight, Note
from tagwright_connector.records import tag_names, to_highlight, to_note
from tagwright_connector.transport import KEYS_PAGE, Rejected, uncertain
from tagwright_core.paper import Place

# The sync server's limits. The local API takes more, and the user's next sync then fails.
LONGEST_TAG = 255
LONGEST_NOTE = 500_000
LONGEST_HIGHLIGHT = 7_500
LONGEST_POSITION = 65_000

CONFLICT_ATTEMPTS = 5


class ApiWriter:
    def __init__(self, connection: Connection, guard: ExtraGuard) -> None:
        self._connection = connection
        self._guard = guard
        # The local version check is no lock: two writes that quote one version both pass.
        self._lock = threading.Lock()

    def check_access(self) -> None:
        connection = self._connection
        connection.require_writable()
        try:
            # Zotero checks the key and the library before it notices that the batch is empty.
            connection.ask(lambda call: call.create_items([]))
        except Rejected as rejection:
            if rejection.status != 400:
                raise ZoteroRefused(f"This Zotero library cannot be written to. {rejection}") from None
        if connection.local or connection.library.kind == "group":
            return
        if not connection.key_info().get("access", {}).get("user", {}).get("notes"):
            raise ZoteroRefused(f'This key cannot see notes. Tick "Allow notes access" for it at {KEYS_PAGE}.')

    def change_tags(
        self,
        key: str,
        add: Iterable[str],
        remove: Iterable[str],
        expected: frozenset[str] | None,
        watched: Callable[[str], bool],
    ) -> frozenset[str]:
        adding = checked_tags(add)
        removing = {as_stored(name) for name in remove} - adding
        with self._turn():
            for _ in range(CONFLICT_ATTEMPTS):
                data = self._live(key)
                present = tag_names(data)
                if expected is not None and set(filter(watched, present)) != expected:
                    raise ItemChanged(f"The tags of Zotero item {key} have changed since they were read.")
                after = (present - removing) | adding
                if after == present:
                    return after
                kept = [tag for tag in data["tags"] if tag["tag"] not in removing]
                if self._patch(data, {"tags": kept + _manual(adding - present)}):
                    return after
        raise keeps_changing(key)

    def create_note(self, parent_key: str, html: str, tags: Iterable[str]) -> Note:
        note = {"itemType": "note", "note": checked_note(html), "tags": _manual(checked_tags(tags))}
        return to_note(self._create(parent_key, note))

    def update_note(self, key: str, html: str, expected_html: str) -> Note:
        html = checked_note(html)
        with self._turn():
            for _ in range(CONFLICT_ATTEMPTS):
                data = self._live(key)
                if data["itemType"] != "note" or data.get("note", "") != expected_html:
                    raise ItemChanged(f"Zotero note {key} has been edited since it was read.")
                if html == expected_html:
                    return to_note(data)
                try:
                    # Unlike a PATCH, a batch answers with the note as stored. Reading it back instead
                    # could take a person's edit for our own text.
                    return to_note(self._post({"key": key, "version": data["version"], "note": html}) or data)
                except Rejected as rejection:
                    if rejection.status not in (404, 412):
                        raise
        raise keeps_changing(key)

    def trash(self, key: str) -> None:
        with self._turn():
            for _ in range(CONFLICT_ATTEMPTS):
                record = self._connection.record(key)
                if record is None or record["data"].get("deleted") or self._patch(record["data"], {"deleted": True}):
                    return
        raise keeps_changing(key)

    def create_highlight(
        self, attachment_key: str, text: str, place: Place, comment: str, color: str, tags: Iterable[str]
    ) -> Highlight:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", color):
            raise ZoteroError(f"{color!r} is not a highlight colour. Write it like #a28ae5.")
        highlight = {
            "itemType": "annotation",
            "annotationType": "highlight",  # Zotero needs this before the other annotation fields
            "annotationText": _encodable(text)[:LONGEST_HIGHLIGHT],
            "annotationComment": _encodable(comment),
            "annotationColor": color.lower(),
            "annotationPageLabel": str(place.page),
            "annotationPosition": _position(place),
            "annotationSortIndex": f"{place.page - 1:05d}|000000|{int(min(max(0, place.from_top), 99_999)):05d}",
            "tags": _manual(checked_tags(tags)),
        }
        return to_highlight(self._create(attachment_key, highlight))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        self._connection.require_writable()
        with self._lock:
            yield

    def _live(self, key: str) -> Json:
        record = self._connection.record(key)
        if record is None or record["data"].get("deleted"):
            raise item_gone(key)
        data: Json = record["data"]
        return data

    def _patch(self, data: Json, change: Json) -> bool:
        """Sends the changes. False if the item has changed or gone since `data` was read."""
        if objection := self._guard.objection(data):
            raise UnsafeWrite(objection)
        # Locally, only a version in the body has to match exactly.
        body = {"key": data["key"], "version": data["version"], **change}
        try:
            self._connection.ask(lambda call: call.update_item(body), writes=True)
        except Rejected as rejection:
            erased_locally = rejection.status == 400 and "itemType" in rejection.reason
            if rejection.status in (404, 412) or erased_locally:
                return False
            raise
        return True

    def _create(self, parent_key: str, child: Json) -> Json:
        with self._turn():
            self._live(parent_key)  # Zotero would file a child under a parent in the trash
            try:
                created = self._post({**child, "parentItem": parent_key})
            except Rejected as rejection:
                if re.search(r"Parent item .*(not found|doesn't exist)", rejection.reason):
                    raise item_gone(parent_key) from None
                raise
        if created is None:
            raise uncertain("did not say what it created")
        return created

    def _post(self, data: Json) -> Json | None:
        """The item as stored, or None if it was the same already. The answer is 200 even when it failed."""
        report = self._connection.ask(lambda call: call.create_items([data]), writes=True).body
        match report:
            case {"successful": {"0": {"data": dict(stored)}}}:
                return stored
            case {"unchanged": {"0": _}}:
                return None
            case {"failed": {"0": {"code": 403, "message": message}}}:
                raise ZoteroRefused(f"Zotero does not allow this write: {' '.join(str(message).split())[:200]}")
            case {"failed": {"0": {"code": int(code), "message": message}}} if code < 500:
                raise Rejected(code, str(message))
        raise uncertain("failed while saving")


def as_stored(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip())


def checked_tags(names: Iterable[str]) -> frozenset[str]:
    checked = frozenset(as_stored(name) for name in names)
    for name in checked:
        if not 0 < len(name) <= LONGEST_TAG or name != _encodable(name):
            raise ZoteroError(
                f"Zotero cannot keep the tag {name[:40]!r}: a tag is 1 to {LONGEST_TAG} characters of text."
            )
    return checked


def _manual(names: Iterable[str]) -> list[Json]:
    return [{"tag": name} for name in sorted(names)]


def checked_note(html: str) -> str:
    if len(html) > LONGEST_NOTE:
        raise ZoteroError(f"Zotero cannot sync a note of more than {LONGEST_NOTE:,} characters.")
    return _encodable(html)


def _encodable(text: str) -> str:
    """The text, made valid Unicode. Text from a PDF may hold half of a surrogate pair."""
    return text.encode(errors="replace").decode()


def _position(place: Place) -> str:
    rects = [[round(float(edge), 3) for edge in rect] for rect in place.rects]
    position = json.dumps({"pageIndex": place.page - 1, "rects": rects}, separators=(",", ":"))
    if (
        not rects
        or not 1 <= place.page <= 100_000
        or len(position) > LONGEST_POSITION
        or re.search("NaN|Inf", position)
    ):
        raise ZoteroError("This quote has no place on a page that Zotero could highlight.")
    return position


def item_gone(key: str) -> ItemChanged:
    return ItemChanged(f"Zotero item {key} is deleted or in the trash.")


def keeps_changing(key: str) -> ZoteroUnavailable:
    return ZoteroUnavailable(f"Zotero item {key} keeps changing while it is being written. Try again later.")
