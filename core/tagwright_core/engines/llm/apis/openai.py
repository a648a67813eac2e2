"""OpenAI's chat completions, which Azure, Gemini, OpenRouter, LM Studio and llama.cpp speak too."""

import math
import re
from typing import Any, cast
from urllib.parse import urlsplit

import openai

from tagwright_core.engines.llm.backend import TOP_TOKENS, PromptTooLongError, Reply, ReplyError, Request, Token
from tagwright_core.engines.llm.refusals import KeyRefusedError, RefusedError
from tagwright_core.engines.llm.server import MALFORMED, Options, ServedModel, ServerBackend, find_model, with_thinking
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter, Usage
from tagwright_core.engines.llm.transport import Transport
from tagwright_core.errors import EngineError

_TOKEN_AT_LEAST = re.compile(r"[^\s\w]?[^\W\d]+|\d+|[^\s\w]+")
_OWNERS = {"llamacpp": "llamacpp", "organization_owner": "lmstudio"}  # how these programs sign their list of models


class OpenAiClient:
    """The openai package, for its own routes and for those that other servers add."""

    def __init__(self, settings: LlmSettings, key: str | None) -> None:
        self.transport = Transport(settings, key, openai)
        self.root = settings.url.removesuffix("/v1")
        if settings.served_by == "azure":
            self.api = f"{self.root.removesuffix('/openai')}/openai/v1"
        elif settings.backend == "vllm" or not urlsplit(self.root).path:
            self.api = f"{self.root}/v1"
        else:
            self.api = settings.url
        # Without a key of ours the client would take one from the environment.
        self.sdk = openai.OpenAI(
            api_key=self.transport.key or "none", base_url=self.api, max_retries=0, http_client=self.transport.http
        )

    def get(self, url: str) -> Any:
        return self.transport.look_up(lambda timeout: self.sdk.get(url, cast_to=object, options={"timeout": timeout}))

    def post(self, url: str, body: dict[str, Any], *, quick: bool = False) -> Any:
        send = self.transport.look_up if quick else self.transport.ask
        return send(lambda timeout: self.sdk.post(url, body=body, cast_to=object, options={"timeout": timeout}))


