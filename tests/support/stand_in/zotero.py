"""The stand-in as tests see it: its life, its keys, its log and its faults."""

import threading
import time

from support.stand_in.database import Database
from support.stand_in.faults import Faults
from support.stand_in.person import Person, locked
from support.stand_in.reading import Reading
from support.stand_in.schema import SCHEMA
from support.stand_in.storage import Storage
from support.stand_in.wire import Listener, Reply
from support.stand_in.writing import Writing

WEB_USER = 4242


class StandInZotero(Person):
    """`flavour` is "local" (Zotero 10), "local-9" (Zotero 7 to 9) or "web".

    In the fault methods, `method` is an HTTP method, "write" for any write, or None for any request,
    and `path` is a regular expression that is searched for in the request's path.
    """

    def __init__(self, folder, flavour="local"):
        assert flavour in ("local", "local-9", "web")
        self.flavour = flavour
        self.database = Database(folder)
        self.storage = Storage(self)
        self.faults = Faults()
        self.lock = threading.RLock()
        self.server_id = "StandIn00001"
        self.key = "standInKey00000000000001"
        self.web_access = {
            "user": {"library": True, "files": True, "notes": True, "write": True},
            "groups": {"all": {"library": True, "write": True}},
        }
        self.requests = []  # (method, path)
        self.writes = []  # those that ask for a change, whether or not it was made
        self.files_hashed = 0
        self.write_tokens = set()
        self._keys = {self.key: "always"}
        self._dialog_answer = "always"
        self._dialog_times = []
        self._api_enabled = True
        self._listener = None
        self._port = 0
        self._crashes = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        if self._crashes:
            raise self._crashes[0]

    @property
    def api_url(self):
        return f"http://127.0.0.1:{self._port}" + ("" if self.flavour == "web" else "/api")

    def start(self):
        if self._listener is None:
            self._listener = Listener(self._answer, self._port)
            self._port = self._listener.port

    def stop(self):
        if self._listener is not None:
            self._listener.stop()
            self._listener = None
            if self.flavour != "web":
                self.write_tokens.clear()

    def answer_authorize(self, answer):
        assert answer in ("always", "once", "deny")
        self._dialog_answer = answer

    def set_api_enabled(self, enabled):
        self._api_enabled = enabled

    def revoke_keys(self):
        self._keys.clear()

    def fail_next(self, status, headers=None, times=1, method=None, path="", body=""):
        """Answers with this status in place of doing the work. A status of None hangs up."""
        reply = status and Reply(status, body, headers or {})
        self.faults.add("instead", lambda: reply, times, method, path)

    def fail_after_write(self, status, times=1, path=""):
        """Applies the write, then answers with this status."""
        self.faults.add("after", lambda _: Reply(status), times, "write", path)

    def drop_reply(self, times=1, method="write", path=""):
        """Does the work, then hangs up."""
        self.faults.add("after", lambda _: None, times, method, path)

    def change_reply(self, change, times=1, method=None, path=""):
        """Does the work, then lets `change` edit the Reply in place: to add Backoff, say."""

        def effect(reply):
            change(reply)
            return reply

        self.faults.add("after", effect, times, method, path)

    def before_request(self, callback, times=1, method=None, path=""):
        self.faults.add("before", callback, times, method, path)

    def before_write(self, callback, times=1, path=""):
        """Runs when a write arrives, before its version is checked: an edit made here causes a 412."""
        self.before_request(callback, times, "write", path)

    def race(self, callback):
        """Runs after the next write has passed its version check, so that the write erases a tag added here.

        The Web API's check is a real lock, so there it runs before the check.
        """
        if self.flavour == "web":
            self.before_write(callback)
        else:
            self.faults.add_race(callback)

    def clear_faults(self):
        self.faults.clear()

    def _answer(self, request):
        try:
            reply = self._answer_with_faults(request)
        except Exception as crash:  # a bug here or in a callback must fail the test
            self._crashes.append(crash)
            return None
        if reply is None or self.flavour == "web":
            return reply
        own = {"Zotero-API-Version": 3, "X-Zotero-Version": "9.0.6"}
        if self.flavour == "local":
            own |= {"X-Zotero-Version": "10.0.1", "Zotero-Server-ID": self.server_id}
        return Reply(reply.status, reply.body, own | reply.headers)

    @locked
    def _answer_with_faults(self, request):
        is_write = request.method != "GET" and request.body != [] and not request.path.endswith("/authorize")
        self.requests.append((request.method, request.path))
        if is_write:
            self.writes.append((request.method, request.path))
        if before := self.faults.take("before", request, is_write):
            before()
        if instead := self.faults.take("instead", request, is_write):
            return instead()
        try:
            reply = self._web(request) if self.flavour == "web" else self._local(request)
        except Reply as early:
            reply = early
        after = self.faults.take("after", request, is_write)
        return after(reply) if after else reply

    def _local(self, request):
        headers = request.headers
        from_browser = headers.get("user-agent", "").startswith("Mozilla/") or "origin" in headers
        if from_browser and "zotero-allowed-request" not in headers:
            return None
        if not self._api_enabled:
            return Reply(403, "Local API is not enabled")
        if self.flavour == "local-9" and request.method != "GET":
            return Reply(400, "Endpoint does not support method\n") if request.method == "POST" else Reply(501)
        if self.flavour == "local" and headers.get("zotero-server-id", self.server_id) != self.server_id:
            return Reply(412, "Zotero-Server-ID does not match this server")
        if request.method != "GET" and "zotero-server-id" not in headers:
            return Reply(428, "Zotero-Server-ID not provided")
        match request.path.split("/")[1:]:
            case ["api", ""]:
                return Reply(200, "Nothing to see here.")
            case ["api", "schema"]:
                return Reply(200, SCHEMA)
            case ["api", "local", "authorize"]:
                return self._authorize()
            case ["api", "users", user, *_] if user != "0":
                return Reply(400, "Only data for the logged-in user is available locally -- use userID 0")
            case ["api", "users" | "groups" as kind, number, *parts]:
                if request.method != "GET":
                    self._spend_key(headers.get("zotero-api-key"))
                return self._in_library(request, int(number) if kind == "groups" else None, parts)
        return Reply(404, "No endpoint found\n")

    def _web(self, request):
        parts = request.path.split("/")[1:]
        if parts[0] == "storage":
            return self.storage.download(parts[1], request)
        key = request.headers.get("zotero-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if key not in self._keys:
            return Reply(403, "Invalid key" if key else "Forbidden")
        groups = self.web_access.get("groups", {})
        match parts:
            case ["keys", "current"]:
                return Reply(200, {"key": key, "userID": WEB_USER, "username": "reader", "access": self.web_access})
            case ["users", user, "groups"] if int(user) == WEB_USER:
                return self._groups()
            case ["users", user, *rest]:
                group, access = None, int(user) == WEB_USER and self.web_access.get("user")
            case ["groups", number, *rest]:
                group, access = int(number), groups.get(number) or groups.get("all")
            case _:
                return Reply(404, "Not found")
        if not access:
            return Reply(403, "Forbidden")
        if request.method != "GET" and not access.get("write"):
            return Reply(403, "Write access denied")
        return self._in_library(request, group, rest)

    def _in_library(self, request, group, parts):
        library = self.database.libraries.get(group)
        if library is None:
            return Reply(404, "Not found")
        if request.method == "GET":
            return self._groups() if parts == ["groups"] else Reading(self, library, request).answer(parts)
        if not library.editable:
            return Reply(403, "Write access denied")
        return Writing(self, library, request).answer(parts)

    def _groups(self):
        groups = [
            {"id": group, "version": 1, "data": {"id": group, "version": 1, "name": library.name, "description": ""}}
            for group, library in self.database.libraries.items()
            if group
        ]
        return Reply(200, groups, {"Total-Results": len(groups)})

    def _authorize(self):
        now = time.monotonic()
        self._dialog_times = [then for then in self._dialog_times if now - then < 60]
        if len(self._dialog_times) >= 5:
            return Reply(429, "Too many authorization requests", {"Retry-After": 55})
        self._dialog_times.append(now)
        if self._dialog_answer == "deny":
            return Reply(403, {"denied": True})
        key = f"granted{time.monotonic_ns():025d}"
        self._keys[key] = self._dialog_answer
        return Reply(200, {"key": key, "remember": self._dialog_answer == "always"})

    def _spend_key(self, key):
        if not key:
            raise Reply(401, "API key required -- POST /api/local/authorize to obtain one")
        if key not in self._keys:
            raise Reply(401, "Invalid or expired API key")
        if self._keys[key] == "once":
            del self._keys[key]
