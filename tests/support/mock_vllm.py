"""A stand-in for vLLM 0.30's server, on loopback, with scripted replies.

    with MockVllm(reply='<think>…</think><answer>{"design": "RCT"}</answer>') as server:
        LlmEngine(LlmSettings(url=server.url, model=server.model))

A reply is a text, a `Scripted`, an `HttpError`, or a function from the request's JSON to one of these.
Replies in `server.queue` are used first, once each. `server.chats` holds the chat requests that arrived.
A token is a word or a mark with the space before it.

vLLM cannot write a reply that breaks the request's structural tag or JSON schema. A script that does gets a 500, and
fails its test when the server closes. To test a wayward reply, play a server that `ignores_constraints`.
"""

import json
import math
import re
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.constraints import UnknownConstraint, allows, constraint_of

_TOKEN = re.compile(r"</?think>|\s*\w+|\s*[^\w\s<]|\s+|<")
_CONSTRAINTS = {"json", "regex", "choice", "grammar", "json_object", "structural_tag"}
_RANGES = {
    "temperature": lambda value: 0 <= value <= 2,
    "top_p": lambda value: 0 < value <= 1,
    "max_tokens": lambda value: value >= 1,
    "max_completion_tokens": lambda value: value >= 1,
    "seed": lambda value: -(2**63) <= value < 2**63,
}
_END = "<|im_end|>"


def tokenize(text):
    return _TOKEN.findall(text)


@dataclass
class Scripted:
    text: str
    # For the last token spelt so: its probability and its rivals', as in {"RCT": {"RCT": 0.7, "cohort": 0.3}}.
    chances: dict = field(default_factory=dict)


