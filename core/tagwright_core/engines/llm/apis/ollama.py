"""Ollama's own API. Its OpenAI routes cannot set the context, and cut a longer prompt without a word."""

import re
from contextlib import closing
from dataclasses import replace
from typing import Any

from tagwright_core.engines.llm.apis.openai import OpenAiClient, tokens_of
from tagwright_core.engines.llm.backend import TOP_TOKENS, Reply, ReplyError, Request
from tagwright_core.engines.llm.server import MALFORMED, Options, ServedModel, ServerBackend, with_thinking
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter, Usage
from tagwright_core.errors import EngineError

_USUAL_CONTEXT = 24_576  # holds most papers whole, in under 4 GB for an 8B model


def is_ollama(settings: LlmSettings, key: str | None) -> bool:
    client = OpenAiClient(settings, key)
    with closing(client.transport):
        try:
            return "version" in client.get(f"{client.root}/api/version") and "models" in client.get(_tags(client))
        except (ReplyError, EngineError, *MALFORMED):
            return False


def _tags(client: OpenAiClient) -> str:
    return f"{client.root}/api/tags"


class OllamaBackend(ServerBackend):
    def __init__(self, settings: LlmSettings, key: str | None, adapter: Adapter | None, meter: Meter) -> None:
        self._client = OpenAiClient(settings, key)
        super().__init__(settings, self._client.transport, adapter, meter)
        if "concurrency" not in settings.model_fields_set:
            self.concurrency = 1  # it answers one at a time, and the others would time out in its queue

    def models(self) -> list[ServedModel]:
        try:
            cards = self._client.get(_tags(self._client))["models"] or ()
            return [ServedModel(str(card["name"]), elsewhere=card.get("remote_host") or "") for card in cards]
        except (ReplyError, *MALFORMED):
            raise EngineError(f"What answers at {self._settings.url} is not Ollama: correct the address.") from None

    def _find_model(self) -> ServedModel:
        found = super()._find_model()
        self.free = not found.elsewhere
        try:
            shown = self._client.post(f"{self._client.root}/api/show", {"model": found.name}, quick=True)
            longest = [size for key, size in (shown.get("model_info") or {}).items() if key.endswith(".context_length")]
            own = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters") or "", re.M)
        except (ReplyError, *MALFORMED):
            longest, own = [], None
        wanted = self._settings.context_size or (int(own[1]) if own else _USUAL_CONTEXT)
        return replace(found, context_size=min([wanted, *longest]))

    def _options(self, request: Request, refused: frozenset[str]) -> Options:
        options: Options = {}
        if request.logprobs:
            options["logprobs"] = {"logprobs": True, "top_logprobs": TOP_TOKENS}
        if request.answer_only or request.evidence:  # thinking takes minutes on a laptop, and the reasons come anyway
            options["reasoning_effort"] = {"think": False}
        if request.answer_only:
            options["json_schema"] = {"format": request.schema}
        return options

    def _send(self, request: Request, limit: int, options: Options) -> Reply:
        sampling: dict[str, Any] = self._settings.model_dump(include={"top_p", "top_k", "min_p"})
        sampling |= {"temperature": request.temperature, "num_predict": limit, "num_ctx": self.context_size}
        if request.seed is not None:
            sampling["seed"] = request.seed
        body: dict[str, Any] = {"model": self._model, "messages": list(request.messages), "options": sampling}
        body |= {"stream": False, "truncate": False}
        body |= {key: value for part in options.values() for key, value in part.items()}
        data = self._client.post(f"{self._client.root}/api/chat", body)
        message, read = data["message"], int(data.get("prompt_eval_count") or 0)
        return Reply(
            with_thinking(message.get("content") or "", message.get("thinking")),
            data.get("done_reason") == "length",
            tokens_of(data.get("logprobs")),
            Usage(read, int(data.get("eval_count") or 0)) if read else None,
            thought=bool(message.get("thinking")),
        )
