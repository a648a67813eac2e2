"""A language model as the writer of reasoning traces."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass

from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.errors import EngineError
from tagwright_training.errors import TrainingError

_TEMPERATURE = 0.6


@dataclass(frozen=True)
class EngineTeacher:
    name: str
    engine: Callable[[], AbstractContextManager[LlmEngine]]  # not called while every trace is cached

    def explain(self, messages: Sequence[Message], max_tokens: int) -> str:
        try:
            with self.engine() as engine:
                return engine.complete(messages, max_tokens, _TEMPERATURE)
        except EngineError as error:
            raise TrainingError(f"The teacher '{self.name}' cannot write traces. {error}") from None
