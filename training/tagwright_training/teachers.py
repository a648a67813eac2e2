"""A language model as the writer of reasoning traces."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.errors import EngineError
from tagwright_training.errors import TeacherStoppedError, TrainingError

_TEMPERATURE = 0.6


@dataclass(frozen=True)
class EngineTeacher:
    name: str
    engine: Callable[[], AbstractContextManager[LlmEngine]]  # not called while every trace is cached
    optional: bool = False  # whether the training goes on without it, as when its spending cap is reached

    def explain(self, messages: Sequence[Message], max_tokens: int) -> str:
        with self._engine() as engine:
            return engine.complete(messages, max_tokens, _TEMPERATURE)

    def count(self, messages: Sequence[Message]) -> int:
        with self._engine() as engine:
            return engine.count_tokens(messages)

    def prompt_budget(self) -> int:
        with self._engine() as engine:
            return engine.prompt_budget()

    @contextmanager
    def _engine(self) -> Iterator[LlmEngine]:
        try:
            with self.engine() as engine:
                yield engine
        except EngineError as error:
            if self.optional:
                raise TeacherStoppedError(str(error)) from None
            raise TrainingError(f"The teacher '{self.name}' cannot write traces. {error}") from None
