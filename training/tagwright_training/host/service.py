"""Starting and stopping the host."""

import contextlib
import logging
import threading
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from waitress import wasyncore
from waitress.server import create_server

from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.reading import Reader, ReadingSettings
from tagwright_training.adapters import AdapterStore
from tagwright_training.errors import HostError, reporting_full_disk
from tagwright_training.hardware import unusable_gpu
from tagwright_training.host.access import host_token
from tagwright_training.host.app import LARGEST_UPLOAD, create_app
from tagwright_training.host.jobs import Jobs
from tagwright_training.host.serving import ModelServer
from tagwright_training.host.settings import HostSettings

_log = logging.getLogger(__name__)
_THREADS = 72  # each request to the model holds one, and status requests must still get through


class HostRunningError(HostError):
    """Another process is the host for this folder."""


class Host:
    """Serves from the moment it is made until `close`. All that it knows is in `folder`."""

    def __init__(self, folder: Path, settings: HostSettings, reading: ReadingSettings | None = None) -> None:
        folder = folder.resolve()
        self.token_file = folder / "token"
        self._stop = threading.Event()
        with reporting_full_disk(), contextlib.ExitStack() as stack:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            try:
                stack.enter_context(FileLock(folder / "lock", timeout=0, thread_local=False))
            except Timeout:
                raise HostRunningError(f"A host is already running on {folder}.") from None
            (folder / "url").unlink(missing_ok=True)
            token = host_token(folder)
            adapters = AdapterStore(folder / "adapters")
            reader = stack.enter_context(Reader(folder / "papers", reading or ReadingSettings()))
            self._server = ModelServer(folder, settings, adapters)
            jobs = Jobs(folder, self._server, adapters, reader)
            for step in (jobs.join, self._server.close, jobs.stop):  # run last to first
                stack.callback(step)
            self.url = self._listen(create_app(token, self._server, jobs, adapters, reader), settings, stack)
            save_atomically(folder / "url", self.url.encode())
            stack.callback((folder / "url").unlink, missing_ok=True)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def serve_forever(self) -> None:
        """Starts the model server ahead of the first request, and waits until interrupted."""
        with self:
            if problem := unusable_gpu():
                _log.warning("%s", problem)
            try:
                self._server.start()
            except TagwrightError as error:
                _log.warning("%s", error)
            while not self._stop.wait(1):
                pass

    def close(self) -> None:
        self._stack.close()

    def _listen(self, app: Any, settings: HostSettings, stack: contextlib.ExitStack) -> str:
        sockets: dict[int, Any] = {}
        try:
            web: Any = create_server(
                app,
                sockets,
                host=str(settings.address),
                port=settings.port,
                threads=_THREADS,
                connection_limit=4 * _THREADS,
                max_request_body_size=LARGEST_UPLOAD,
            )
        except OSError as error:
            raise HostError(
                f"The host cannot listen on {settings.address}, port {settings.port} ({error.strerror}): "
                "set another port under [host]."
            ) from None

        def serve() -> None:
            while not self._stop.is_set():
                wasyncore.loop(timeout=0.2, map=sockets, count=1)
            web.task_dispatcher.shutdown(timeout=1)
            wasyncore.close_all(sockets)

        thread = threading.Thread(target=serve, name="host", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(self._stop.set)
        address = f"[{settings.address}]" if settings.address.version == 6 else str(settings.address)
        return f"http://{'127.0.0.1' if address == '0.0.0.0' else address}:{web.effective_port}"
