"""Child processes that can be ended with all that they started, even after their parent has crashed."""

import contextlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from tagwright_core.files import save_atomically

_PARENT = "TAGWRIGHT_PARENT"
_GRACE_SECONDS = 15


class Child:
    """Its output goes to `log`, and its id is kept beside that for `end_leftovers`."""

    def __init__(self, command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None) -> None:
        log.parent.mkdir(parents=True, exist_ok=True)
        self.log = log
        self._record = log.with_suffix(".pid")
        # torch and vLLM open sockets of their own, by default on a public interface.
        private = {"GLOO_SOCKET_IFNAME": _loopback(), "NCCL_SOCKET_IFNAME": _loopback(), "VLLM_HOST_IP": "127.0.0.1"}
        quiet = {"HF_HUB_DISABLE_TELEMETRY": "1", "VLLM_NO_USAGE_STATS": "1", "DO_NOT_TRACK": "1"}
        # FlashInfer's sampler is compiled at first use, with an nvcc and a ninja that most machines lack.
        portable = {"VLLM_USE_FLASHINFER_SAMPLER": "0"}
        variables = {**private, **portable, **os.environ, **quiet, _PARENT: str(os.getpid()), **(environment or {})}
        with log.open("wb") as output:
            self._process = psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=variables)
        try:
            save_atomically(self._record, json.dumps([self._process.pid, self._process.create_time()]).encode())
        except OSError:
            self.end()
            raise

    @property
    def exit_code(self) -> int | None:
        code: int | None = self._process.poll()
        return code

    def end(self) -> None:
        if self.exit_code is None:
            _end_tree(self._process)
        self._record.unlink(missing_ok=True)


def end_leftovers(folder: Path) -> None:
    """Ends the children of a parent that crashed. The start time tells them from a later process with the same id."""
    for record in folder.glob("*.pid"):
        with contextlib.suppress(psutil.Error, ValueError):
            pid, started = json.loads(record.read_bytes())
            if (process := psutil.Process(pid)).create_time() == started:
                _end_tree(process)
        record.unlink(missing_ok=True)


def exit_with_parent() -> None:
    """For a child to call, so that it never holds the GPU for a parent that is gone."""
    parent = psutil.Process(int(os.environ[_PARENT]))

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _end_tree(root: psutil.Process) -> None:
    family = [root]
    with contextlib.suppress(psutil.NoSuchProcess):
        family += root.children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                end(process)
        _, family = psutil.wait_procs(family, timeout=_GRACE_SECONDS)


def _loopback() -> str:
    interfaces = psutil.net_if_addrs().items()
    return next((name for name, addresses in interfaces if any(a.address == "127.0.0.1" for a in addresses)), "lo")
