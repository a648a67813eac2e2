"""pyzotero, made safe to share: a fresh object for every call, and listings that are whole or an error."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import httpx2
from pyzotero import Zotero
from pyzotero.errors import PyZoteroError

from tagwright_connector.errors import ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Library, Server
from tagwright_connector.settings import ZoteroSettings
from tagwright_connector.transport import KEYS_PAGE, Rejected, Transport, uncertain

Json = dict[str, Any]
WEB_PAGE_SIZE = 100
LISTING_ATTEMPTS = 5


@dataclass(frozen=True)
class Answer:
    body: Any
    version: int  # the library's, for a listing
    total: int | None


class Call(Zotero):
    """One pyzotero request. Good for one call: a pyzotero object leaks parameters between threads and after errors."""

    def __init__(self, connection: "Connection", library: Library, writes: bool, dialog: bool) -> None:
        transport = connection.transport
        super().__init__(
            library.id,
            library.kind,
            api_key=None if transport.local else connection.key,
            local=transport.local,
            client=transport.http,
            server_id=connection.server_id,
            local_api_key=connection.key if transport.local else None,
        )
        self.endpoint = transport.endpoint
        self._transport, self._writes, self._dialog = transport, writes, dialog

    def __del__(self) -> None:
        """The HTTP client is shared, so it stays open."""

    def get(self, path: str, headers: dict[str, str] | None = None) -> httpx2.Response:
        """Sends a plain GET.

        For what pyzotero lacks or mishandles. `{library}` in the path stands for the library's prefix.
        """
        url = self.endpoint + path.format(library=f"/{self.library_type}/{self.library_id}")
        self.request = self._send("GET", url, headers=self._local_headers() | (headers or {}))
        return self.request

    def check_items(self, items: list[Json]) -> list[Json]:
        """Skips pyzotero's check. pyzotero would fetch the list of fields here, between our read and our write."""
        return items

    def _tags_data(self, retrieved: Any) -> Any:
        """pyzotero takes any answer for a list of tags if the word is in its address."""
        return retrieved

    def _set_backoff(self, duration: str | float) -> None:
        """The transport keeps one pause for all calls."""

    def _send(self, method: str, url: str, **request: Any) -> httpx2.Response:
        request["headers"] = self.default_headers() | (request.get("headers") or {})
        return self._transport.send(method, url, writes=self._writes, dialog=self._dialog, **request)


class Connection:
    def __init__(self, settings: ZoteroSettings, library: Library, key: str | None) -> None:
        self.key = (key or "").strip() or None
        if self.key and not re.fullmatch(r"[!-~]+", self.key):
            raise ZoteroRefused("The Zotero key holds characters that no key has. Copy it again.")
        self.transport = Transport(settings)
        self.local = self.transport.local
        self.server_id: str | None = None  # sent with every request once known, so that databases never mix
        self._library = library

    @cached_property
    def library(self) -> Library:
        if self._library.kind == "user" and self.local:
            return Library()
        if self._library.kind == "user" and not self._library.id:
            return Library("user", self.key_info()["userID"])
        return self._library

    def ask(
        self,
        question: Callable[[Call], Any],
        *,
        library: Library | None = None,
        writes: bool = False,
        dialog: bool = False,
    ) -> Answer:
        if not self.local and not self.key:
            raise ZoteroRefused(f"Zotero's Web API needs a key. Make one at {KEYS_PAGE}.")
        call = Call(self, library or self.library, writes, dialog)
        try:
            body = question(call)
            headers = call.request.headers if call.request is not None else httpx2.Headers()
            total = headers.get("Total-Results")
            answer = Answer(body, int(headers.get("Last-Modified-Version", 0)), None if total is None else int(total))
        except (PyZoteroError, ValueError, KeyError):
            raise uncertain("gave an answer that cannot be read") if writes else self._not_zotero() from None
        if self.local and self.server_id is None:
            self.server_id = headers.get("Zotero-Server-ID")
        return answer

    def probe(self) -> Server:
        """Asks who is there now, and from then on talks to that database only."""
        if not self.local:
            self.key_info()
            return Server("", "", writable=True)
        try:
            headers = self.transport.send("GET", f"{self.transport.endpoint}/", writes=False).headers
        except Rejected:
            raise self._not_zotero() from None
        if "Zotero-API-Version" not in headers:
            raise self._not_zotero()
        self.server_id = headers.get("Zotero-Server-ID", "")
        return Server(self.server_id or "", headers.get("X-Zotero-Version", ""), writable=bool(self.server_id))

    def require_writable(self) -> None:
        if not self.local or self.server_id:
            return
        server = self.probe()
        if not server.writable:
            raise ZoteroRefused(
                f"Zotero {server.version} cannot be written to by other programs. Update to Zotero 10 or later, "
                "install Tagwright's add-on (`tagwright addon`), "
                f'or sync your library and use the Web API (api = "web", with a key from {KEYS_PAGE}).'
            )

    def key_info(self) -> Json:
        try:
            info = self.ask(lambda call: call.get("/keys/current").json(), library=Library()).body
        except Rejected:
            raise self._not_zotero() from None
        if not isinstance(info, dict) or "userID" not in info:
            raise self._not_zotero()
        return info

    def record(self, key: str) -> Json | None:
        """An item of any kind, in the trash or not; None if there is none."""
        if not re.fullmatch(r"[A-Z0-9]{8}", key):
            return None
        try:
            record = self.ask(lambda call: call.item(key, limit=None)).body
        except Rejected as rejection:
            if rejection.status == 404:
                return None
            raise
        if not isinstance(record, dict) or "data" not in record:
            raise self._not_zotero()
        return record

    def listing(self, question: Callable[..., Any], library: Library | None = None) -> Answer:
        """Every record of a listing. `question` takes a Call and the paging parameters."""
        for _ in range(LISTING_ATTEMPTS):
            first = page = self._page(question, 0, library)
            records = list(page.body)
            while page.body and len(records) < (first.total or 0) and page.version == first.version:
                page = self._page(question, len(records), library)
                records += page.body
            distinct = {record.get("key") or record.get("id") for record in records}
            # An edit between two pages shifts the rest, so that records are skipped or repeated.
            if page.version == first.version and first.total in (None, len(distinct)):
                return Answer(records, first.version, len(records))
        raise self.unsettled()

    def versions(self, collection_key: str) -> Answer:
        """The keys and versions of a collection's items and their children, which neither API pages."""
        answer = self.ask(lambda call: call.collection_items(collection_key, format="versions", limit=None))
        if not isinstance(answer.body, dict) or answer.total not in (None, len(answer.body)):
            raise self.unsettled()
        return answer

    def unsettled(self) -> ZoteroUnavailable:
        return ZoteroUnavailable("Zotero gave no complete listing, perhaps because it is syncing. Try again later.")

    def _page(self, question: Callable[..., Any], start: int, library: Library | None) -> Answer:
        paging: Json = {"limit": None if self.local else WEB_PAGE_SIZE} | ({"start": start} if start else {})
        page = self.ask(lambda call: question(call, **paging), library=library)
        if not isinstance(page.body, list) or not all(isinstance(each, dict) and "data" in each for each in page.body):
            raise self._not_zotero()
        return page

    def _not_zotero(self) -> ZoteroUnavailable:
        return ZoteroUnavailable(
            f"What answers at {self.transport.endpoint} is not the API of Zotero 7 or later. Check the address."
        )
