"""The language model of a review: its own adapter, the connected model, or the GPU host's base model."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tagwright.config import Config
from tagwright.domain.review import Review
from tagwright.engines.base import Choice
from tagwright.engines.keys import llm_key
from tagwright.engines.link import HostedEngine, HostLink
from tagwright.home import Home
from tagwright.store import models
from tagwright.store.database import Database
from tagwright.store.llm_log import LlmLog
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.memory import RememberingEngine
from tagwright_core.paper import Paper
from tagwright_training.adapters import AdapterStore, Version
from tagwright_training.errors import AdapterError

_PROBE_SECONDS = 10


@dataclass(frozen=True)
class LanguageModel:
    engine: RememberingEngine
    name: str
    version: Version | None = None
    on_host: bool = False


class LanguageModels:
    def __init__(self, home: Home, config: Config) -> None:
        self.host = HostLink(home, config)
        self.log = LlmLog(home.llm_log)
        self._home = home
        self._config = config
        self._connected: LlmEngine | None = None
        self._connecting = threading.Lock()  # two engines would each set aside money up to the cap

    @cached_property
    def db(self) -> Database:
        """Connections of its own see a promotion once that is committed, whichever process made it."""
        return Database(self._home.database)

    def of_review(self, review: Review) -> LanguageModel | None:
        """The review's adapter if it fits, else the configured model if there is one."""
        with suppress(AdapterError):  # `status` says why
            if version := self.adapter(review):
                return self.hosted(version)
        return self.configured()

    def configured(self) -> LanguageModel | None:
        if (engine := self.connected()) is None:
            return self.hosted(None) if self._config.training.host else None
        return LanguageModel(RememberingEngine(engine, engine.settings.identity, self.log), engine.settings.model)

    def connected(self) -> LlmEngine | None:
        """The model of the [llm] table. All that it is asked counts towards the spending cap."""
        with self._connecting:
            if self._connected is None and (settings := self._config.llm_server):
                self._connected = LlmEngine(settings, lambda: llm_key(self._home, settings.url), log=self.log)
            return self._connected

    def reach_connected(self) -> None:
        """Raises EngineError at once unless the connected server lists its model. It costs nothing."""
        if (settings := self._config.llm_server) and settings.backend != "transformers":
            impatient = settings.model_copy(update={"retries": 0, "timeout": _PROBE_SECONDS})
            engine = LlmEngine(impatient, llm_key(self._home, settings.url))
            try:
                engine.prompt_budget()
            finally:
                engine.release()

    def hosted(self, version: Version | None) -> LanguageModel:
        name = version.id if version else self._config.training.resolved.base_model
        identity = host_identity(name, self._config.host_sampling)
        return LanguageModel(
            RememberingEngine(HostedEngine(self.host, version), identity, self.log), name, version, True
        )

    def adapter(self, review: Review) -> Version | None:
        """Raises AdapterError if the current one cannot be used, as after a change of labels."""
        if (current := models.promotions(self.db, review.id).current) is None:
            return None
        version = self.adapters(review).get(current)
        version.require_fit(self._config.training.resolved.base_model, review.scheme)
        return version

    def adapters(self, review: Review) -> AdapterStore:
        return AdapterStore(self._home.models / str(review.id))

    def choice(self, review: Review) -> Choice | None:
        if (llm := self.of_review(review)) is None:
            return None
        return Choice(llm.engine, llm.engine.identity, "" if llm.on_host else "connected")

    def prepare(self, review: Review, paper: Paper) -> None:
        """A language model needs nothing before it is asked."""

    def reconfigure(self, config: Config) -> None:
        """Papers that are under way are finished, and no other goes out under the old settings."""
        self.host.reconfigure(config)
        with self._connecting:
            if self._connected:
                self._connected.meter.stop("The language model's settings have changed.")
            self._config, self._connected = config, None

    def release(self) -> None:
        if self._connected:
            self._connected.release()
        self._connected = None
        self.host.release()
        if db := self.__dict__.get("db"):
            db.close()


def host_identity(model: str, sampling: LlmSettings | None) -> str:
    return f"host {model} {(sampling or LlmSettings()).identity}"
