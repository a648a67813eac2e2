"""Stands in for vLLM where it is absent: the few routes that the host uses, on transformers, a request at a time."""

import json
import math
import os
import sys
import threading
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, request

from tagwright_core.engines.llm import Adapter, LlmSettings
from tagwright_core.engines.llm.backend import Backend, PromptTooLongError, Reply, Request
from tagwright_core.errors import TagwrightError
from tagwright_training.host.access import refusal, require_token
from tagwright_training.processes import exit_with_parent


class _Models:
    """Holds one model at a time, the base or one with an adapter."""

    def __init__(self, settings: LlmSettings) -> None:
        self.lock = threading.Lock()
        self.adapters: dict[str, Adapter | None] = {settings.model: None}
        self._settings = settings
        self._held: tuple[str, Backend] | None = None

    def backend(self, name: str) -> Backend:
        from tagwright_core.engines.llm.local import LocalBackend

        if not self._held or self._held[0] != name:
            if self._held:
                self._held[1].release()
            self._held = name, LocalBackend(self._settings, self.adapters[name])
        self._held[1].connect()
        return self._held[1]


def create_app(model: str, context_size: int, key: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    require_token(app, key)
    models = _Models(LlmSettings(backend="transformers", model=model, context_size=context_size))

    @app.get("/health")
    @app.get("/v1/models")
    def listing() -> Any:
        return {"data": [{"id": name, "max_model_len": context_size} for name in list(models.adapters)]}

    @app.post("/v1/load_lora_adapter")
    def load() -> Any:
        name = request.get_json()["lora_name"]
        with models.lock:
            models.adapters[name] = Adapter(name, Path(request.get_json()["lora_path"]))
            models.backend(name)
        return {}

    @app.post("/tokenize")
    def tokenize() -> Any:
        body = request.get_json()
        with models.lock:
            return {"count": models.backend(body["model"]).count(body["messages"]), "max_model_len": context_size}

    @app.post("/v1/chat/completions")
    def chat() -> Any:
        body = request.get_json()
        with models.lock:
            return {"choices": [_choice(models.backend(body["model"]).generate(_request(body)))]}

    @app.errorhandler(TagwrightError)
    def failed(error: TagwrightError) -> Any:
        if isinstance(error, PromptTooLongError):
            return refusal(400, f"This model's maximum context length is {context_size} tokens.")
        return refusal(500, str(error))

    return app


def _request(body: dict[str, Any]) -> Request:
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    answer_only = schema is not None
    if tag := body.get("structured_outputs", {}).get("structural_tag"):
        schema = json.loads(tag)["format"]["elements"][-1]["content"]["json_schema"]
    return Request(
        body["messages"],
        body.get("max_tokens", 512),
        body.get("temperature", 1.0),
        body.get("seed"),
        schema,
        answer_only,
        body.get("logprobs", False),
    )


def _choice(reply: Reply) -> dict[str, Any]:
    def entry(text: bytes, chance: float) -> dict[str, Any]:
        return {"token": text.decode(errors="replace"), "bytes": list(text), "logprob": math.log(max(chance, 1e-300))}

    tokens = [
        {
            **entry(token.text, token.chances[token.text]),
            "top_logprobs": [entry(*each) for each in token.chances.items()],
        }
        for token in reply.tokens
    ]
    return {
        "message": {"role": "assistant", "content": reply.text},
        "finish_reason": "length" if reply.cut_off else "stop",
        "logprobs": {"content": tokens},
    }


if __name__ == "__main__":
    exit_with_parent()
    model, port, context_size = sys.argv[1:]
    waitress.serve(create_app(model, int(context_size), os.environ["VLLM_API_KEY"]), host="127.0.0.1", port=int(port))
