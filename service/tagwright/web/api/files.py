"""Files that go in and out through the API.

An upload waits in the state folder under the digest of its name and content. A preview and the request that confirms
it name that digest, so both read the same bytes.
"""

import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated

from pydantic import BaseModel, Field

from tagwright.errors import NotFound, StorageError
from tagwright.home import Home
from tagwright_core.errors import TagwrightError
from tagwright_core.sheets.grids import LARGEST_FILE
from tagwright_core.sheets.writing import file_part

LARGEST_UPLOAD = LARGEST_FILE
KEPT_HOURS = 24
UploadId = Annotated[str, Field(pattern="^[0-9a-f]{32}$", description="The `id` that `POST /uploads` gave.")]
_PLACE = re.compile(r"[/\\]+uploads[/\\]+[0-9a-f]{32}[/\\]+")


class Upload(BaseModel):
    id: str
    name: str
    size: int


@dataclass(frozen=True)
class Download:
    """What a route returns to send a file."""

    name: str
    content: IO[bytes]
    notes: Sequence[str] = ()  # for the person who asked for it


def keep_upload(home: Home, name: str, stream: IO[bytes]) -> Upload:
    name = file_part(name)
    name = f"{Path(name).stem[:50]}{Path(name).suffix[:10]}"  # within 255 bytes in any alphabet
    try:
        _folder(home).mkdir(exist_ok=True)
        _forget_old_uploads(home)
        with tempfile.TemporaryDirectory(dir=_folder(home)) as arriving:
            path = Path(arriving) / name
            with path.open("w+b") as file:
                shutil.copyfileobj(stream, file)
                size = file.tell()
                file.seek(0)
                digest = hashlib.file_digest(file, lambda: hashlib.sha256(name.encode())).hexdigest()[:32]
            if not size:
                raise TagwrightError(f"{name} is empty.")
            (_folder(home) / digest).mkdir(exist_ok=True)
            path.replace(_folder(home) / digest / name)
    except OSError as error:
        raise StorageError(f"{name} cannot be kept in {home.folder}: {error.strerror}.") from error
    return Upload(id=digest, name=name, size=size)


@contextmanager
def uploaded(home: Home, upload_id: str) -> Iterator[Path]:
    """The uploaded file. An error raised meanwhile calls it by its name, and not by the place where it waits."""
    if (path := next((_folder(home) / upload_id).glob("*"), None)) is None:
        raise NotFound(f"An uploaded file is kept for {KEPT_HOURS} hours, and this one is gone. Choose it again.")
    try:
        yield path
    except TagwrightError as error:
        error.args = (by_name(home, str(error)),)
        raise


def by_name(home: Home, message: str) -> str:
    """The message without the folders of uploaded files."""
    return re.sub(re.escape(str(home.folder)) + _PLACE.pattern, "", message)


def download(name: str, write: Callable[[Path], object]) -> Download:
    """What `write` saves at the path that it is given; as a zip file, if it puts more files beside that one.

    If it returns a list, those are the notes.
    """
    content = tempfile.TemporaryFile()  # noqa: SIM115 (closed once it has been sent)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "files" / file_part(name)
        path.parent.mkdir()
        notes = write(path)
        if list(path.parent.iterdir()) != [path]:
            path = Path(shutil.make_archive(str(Path(scratch) / path.stem), "zip", path.parent))
        with path.open("rb") as file:
            shutil.copyfileobj(file, content)
    content.seek(0)
    return Download(path.name, content, notes if isinstance(notes, list) else ())


def _folder(home: Home) -> Path:
    return home.folder / "uploads"


def _forget_old_uploads(home: Home) -> None:
    for each in _folder(home).iterdir():
        with suppress(OSError):  # it may be another upload's, which has just arrived
            if each.stat().st_mtime < time.time() - KEPT_HOURS * 3600:
                shutil.rmtree(each)
