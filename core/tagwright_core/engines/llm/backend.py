"""What the engine asks of whatever runs the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.spending import Usage
from tagwright_core.errors import TagwrightError

TOP_TOKENS = 5  # alternatives asked for at each token; some hosted servers give no more


class ReplyError(TagwrightError):
    """One request failed; others may still work."""


class UnusableReplyError(ReplyError):
    """The model replied, but gave no answer. Asking again would cost as much, and most likely end the same way."""


class PromptTooLongError(ReplyError):
    def __init__(self, context_size: int | None = None) -> None:
        super().__init__(
            "The prompt is longer than the model's context: set context_size under [llm] to its true size."
        )
        self.context_size = context_size  # as far as the server gave it away


@dataclass(frozen=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float
    seed: int | None = None
    schema: dict[str, Any] | None = None  # of the answer; None leaves the reply free
    answer_only: bool = False  # bare JSON, with no reasoning
    logprobs: bool = False
    evidence: bool = False  # the prompt asks for an evidence block, so the quotes do not depend on the thinking


@dataclass(frozen=True)
class Token:
    text: bytes  # a token may hold part of a character
    chances: dict[bytes, float]  # the probability of this token and of its likeliest rivals


@dataclass(frozen=True)
class Reply:
    text: str  # with the think block, even where a server returned it apart
    cut_off: bool = False
    tokens: tuple[Token, ...] = ()
    usage: Usage | None = None  # None if the server does not count
    thought: bool = False  # thinking apart from the reply took some of its tokens


class Backend(Protocol):
    context_size: int  # known after `connect`
    concurrency: int
    free: bool  # whether a further request is known to cost no money

    def connect(self) -> None:
        """Makes the model and its adapter ready, or raises EngineError."""

    def check(self) -> None:
        """After `connect`, raises EngineError unless the model would answer."""

    def count(self, messages: Sequence[Message]) -> int: ...

    def generate(self, request: Request) -> Reply: ...

    def release(self) -> None: ...


def answer_room(context_size: int) -> int:
    """Tokens kept for the answer, should the reasoning use up the whole reply."""
    return min(768, context_size // 8)
