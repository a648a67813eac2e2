"""The quick engine of each review."""

from tagwright.config import Config
from tagwright.domain.review import Review
from tagwright.engines.base import Choice
from tagwright.home import Home
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.paper import Paper


class QuickEngines:
    """One for each review, since each keeps what it last learnt."""

    def __init__(self, home: Home, config: Config) -> None:
        self._home, self._settings = home, config.quick
        self._engines: dict[int, QuickEngine] = {}

    def engine(self, review: Review) -> QuickEngine:
        if review.id not in self._engines:
            self._engines[review.id] = QuickEngine(self._home.cache, self._settings)
        return self._engines[review.id]

    def choice(self, review: Review) -> Choice:
        return Choice(self.engine(review), self._settings.model_dump_json(), "quick")

    def prepare(self, review: Review, paper: Paper) -> None:
        self.engine(review).prepare(paper, review.scheme.appendices)

    def release(self) -> None:
        while self._engines:
            self._engines.popitem()[1].release()
