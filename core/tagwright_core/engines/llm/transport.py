"""HTTP to the configured server and to nothing else, with retries and errors that hold no secret."""

import ipaddress
import random
from time import sleep
from typing import Any
from urllib.parse import urlsplit

import httpx2

from tagwright_core.engines.llm.backend import ReplyError
from tagwright_core.engines.llm.settings import LlmSettings
from tagwright_core.errors import EngineError

_FIRST_WAIT = 0.5  # seconds; doubles with each retry
_LONGEST_WAIT = 60.0
_CONNECT_TIMEOUT = 10.0
_QUICK_TIMEOUT = 30.0
_UNAVAILABLE = (429, 502, 503, 504)


class RefusedError(ReplyError):
    """A 4xx that the caller may get round by asking differently."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(f"The model server refused the request ({status}): {reason}")
        self.status = status
        self.reason = reason


class Transport:
    def __init__(self, settings: LlmSettings, api_key: str | None) -> None:
        self._settings = settings
        self._key = (api_key or "").strip()
        self._where = f"The model server at {settings.url}"
        if not (self._key.isascii() and self._key.isprintable()):
            raise EngineError("The model server's API key holds characters that no key has: enter it again.")
        self._client = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=settings.concurrency),
            follow_redirects=False,
            trust_env=_may_use_proxy(settings.url),
        )

    def close(self) -> None:
        self._client.close()

    def send(self, url: str, body: dict[str, Any] | None = None, *, quick: bool = False) -> httpx2.Response:
        """GET, or POST if there is a body. A quick request finds out at once that the server is down."""
        timeout = _QUICK_TIMEOUT if quick else self._settings.timeout
        attempt = 0
        while True:
            last = attempt == self._settings.retries
            wait = _FIRST_WAIT * 2**attempt * random.uniform(1, 1.5)
            try:
                response = self._once(url, body, timeout)
            except httpx2.RequestError as error:
                if isinstance(error, httpx2.ReadTimeout) and not quick:
                    raise ReplyError(
                        f"The model gave no reply in {timeout:g} s: raise timeout or lower concurrency under [llm]."
                    ) from None
                if last or quick:
                    raise EngineError(
                        f"{self._where} cannot be reached ({self._safe(str(error) or type(error).__name__)}): "
                        "start it, or correct url under [llm]."
                    ) from None
            else:
                if last or not (response.status_code == 429 or response.is_server_error):
                    return self._accepted(response)
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = max(wait, int(asked))
            sleep(min(wait, _LONGEST_WAIT))
            attempt += 1

    def _once(self, url: str, body: dict[str, Any] | None, timeout: float) -> httpx2.Response:
        if self._client.is_closed:
            raise EngineError("The llm engine was released while it was working.")
        limits = httpx2.Timeout(timeout, connect=_CONNECT_TIMEOUT)
        return self._client.request("GET" if body is None else "POST", url, json=body, timeout=limits)

    def _accepted(self, response: httpx2.Response) -> httpx2.Response:
        status = response.status_code
        if response.is_success:
            return response
        if status in (401, 403):  # the body is left out: some servers repeat part of the key in it
            problem = "refused the API key" if self._key else "wants an API key"
            raise EngineError(f"{self._where} {problem} ({status}): set the key that it expects.")
        if 300 <= status < 400:
            raise EngineError(
                f"{self._where} redirects elsewhere, and papers are not sent on: correct url under [llm]."
            )
        reason = self._safe(_reason(response))
        if status in (402, *_UNAVAILABLE):
            raise EngineError(f"{self._where} is not taking requests ({status}: {reason}): try again later.")
        if response.is_server_error:
            raise ReplyError(f"The model server failed ({status}): {reason}")
        raise RefusedError(status, reason)

    def _safe(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _reason(response: httpx2.Response) -> str:
    try:
        error = response.json()["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return response.text or response.reason_phrase


def _may_use_proxy(url: str) -> bool:
    """Only for TLS to another machine, where the proxy cannot read the paper."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    try:
        local = ipaddress.ip_address(host).is_loopback
    except ValueError:
        local = host == "localhost" or host.endswith(".localhost")
    return parts.scheme == "https" and not local
