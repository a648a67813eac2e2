"""Builds the adapters for one state folder: the store, paper sources, the reader and the engines.

Only the faces, and the use cases and steps that join several of these, take a Workspace. The rest take what they use.
"""

import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

from tagwright.config import Config, ConfigFile, load_config
from tagwright.domain.review import FolderSource, RecordsSource, Review
from tagwright.engines.choice import Engines
from tagwright.home import Home
from tagwright.sources.base import PaperSource
from tagwright.sources.folder import PdfFolder
from tagwright.sources.screened import ImportedRecords, IncludedItems, IncludedRecords
from tagwright.sources.zotero import ZoteroCollection, pairing_file
from tagwright.store import papers, states
from tagwright.store.database import Database
from tagwright_connector.addon import AddonClient
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Library
from tagwright_connector.settings import ZoteroSettings
from tagwright_core.reading import Reader


class Workspace:
    def __init__(
        self,
        home: Home,
        config: Config | None = None,
        db: Database | None = None,
        now: Callable[[], float] = time.time,
    ) -> None:
        home.create()
        self.home = home
        self.config = config or load_config(home.config)
        self._config_file = ConfigFile(home.config)
        self._config_lock = threading.Lock()
        self.db = db or Database(home.database, now)
        states.complete_upgrade(self.db)
        self.now = now
        self.engines = Engines(home, self.config)
        # A snapshot and the writes based on it must not interleave with another thread's or process's.
        self.exchange_lock = home.lock("exchange")
        self.coding_lock = home.lock("coding")
        self._clients: dict[tuple[Library, str | None, str | None], ZoteroClient] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.home.cache, self.config.reading)

    def client(self, review: Review) -> ZoteroClient:
        assert review.library is not None, "a folder review has no Zotero"
        return self.zotero(review.library)

    def zotero(self, library: Library) -> ZoteroClient:
        # Looked up each time, so that a running service takes up a new key or a newly offered add-on.
        key = self.home.secret("zotero_key")
        identity = (library, key, self._addon_token())
        if identity not in self._clients:
            self._clients[identity] = self.new_client(self.config.zotero, library, key)
        return self._clients[identity]

    def new_client(self, settings: ZoteroSettings, library: Library, key: str | None) -> ZoteroClient:
        """A client that is not shared, which the caller closes."""
        if settings.api == "local" and (token := self._addon_token()):
            return AddonClient(settings, library, key, token)
        return ZoteroClient(settings, library, key)

    def _addon_token(self) -> str | None:
        return self.home.secret("token") if pairing_file(self.home).exists() else None

    def source(self, review: Review) -> PaperSource:
        source = review.source
        if isinstance(source, RecordsSource):
            return ImportedRecords(self.db, review.id)
        if isinstance(source, FolderSource):
            if source.screened_by:
                return IncludedRecords(self.db, source.screened_by, source.path)
            return PdfFolder(source.path, lambda path: self.reader.read(path), lambda: papers.known(self.db, review.id))
        if source.screened_by:
            return IncludedItems(self.client(review), source, self.home.cache, self.db, source.screened_by)
        return ZoteroCollection(self.client(review), source, self.home.cache)

    @contextmanager
    def trial(self) -> Iterator["Workspace"]:
        """A workspace on a copy of the store, for finding out what something would do."""
        with tempfile.TemporaryDirectory(dir=self.home.folder, ignore_cleanup_errors=True) as folder:
            self.db.copy_to(copy := Path(folder) / "trial.sqlite")
            with Workspace(self.home, self.config, Database(copy, self.now), self.now) as trial:
                trial.engines, trial.reader = self.engines, self.reader
                yield trial

    def take_up_config(self, forced: bool = False) -> bool:
        """Takes up a language model or host that was connected since the start. True if there was a change.

        A second thread waits for the first, or it would send its paper under the old cap or consent.
        """
        with self._config_lock:
            if (stored := self._config_file.reread(forced)) is None:
                return False
            self.config = self.config.model_copy(update={"llm": stored.llm, "training": stored.training})
            self.engines.language.reconfigure(self.config)
            return True

    def rest(self) -> None:
        """Frees the reader's workers and the models until they are next needed."""
        if "reader" in self.__dict__:
            self.reader.close()
        self.engines.release()

    def close(self) -> None:
        self.rest()
        for client in self._clients.values():
            client.close()
        self.db.close()
