"""Reading and embedding a backlog on Dask workers.

They only fill this machine's cache. Whatever they do not deliver, the usual path then does here, so a cluster that is
away or broken costs time and never changes a result.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.settings import QuickSettings
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.reading import Reader, ReadingSettings
from tagwright_core.reading.cache import READER_VERSION, Cache
from tagwright_core.reading.pipelines import reader_name, wants_layout

K = TypeVar("K")


class ClusterSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    scheduler: str = Field(default="", pattern=r"^$|^(tcp|tls)://\S+:\d+$")
    min_papers: int = Field(default=8, ge=1)
    batch: int = Field(default=128, ge=1)
    patience_seconds: float = Field(default=300, gt=0)


class Cluster:
    """Raises TagwrightError if it cannot be reached. Close it after use."""

    def __init__(self, settings: ClusterSettings, cache_dir: Path) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise TagwrightError('A scheduler under [cluster] needs `pip install "tagwright[cluster]"`.') from None
        self._settings, self._cache_dir = settings, cache_dir
        try:
            self._client = Client(settings.scheduler, timeout=min(10, settings.patience_seconds), set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise TagwrightError(f"The Dask scheduler at {settings.scheduler} cannot be reached ({error}).") from error

    def close(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=5)

    def threads(self) -> int:
        return sum(self._client.nthreads().values())

    def read(self, paths: Iterable[Path], settings: ReadingSettings) -> int:
        """Returns the number of files that were read there."""
        papers, name = Cache(self._cache_dir), reader_name(settings)
        # Left to itself, a worker that has the layout models would read otherwise than this machine.
        alike = settings if wants_layout(settings) else settings.model_copy(update={"pipeline": "rules"})

        def tasks() -> Iterator[tuple[tuple[Path, str], tuple[Any, ...]]]:
            for path in paths:
                with suppress(OSError):  # the local reader says what is wrong
                    if path.stat().st_size <= settings.max_file_mb * 2**20:
                        digest = file_hash(path)
                        if papers.load(digest, name, "") is None:
                            yield (path, digest), (path.read_bytes(), path.suffix, alike, (name, READER_VERSION))

        delivered = 0
        for (path, digest), content in self._map(_read, tasks()):
            with suppress(OSError):
                if content and file_hash(path) == digest:  # it may have been half written
                    papers.save(digest, name, content)
                    delivered += 1
        return delivered

    def embed(self, papers: Iterable[Paper], appendices: bool, settings: QuickSettings) -> int:
        """Returns the number of groups of texts that were embedded there."""
        from tagwright_core.engines.quick.index import texts_to_embed

        encoder = Encoder(self._cache_dir, settings)
        groups = dict.fromkeys(tuple(texts) for paper in papers for texts in texts_to_embed(paper, appendices))
        tasks = ((texts, (texts, settings, encoder.identity)) for texts in groups if not encoder.has(texts))
        delivered = 0
        for texts, vectors in self._map(_embed, tasks):
            encoder.keep(texts, vectors)
            delivered += 1
        return delivered

    def _map(self, work: Callable[..., Any], tasks: Iterator[tuple[K, tuple[Any, ...]]]) -> Iterator[tuple[K, Any]]:
        """In the order of finishing. Arguments travel inside the task, so it can be redone when a worker is lost."""
        executor = self._client.get_executor(pure=False)
        running: dict[Future[Any], K] = {}
        while True:
            try:
                for key, arguments in islice(tasks, max(0, max(4, 2 * self.threads()) - len(running))):
                    running[executor.submit(work, *arguments)] = key
                if not running:
                    return
                if not (finished := wait(running, self._settings.patience_seconds, FIRST_COMPLETED).done):
                    raise TimeoutError(f"nothing came back in {self._settings.patience_seconds:g} seconds")
                results = [(running.pop(future), future.result()) for future in finished]
            except Exception as error:  # a worker's own errors come through too
                cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
                raise TagwrightError(f"The cluster at {self._settings.scheduler} failed: {cause}.") from error
            yield from results


def _read(content: bytes, suffix: str, settings: ReadingSettings, wanted: tuple[str, int]) -> bytes | None:
    if (reader_name(settings), READER_VERSION) != wanted:
        raise TagwrightError("its workers need the same release and extras of Tagwright as this machine")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / f"paper{suffix}").write_bytes(content)
        try:
            converted = _reader(settings).convert(path)
        except ReadError:
            return None
    return converted.content if converted.complete else None


def _embed(texts: Sequence[str], settings: QuickSettings, wanted: str) -> Floats:
    if (encoder := _encoder(settings)).identity != wanted:
        raise TagwrightError(f"its workers have another copy of the model '{settings.model}' than this machine")
    return encoder.compute(texts)


@cache
def _reader(settings: ReadingSettings) -> Reader:
    # Dask decides how many run at once. Neither this nor the encoder touches its cache folder.
    return Reader(Path(), settings.model_copy(update={"workers": 64}))


@cache
def _encoder(settings: QuickSettings) -> Encoder:
    return Encoder(Path(), settings.model_copy(update={"threads": 1}))
