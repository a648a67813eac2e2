"""How a browser gets in without ever holding the API's token: a link that works once opens a visit."""

import hashlib
import secrets
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

LINK_SECONDS = 5 * 60
IDLE_SECONDS = 24 * 3600
ENTRANCE = "/enter/"
_WAY_IN = "To open the dashboard, choose Tools, Tagwright Dashboard in Zotero, or run `tagwright dashboard`."


@dataclass(frozen=True)
class Visit:
    cookie: str
    # Browsers send a cookie to every port of a host, so other local servers may see it. The proof is handed
    # over once and kept in the page's own storage, which is separate for each port.
    proof: str
    destination: str


class Logins:
    """One-time links and the visits that they open. Kept in memory, so stopping the service ends every visit."""

    def __init__(self, now: Callable[[], float] = time.time, way_in: str = _WAY_IN) -> None:
        self.way_in = way_in  # how a person gets another link
        self._now = now
        self._lock = threading.Lock()
        self._links: dict[bytes, tuple[str, float]] = {}
        self._visits: dict[bytes, tuple[Visit, float]] = {}

    def link(self, address: str, destination: str) -> str:
        code, now = secrets.token_urlsafe(32), self._now()
        with self._lock:
            self._links = {key: entry for key, entry in self._links.items() if entry[1] > now}
            self._visits = {key: entry for key, entry in self._visits.items() if entry[1] > now}
            self._links[_key(code)] = destination, now + LINK_SECONDS
        return f"{address}{ENTRANCE}{code}"

    def redeem(self, code: str) -> Visit | None:
        with self._lock:
            destination, ends = self._links.pop(_key(code), ("", 0.0))
            if ends <= self._now():
                return None
            visit = Visit(secrets.token_urlsafe(32), secrets.token_urlsafe(32), destination)
            self._visits[_key(visit.cookie)] = visit, self._now() + IDLE_SECONDS
            return visit

    def visit(self, cookie: str) -> Visit | None:
        with self._lock:
            visit, ends = self._visits.get(_key(cookie), (None, 0.0))
            if visit is None or ends <= self._now():
                return None
            self._visits[_key(cookie)] = visit, self._now() + IDLE_SECONDS
            return visit


def _key(secret: str) -> bytes:
    """Looking up a digest takes no longer for a guess that is nearly right."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()
