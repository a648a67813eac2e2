"""Stand-ins for model providers, on loopback, each with the refusals that its docs, source or bug reports show.

    with OpenAi(reply=COMPLETION) as server:
        LlmEngine(server.settings(), server.key)

A reply is a text, an `HttpError`, or a function from the prompt to either. Those in `queue` are used first.
`chats` holds the body of every request for a reply, and `paid` those that were answered.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.mock_vllm import HttpError, tokenize
from tagwright_core.engines.llm import LlmSettings

KEY = "sk-not-a-real-key"


@dataclass
class StandIn:
    """OpenAI's chat completions, with nothing refused."""

    reply: object = ""
    model: str = "some-model"
    context: int = 200_000
    key: str | None = None
    thinking: int = 0  # hidden tokens before each reply, which count against its limit
    provider = None
    api = "/v1"
    owner = "system"

    def __post_init__(self):
        self.queue, self.chats, self.paid, self.headers = deque(), [], [], []
        self.down = False
        self.lock = threading.Lock()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.root = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.root + self.api
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def settings(self, **changes):
        named = {"provider": self.provider} if self.provider else {"backend": "openai"}
        return LlmSettings(**{**named, "url": self.url, "model": self.model, **changes})

    @property
    def papers(self):
        """The title of each paper that was paid for."""
        return [title for body in self.paid for title in re.findall("<paper>\n# (.*)", prompt_of(body))]

    def answer(self, method, path, headers, body):
        self.authorise(headers)
        if (method, path) == ("GET", f"{self.api}/models"):
            return {"object": "list", "data": [{"id": name, "owned_by": self.owner} for name in self.listed()]}
        if (method, path) == ("POST", f"{self.api}/chat/completions"):
            self.chats.append(body)
            self.validate(body, size_of(body), limit := body.get("max_completion_tokens") or body.get("max_tokens"))
            text, written, hidden, cut_off = self.write(body, limit)
            choice = {
                "message": {"role": "assistant", "content": text},
                "finish_reason": "length" if cut_off else "stop",
            }
            return {"model": self.model, "choices": [choice], "usage": self.usage(size_of(body), written, hidden)}
        raise HttpError(404, "Not Found")

    def authorise(self, headers):
        if self.key and headers.get("Authorization") != f"Bearer {self.key}":
            raise HttpError(401, f"Incorrect API key provided: {headers.get('Authorization')}")

    def listed(self):
        return [self.model]

    def validate(self, body, size, limit):
        if body["model"] != self.model:
            raise HttpError(404, f"The model `{body['model']}` does not exist or you do not have access to it.")

    def write(self, body, limit):
        """The text, its tokens, the hidden tokens, and whether the limit was reached."""
        reply = self.queue.popleft() if self.queue else self.reply
        reply = reply(prompt_of(body)) if callable(reply) else reply
        if isinstance(reply, HttpError):
            raise reply
        self.paid.append(body)
        whole = tokenize(reply)
        tokens = whole[: max(0, limit - self.thinking)]
        return "".join(tokens), len(tokens), min(self.thinking, limit), tokens != whole

    def usage(self, read, written, hidden):
        return {
            "prompt_tokens": read,
            "completion_tokens": written + hidden,
            "total_tokens": read + written + hidden,
            "completion_tokens_details": {"reasoning_tokens": hidden},
        }

    def error(self, failure):
        return {"error": {"message": failure.message, "type": "invalid_request_error", "code": None}}


