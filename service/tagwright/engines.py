"""Which engine answers for a review."""

from dataclasses import dataclass

from tagwright.config import Config
from tagwright.home import Home
from tagwright.store.reviews import Review
from tagwright_core.engines.base import Engine
from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.paper import Paper


@dataclass(frozen=True)
class Choice:
    engine: Engine
    identity: str  # changes whenever the same examples would give other answers


class Engines:
    def __init__(self, home: Home, config: Config) -> None:
        self._home = home
        self._config = config
        self._quick: dict[int, QuickEngine] = {}
        self._llm: LlmEngine | None = None

    def choices(self, review: Review) -> list[Choice]:
        """The engine to ask first, then the one that stands in while it is away."""
        quick = Choice(self.quick(review), self._config.quick.model_dump_json())
        if self._config.llm is None:
            return [quick]
        self._llm = self._llm or LlmEngine(self._config.llm, self._home.secret("llm_key"))
        return [Choice(self._llm, self._config.llm.model_dump_json()), quick]

    def quick(self, review: Review) -> QuickEngine:
        if review.id not in self._quick:
            self._quick[review.id] = QuickEngine(self._home.cache, self._config.quick)
        return self._quick[review.id]

    def prepare(self, review: Review, paper: Paper) -> None:
        """Does the slow part for one paper, while the next is still being read."""
        if self._config.llm is None:
            self.quick(review).prepare(paper, review.scheme.appendices)

    def release(self) -> None:
        for engine in (*self._quick.values(), self._llm):
            if engine is not None:
                engine.release()
        self._quick, self._llm = {}, None