class OpenAiBackend(ServerBackend):
    def __init__(self, settings: LlmSettings, key: str | None, adapter: Adapter | None, meter: Meter) -> None:
        self._client = OpenAiClient(settings, key)
        super().__init__(settings, self._client.transport, adapter, meter)
        self._provider: str | None = settings.served_by
        self._hosted = bool(settings.service and settings.service.hosted)
        self._usual_limit = "max_completion_tokens" if self._provider in ("openai", "azure") else "max_tokens"

    def models(self) -> list[ServedModel]:
        """Azure lists the models that could be deployed, under names that no request may use."""
        if self._provider == "azure":
            return []
        try:
            cards = self._client.get(f"{self._client.api}/models")["data"] or ()
            self._provider = self._provider or next((_OWNERS.get(card.get("owned_by")) for card in cards), None)
            cards = sorted(cards, key=lambda card: -(card.get("created") or 0)) if self._hosted else cards
            return [
                ServedModel(str(card["id"]).removeprefix("models/"), _size(card, "max_model_len", "context_length"))
                for card in cards
            ]
        except (KeyRefusedError, ReplyError, *MALFORMED) as error:
            if self._provider is None and self._settings.backend == "openai":
                return []  # many gateways have no such list, or keep it from the keys that they hand out
            if isinstance(error, KeyRefusedError):
                raise
            if isinstance(error, RefusedError) and (error.status == 422 or error.status >= 500):
                raise EngineError(f"{self._client.api}/models gives no list of models. {error}") from None
            raise EngineError(
                f"{self._client.api}/models gives no list of models: the address must be an OpenAI-compatible server's."
            ) from None

    def _find_model(self) -> ServedModel:
        """Only the programs that would answer with whatever model they have loaded are held to their list."""
        served = self.models()
        found = find_model(served, self._model)
        if self._provider not in _OWNERS.values():
            return found or (super()._find_model() if self._adapter else ServedModel(self._model))
        self.free = True
        if "concurrency" not in self._settings.model_fields_set:
            self.concurrency = 1  # their slots share one context
        name = (found or super()._find_model()).name
        return ServedModel(name, self._loaded_context(name))

    def _loaded_context(self, name: str) -> int | None:
        try:
            if self._provider == "llamacpp":
                return _size(self._client.get(f"{self._client.root}/props")["default_generation_settings"], "n_ctx")
            cards = self._client.get(f"{self._client.root}/api/v0/models")["data"]
            return next((_size(card, "loaded_context_length") for card in cards if card["id"] == name), None)
        except (ReplyError, *MALFORMED):
            return None

    def _options(self, request: Request, refused: frozenset[str]) -> Options:
        values: dict[str, Any] = {"temperature": request.temperature, "top_p": self._settings.top_p}
        if not self._hosted:
            values |= {"top_k": self._settings.top_k, "min_p": self._settings.min_p}
        if request.seed is not None:
            values["seed"] = request.seed
        options: Options = {name: {name: value} for name, value in values.items()} | {"max_tokens": {}}
        if request.logprobs and not (self._hosted and request.evidence):
            options["logprobs"] = {"logprobs": True, "top_logprobs": TOP_TOKENS}
        if request.answer_only:
            if not self._hosted:
                options["chat_template_kwargs"] = {"chat_template_kwargs": {"enable_thinking": False}}
            options["reasoning_effort"] = {"reasoning_effort": "none"}
            schema = {"name": "answer", "schema": request.schema, "strict": True}
            options["json_schema"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
            if "json_schema" in refused:
                options["json_object"] = {"response_format": {"type": "json_object"}}
        return options

    def _send(self, request: Request, limit: int, options: Options) -> Reply:
        # The limit has two names, and a server that refuses one takes the other.
        (other,) = {"max_tokens", "max_completion_tokens"} - {self._usual_limit}
        extra = {key: value for part in options.values() for key, value in part.items()}
        extra[self._usual_limit if "max_tokens" in options else other] = limit
        # As JSON, because building the client's objects for thousands of log-probabilities is slow.
        create = self._client.sdk.chat.completions.with_raw_response.create
        data = self._transport.ask(
            lambda timeout: create(
                model=self._model, messages=cast(Any, request.messages), extra_body=extra, timeout=timeout
            ).http_response.json()
        )
        return _reply(data)

    def generate(self, request: Request) -> Reply:
        reply = super().generate(request)
        if self._provider is None and not self.free and reply.usage and reply.usage.input_tokens:
            self._notice_truncation(request, reply.usage.input_tokens)
        return reply

    def _notice_truncation(self, request: Request, tokens_read: int) -> None:
        """A server may cut a long prompt and answer 200; only its count of the prompt's tokens tells."""
        at_least = sum(len(_TOKEN_AT_LEAST.findall(message["content"])) for message in request.messages)
        if tokens_read < 0.9 * at_least:
            raise self._too_long(tokens_read)
        # A slight cut shows only as a count that stops at a power of two. That may be chance, so it is not remembered.
        round_size = 2 ** round(math.log2(tokens_read))
        if not self._context_is_known and round_size >= 2048 and abs(tokens_read - round_size) <= 4:
            raise PromptTooLongError(tokens_read)


def _size(card: dict[str, Any], *keys: str) -> int | None:
    return next((size for key in keys if isinstance(size := card.get(key), int) and size > 0), None)


def _reply(data: dict[str, Any]) -> Reply:
    choice, counts = data["choices"][0], data.get("usage") or {}
    text = choice["message"].get("content") or ""
    thinking = choice["message"].get("reasoning") or choice["message"].get("reasoning_content")
    read, written = int(counts.get("prompt_tokens") or 0), int(counts.get("completion_tokens") or 0)
    # Gemini leaves its thinking out of the completion's count, but not out of the total or the bill.
    uncounted = max(0, int(counts.get("total_tokens") or 0) - read - written)
    hidden = uncounted or (counts.get("completion_tokens_details") or {}).get("reasoning_tokens")
    cached = min(read, int((counts.get("prompt_tokens_details") or {}).get("cached_tokens") or 0))
    cost = float(counts["cost"]) if isinstance(counts.get("cost"), int | float) else None
    return Reply(
        with_thinking(text, thinking),
        choice.get("finish_reason") == "length",
        tokens_of((choice.get("logprobs") or {}).get("content")),
        Usage(read, written + uncounted, cached, cost, str(data.get("model") or "")) if read else None,
        thought=bool(thinking or hidden or not text),
    )


def tokens_of(entries: Any) -> tuple[Token, ...]:
    """Reads a reply's log-probabilities. Without them, or with ones that make no sense, there are no tokens."""
    try:
        return tuple(map(_token, entries))
    except MALFORMED:
        return ()


def _token(entry: dict[str, Any]) -> Token:
    rivals = [*(entry.get("top_logprobs") or ()), entry]
    # Ollama leaves out a log-probability of exactly 0.
    return Token(_bytes(entry), {_bytes(each): math.exp(min(0.0, each.get("logprob", 0.0))) for each in rivals})


def _bytes(entry: dict[str, Any]) -> bytes:
    return bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode(errors="replace")