@dataclass
class OpenAi(StandIn):
    """With a reasoning model, unless `reasons` is false."""

    model: str = "gpt-5-mini"
    key: str | None = KEY
    reasons: bool = True
    logprobs_status: int = 403
    tokens_a_minute: int = 1_000_000
    longest_reply: int = 128_000
    provider = "openai"

    def listed(self):
        return [self.model, "text-embedding-3-small", "gpt-4.1"]

    def validate(self, body, size, limit):
        super().validate(body, size, limit)
        for name in body.keys() & {"top_k", "min_p", "chat_template_kwargs"}:
            raise HttpError(400, f"Unknown parameter: '{name}'.")
        if self.reasons:
            if "logprobs" in body:
                raise HttpError(self.logprobs_status, "You are not allowed to request logprobs from this model")
            if "max_tokens" in body:
                raise HttpError(
                    400,
                    "Unsupported parameter: 'max_tokens' is not supported with this model. "
                    "Use 'max_completion_tokens' instead.",
                )
            if body.get("temperature", 1) != 1:
                raise HttpError(400, "Unsupported value: 'temperature' does not support 0.6 with this model.")
            if "top_p" in body:
                raise HttpError(400, "Unsupported parameter: 'top_p' is not supported with this model.")
        if limit > self.longest_reply:
            raise HttpError(
                400,
                f"max_tokens is too large: {limit}. This model supports at most {self.longest_reply} completion "
                f"tokens, whereas you provided {limit}.",
            )
        if size + limit > self.tokens_a_minute:
            raise HttpError(
                429,
                f"Request too large for {self.model} in organization org-x on tokens per min (TPM): Limit "
                f"{self.tokens_a_minute}, Requested {size + limit}. The input or output tokens must be reduced.",
            )


@dataclass
class Azure(OpenAi):
    """Requests name a deployment; the list of models and the replies name base models."""

    model: str = "our-lab"
    provider = "azure"
    api = "/openai/v1"

    def listed(self):
        return ["gpt-5-mini-2025-08-07", "gpt-4o"]

    def answer(self, method, path, headers, body):
        return super().answer(method, path, headers, body) | {"model": "gpt-5-mini-2025-08-07"}


@dataclass
class Gemini(StandIn):
    model: str = "gemini-2.5-flash"
    key: str | None = KEY
    provider = "gemini"
    api = "/v1beta/openai"

    def authorise(self, headers):
        if headers.get("Authorization") != f"Bearer {self.key}":
            raise HttpError(400, "API key not valid. Please pass a valid API key.")

    def listed(self):
        return [f"models/{self.model}"]

    def validate(self, body, size, limit):
        super().validate(body, size, limit)
        for name in body.keys() & {"top_k", "min_p", "seed", "logprobs", "chat_template_kwargs"}:
            raise HttpError(400, f'Invalid JSON payload received. Unknown name "{name}": Cannot find field.')

    def usage(self, read, written, hidden):
        return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written + hidden}

    def error(self, failure):
        return [{"error": {"code": failure.status, "message": failure.message}}]


@dataclass
class OpenRouter(StandIn):
    """States each reply's cost, and reports a failure behind it inside a 200."""

    model: str = "someone/unlisted-model"
    key: str | None = KEY
    provider = "openrouter"
    api = "/api/v1"

    def answer(self, method, path, headers, body):
        try:
            return super().answer(method, path, headers, body)
        except HttpError as failure:
            if failure.status not in (429, 502):
                raise
            return {"error": {"code": failure.status, "message": failure.message}}

    def usage(self, read, written, hidden):
        return super().usage(read, written, hidden) | {"cost": 0.25}


@dataclass
class Anthropic(StandIn):
    model: str = "claude-haiku-4-5"
    key: str | None = KEY
    provider = "anthropic"
    api = ""

    def answer(self, method, path, headers, body):
        if headers.get("x-api-key") != self.key and headers.get("Authorization") != f"Bearer {self.key}":
            raise HttpError(401, "invalid x-api-key")
        if not headers.get("anthropic-version"):
            raise HttpError(400, "anthropic-version: header is required")
        card = {"type": "model", "id": f"{self.model}-20251001", "max_input_tokens": self.context}
        if path == "/v1/models":
            return {"data": [card], "has_more": False}
        if path in (f"/v1/models/{self.model}", f"/v1/models/{card['id']}"):
            return card
        if path != "/v1/messages":
            raise HttpError(404, "Not found")
        self.chats.append(body)
        for name in body.keys() - {"model", "max_tokens", "system", "messages"}:
            raise HttpError(400, f"{name}: Extra inputs are not permitted")
        if any(message["role"] == "system" for message in body["messages"]):
            raise HttpError(400, 'messages: Unexpected role "system".')
        if (size := size_of(body)) > self.context:
            raise HttpError(400, f"prompt is too long: {size} tokens > {self.context} maximum")
        text, written, hidden, cut_off = self.write(body, body["max_tokens"])
        thinking = [{"type": "thinking", "thinking": "", "signature": "x"}] * bool(hidden)
        return {
            "type": "message",
            "model": card["id"],
            "content": [*thinking, {"type": "text", "text": text}],
            "stop_reason": "max_tokens" if cut_off else "end_turn",
            "usage": {"input_tokens": size, "output_tokens": written + hidden},
        }


