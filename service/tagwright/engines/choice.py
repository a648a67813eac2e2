"""Which engine answers for a review."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from tagwright.config import Config
from tagwright.engines.link import HostedEngine, HostLink
from tagwright.engines.routing import RoutedEngine
from tagwright.home import Home
from tagwright.store import models
from tagwright.store.database import Database
from tagwright.store.reviews import Review
from tagwright_core.engines.base import Engine
from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.paper import Paper
from tagwright_training.adapters import AdapterStore, Version
from tagwright_training.errors import AdapterError


@dataclass(frozen=True)
class Choice:
    engine: Engine
    identity: str  # changes whenever the same examples would give other answers
    uses_examples: bool = True


@dataclass(frozen=True)
class LanguageModel:
    engine: Engine
    name: str
    version: Version | None = None


class Engines:
    def __init__(self, home: Home, config: Config) -> None:
        self.host = HostLink(home, config)
        self._home = home
        self._config = config
        self._quick: dict[int, QuickEngine] = {}
        self._llm: LlmEngine | None = None

    def choices(self, review: Review) -> list[Choice]:
        """The engine to ask first, then the one that stands in while it is away."""
        quick = Choice(self.quick(review), self._config.quick.model_dump_json())
        llm, quick_fields = self.llm(review), self.quick_fields(review)
        if llm is None or len(quick_fields) == len(review.scheme.fields):
            return [quick]
        identity = llm.name + (self._config.llm.model_dump_json() if self._config.llm else "")
        if not quick_fields:
            return [Choice(llm.engine, identity, uses_examples=llm.version is None), quick]
        routed = RoutedEngine(llm.engine, quick.engine, quick_fields)
        return [Choice(routed, f"{identity}{quick.identity}{sorted(quick_fields)}"), quick]

    def llm(self, review: Review) -> LanguageModel | None:
        """The review's adapter if it fits, else the configured model if there is one."""
        with suppress(AdapterError):  # `status` says why
            if version := self.adapter(review):
                return self.hosted(version)
        return self.configured_llm()

    def configured_llm(self) -> LanguageModel | None:
        if (settings := self._config.llm_server) is None:
            return self.hosted(None) if self._config.training.host else None
        self._llm = self._llm or LlmEngine(settings, self._home.secret("llm_key"))
        return LanguageModel(self._llm, settings.model)

    def hosted(self, version: Version | None) -> LanguageModel:
        name = version.id if version else self._config.training.resolved.base_model
        return LanguageModel(HostedEngine(self.host, version), name, version)

    def adapter(self, review: Review) -> Version | None:
        """Raises AdapterError if the current one cannot be used, as after a change of labels."""
        if (current := models.standing(self._db, review.id).current) is None:
            return None
        version = self.adapters(review).get(current)
        version.require_fit(self._config.training.resolved.base_model, review.scheme)
        return version

    def adapters(self, review: Review) -> AdapterStore:
        return AdapterStore(self._home.models / str(review.id))

    def quick_fields(self, review: Review) -> frozenset[str]:
        """The ids of the fields that the quick engine answers."""
        every = frozenset(field.id for field in review.scheme.fields)
        llm = self.llm(review)
        return every & models.routes(self._db, review.id, llm.name).quick_fields if llm else every

    def quick(self, review: Review) -> QuickEngine:
        if review.id not in self._quick:
            self._quick[review.id] = QuickEngine(self._home.cache, self._config.quick)
        return self._quick[review.id]

    def prepare(self, review: Review, paper: Paper) -> None:
        """Does the slow part for one paper, while the next is still being read."""
        if self.quick_fields(review):
            self.quick(review).prepare(paper, review.scheme.appendices)

    def release(self) -> None:
        for engine in (*self._quick.values(), self._llm, self.host):
            if engine is not None:
                engine.release()
        self._quick, self._llm = {}, None
        if "_db" in self.__dict__:
            self._db.close()

    @cached_property
    def _db(self) -> Database:
        """Only read from, so it sees a promotion once that is committed, whichever process made it."""
        return Database(self._home.database)
