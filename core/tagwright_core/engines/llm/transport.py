"""Sending requests through a maker's client: to the configured server alone, at a pace that it can take."""

import random
from collections.abc import Callable
from time import sleep
from types import ModuleType
from typing import Any

import httpx2

from tagwright_core.engines.llm.backend import ReplyError
from tagwright_core.engines.llm.pace import Pace
from tagwright_core.engines.llm.providers import on_this_machine
from tagwright_core.engines.llm.refusals import KeyRefusedError, RefusedError
from tagwright_core.engines.llm.settings import LlmSettings
from tagwright_core.errors import EngineError

_FIRST_WAIT = 0.5  # seconds; doubles with each retry
_LONGEST_WAIT = 60.0  # quotas are by the minute
_PATIENCE = 900.0  # seconds of waiting, with no reply to anyone, after which a busy server counts as away
_CONNECT_TIMEOUT = 10.0
_QUICK_TIMEOUT = 30.0
# The makers' clients also describe this machine, and add an organisation and headers from the environment.
_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_CLIENTS_OWN_HEADERS = {"anthropic-version", "x-stainless-raw-response"}
_KEY_HEADERS = {"authorization", "x-api-key"}


class Transport:
    """`sdk` is the maker's package, openai or anthropic, whose client is to be built on `http`."""

    def __init__(self, settings: LlmSettings, api_key: str | None, sdk: ModuleType) -> None:
        self.key = (api_key or "").strip()
        self._settings = settings
        self._sdk = sdk
        self._where = f"{settings.service.title if settings.service else 'The model server'} at {settings.url}"
        if not (self.key.isascii() and self.key.isprintable()):
            raise EngineError("The model server's API key holds characters that no key has: enter it again.")
        self._own_vllm = settings.backend == "vllm"
        # Elsewhere the first request goes alone, so that what the server refuses is learnt once.
        self.pace = Pace(settings.concurrency, settings.concurrency if self._own_vllm else 1)
        self.http = httpx2.Client(
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=settings.concurrency),
            follow_redirects=False,
            # A proxy only for TLS to another machine, where it cannot read the paper.
            trust_env=settings.url.startswith("https:") and not on_this_machine(settings.url),
            event_hooks={"request": [self._strip_headers]},
        )

    def close(self) -> None:
        self.http.close()

    def look_up(self, call: Callable[[httpx2.Timeout], Any]) -> Any:
        """A request that needs no model, and finds out at once that the server is down."""
        return self._patiently(call, _QUICK_TIMEOUT, quick=True)

    def ask(self, call: Callable[[httpx2.Timeout], Any]) -> Any:
        """A request for a reply. Raises RefusedError or ReplyError for this request, and EngineError for all."""
        return self._patiently(call, self._settings.timeout, quick=False)

    def _patiently(self, call: Callable[[httpx2.Timeout], Any], timeout: float, quick: bool) -> Any:
        attempt = failures = 0
        waited, replies = 0.0, self.pace.replies
        while True:
            if self.http.is_closed:
                raise EngineError("The llm engine was released while it was working.")
            wait = min(_FIRST_WAIT * 2 ** min(attempt, 10) * random.uniform(1, 1.5), _LONGEST_WAIT)
            try:
                data = self._once(call, timeout)
            except self._sdk.APIConnectionError as error:
                failures += 1
                self._raise_if_lost(error.__cause__ or error, quick, failures)
            except RefusedError as error:
                if self.pace.replies != replies:
                    waited, replies = 0.0, self.pace.replies
                if (busy := self._is_busy(error)) or error.crowded:
                    self.pace.busy(for_good=error.crowded)
                if busy:
                    again = self._settings.retries > 0 and waited < _PATIENCE
                else:
                    failures += 1
                    again = error.status >= 500 and not error.too_long and failures <= self._settings.retries
                if not again:
                    raise self._final(error) from None
                wait = max(wait, min(error.retry_after, _LONGEST_WAIT))
            else:
                if not quick:
                    self.pace.replied()
                return data
            sleep(wait)
            self.pace.queue_again()
            waited += wait
            attempt += 1

    def _once(self, call: Callable[[httpx2.Timeout], Any], timeout: float) -> Any:
        try:
            data = call(httpx2.Timeout(timeout, connect=_CONNECT_TIMEOUT))
        except self._sdk.APIStatusError as error:
            response = error.response
            asked = response.headers.get("Retry-After", "")
            reason = self._safe(_reason(error.body) or response.reason_phrase)
            raise RefusedError(
                error.status_code, reason, response.text, int(asked) if asked.isdecimal() else 0
            ) from None
        # OpenRouter has already answered 200 when the service behind it fails.
        if isinstance(data, dict) and isinstance(failure := data.get("error"), dict):
            status = code if isinstance(code := failure.get("code"), int) else 500
            raise RefusedError(status, self._safe(_reason(failure)))
        return data

    def _is_busy(self, error: RefusedError) -> bool:
        """The GPU host answers 503 for hours while it trains, which is not worth waiting for."""
        busy = error.status in (429, 529) or (error.status == 503 and not self._own_vllm)
        return busy and not (error.too_long or error.no_credit)

    def _raise_if_lost(self, cause: BaseException, quick: bool, failures: int) -> None:
        if isinstance(cause, httpx2.ReadTimeout) and not quick:
            raise ReplyError(
                f"The model gave no reply in {self._settings.timeout:g} s: raise timeout or lower concurrency under "
                "[llm]."
            ) from None
        if quick or failures > self._settings.retries:
            advice = "start it" if on_this_machine(self._settings.url) else "check the network"
            raise EngineError(
                f"{self._where} cannot be reached ({self._safe(str(cause) or type(cause).__name__)}): "
                f"{advice}, or correct its address."
            ) from None

    def _final(self, error: RefusedError) -> Exception:
        status = error.status
        if error.bad_key:  # the reason is left out: some servers repeat part of the key in it
            problem = "refused the API key" if self.key else "wants an API key"
            return KeyRefusedError(f"{self._where} {problem} ({status}): connect again with the key that it expects.")
        if 300 <= status < 400:
            return EngineError(f"{self._where} redirects elsewhere, and papers are not sent on: correct its address.")
        if error.no_credit:
            return EngineError(f"{self._where} says that the account's credit or quota is used up: {error.reason}")
        if status in (429, 502, 503, 504, 529) and not error.too_long:
            return EngineError(f"{self._where} is not taking requests ({status}: {error.reason}): try again later.")
        return error

    def _strip_headers(self, request: httpx2.Request) -> None:
        kept = _HEADERS | _CLIENTS_OWN_HEADERS | (_KEY_HEADERS if self.key else set())
        for name in set(request.headers) - kept:
            del request.headers[name]

    def _safe(self, text: str) -> str:
        return " ".join((text.replace(self.key, "[key]") if self.key else text).split())[:300]


def _reason(body: object) -> str:
    """The message inside an error's JSON. Gemini wraps it in a list, and others in one or two objects."""
    if isinstance(body, list) and body:
        return _reason(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        return _reason(inner)
    return str(body or "")
