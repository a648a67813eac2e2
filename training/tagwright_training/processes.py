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
        self._family: list[psutil.Process] = [self._process]
        try:
            self._save_record()
        except OSError:
            self.end()
            raise

    @property
    def exit_code(self) -> int | None:
        code: int | None = self._process.poll()
        return code

    def note_descendants(self) -> None:
        """Lets `end` find them should the child die first. vLLM's engine outlives a killed server, on the GPU."""
        with contextlib.suppress(psutil.Error, OSError):
            if new := [each for each in self._process.children(recursive=True) if each not in self._family]:
                self._family += new
                self._save_record()

    def end(self) -> None:
        _end_trees(self._family if self.exit_code is None else self._family[1:])
        self._record.unlink(missing_ok=True)

    def _save_record(self) -> None:
        ids_and_starts = [fact for each in self._family for fact in (each.pid, each.create_time())]
        save_atomically(self._record, json.dumps(ids_and_starts).encode())


def end_leftovers(folder: Path) -> None:
    """Ends the children of a parent that crashed. The start time tells them from a later process with the same id."""
    for record in folder.glob("*.pid"):
        with contextlib.suppress(ValueError):
            facts = json.loads(record.read_bytes())
            for pid, started in zip(facts[::2], facts[1::2], strict=True):
                with contextlib.suppress(psutil.Error):
                    if (process := psutil.Process(pid)).create_time() == started:
                        _end_trees([process])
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


def _end_trees(roots: Sequence[psutil.Process]) -> None:
    family = [root for root in roots if root.is_running()]
    for root in roots:
        with contextlib.suppress(psutil.NoSuchProcess):
            family += [each for each in root.children(recursive=True) if each not in family]
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                end(process)
        _, family = psutil.wait_procs(family, timeout=_GRACE_SECONDS)


def _loopback() -> str:
    interfaces = psutil.net_if_addrs().items()
    return next((name for name, addresses in interfaces if any(a.address == "127.0.0.1" for a in addresses)), "lo")
