"""Supervising the model server, and lending its GPU to the trainer."""

import secrets
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import httpx2

from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_training.adapters import AdapterStore
from tagwright_training.errors import AdapterError, HostAwayError, HostError, short_of_memory
from tagwright_training.hardware import has_vllm, require_training_libraries
from tagwright_training.host.settings import HostSettings
from tagwright_training.hub import context_length
from tagwright_training.processes import Child, end_leftovers

State = Literal["idle", "starting", "serving", "training"]
_REPLY_SECONDS = 1800
_RETRY_SECONDS = 30  # without the pause every waiting request would repeat a failed start


class ModelServer:
    """vLLM or our own server, as a child on a private loopback port. It starts on demand, and again after a crash."""

    def __init__(self, folder: Path, settings: HostSettings, adapters: AdapterStore) -> None:
        self.settings = settings
        self.uses_vllm = bool(settings.vllm_command) or has_vllm()
        self._log = folder / "model-server.log"
        self._crash_log = folder / "model-server-crash.log"
        self._adapters = adapters
        self._key = secrets.token_urlsafe(32)
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        self._http = httpx2.Client(
            headers={"Authorization": f"Bearer {self._key}"}, timeout=_REPLY_SECONDS, limits=limits, trust_env=False
        )
        self._child: Child | None = None
        self._url = ""
        self._loaded: set[str] = set()
        self._failure = (0.0, "")
        self._changing = threading.Lock()  # held to start or end the child, or to load an adapter
        self._turns = threading.Condition()
        self._users = 0
        self._lent = self._closed = False
        end_leftovers(folder)

    @cached_property
    def context_size(self) -> int:
        return min(self.settings.context_size, context_length(self.settings.base_model))

    @property
    def state(self) -> State:
        if self._lent:
            return "training"
        child = self._child
        return "idle" if not child or child.exit_code is not None else "serving" if self._url else "starting"

    def require_free(self) -> None:
        if self._lent:
            raise HostAwayError("The host is training, and answers again when it has finished.")
        if self._closed:
            raise HostAwayError("The host is shutting down.")

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keeps the GPU from being lent meanwhile."""
        with self._turns:
            self.require_free()
            self._users += 1
        try:
            yield
        finally:
            with self._turns:
                self._users -= 1
                self._turns.notify_all()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Lets the requests under way finish, then ends the server: only that frees all of its memory."""
        with self._turns:
            self._lent = True
            self._turns.wait_for(lambda: not self._users or self._closed)
        try:
            self._end()
            yield
        finally:
            self._lent = False

    def forward(self, path: str, body: dict[str, Any]) -> httpx2.Response:
        with self.turn():
            url = self._ready(body["model"])
            try:
                reply = self._http.post(url + path, json=body)
                # When its engine has died, vLLM lingers and answers 500, as if each paper were at fault.
                if not reply.is_server_error or self._http.get(f"{url}/health").is_success:
                    return reply
            except httpx2.TimeoutException:
                raise HostAwayError(f"The model server gave no reply in {_REPLY_SECONDS} s; see {self._log}.") from None
            except httpx2.RequestError:
                pass
            with self._changing:
                if self._url == url:  # or another request has seen to it
                    self._clear_crash()
            raise self._stopped()

    @contextmanager
    def base_engine(self) -> Iterator[LlmEngine]:
        model = self.settings.base_model
        with self.turn():
            engine = LlmEngine(LlmSettings(url=self._ready(model), model=model, timeout=_REPLY_SECONDS), self._key)
            try:
                yield engine
            finally:
                engine.release()

    def start(self) -> None:
        with self.turn():
            self._ready(self.settings.base_model)

    def close(self) -> None:
        with self._turns:
            self._closed = True
            self._turns.notify_all()
        self._end()

    def _ready(self, model: str) -> str:
        with self._changing:
            if self._closed:
                raise HostAwayError("The host is shutting down.")
            if self._child and self._child.exit_code is not None and self._url:
                self._clear_crash()
            if not self._url:
                self._start()
            if model != self.settings.base_model and model not in self._loaded:
                self._load(model)
            return self._url

    def _clear_crash(self) -> None:
        """Ends what is left of the server, and keeps its log from being overwritten by the next."""
        if self._child:
            self._child.end()
            with suppress(OSError):
                self._log.replace(self._crash_log)
        self._child, self._url = None, ""

    def _stopped(self) -> HostAwayError:
        return HostAwayError(f"The model server stopped, and will be restarted; see {self._crash_log} on the host.")

    def _start(self) -> None:
        when, reason = self._failure
        if reason and time.monotonic() < when + _RETRY_SECONDS:
            raise HostError(reason)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self._url, self._loaded = "", set()
        environment = {"VLLM_API_KEY": self._key, "VLLM_ALLOW_RUNTIME_LORA_UPDATING": "1", "VLLM_SERVER_DEV_MODE": "0"}
        try:
            self._child = child = Child(self._command(port), self._log, environment)
        except FileNotFoundError as error:
            raise HostError(f"The model server cannot be run ({error.filename}): correct vllm_command.") from None
        url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + self.settings.start_seconds
        while child.exit_code is None and not self._closed and time.monotonic() < deadline:
            try:
                if self._http.get(f"{url}/health", timeout=5).is_success:
                    child.note_descendants()
                    self._url = url
                    return
            except httpx2.RequestError:
                pass
            child.note_descendants()
            time.sleep(0.2)
        child.end()
        self._failure = (time.monotonic(), self._why_not_started())
        raise HostError(self._failure[1])

    def _command(self, port: int) -> list[str]:
        settings = self.settings
        if not self.uses_vllm:
            require_training_libraries()
            program = [sys.executable, "-m", "tagwright_training.host.transformers_server"]
            return [*program, settings.base_model, str(port), str(self.context_size)]
        return [
            *(settings.vllm_command or (sys.executable, "-m", "vllm.entrypoints.cli.main")),
            *("serve", settings.base_model),
            *settings.vllm_options,  # of an option given twice vLLM takes the last, so the host's own hold
            *("--host", "127.0.0.1", "--port", str(port)),  # without --host, vLLM listens on every interface
            *("--enable-lora", "--max-loras", "2", "--max-lora-rank", str(settings.max_lora_rank)),
            *("--max-model-len", str(self.context_size), "--gpu-memory-utilization", str(settings.gpu_memory)),
        ]

    def _why_not_started(self) -> str:
        if short_of_memory(self._log.read_text(encoding="utf-8", errors="replace")):
            return "The model server ran out of memory: lower context_size under [host], or use a smaller base model."
        return f"The model server did not start; see {self._log} on the host."

    def _load(self, version_id: str) -> None:
        version = self._adapters.get(version_id)
        version.require_fit(self.settings.base_model)
        version.verify()
        try:
            body = {"lora_name": version.id, "lora_path": str(version.folder)}
            reply = self._http.post(f"{self._url}/v1/load_lora_adapter", json=body)
        except httpx2.RequestError:
            self._clear_crash()
            raise self._stopped() from None
        if not reply.is_success:
            reason = " ".join(reply.text.split())[:200]
            raise AdapterError(f"The model server refused adapter {version.id} ({reason}). The current model stays.")
        self._loaded.add(version.id)

    def _end(self) -> None:
        with self._changing:
            if self._child:
                self._child.end()
            self._child, self._url, self._failure = None, "", (0.0, "")
