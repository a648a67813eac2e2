"""What vLLM adds to OpenAI's API: exact token counts, LoRA adapters, and a constraint on the whole reply."""

import json
from collections.abc import Sequence
from typing import Any

from tagwright_core.engines.llm.apis.openai import OpenAiBackend
from tagwright_core.engines.llm.backend import ReplyError, Request
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.refusals import RefusedError
from tagwright_core.engines.llm.server import MALFORMED, Options, ServedModel, find_model
from tagwright_core.engines.llm.settings import Adapter
from tagwright_core.errors import EngineError


class VllmBackend(OpenAiBackend):
    _tokenizes = True

    def check(self) -> None:
        """vLLM lists a model only once it can run it."""

    def count(self, messages: Sequence[Message]) -> int:
        if self._tokenizes:
            try:
                body = {"model": self._model, "messages": list(messages)}
                return int(self._client.post(f"{self._client.root}/tokenize", body)["count"])
            except (ReplyError, *MALFORMED) as error:
                if isinstance(error, RefusedError) and error.status in (404, 405):
                    self._tokenizes = False
        return super().count(messages)

    def _find_model(self) -> ServedModel:
        self.free = self._tokenizes = True
        served = self.models()
        if (base := find_model(served, self._settings.model)) is None:
            raise self._no_such_model(served)
        if self._adapter and not find_model(served, self._adapter.name):
            self._load(self._adapter)
        return base

    def _load(self, adapter: Adapter) -> None:
        problem = f"The server at {self._settings.url} does not serve the adapter '{adapter.name}'"
        if adapter.path is None:
            raise EngineError(f"{problem}: serve it under that name, or use the transformers backend.")
        try:
            body = {"lora_name": adapter.name, "lora_path": str(adapter.path)}
            self._client.post(f"{self._client.api}/load_lora_adapter", body)
        except ReplyError as error:
            if not find_model(self.models(), adapter.name):  # someone else may have loaded it meanwhile
                raise EngineError(
                    f"{problem}: start vLLM with --enable-lora, a --max-lora-rank that covers it and "
                    f"VLLM_ALLOW_RUNTIME_LORA_UPDATING=1, where it can read {adapter.path}. {error}"
                ) from None

    def _options(self, request: Request, refused: frozenset[str]) -> Options:
        options = super()._options(request, refused)
        options.pop("reasoning_effort", None)
        if request.schema and not request.answer_only:
            tag = structural_tag(request.schema, request.evidence)
            options["structured_outputs"] = {"structured_outputs": {"structural_tag": tag}}
        return options

    def _allow_more_thinking(self, request: Request, limit: int) -> bool:
        """vLLM gives the thinking back, so the engine can go on from it."""
        return False


def structural_tag(schema: dict[str, Any], evidence: bool = False) -> str:
    """The reply's form as xgrammar takes it.

    The think block is optional because, with a reasoning parser on, vLLM applies the constraint only after it.
    """

    def block(name: str) -> dict[str, Any]:
        text = {"type": "any_text", "excludes": [f"</{name}>"]}
        return {
            "type": "optional",
            "content": {"type": "tag", "begin": f"<{name}>", "content": text, "end": f"</{name}>"},
        }

    blank = {"type": "regex", "pattern": r"[ \n]{0,4}"}
    json_part = {"type": "json_schema", "json_schema": schema}
    elements = [
        block("think"),
        {"type": "sequence", "elements": [blank, block("evidence"), blank]} if evidence else blank,
        {"type": "tag", "begin": "<answer>", "content": json_part, "end": "</answer>"},
    ]
    return json.dumps({"type": "structural_tag", "format": {"type": "sequence", "elements": elements}})
