"""What all model servers share: finding the model, and learning from refusals what to ask and how much."""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tagwright_core.engines.llm.backend import PromptTooLongError, Reply, ReplyError, Request
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.refusals import OPTIONS, RefusedError
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter, Usage, listed_context
from tagwright_core.engines.llm.transport import Transport
from tagwright_core.errors import EngineError

_log = logging.getLogger(__name__)

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)
_ASSUMED_CONTEXT = 32_768
_BYTES_PER_TOKEN = 3.5  # English prose has about 4.5, so the estimate errs towards cutting
_FIRST_THINKING = 8192  # tokens beyond the reply's own, for models that count their thinking against its limit
_MOST_THINKING = 32_768

Options = dict[str, dict[str, Any]]
"""The parts of a request that a server may refuse, by their names in `refusals.OPTIONS`."""


@dataclass(frozen=True)
class ServedModel:
    name: str
    context_size: int | None = None
    elsewhere: str = ""  # the address to which this server passes the model's requests


class ServerBackend(ABC):
    """A subclass speaks one API: it lists the models, names a request's options, and sends it."""

    def __init__(self, settings: LlmSettings, transport: Transport, adapter: Adapter | None, meter: Meter) -> None:
        hosted = bool(settings.service and settings.service.hosted)
        self.context_size = settings.context_size or _ASSUMED_CONTEXT
        self.concurrency = settings.concurrency
        self.free = False
        self._settings = settings
        self._transport = transport
        self._adapter = adapter
        self._meter = meter
        self._model = adapter.name if adapter else settings.model
        self._context_is_known = False
        self._learnt_context: int | None = None
        self._refused: frozenset[str] = frozenset()
        self._thinking = _FIRST_THINKING if hosted else 0
        self._longest_reply = math.inf

    @abstractmethod
    def models(self) -> list[ServedModel]:
        """The models that the server offers."""

    @abstractmethod
    def _options(self, request: Request, refused: frozenset[str]) -> Options: ...

    @abstractmethod
    def _send(self, request: Request, limit: int, options: Options) -> Reply: ...

    def connect(self) -> None:
        stated = self._find_model().context_size or listed_context(self._settings)
        sizes = list(filter(None, (self._settings.context_size, stated, self._learnt_context)))
        self.context_size = min(sizes, default=_ASSUMED_CONTEXT)
        self._context_is_known = bool(sizes)

    def check(self) -> None:
        """Asks for a word, since a list of models says nothing of credit, permissions or a deployment's name."""
        question = [{"role": "user", "content": "Reply with the word OK."}]
        try:
            self.generate(Request(question, 16, self._settings.temperature, logprobs=self._settings.logprobs))
        except ReplyError as error:
            raise EngineError(f"'{self._model}' does not answer. {error}") from None

    def count(self, messages: Sequence[Message]) -> int:
        return sum(8 + _estimate(each["content"]) for each in messages)

    def generate(self, request: Request) -> Reply:
        with self._transport.pace.turn():
            while True:
                reply = self._negotiate(request, limit := self._limit(request))
                if not (reply.cut_off and reply.thought and self._allow_more_thinking(request, limit)):
                    return reply

    def release(self) -> None:
        self._transport.close()

    def _find_model(self) -> ServedModel:
        """Servers other than vLLM offer base and adapter as one model, under the adapter's name."""
        served = self.models()
        if found := find_model(served, self._model):
            return found
        if self._adapter:
            raise EngineError(
                f"The server at {self._settings.url} does not serve the adapter '{self._adapter.name}': "
                "serve it under that name, or use the transformers backend."
            )
        raise self._no_such_model(served)

    def _no_such_model(self, served: Sequence[ServedModel]) -> EngineError:
        offered = ", ".join(each.name for each in served[:5]) or "none"
        return EngineError(
            f"The server at {self._settings.url} has no model '{self._settings.model}' (it has {offered}): "
            "choose another with `tagwright llm connect`."
        )

    def _limit(self, request: Request) -> int:
        """The reply's tokens, and as many for thinking as the context has left."""
        thinking = self._thinking
        if thinking and self._context_is_known:
            thinking = max(0, min(thinking, self.context_size - self.count(request.messages) - request.max_tokens))
        return int(min(request.max_tokens + thinking, self._longest_reply))

    def _allow_more_thinking(self, request: Request, limit: int) -> bool:
        """Whether the request is worth sending again. Later papers keep the room, so this is paid for once."""
        wanted = min(max(_FIRST_THINKING, 4 * (limit - request.max_tokens)), _MOST_THINKING)
        self._thinking = max(self._thinking, wanted)
        return self._limit(request) >= 2 * limit

    def _negotiate(self, request: Request, limit: int) -> Reply:
        """Sends the request, and again without what the server refuses."""
        refused = self._refused
        first_refusal: RefusedError | None = None
        while True:
            offered = self._options(request, refused)
            options = {name: offered[name] for name in OPTIONS if name in offered and name not in refused}
            try:
                reply = self._metered(request, limit, options)
                break
            except RefusedError as error:
                self._raise_if_final(error)
                first_refusal = first_refusal or error
                if (longest := error.stated_reply_limit) and longest < limit:
                    self._longest_reply = limit = longest
                elif dropped := error.options_to_drop(list(options)):
                    refused |= dropped
                elif error.status == 403:
                    raise EngineError(
                        f"The server at {self._settings.url} does not let this API key use '{self._model}' (403)."
                    ) from None
                else:
                    raise first_refusal from None
        # Remembered only now that a request has worked, so that one odd paper cannot strip the others' options.
        if learnt := refused - self._refused:
            self._refused |= learnt
            _log.info("The model server refused a request; going on without %s.", ", ".join(sorted(learnt)))
        return reply

    def _metered(self, request: Request, limit: int, options: Options) -> Reply:
        size = ServerBackend.count(self, request.messages)
        pace = self._transport.pace
        # A turn held while waiting for money would block the retry of the request that has the money.
        with self._meter.allowing(size, limit, before_waiting=pace.give_up):
            pace.take()
            try:
                reply = self._send(request, limit, options)
            except MALFORMED:
                raise ReplyError("The model server's reply is not a chat completion.") from None
            self._meter.record(reply.usage or Usage(size, _estimate(reply.text)))
        return reply

    def _raise_if_final(self, error: RefusedError) -> None:
        if error.too_long or error.crowded:  # crowded even after its retries, so it fills the context alone
            raise self._too_long(error.stated_context) from None
        if error.status == 404:
            raise EngineError(
                f"The server at {self._settings.url} cannot run '{self._model}': {error.reason}"
            ) from None

    def _too_long(self, context_size: int | None) -> PromptTooLongError:
        if context_size:
            self._learnt_context = self.context_size = min(self.context_size, context_size)
            self._context_is_known = True
        return PromptTooLongError(context_size)


def find_model(served: Sequence[ServedModel], name: str) -> ServedModel | None:
    return next((each for each in served if each.name in (name, f"{name}:latest", f"models/{name}")), None)


def with_thinking(text: str, thinking: str | None) -> str:
    """The reply with a think block, where the server took the thinking out. A reply that has its own keeps that."""
    if thinking and thinking.strip() and not text.lstrip().startswith("<think>"):
        text = f"<think>\n{thinking.strip()}\n</think>\n\n{text.lstrip()}"
    return text.encode(errors="replace").decode()


def _estimate(text: str) -> int:
    return math.ceil(len(text.encode(errors="replace")) / _BYTES_PER_TOKEN)
