"""Papers that were read lately. Every refresh reads the whole review again, and need not open its files for that."""

import threading
import time
from pathlib import Path

from tagwright_core.paper import Paper

_MOST_CHARACTERS = 15_000_000  # with their word boxes about 90 MB, or 400 papers
_SETTLED = 2  # seconds, after which no file system gives a further change the same time

Stamp = tuple[int, ...]


def stamp_of(path: Path) -> Stamp | None:
    """What tells that a file is as it was; None if it cannot be told."""
    try:
        stat = path.stat()
    except OSError:
        return None
    settled = time.time() - max(stat.st_mtime, stat.st_ctime) > _SETTLED
    return (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) if settled else None


class Recent:
    """Once full it takes no more: a refresh goes through the papers in turn, and would find none that made room."""

    def __init__(self) -> None:
        self._papers: dict[Path, tuple[Stamp, Paper]] = {}
        self._characters = 0
        self._lock = threading.Lock()

    def get(self, path: Path) -> Paper | None:
        found = self._papers.get(path)
        return found[1] if found and found[0] == stamp_of(path) else None

    def keep(self, path: Path, stamp: Stamp | None, paper: Paper) -> None:
        """`stamp` is from before the file was read."""
        with self._lock:
            if stamp and self._characters < _MOST_CHARACTERS:
                replaced = self._papers.get(path)
                self._papers[path] = stamp, paper
                self._characters += _length(paper) - (_length(replaced[1]) if replaced else 0)


def _length(paper: Paper) -> int:
    return sum(len(part.text) for part in paper.parts(appendices=True))
