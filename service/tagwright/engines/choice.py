"""Which engine answers each field of a review."""

from collections.abc import Callable
from typing import cast

from tagwright.config import Config
from tagwright.domain.review import Review
from tagwright.engines.base import Choice, EngineKind
from tagwright.engines.language import LanguageModels
from tagwright.engines.quick import QuickEngines
from tagwright.engines.routing import RoutedEngine
from tagwright.home import Home
from tagwright.store import models
from tagwright_core.paper import Paper

# In order of preference. The last needs no setting up, and stands in for the others.
REGISTRY: dict[str, Callable[[Home, Config], EngineKind]] = {
    "llm": LanguageModels,
    "quick": QuickEngines,
}


class Engines:
    def __init__(self, home: Home, config: Config) -> None:
        self._kinds = {name: build(home, config) for name, build in REGISTRY.items()}
        # Training and its gate work on these two in particular.
        self.language = cast(LanguageModels, self._kinds["llm"])
        self.quick = cast(QuickEngines, self._kinds["quick"])

    def routes(self, review: Review) -> dict[str, str]:
        """By field id, the name of its engine: the first that is set up, unless held-out papers have chosen another."""
        return self._routes(review, self._available(review))

    def _routes(self, review: Review, available: dict[str, Choice]) -> dict[str, str]:
        first = next(iter(available))
        decided: dict[str, str] = {}
        if "llm" in available and (llm := self.language.of_review(review)):
            decided = dict.fromkeys(models.routes(self.language.db, review.id, llm.name).quick_fields, "quick")
        return {field.id: decided.get(field.id, first) for field in review.scheme.fields}

    def choices(self, review: Review) -> list[Choice]:
        """The engine to ask first, then the one that stands in while it is away."""
        available = self._available(review)
        routes = self._routes(review, available)
        *_, fallback = available.values()
        used = {name: choice for name, choice in available.items() if name in routes.values()}
        first, *others = used.values()
        if others:
            engine = RoutedEngine({name: choice.engine for name, choice in used.items()}, routes)
            first = Choice(engine, "".join(choice.identity for choice in used.values()) + repr(routes), first.maker)
        return [first] if first is fallback else [first, fallback]

    def prepare(self, review: Review, paper: Paper) -> None:
        """Does the slow part for one paper, while the next is still being read."""
        for name in set(self.routes(review).values()):
            self._kinds[name].prepare(review, paper)

    def release(self) -> None:
        for kind in self._kinds.values():
            kind.release()

    def _available(self, review: Review) -> dict[str, Choice]:
        return {name: choice for name, kind in self._kinds.items() if (choice := kind.choice(review))}
