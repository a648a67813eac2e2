"""A model behind vLLM or another OpenAI-compatible server."""

import json
import logging
import math
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from tagwright_core.engines.llm.backend import TOP_TOKENS, PromptTooLongError, Reply, ReplyError, Request, Token
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.transport import RefusedError, Transport
from tagwright_core.errors import EngineError

_log = logging.getLogger(__name__)

_ASSUMED_CONTEXT = 32_768
_BYTES_PER_TOKEN = 3.5  # English prose has about 4.5, so the estimate errs towards cutting
_TOO_LONG = re.compile(r"context (?:length|size|window)|prompt is too long|too many (?:input )?tokens", re.I)
_STATED_CONTEXT = re.compile(r"context (?:length is|size \()\s?(\d+) tokens")
_TOKEN_AT_LEAST = re.compile(r"[^\s\w]?[^\W\d]+|\d+|[^\s\w]+")
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, OverflowError)

# What a server may refuse, least valuable first, with the words by which an error points at it.
_OPTIONS = {
    "top_k": "top_k",
    "min_p": "min_p",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning_effort|think",
    "seed": "seed",
    "logprobs": "logprobs",
    "structured_outputs": "structur|grammar",
    "json_schema": "response_format|schema",
    "json_object": "response_format|json_object",
    "top_p": "top_p",
    "temperature": "temperature",
    "max_tokens": "max_(completion_)?tokens",
}


class ServerBackend:
    def __init__(self, settings: LlmSettings, api_key: str | None, adapter: Adapter | None) -> None:
        self.context_size = settings.context_size or _ASSUMED_CONTEXT
        self.concurrency = settings.concurrency
        self._settings = settings
        self._adapter = adapter
        self._model = adapter.name if adapter else settings.model
        self._vllm = settings.backend == "vllm"
        self._root = settings.url.removesuffix("/v1")
        self._api = f"{self._root}/v1" if self._vllm or not urlsplit(self._root).path else settings.url
        self._transport = Transport(settings, api_key)
        self._tokenizes = self._vllm
        self._context_is_known = False
        self._refused: frozenset[str] = frozenset()

    def connect(self) -> None:
        served = self._served()
        model = self._settings.model
        card = next((served[name] for name in (model, f"{model}:latest", f"models/{model}") if name in served), None)
        if self._adapter and not self._vllm:
            card = {}  # these servers offer base and adapter as one model, under the adapter's name
        if card is None:
            offered = ", ".join(list(served)[:5]) or "none"
            raise EngineError(
                f"The server at {self._settings.url} has no model '{model}' (it has {offered}): "
                "correct model under [llm]."
            )
        if self._adapter and not {self._model, f"{self._model}:latest"} & served.keys():
            self._load(self._adapter)
        sizes = [size for size in (self._settings.context_size, card.get("max_model_len")) if isinstance(size, int)]
        self.context_size = min(sizes, default=_ASSUMED_CONTEXT)
        self._context_is_known = bool(sizes)
        self._tokenizes = self._vllm

    def _served(self) -> dict[str, dict[str, Any]]:
        try:
            cards = self._transport.send(f"{self._api}/models", quick=True).json()["data"]
            return {str(card["id"]): card for card in cards or ()}
        except (ReplyError, *_MALFORMED):
            raise EngineError(
                f"{self._api}/models gives no list of models: url under [llm] must be an OpenAI-compatible server."
            ) from None

    def _load(self, adapter: Adapter) -> None:
        problem = f"The server at {self._settings.url} does not serve the adapter '{adapter.name}'"
        if not self._vllm or adapter.path is None:
            raise EngineError(f"{problem}: serve it under that name, or use the transformers backend.")
        try:
            body = {"lora_name": adapter.name, "lora_path": str(adapter.path)}
            self._transport.send(f"{self._api}/load_lora_adapter", body)
        except ReplyError as error:
            if adapter.name not in self._served():  # someone else may have loaded it meanwhile
                raise EngineError(
                    f"{problem}: start vLLM with --enable-lora, a --max-lora-rank that covers it and "
                    f"VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, where it can read {adapter.path}. {error}"
                ) from None

    def count(self, messages: Sequence[Message]) -> int:
        if self._tokenizes:
            try:
                body = {"model": self._model, "messages": list(messages)}
                return int(self._transport.send(f"{self._root}/tokenize", body).json()["count"])
            except (ReplyError, *_MALFORMED) as error:
                if isinstance(error, RefusedError) and error.status in (404, 405):
                    self._tokenizes = False
        return sum(8 + math.ceil(len(each["content"].encode(errors="replace")) / _BYTES_PER_TOKEN) for each in messages)

    def generate(self, request: Request) -> Reply:
        refused = self._refused
        first_refusal: RefusedError | None = None
        while True:
            body, options = self._body(request, refused)
            try:
                response = self._transport.send(f"{self._api}/chat/completions", body)
                break
            except RefusedError as error:
                self._raise_unless_option(error)
                first_refusal = first_refusal or error
                if not options:
                    raise first_refusal from None
                named = (option for option in options if re.search(_OPTIONS[option], error.reason, re.I))
                refused |= {next(named, options[0])}
        # Remembered only now that a request has worked, so that one odd paper cannot strip the others' options.
        if learnt := refused - self._refused:
            self._refused |= learnt
            _log.warning("The model server refused a request; going on without %s.", ", ".join(sorted(learnt)))
        try:
            data = response.json()
            self._notice_truncation(request, int((data.get("usage") or {}).get("prompt_tokens") or 0))
            return _reply(data["choices"][0])
        except _MALFORMED:
            raise ReplyError("The model server's reply is not a chat completion.") from None

    def release(self) -> None:
        self._transport.close()

    def _body(self, request: Request, refused: frozenset[str]) -> tuple[dict[str, Any], list[str]]:
        """The request's JSON, and the options in it that could still be given up."""
        values = {
            "temperature": request.temperature,
            "top_p": self._settings.top_p,
            "top_k": self._settings.top_k,
            "min_p": self._settings.min_p,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
        }
        parts: dict[str, dict[str, Any]] = {name: {name: value} for name, value in values.items() if value is not None}
        if request.logprobs:
            parts["logprobs"] = {"logprobs": True, "top_logprobs": TOP_TOKENS}
        if request.answer_only:
            parts["chat_template_kwargs"] = {"chat_template_kwargs": {"enable_thinking": False}}
            if not self._vllm:
                parts["reasoning_effort"] = {"reasoning_effort": "none"}
            if "json_schema" in refused:
                parts["json_object"] = {"response_format": {"type": "json_object"}}
            else:
                schema = {"name": "answer", "schema": request.schema, "strict": True}
                parts["json_schema"] = {"response_format": {"type": "json_schema", "json_schema": schema}}
        elif request.schema and self._vllm:
            parts["structured_outputs"] = {"structured_outputs": {"structural_tag": structural_tag(request.schema)}}
        options = [option for option in _OPTIONS if option in parts and option not in refused]
        body: dict[str, Any] = {"model": self._model, "messages": list(request.messages)}
        for option in options:
            body |= parts[option]
        if "max_tokens" in refused:
            body["max_completion_tokens"] = request.max_tokens
        return body, options

    def _raise_unless_option(self, error: RefusedError) -> None:
        if error.status == 413 or _TOO_LONG.search(error.reason):
            stated = _STATED_CONTEXT.search(error.reason)
            if stated:
                self.context_size = min(self.context_size, int(stated[1]))
            raise PromptTooLongError(int(stated[1]) if stated else None) from None
        if error.status == 404:
            raise EngineError(
                f"The server at {self._settings.url} cannot run '{self._model}': {error.reason}"
            ) from None
        if error.status not in (400, 422):
            raise error

    def _notice_truncation(self, request: Request, tokens_read: int) -> None:
        """Ollama cuts a long prompt and answers 200; only its count of the prompt's tokens tells."""
        if self._vllm or not tokens_read:
            return
        at_least = sum(len(_TOKEN_AT_LEAST.findall(message["content"])) for message in request.messages)
        if tokens_read < 0.9 * at_least:
            self.context_size = min(self.context_size, tokens_read)
            raise PromptTooLongError(tokens_read)
        # A slight cut shows only as a count that stops at a power of two. That may be chance, so it is not remembered.
        round_size = 2 ** round(math.log2(tokens_read))
        if not self._context_is_known and round_size >= 2048 and abs(tokens_read - round_size) <= 4:
            raise PromptTooLongError(tokens_read)