@dataclass
class HttpError(Exception):
    status: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class MockVllm:
    reply: object = ""
    model: str = "Qwen/Qwen3-8B"
    max_model_len: int = 32_768
    api_key: str | None = None
    latency: float = 0.0  # seconds for each chat completion
    reasoning_parser: bool = False
    lora_updating: bool = True
    max_lora_rank: int = 32
    # The ways in which other OpenAI-compatible servers differ.
    vllm_routes: bool = True  # /tokenize, LoRA loading, structured_outputs, and max_model_len in the list of models
    gives_logprobs: bool = True
    truncates: bool = False  # cuts a long prompt and answers 200
    refuses: tuple = ()  # parameters, or response_format types, that get a 400
    ignores_constraints: bool = False
    engine_died: bool = False  # the server outlives its engine for a while, and fails every request

    def __post_init__(self):
        self.queue = deque()
        self.chats = []
        self.paths = []
        self.impossible = []  # scripted replies that broke their constraint
        self.adapters = {}  # name: path
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.impossible, f"vLLM could not have written this under its constraint: {self.impossible[0]!r}"

    def answer(self, method, path, body):
        self.paths.append(path)
        if self.engine_died and path in ("/health", "/v1/chat/completions"):
            raise HttpError(503 if path == "/health" else 500, "EngineCore encountered an issue.")
        routes = {("GET", "/v1/models"): self._models, ("POST", "/v1/chat/completions"): self._chat}
        if self.vllm_routes:
            routes |= {("GET", "/health"): lambda _: "", ("POST", "/tokenize"): self._tokenize}
            if self.lora_updating:
                routes["POST", "/v1/load_lora_adapter"] = self._load
                routes["POST", "/v1/unload_lora_adapter"] = self._unload
        if (method, path) not in routes:
            raise HttpError(404, "Not Found")
        return routes[method, path](body)

    def _models(self, _):
        base = {"id": self.model, "object": "model", "root": self.model, "parent": None}
        if self.vllm_routes:
            base["max_model_len"] = self.max_model_len
        adapters = [
            {"id": name, "object": "model", "root": path, "parent": self.model, "max_model_len": None}
            for name, path in self.adapters.items()
        ]
        return {"object": "list", "data": [base, *adapters]}

    def _load(self, body):
        name, path = body["lora_name"], body["lora_path"]
        if name in self.adapters and not body.get("load_inplace"):
            raise HttpError(400, f"The lora adapter '{name}' has already been loaded.")
        if not (config := Path(path) / "adapter_config.json").is_file():
            raise HttpError(404, f"Loading lora {name} failed: No adapter found for {path}")
        if (rank := json.loads(config.read_text()).get("r", 8)) > self.max_lora_rank:
            raise HttpError(500, f"LoRA rank {rank} is greater than max_lora_rank {self.max_lora_rank}.")
        self.adapters[name] = path
        return f"Success: LoRA adapter '{name}' added successfully."

    def _unload(self, body):
        if self.adapters.pop(name := body["lora_name"], None) is None:
            raise HttpError(404, f"The lora adapter '{name}' cannot be found.")
        return f"Success: LoRA adapter '{name}' removed successfully."

    def _count(self, body):
        if body.get("model") not in (None, self.model, *self.adapters):
            raise HttpError(404, f"The model `{body['model']}` does not exist.")
        if "prompt" in body:
            return len(tokenize(body["prompt"]))
        return 3 + sum(5 + len(tokenize(message["content"])) for message in body["messages"])

    def _tokenize(self, body):
        count = self._count(body)
        return {"count": count, "max_model_len": self.max_model_len, "tokens": [0] * count, "token_strs": None}

    def _validate(self, body):
        for name in self.refuses:
            if name in body:
                raise HttpError(400, f"Unrecognized request argument supplied: {name}")
            if name == body.get("response_format", {}).get("type"):
                raise HttpError(400, f"response_format of type {name} is not supported")
        if not 0 <= (body.get("top_logprobs") or 0) <= 20:
            raise HttpError(400, "Requested sample logprobs is greater than max allowed: 20")
        if body.get("top_logprobs") and not body.get("logprobs"):
            raise HttpError(400, "when using `top_logprobs`, `logprobs` must be set to true.")
        for name, within in _RANGES.items():
            if body.get(name) is not None and not within(body[name]):
                raise HttpError(400, f"{name} is out of range, got {body[name]}. (parameter={name})")
        if not body["messages"]:
            raise HttpError(400, "Cannot apply chat template to an empty conversation.")
        if self.vllm_routes and (constraint := body.get("structured_outputs")) is not None:
            formats = body.get("response_format", {}).get("type", "text") != "text"
            if len(_CONSTRAINTS & constraint.keys()) + formats != 1:
                raise HttpError(400, "You can only use one kind of structured outputs constraint.")
            if not isinstance(constraint.get("structural_tag", ""), str):
                raise HttpError(400, "Invalid structural tag specification.")

    def _chat(self, body):
        with self._lock:
            self.chats.append(body)
        count = self._count(body)
        self._validate(body)
        limit = body.get("max_completion_tokens") or body.get("max_tokens") or 0
        if self.truncates:
            count = min(count, self.max_model_len)
        elif self.vllm_routes and limit > self.max_model_len:
            raise HttpError(
                400,
                f"max_tokens={limit} cannot be greater than max_model_len=max_total_tokens={self.max_model_len}. "
                "Please request fewer output tokens.",
            )
        elif count + limit > self.max_model_len:
            raise HttpError(
                400,
                f"This model's maximum context length is {self.max_model_len} tokens. However, you requested "
                f"{limit} output tokens and your prompt contains at least {self.max_model_len - limit + 1} input "
                f"tokens, for a total of at least {self.max_model_len + 1} tokens.",
            )
        scripted = self._scripted(body)
        whole = tokenize(scripted.text)
        tokens = whole[: limit or None]
        self._enforce(body, scripted.text, cut_off=tokens != whole)
        choice = {
            "index": 0,
            "message": self._message("".join(tokens)),
            "finish_reason": "stop" if tokens == whole else "length",
            "logprobs": None,
        }
        if self.gives_logprobs and body.get("logprobs"):
            # vLLM lists the closing token too, though the text leaves it out.
            listed = [*tokens, _END] if self.vllm_routes and tokens == whole else tokens
            choice["logprobs"] = {"content": _logprobs(listed, scripted.chances, body.get("top_logprobs") or 0)}
        usage = {"prompt_tokens": count, "completion_tokens": len(tokens), "total_tokens": count + len(tokens)}
        return {"object": "chat.completion", "model": body.get("model"), "choices": [choice], "usage": usage}

    def _enforce(self, body, text, cut_off):
        if self.ignores_constraints:
            return
        if self.reasoning_parser and body.get("chat_template_kwargs", {}).get("enable_thinking", True):
            # The constraint begins only once the thinking has ended.
            if "</think>" not in text:
                return
            held = text.partition("</think>")[2]
        else:
            held = text
        try:
            constraint = constraint_of(body if self.vllm_routes else {**body, "structured_outputs": None})
            if constraint is None or allows(constraint, held, cut_off):
                return
        except UnknownConstraint as error:
            raise HttpError(400, f"Invalid structured outputs specification: {error}") from None
        self.impossible.append(text)
        raise HttpError(500, "The scripted reply breaks the request's constraint.")

    def _scripted(self, body):
        with self._lock:
            reply = self.queue.popleft() if self.queue else self.reply
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            if self.latency:
                time.sleep(self.latency)
            reply = reply(body) if callable(reply) else reply
        finally:
            with self._lock:
                self._at_once -= 1
        if isinstance(reply, HttpError):
            raise reply
        return reply if isinstance(reply, Scripted) else Scripted(reply)

    def _message(self, text):
        if not (self.reasoning_parser and text.startswith("<think>")):
            return {"role": "assistant", "content": text, "reasoning": None}
        reasoning, _, content = text.removeprefix("<think>").partition("</think>")
        return {"role": "assistant", "content": content or None, "reasoning": reasoning}


def _logprobs(tokens, chances, top):
    def entry(token, chance):
        return {"token": token, "logprob": math.log(chance), "bytes": list(token.encode())}

    last = {token: position for position, token in enumerate(tokens)}
    content = []
    for position, token in enumerate(tokens):
        rivals = chances[token] if token in chances and last[token] == position else {token: 1.0}
        best = sorted(rivals.items(), key=lambda pair: -pair[1])[:top]
        # Where a constraint leaves few tokens, vLLM fills the list with forbidden ones.
        forbidden = [{**entry(f"<|reserved_{n}|>", 1), "logprob": -9999.0} for n in range(top - len(best))]
        content.append({**entry(token, rivals[token]), "top_logprobs": [*(entry(*pair) for pair in best), *forbidden]})
    return content


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # a client that timed out is no fault
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        mock = self.server.mock
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        guarded = mock.api_key and self.path.startswith("/v1")  # as in vLLM, /tokenize is open
        if guarded and self.headers.get("Authorization") != f"Bearer {mock.api_key}":
            return self._send(401, {"error": "Unauthorized"})
        try:
            return self._send(200, mock.answer(self.command, self.path, body))
        except HttpError as error:
            details = {"message": error.message, "type": "Error", "param": None, "code": error.status}
            return self._send(error.status, {"error": details}, error.headers)

    do_POST = do_GET

    def _send(self, status, payload, headers=None):
        data = (payload if isinstance(payload, str) else json.dumps(payload)).encode()
        kind = "text/plain" if isinstance(payload, str) else "application/json"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
