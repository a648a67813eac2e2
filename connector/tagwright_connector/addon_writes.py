"""Writes that the Tagwright add-on makes inside Zotero's own transactions."""

import hmac
import json
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict

from tagwright_connector.connection import Connection, Json
from tagwright_connector.errors import ItemChanged, ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.extra import ExtraGuard
from tagwright_connector.items import Note
from tagwright_connector.records import tag_names, to_note
from tagwright_connector.transport import Rejected, uncertain
from tagwright_connector.writes import (
    CONFLICT_ATTEMPTS,
    ApiWriter,
    as_stored,
    checked_note,
    checked_tags,
    item_gone,
    keeps_changing,
)

PROTOCOL = 1
CONTENT_TYPE = "text/plain"


class AddonAbsent(ZoteroRefused):
    """The add-on is not installed, not paired, or of another version. Nothing was written."""


def signature(token: str, body: bytes) -> str:
    """Zotero's debug output lists every header, so the token itself is never sent."""
    return hmac.new(token.encode(), body, "sha256").hexdigest()


class AddonWriter(ApiWriter):
    """Checks its input as the API's writer does; only the way into Zotero differs."""

    def __init__(self, connection: Connection, guard: ExtraGuard, token: str) -> None:
        super().__init__(connection, guard)
        self._token = token

    def greet(self) -> None:
        """Raises AddonAbsent unless the add-on will take writes."""
        self._ask("hello", {}, writes=False)

    def check_access(self) -> None:
        self._ask("access", {}, writes=False)

    def change_tags(
        self,
        key: str,
        add: Iterable[str],
        remove: Iterable[str],
        expected: frozenset[str] | None,
        watched: Callable[[str], bool],
    ) -> frozenset[str]:
        adding = checked_tags(add)
        delta = {"key": key, "add": sorted(adding), "remove": sorted({as_stored(name) for name in remove} - adding)}
        # Only Python can tell which tags are watched. The add-on answers with those it has not been told about,
        # and the write is sent again with leave to ignore them.
        ignored: set[str] = set()
        for _ in range(4 * CONFLICT_ATTEMPTS):
            condition = None if expected is None else {"present": sorted(expected), "ignored": sorted(ignored)}
            answer = self._ask("tags", {**delta, "condition": condition})
            present = tag_names(answer["item"])
            if answer["applied"]:
                return present
            if frozenset(filter(watched, present)) != expected:
                raise ItemChanged(f"The tags of Zotero item {key} have changed since they were read.")
            ignored |= {tag for tag in present if not watched(tag)}
        raise keeps_changing(key)

    def update_note(self, key: str, html: str, expected_html: str) -> Note:
        answer = self._ask("note", {"key": key, "html": checked_note(html), "expected": expected_html})
        if not answer["applied"]:
            raise ItemChanged(f"Zotero note {key} has been edited since it was read.")
        return to_note(answer["item"])

    def trash(self, key: str) -> None:
        self._ask("trash", {"key": key})

    def _create(self, parent_key: str, child: Json) -> Json:
        created: Json = self._ask("create", {"key": parent_key, "child": child})["item"]
        return created

    def _ask(self, operation: str, arguments: Json, writes: bool = True) -> Json:
        transport = self._connection.transport
        envelope = {
            "protocol": PROTOCOL,
            "operation": operation,
            "library": asdict(self._connection.library),
            "server_id": self._connection.server_id if writes else None,
            "sent_at": time.time(),
            "nonce": secrets.token_hex(12),
        }
        body = json.dumps(envelope | arguments).encode()
        headers = {"Content-Type": CONTENT_TYPE, "Tagwright-Signature": signature(self._token, body)}
        url = transport.endpoint.removesuffix("/api") + "/tagwright/write"
        try:
            response = transport.send("POST", url, writes=writes, content=body, headers=headers)
        except ZoteroRefused:
            raise AddonAbsent("The Tagwright add-on is not paired. Press “Pair” in Zotero's settings.") from None
        except Rejected:
            raise AddonAbsent("The Tagwright add-on is not in Zotero; `tagwright addon` writes it out.") from None
        try:
            answer = response.json()
        except ValueError:
            answer = None
        match answer:
            case {"outcome": "done", "applied": bool(), "item": dict()}:
                return dict(answer)
            case {"outcome": "gone"}:
                raise item_gone(arguments["key"])
            case {"outcome": "read-only"}:
                raise ZoteroRefused("This Zotero library is read-only for you, or you have left its group.")
            case {"outcome": "other-protocol"}:
                raise AddonAbsent("The add-on in Zotero is of another version; `tagwright addon` writes this one.")
            case {"outcome": "other-database"}:
                raise ZoteroUnavailable("Zotero has opened a different database since it was last read. Try again.")
            case {"outcome": "invalid", "message": str(message)}:
                raise ZoteroError(f"The add-on refused a write: {' '.join(message.split())[:200]}")
        raise uncertain("gave an answer that cannot be read") if writes else AddonAbsent("The add-on did not answer.")
