"""One worker process, seen from the process that started it."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from tagwright_core.errors import ReadError
from tagwright_core.reading.settings import ReadingSettings

_WATCH_SECONDS = 0.1


class Stopped(Exception):
    """Nobody wants this conversion any more."""


class WorkerLost(ReadError):
    """The worker crashed on a file, or was ended for passing a limit."""


class Converted(NamedTuple):
    content: bytes
    complete: bool  # False if installing something would give more, so that it is not cached
    by_layout: bool = False


class WorkerProcess:
    """Converts one file at a time. Not multiprocessing, which would import the caller's script again."""

    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings
        self._killed = False
        self._models_mb = 0.0  # what the worker holds for as long as it lives
        self._breach: str | None = None
        command = [sys.executable, "-P", "-m", "tagwright_core.reading.worker", str(os.getpid())]
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join(entry for entry in sys.path if entry),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self._process = psutil.Popen(
            [*command, settings.model_dump_json()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
        )

    def convert(self, path: Path, stops: list[threading.Event]) -> Converted:
        done = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(done, stops), name="reading-limits", daemon=True)
        watcher.start()
        try:
            reply = self._exchange(path)
        except (OSError, ValueError, EOFError):
            self.kill()
            if any(stop.is_set() for stop in stops):
                raise Stopped from None
            raise WorkerLost(self._breach or "the reader crashed on it. The file may be damaged.") from None
        except BaseException:
            self.kill()  # its reply would be taken for the next file's
            raise
        finally:
            done.set()
            watcher.join()
        if isinstance(reply, str):
            raise ReadError(reply)
        if reply.by_layout and not self._models_mb:
            self._models_mb = _megabytes([self._process])
        return reply

    def reusable(self) -> bool:
        """Memory left over from earlier files must not count against the next one, but models are worth keeping."""
        if self._killed or self._process.poll() is not None:
            return False
        return _megabytes([self._process]) < (self._models_mb + self._settings.memory_limit_mb) / 2

    def kill(self) -> None:
        self._killed = True
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                pipe.close()

    def _exchange(self, path: Path) -> Converted | str:
        self._process.stdin.write(json.dumps(str(path.absolute())).encode() + b"\n")
        self._process.stdin.flush()
        header = json.loads(self._process.stdout.readline())
        if "error" in header:
            return str(header["error"])
        if len(content := self._process.stdout.read(header["size"])) < header["size"]:
            raise EOFError
        return Converted(content, header["complete"], header["by_layout"])

    def _watch(self, done: threading.Event, stops: list[threading.Event]) -> None:
        seconds, megabytes = self._settings.time_limit_seconds, self._settings.memory_limit_mb
        deadline = time.monotonic() + seconds
        family: list[psutil.Process] = [self._process]
        listed = time.monotonic()
        while not done.wait(min(_WATCH_SECONDS, seconds)):
            if time.monotonic() > listed + 1:  # finding tesseract means going through all the machine's processes
                family, listed = self._family(), time.monotonic()
            if time.monotonic() > deadline:
                self._breach = f"it took longer than {seconds:g} seconds. Raise time_limit_seconds under [reading]."
            elif _megabytes(family) > megabytes:
                self._breach = f"it needs more than {megabytes} MB of memory. Raise memory_limit_mb under [reading]."
            if self._breach or any(stop.is_set() for stop in stops):
                self.kill()
                return

    def _family(self) -> list[psutil.Process]:
        try:
            return [*self._process.children(recursive=True), self._process]
        except psutil.Error:
            return [self._process]


def _megabytes(processes: list[psutil.Process]) -> float:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20
