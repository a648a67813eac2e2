"""Sends one request to Zotero: waits when told to, and turns each failure into an error that says what happened."""

import math
import ssl
import threading
import time
from functools import cache
from typing import Any

import httpx2

from tagwright_connector.errors import WriteUncertain, ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_connector.settings import ZoteroSettings

PATIENCE_SECONDS = 60.0  # the most that one request waits for throttling to end
TIMEOUT_SECONDS = 120.0  # a busy Zotero lists a large collection slowly
MOST_ATTEMPTS = 6
MOST_AT_ONCE = 4  # the Web API allows five
KEYS_PAGE = "https://www.zotero.org/settings/keys"

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)


class Rejected(ZoteroError):
    """An answer whose meaning depends on what was asked, such as 404 or 412."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"Zotero rejected the request ({status}): {' '.join(reason.split())[:200]}")
        self.status = status
        self.reason = reason


def _without_key(reason: str, request: httpx2.Request) -> str:
    """The text without the API key.

    A server or proxy may quote the request, and the reason is shown, logged and stored.
    """
    key = request.headers.get("Zotero-API-Key") or request.headers.get("Authorization", "").removeprefix("Bearer ")
    return reason.replace(key, "[key]") if key else reason


def uncertain(cause: str) -> WriteUncertain:
    return WriteUncertain(f"Zotero {cause}, so a write may or may not have been saved. The next pass checks.")


class Transport:
    def __init__(self, settings: ZoteroSettings) -> None:
        self.local = settings.api == "local"
        self.endpoint = settings.endpoint
        # A proxy from the environment is for zotero.org, never for a Zotero next door.
        use_proxy = not self.local and self.endpoint.startswith("https:")
        self.http = httpx2.Client(verify=_certificates(), trust_env=use_proxy, follow_redirects=False)
        self._quiet_until = 0.0
        self._turns = threading.Semaphore(MOST_AT_ONCE)
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()
        self.http.close()

    def send(self, method: str, url: str, *, writes: bool, dialog: bool = False, **request: Any) -> httpx2.Response:
        """Repeats a request only when Zotero has said that it did not act on it."""
        give_up_at = time.monotonic() + PATIENCE_SECONDS
        request["timeout"] = httpx2.Timeout(None if dialog else TIMEOUT_SECONDS, connect=10.0)
        for attempt in range(MOST_ATTEMPTS):
            self._wait_out_backoff(give_up_at)
            response = self._exchange(method, url, writes, request)
            delay = _delay_asked(response)
            if response.status_code == 429 and dialog:
                raise ZoteroUnavailable("Zotero shows at most five permission dialogs a minute. Try again in a minute.")
            if response.status_code == 429 and delay is None:
                delay = 0.25 * 2**attempt
            if delay is not None:
                self._quiet_until = max(self._quiet_until, time.monotonic() + delay)
            if response.status_code not in (429, 503) or delay is None:
                self._raise_for_status(response, writes)
                return response
        raise ZoteroUnavailable("Zotero keeps answering that it is too busy. Try again later.")

    def _wait_out_backoff(self, give_up_at: float) -> None:
        wait = self._quiet_until - time.monotonic()
        if wait > 0 and self._quiet_until > give_up_at:
            raise ZoteroUnavailable(f"Zotero has asked for a pause. Try again in {math.ceil(wait)} seconds.")
        if self._closed.wait(max(wait, 0)):
            raise ZoteroUnavailable("The connection to Zotero has been closed.")

    def _exchange(self, method: str, url: str, writes: bool, request: dict[str, Any]) -> httpx2.Response:
        try:
            with self._turns:
                return self.http.request(method, url, **request)
        except _NEVER_SENT:
            advice = "Start Zotero and try again." if self.local else "Check the network connection."
            raise ZoteroUnavailable(f"Zotero is not answering at {self.endpoint}. {advice}") from None
        except httpx2.HTTPError as error:
            slow = isinstance(error, httpx2.TimeoutException)
            cause = "took too long to answer" if slow else "broke off its answer"
            raise uncertain(cause) if writes else ZoteroUnavailable(f"Zotero {cause}. Try again later.") from None
        except RuntimeError:
            if not self._closed.is_set():
                raise
            raise ZoteroUnavailable("The connection to Zotero has been closed.") from None

    def _raise_for_status(self, response: httpx2.Response, writes: bool) -> None:
        status = response.status_code
        if status < 300 or (status < 400 and response.request.method == "GET"):
            return
        reason = response.text
        if status == 503:  # sent in place of doing the work
            raise ZoteroUnavailable("Zotero is out of service for now (503). Try again later.")
        if status >= 500:
            cause = f"failed with an error of its own ({status})"
            raise uncertain(cause) if writes else ZoteroUnavailable(f"Zotero {cause}. Try again later.")
        if status == 403 and "not enabled" in reason:
            raise ZoteroUnavailable(
                "Zotero's local API is off. In Zotero, open Settings, Advanced, and tick "
                '"Allow other applications on this computer to communicate with Zotero".'
            )
        if status in (401, 403):
            raise ZoteroRefused(self._why_refused(response))
        if status == 412 and "Zotero-Server-ID" in reason:
            raise ZoteroUnavailable("Zotero has opened a different database since it was last read. Try again.")
        if status == 412 and "token already used" in reason:
            raise uncertain("has seen this request before")
        if status == 409 and "locked" in reason:
            raise ZoteroUnavailable("The Zotero library is locked for now. Try again later.")
        raise Rejected(status, _without_key(reason, response.request))

    def _why_refused(self, response: httpx2.Response) -> str:
        if response.request.url.path.endswith("/local/authorize"):
            return 'Zotero\'s permission dialog was answered with "Deny". Try again and press "Always Allow".'
        if self.local and response.status_code == 401:
            return 'Zotero needs a valid key for writing. Run `tagwright connect` and press "Always Allow" in Zotero.'
        if self.local:
            return "This Zotero library is read-only for you. Ask the group's owner for the right to edit it."
        if "Invalid key" in response.text:
            return f"zotero.org does not know this key. Make a new one at {KEYS_PAGE}."
        if response.request.method != "GET":
            return f"This Zotero library is read-only for this key. Check {KEYS_PAGE} and your role in the group."
        return f"This key may not read this Zotero library. Check its permissions at {KEYS_PAGE}."


def _delay_asked(response: httpx2.Response) -> float | None:
    headers = (response.headers.get(name, "") for name in ("Backoff", "Retry-After"))
    return max((float(value) for value in headers if value.replace(".", "", 1).isdecimal()), default=None)


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()