def structural_tag(schema: dict[str, Any]) -> str:
    """The think/answer form as xgrammar takes it.

    The think block is optional because, with a reasoning parser on, vLLM applies the constraint only after it.
    """
    reasoning = {"type": "any_text", "excludes": ["</think>"]}
    think = {"type": "tag", "begin": "<think>", "content": reasoning, "end": "</think>"}
    json_part = {"type": "json_schema", "json_schema": schema}
    elements = [
        {"type": "optional", "content": think},
        {"type": "regex", "pattern": r"[ \n]{0,4}"},
        {"type": "tag", "begin": "<answer>", "content": json_part, "end": "</answer>"},
    ]
    return json.dumps({"type": "structural_tag", "format": {"type": "sequence", "elements": elements}})


def _reply(choice: dict[str, Any]) -> Reply:
    message = choice["message"]
    text = message.get("content") or ""
    if reasoning := message.get("reasoning") or message.get("reasoning_content"):
        text = f"<think>\n{reasoning.strip()}\n</think>\n\n{text.lstrip()}"
    try:
        tokens = tuple(_token(each) for each in choice["logprobs"]["content"])
    except _MALFORMED:
        tokens = ()
    return Reply(text.encode(errors="replace").decode(), choice.get("finish_reason") == "length", tokens)


def _token(entry: dict[str, Any]) -> Token:
    rivals = [*(entry.get("top_logprobs") or ()), entry]
    # Ollama leaves out a log-probability of exactly 0.
    return Token(_bytes(entry), {_bytes(each): math.exp(min(0.0, each.get("logprob", 0.0))) for each in rivals})


def _bytes(entry: dict[str, Any]) -> bytes:
    return bytes(entry["bytes"]) if entry.get("bytes") else entry["token"].encode(errors="replace")
