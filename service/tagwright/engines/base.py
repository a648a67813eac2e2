"""What the service needs of each kind of engine."""

from dataclasses import dataclass
from typing import Protocol

from tagwright.domain.review import Review
from tagwright.store.freshness import Maker
from tagwright_core.engines.base import Engine
from tagwright_core.paper import Paper


@dataclass(frozen=True)
class Choice:
    engine: Engine
    identity: str  # changes whenever the same examples would give other answers
    maker: Maker = ""


class EngineKind(Protocol):
    """Built from the state folder and the config, without loading or contacting anything."""

    def choice(self, review: Review) -> Choice | None:
        """The engine of this kind for the review, if one is set up."""

    def prepare(self, review: Review, paper: Paper) -> None:
        """Does what can be done for one paper while the next is still being read."""

    def release(self) -> None: ...