@dataclass
class Ollama(StandIn):
    """Runs with 4,096 tokens unless its own API says otherwise, and cuts a longer prompt to half of its context."""

    model: str = "qwen3:8b"
    context: int = 40_960
    remote_host: str = ""
    provider = "ollama"
    owner = "library"

    def answer(self, method, path, headers, body):
        if path == "/api/version":
            return {"version": "0.31.0"}
        if path == "/api/tags":
            return {"models": [{"name": self.model, "remote_host": self.remote_host}]}
        if path == "/api/show":
            return {"model_info": {"qwen3.context_length": self.context}, "parameters": "top_k 20"}
        if path != "/api/chat":
            return super().answer(method, path, headers, body)
        self.chats.append(body)
        context, size = min(self.context, body["options"].get("num_ctx", 4096)), size_of(body)
        if size >= context and not body.get("truncate", True):
            raise HttpError(400, "the input length exceeds the context length")
        text, written, _, cut_off = self.write(body, body["options"]["num_predict"])
        return {
            "message": {"role": "assistant", "content": text},
            "done_reason": "length" if cut_off else "stop",
            "prompt_eval_count": size if size < context else context // 2,
            "eval_count": written,
        }

    def usage(self, read, written, hidden):
        return super().usage(read if read < 4096 else 2048, written, hidden)

    def error(self, failure):
        return {"error": failure.message}


@dataclass
class LmStudio(StandIn):
    """States the context of a model only once that is loaded."""

    context: int = 4096
    refusal: str = "Cannot truncate prompt with n_keep ({size}) >= n_ctx ({context})"
    loaded: bool = False
    provider = "lmstudio"
    owner = "organization_owner"

    def answer(self, method, path, headers, body):
        if path == "/api/v0/models":
            loaded = {"state": "loaded", "loaded_context_length": self.context} if self.loaded else {}
            return {"data": [{"id": self.model, "state": "not-loaded", "max_context_length": 131_072, **loaded}]}
        return super().answer(method, path, headers, body)

    def validate(self, body, size, limit):
        self.loaded = True
        if size >= self.context:
            raise HttpError(400, self.refusal.format(size=size, context=self.context))

    def error(self, failure):
        return {"error": failure.message}


@dataclass
class LlamaCpp(StandIn):
    """Each of its four slots claims the whole context, and requests fail when together they overfill it."""

    context: int = 4096
    provider = "llamacpp"
    owner = "llamacpp"
    _in_use = 0

    def answer(self, method, path, headers, body):
        if path == "/props":
            return {"default_generation_settings": {"n_ctx": self.context}, "total_slots": 4}
        size = size_of(body) if "messages" in body else 0
        with self.lock:
            self._in_use += size
        try:
            return super().answer(method, path, headers, body)
        finally:
            with self.lock:
                self._in_use -= size

    def validate(self, body, size, limit):
        if size >= self.context:
            raise HttpError(400, f"request ({size} tokens) exceeds the available context size ({self.context} tokens)")
        if self._in_use > self.context:
            raise HttpError(500, "Context size has been exceeded.")


def prompt_of(body):
    return "\n".join([body.get("system", ""), *(message["content"] for message in body["messages"])])


def size_of(body):
    return len(tokenize(prompt_of(body)))


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.stand_in
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length") or 0)) or "{}")
        if server.down:
            return  # the connection closes unanswered
        server.headers.append(self.headers)
        try:
            status, headers, payload = 200, {}, server.answer(self.command, self.path.split("?")[0], self.headers, body)
        except HttpError as failure:
            status, headers, payload = failure.status, failure.headers, server.error(failure)
        data = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_GET

    def log_message(self, *_):
        pass
