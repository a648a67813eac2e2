"""A real Zotero on a throwaway profile, and a person at its controls."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import httpx2
import psutil

DRIVER = Path(__file__).with_name("zotero_driver")
PATIENCE_SECONDS = 180

PREFERENCES = {
    "app.update.auto": False,
    "app.update.enabled": False,
    "extensions.autoDisableScopes": 0,  # add-ons found in the profile start without asking
    "extensions.blocklist.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "extensions.zotero.automaticScraperUpdates": False,
    "extensions.zotero.autoRecognizeFiles": False,
    "extensions.zotero.firstRun.skipFirefoxProfileAccessCheck": True,
    "extensions.zotero.firstRun2": False,
    "extensions.zotero.firstRunGuidance": False,
    "extensions.zotero.httpServer.localAPI.enabled": True,
    "extensions.zotero.reportTranslationFailure": False,
    "extensions.zotero.retractions.enabled": False,
    "extensions.zotero.showPostUpgradeBanner": False,
    "extensions.zotero.streaming.enabled": False,
    "extensions.zotero.sync.autoSync": False,
    "extensions.zotero.sync.reminder.autoSync.enabled": False,
    "extensions.zotero.sync.reminder.setUp.enabled": False,
    "extensions.zoteroMacWordIntegration.skipInstallation": True,
    "extensions.zoteroOpenOfficeIntegration.skipInstallation": True,
    "extensions.zoteroWinWordIntegration.skipInstallation": True,
    "intl.locale.requested": "en-US",
}


class RealZoteroError(RuntimeError):
    """Zotero did not start, or an action failed inside it."""


class RealZotero:
    """Runs `binary` while the context is open. `folder` receives the profile, the data and `zotero.log`."""

    def __init__(self, binary: Path, folder: Path, addons=()):
        self._binary = Path(binary)
        self._folder = Path(folder).resolve()
        self._addons = [Path(addon) for addon in addons]
        self._token = secrets.token_hex(16)
        self._process = None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.api_url = f"http://127.0.0.1:{self._port}/api"
        self.key = ""

    def __enter__(self):
        if sys.platform == "linux" and not os.environ.get("DISPLAY"):
            raise RealZoteroError("Zotero needs a screen: set DISPLAY, or run the tests under xvfb-run.")
        if not self._binary.is_file():
            raise RealZoteroError(f"There is no Zotero at {self._binary}: set ZOTERO_BIN to its executable.")
        self._make_profile()
        with contextlib.ExitStack() as cleanup:
            self._http = cleanup.enter_context(httpx2.Client(trust_env=False, timeout=PATIENCE_SECONDS))
            cleanup.callback(self._stop)
            self._start()
            self.key = self._authorize()
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def answer_authorize(self, choice):
        """Also clears Zotero's limit of five prompts a minute, which all the tests of a run share."""
        if choice not in ("always", "once", "deny"):
            raise ValueError(f"The choices are 'always', 'once' and 'deny', not {choice!r}.")
        self._act("answerAuthorize", choice)

    def set_api_enabled(self, enabled):
        self._act("setApiEnabled", bool(enabled))

    def create_group(self, name, editable=True) -> int:
        """The other actions work in a read-only group too, as if another member's edit had synced."""
        return self._act("createGroup", name, editable)

    def create_collection(self, name, parent=None, group=None) -> str:
        return self._act("createCollection", name, parent, group)

    def add_paper(self, collection, title, abstract="", tags=(), extra="", doi="") -> str:
        fields = {"title": title, "abstractNote": abstract, "extra": extra, "DOI": doi}
        return self._act("addPaper", collection, fields, list(tags))

    def attach_pdf(self, item, path, title="Full Text PDF", linked=False) -> str:
        return self._act("attachPdf", item, str(Path(path).resolve()), title, linked)

    def remove_file(self, attachment):
        """For a linked attachment, this deletes the very file that was passed to `attach_pdf`."""
        self._act("removeFile", attachment)

    def data(self, key) -> dict:
        return self._act("data", key)

    def tags(self, item) -> set[str]:
        return _tag_names(self.data(item))

    def add_tag(self, item, name, automatic=False):
        self._act("addTag", item, name, automatic)

    def remove_tag(self, item, name):
        self._act("removeTag", item, name)

    def rename_tag_everywhere(self, old, new):
        self._act("renameTagEverywhere", old, new)

    def delete_tag_everywhere(self, name):
        self._act("deleteTagEverywhere", name)

    def notes(self, item) -> list[dict]:
        notes = self._act("notes", item)
        return [{"key": note["key"], "html": note["note"], "tags": _tag_names(note)} for note in notes]

    def add_note(self, item, html) -> str:
        return self._act("addNote", item, html)

    def edit_note(self, key, html):
        self._act("editNote", key, html)

    def highlight(self, attachment, text, comment="", tags=(), page=1) -> str:
        return self._act("highlight", attachment, text, comment, list(tags), page)

    def highlights(self, attachment) -> list[dict]:
        return self._act("highlights", attachment)

    def trash(self, key):
        self._act("trash", key)

    def restore(self, key):
        self._act("restore", key)

    def erase(self, key):
        self._act("erase", key)

    def merge(self, keep, others):
        self._act("merge", keep, list(others))

    def add_to_collection(self, item, collection):
        self._act("addToCollection", item, collection)

    def remove_from_collection(self, item, collection):
        self._act("removeFromCollection", item, collection)

    def trash_collection(self, key):
        self._act("trashCollection", key)

    def restore_collection(self, key):
        self.run(f"const collection = findCollection('{key}'); collection.deleted = false; await collection.saveTx()")

    def erase_collection(self, key):
        self._act("eraseCollection", key)

    def run(self, javascript):
        """Runs the body of an async function inside Zotero. `Zotero` and `findItem(key)` are in scope."""
        return self._act("run", javascript)

    def restart(self, meanwhile=lambda: None):
        """The port, the key, the settings and the library stay."""
        self._stop()
        meanwhile()
        self._start()

    def select(self, key):
        self._act("select", key)

    def screenshot(self, path):
        """Saves the main window as a PNG, without its menus and dialogs."""
        self._act("screenshot", str(Path(path).resolve()))

    def _act(self, action, *arguments, timeout=PATIENCE_SECONDS):
        response = self._http.post(
            f"http://127.0.0.1:{self._port}/tagwright-test-driver",
            headers={"Driver-Token": self._token},
            json={"action": action, "arguments": arguments},
            timeout=timeout,
        )
        if response.status_code != 200:
            raise RealZoteroError(f"{action} failed inside Zotero: {response.text}")
        return response.json()["value"]

    def _make_profile(self):
        profile = self._folder / "profile"
        if profile.exists() or (self._folder / "data").exists():
            raise RealZoteroError(f"{self._folder} already holds a profile or data: give the tests a new folder.")
        extensions = profile / "extensions"
        extensions.mkdir(parents=True)
        preferences = PREFERENCES | {"extensions.zotero.httpServer.port": self._port}
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
        (profile / "prefs.js").write_text("".join(lines), encoding="utf-8")
        driver = shutil.make_archive(str(self._folder / "driver"), "zip", DRIVER)
        for addon in [driver, *self._addons]:
            with zipfile.ZipFile(addon) as archive:
                addon_id = json.loads(archive.read("manifest.json"))["applications"]["zotero"]["id"]
            shutil.copy(addon, extensions / f"{addon_id}.xpi")

    def _start(self):
        log = self._folder / "zotero.log"
        # With its own home, Zotero finds none of the user's profiles and leaves nothing among their files.
        home = self._folder / "home"
        home.mkdir(exist_ok=True)
        environment = os.environ | {"HOME": str(home), "TAGWRIGHT_DRIVER_TOKEN": self._token}
        environment.setdefault("XAUTHORITY", str(Path.home() / ".Xauthority"))
        command = [self._binary, "-no-remote", "-profile", self._folder / "profile", "-datadir", self._folder / "data"]
        with log.open("ab") as output:
            self._process = psutil.Popen(
                command, env=environment, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
            )
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(httpx2.TransportError, RealZoteroError):
                self._act("ready", timeout=30)
                return
            time.sleep(0.2)
        last_words = log.read_text(encoding="utf-8", errors="replace")[-500:].strip()
        raise RealZoteroError(f"Zotero did not become ready. {log} ends with: {last_words}")

    def _authorize(self):
        self.answer_authorize("always")
        server = {"Zotero-Server-ID": self._http.get(f"{self.api_url}/").headers["Zotero-Server-ID"]}
        response = self._http.post(f"{self.api_url}/local/authorize", headers=server, json={"appName": "Tests"})
        return response.raise_for_status().json()["key"]

    def _stop(self):
        if self._process is None or self._process.poll() is not None:
            return
        # Zotero's launcher is a script, so the program itself may be a child of the process started here.
        # A service that the add-on has started must end by itself.
        family = [self._process, *self._process.children(recursive=True)]
        family = [each for each in family if "serve-for-zotero" not in _command(each)]
        with contextlib.suppress(httpx2.TransportError, RealZoteroError, psutil.TimeoutExpired):
            self._act("quit", timeout=10)
            self._process.wait(60)
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self._process.wait()


def _tag_names(data):
    return {tag["tag"] for tag in data["tags"]}


def _command(process):
    with contextlib.suppress(psutil.Error):
        return process.cmdline()
    return []
