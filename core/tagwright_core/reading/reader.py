"""Reading files through the cache and a pool of worker processes."""

import contextlib
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Self

from tagwright_core.errors import ReadError
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.reading.cache import Cache, decode, encode
from tagwright_core.reading.pipelines import layout_installed, reader_name, wants_layout
from tagwright_core.reading.process import Converted, Stopped, WorkerLost, WorkerProcess
from tagwright_core.reading.recent import Recent, stamp_of
from tagwright_core.reading.settings import ReadingSettings

_READ_AHEAD = 8  # papers per worker
_DEFAULTS = ReadingSettings()


class Reader:
    """Safe to share between threads. Workers start when first needed."""

    def __init__(self, cache_dir: Path, settings: ReadingSettings = _DEFAULTS) -> None:
        self._cache = Cache(Path(cache_dir))
        self._recent = Recent()
        self._settings = settings
        self._slots = threading.Semaphore(settings.workers)
        self._lock = threading.Lock()
        self._workers: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._closed = threading.Event()  # replaced at each close, so work begun before it can tell

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the workers. A read that someone is still waiting for starts over on a new one."""
        with self._lock:
            self._closed.set()
            workers, idle = self._workers, self._idle
            self._workers, self._idle, self._closed = set(), [], threading.Event()
            self._recent = Recent()
        for worker in workers:
            worker.kill()
        for worker in idle:
            worker.close()

    def read(self, path: Path, references: bool = False) -> Paper:
        """Raises ReadError if the file cannot be read. With `references`, a cached copy without them will not do."""
        while True:
            with contextlib.suppress(Stopped):
                return self._read(Path(path), [self._closed], references)

    def read_many(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Paper | ReadError]]:
        """Yields in the order given, and converts the next files while the caller works."""
        pending: deque[tuple[Path, Paper | Future[Paper]]] = deque()
        abandoned = threading.Event()
        pool = ThreadPoolExecutor(self._settings.workers, thread_name_prefix="reading")
        try:
            for path in paths:
                known = self._recent.get(file := Path(path))
                pending.append((path, known or pool.submit(self._read, file, [self._closed, abandoned])))
                if len(pending) > _READ_AHEAD * self._settings.workers:
                    yield self._outcome(*pending.popleft())
            while pending:
                yield self._outcome(*pending.popleft())
        finally:
            abandoned.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def earlier(self, digest: str, version: int) -> Paper | None:
        """What an earlier version made of the file with this hash, if the cache still holds it."""
        return self._cache.earlier(digest, reader_name(self._settings), version)

    def convert(self, path: Path) -> Converted:
        """Without the cache."""
        return self._convert(path, [self._closed])

    def _outcome(self, path: Path, future: Paper | Future[Paper]) -> tuple[Path, Paper | ReadError]:
        if isinstance(future, Paper):
            return path, future
        try:
            return path, self.read(path) if isinstance(future.exception(), Stopped) else future.result()
        except ReadError as error:
            return path, error

    def _read(self, path: Path, stops: list[threading.Event], references: bool = False) -> Paper:
        try:
            stamp, digest = stamp_of(path), self._fingerprint(path)
            paper = self._cache.load(digest, reader_name(self._settings), path.stem)
            if paper and not (references and paper.references is None):
                self._recent.keep(path, stamp, paper)
                return paper
            converted = self._convert(path, stops)
            paper = decode(converted.content, path.stem)
            # A file that was still being written must not be filed under its earlier hash.
            if converted.complete and self._fingerprint(path) == digest:
                self._cache.save(digest, reader_name(self._settings), converted.content)
                self._recent.keep(path, stamp, paper)
            return paper
        except ReadError as error:
            raise ReadError(" ".join(f"Cannot read {path.name}: {error}".split())) from None

    def _fingerprint(self, path: Path) -> str:
        try:
            if not path.is_file():
                raise ReadError("it is not a file." if path.exists() else "there is no such file.")
            if not (size := path.stat().st_size):
                raise ReadError("the file is empty. Download it again.")
            if size > (limit := self._settings.max_file_mb) * 2**20:
                raise ReadError(f"it is larger than {limit:g} MB. Raise max_file_mb under [reading] to read it.")
            return file_hash(path)
        except OSError as error:
            raise ReadError(f"{error.strerror or error}.") from None

    def _convert(self, path: Path, stops: list[threading.Event]) -> Converted:
        with self._slots:
            worker = self._take_worker(stops)
            try:
                return worker.convert(path, stops)
            except WorkerLost as error:
                if not (wants_layout(self._settings) and layout_installed()):
                    raise
                return self._by_rules(path, stops, str(error))
            finally:
                self._give_back(worker)

    def _by_rules(self, path: Path, stops: list[threading.Event], cause: str) -> Converted:
        """The rules need a fraction of the layout models' time and memory. Not cached, since a limit may be raised."""
        with contextlib.closing(WorkerProcess(self._settings.model_copy(update={"pipeline": "rules"}))) as worker:
            paper = decode(worker.convert(path, stops).content, "")
        warnings = (f"Read without layout models: with them {cause}", *paper.warnings)
        return Converted(encode(replace(paper, warnings=warnings)), complete=False)

    def _take_worker(self, stops: list[threading.Event]) -> WorkerProcess:
        with self._lock:
            if any(stop.is_set() for stop in stops):
                raise Stopped
            while self._idle:
                if (worker := self._idle.pop()).reusable():
                    return worker
                self._workers.discard(worker)
                worker.close()
            worker = WorkerProcess(self._settings)
            self._workers.add(worker)
            return worker

    def _give_back(self, worker: WorkerProcess) -> None:
        with self._lock:
            if worker in self._workers and worker.reusable():
                self._idle.append(worker)
                return
            self._workers.discard(worker)
        worker.close()
