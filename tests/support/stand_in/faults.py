"""Trouble that is waiting for a request."""

import re
from dataclasses import dataclass


@dataclass
class _Fault:
    kind: str
    effect: object
    times: int
    method: str | None  # an HTTP method, "write" for any write, or None for any request
    path: str  # a regular expression, searched for in the path


class Faults:
    def __init__(self):
        self._waiting = []
        self._races = []

    def add(self, kind, effect, times, method, path):
        if times > 0:
            self._waiting.append(_Fault(kind, effect, times, method, path))

    def add_race(self, callback):
        self._races.append(callback)

    def clear(self):
        self._waiting.clear()
        self._races.clear()

    def take(self, kind, request, is_write):
        """The effect of the oldest fault of this kind that matches, or None."""
        methods = (None, request.method, "write") if is_write else (None, request.method)
        for fault in self._waiting:
            if fault.kind == kind and fault.method in methods and re.search(fault.path, request.path):
                fault.times -= 1
                if not fault.times:
                    self._waiting.remove(fault)
                return fault.effect
        return None

    def run_race(self):
        if self._races:
            self._races.pop(0)()
