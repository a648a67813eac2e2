"""Anthropic's Messages API, which takes no sampling settings and gives no log-probabilities."""

from typing import Any, cast

import anthropic

from tagwright_core.engines.llm.backend import Reply, ReplyError, Request
from tagwright_core.engines.llm.server import MALFORMED, Options, ServedModel, ServerBackend, with_thinking
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter, Usage
from tagwright_core.engines.llm.transport import Transport
from tagwright_core.errors import EngineError


class AnthropicBackend(ServerBackend):
    def __init__(self, settings: LlmSettings, key: str | None, adapter: Adapter | None, meter: Meter) -> None:
        super().__init__(settings, transport := Transport(settings, key, anthropic), adapter, meter)
        # Without a key of ours the client would take one from the environment.
        self._sdk = anthropic.Anthropic(
            api_key=transport.key or "none",
            base_url=settings.url.removesuffix("/v1"),
            max_retries=0,
            http_client=transport.http,
        )

    def models(self) -> list[ServedModel]:
        try:
            page = self._transport.look_up(lambda timeout: self._sdk.models.list(limit=1000, timeout=timeout))
            return [ServedModel(card.id, card.max_input_tokens) for card in page.data]
        except (ReplyError, *MALFORMED):
            raise EngineError(f"What answers at {self._settings.url} is not Anthropic's API.") from None

    def _find_model(self) -> ServedModel:
        """The list has dated names only, so a name without its date is looked up."""
        try:
            card = self._transport.look_up(lambda timeout: self._sdk.models.retrieve(self._model, timeout=timeout))
            return ServedModel(card.id, card.max_input_tokens)
        except (ReplyError, *MALFORMED):
            return super()._find_model()

    def _options(self, request: Request, refused: frozenset[str]) -> Options:
        return {}

    def _send(self, request: Request, limit: int, options: Options) -> Reply:
        system = "\n\n".join(each["content"] for each in request.messages if each["role"] == "system")
        turns = cast(Any, [each for each in request.messages if each["role"] != "system"])
        message = self._transport.ask(
            lambda timeout: self._sdk.messages.create(
                model=self._model, max_tokens=limit, system=system or anthropic.omit, messages=turns, timeout=timeout
            )
        )
        thoughts = [block.thinking for block in message.content if block.type == "thinking"]
        text = "".join(block.text for block in message.content if block.type == "text")
        cached = message.usage.cache_read_input_tokens or 0
        return Reply(
            with_thinking(text, "\n".join(thoughts)),
            message.stop_reason in ("max_tokens", "model_context_window_exceeded"),
            usage=Usage(message.usage.input_tokens + cached, message.usage.output_tokens, cached, model=message.model),
            thought=bool(thoughts),
        )
