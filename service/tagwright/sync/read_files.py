"""Reading files on the configured host, and on this machine while the host cannot."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from tagwright.workspace import Workspace
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.reading.cache import Cache, encode

logger = logging.getLogger(__name__)


def read_files(workspace: Workspace, paths: Sequence[Path]) -> Iterator[tuple[Path, Paper | ReadError]]:
    """Yields each file's text or error, in the order given."""
    settings = workspace.config.training
    if not (settings.host and settings.read_on_host):
        yield from workspace.reader.read_many(paths) if paths else ()
        return
    cache, host_answers = _host_cache(workspace), True

    def on_host(path: Path) -> Paper | None:
        nonlocal host_answers
        try:
            digest = file_hash(path)
        except OSError:
            return None  # the local reader says what is wrong with it
        known = cache.load(digest, "host", path.stem)
        # A warning can mean that the host ran out of time, and another try may get the whole text.
        if not host_answers or (known and not known.warnings):
            return known
        try:
            paper = workspace.engines.language.host.trainer().read(path)
        except ReadError:
            raise
        except TagwrightError as error:
            logger.warning("%s Files are read on this machine meanwhile.", error)
            host_answers = False
            return known
        cache.save(digest, "host", encode(paper))
        return paper

    for path in paths:
        try:
            yield path, on_host(path) or workspace.reader.read(path)
        except ReadError as error:
            yield path, error


def read_earlier(workspace: Workspace, path: Path, version: int) -> list[Paper]:
    """What the caches still hold of this very file from an earlier version of the reader."""
    try:
        digest = file_hash(path)
    except OSError:
        return []
    found = workspace.reader.earlier(digest, version), _host_cache(workspace).earlier(digest, "host", version)
    return [paper for paper in found if paper]


def _host_cache(workspace: Workspace) -> Cache:
    return Cache(workspace.home.cache / "read-on-host")
