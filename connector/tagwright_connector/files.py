"""Gets at an attachment's file: on this disk through the local API, by download through the Web API."""

import hashlib
import os
import re
import shutil
import tempfile
import zipfile
from functools import lru_cache
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from urllib.parse import unquote, urlsplit

import httpx2

from tagwright_connector.connection import Connection
from tagwright_connector.errors import ZoteroError, ZoteroUnavailable
from tagwright_connector.items import Attachment
from tagwright_connector.main_text import SUFFIXES
from tagwright_connector.transport import TIMEOUT_SECONDS, Rejected

LARGEST_DOWNLOAD = 2**30


@lru_cache(maxsize=2**15)  # every pass asks about every file
def path_of_file_url(url: str, windows: bool = os.name == "nt") -> PurePath | None:
    parts = urlsplit(url.strip())
    if parts.scheme != "file":
        return None
    path = unquote(parts.path, errors="surrogateescape")
    if parts.netloc not in ("", "localhost"):
        path = f"//{parts.netloc}{path}"
    if not windows:
        return PurePosixPath(path)
    # A drive comes as /C:/..., and a network share as ///server/share/...
    return PureWindowsPath(re.sub(r"^/(?=[A-Za-z]:)|^/+(?=//)", "", path))


def version_on_disk(path: PurePath | None) -> str | None:
    if path is None:
        return None
    try:
        status = os.stat(path)  # noqa: PTH116 (making a Path costs more than the call)
    except (OSError, ValueError):
        return None
    return f"{status.st_size}-{status.st_mtime_ns}"


def locate(connection: Connection, key: str) -> PurePath | None:
    """Where the local Zotero expects the file, whether or not it is there."""
    try:
        return path_of_file_url(
            connection.ask(lambda call: call.get(f"{{library}}/items/{key}/file/view/url").text).body
        )
    except Rejected:
        return None


def fetch(connection: Connection, attachment: Attachment, cache_dir: Path) -> Path | None:
    if connection.local:
        path = locate(connection, attachment.key)
        return Path(path) if path and version_on_disk(path) and Path(path).is_file() else None
    if attachment.linked or attachment.file_version is None:
        return None
    name = hashlib.sha256(f"{attachment.key} {attachment.file_version}".encode()).hexdigest()[:32]
    target = cache_dir / (name + SUFFIXES.get(attachment.content_type, ""))
    try:
        return target if target.is_file() or _download(connection, attachment, target) else None
    except OSError as error:
        raise ZoteroError(f"Cannot save a file from Zotero in {cache_dir}: {error.strerror or error}.") from None


def _download(connection: Connection, attachment: Attachment, target: Path) -> bool:
    try:
        pointer = connection.ask(lambda call: call.get(f"{{library}}/items/{attachment.key}/file")).body.headers
    except Rejected:
        return False  # not in Zotero Storage: not uploaded yet, or kept on WebDAV
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        file = Path(folder) / "download"
        try:
            _stream(connection, pointer["Location"], file, attachment)
            if pointer.get("Zotero-File-Compressed") == "Yes":
                file = _unpack(file, attachment)
            elif (md5 := pointer.get("Zotero-File-MD5")) and md5 != _md5(file):
                raise ZoteroUnavailable(f"{attachment.filename!r} arrived damaged from Zotero. Try again later.")
        except (httpx2.HTTPError, httpx2.InvalidURL, KeyError, zipfile.BadZipFile):
            raise ZoteroUnavailable(f"{attachment.filename!r} could not be downloaded. Try again later.") from None
        file.replace(target)
    return True


def _stream(connection: Connection, url: str, file: Path, attachment: Attachment) -> None:
    # The storage host is not Zotero's API, so this request carries no key.
    request = connection.transport.http.stream("GET", url, timeout=TIMEOUT_SECONDS, follow_redirects=True)
    with request as response, file.open("wb") as output:
        response.raise_for_status()
        for chunk in response.iter_bytes():
            _refuse_if_huge(output.tell() + len(chunk), attachment)
            output.write(chunk)


def _unpack(archive: Path, attachment: Attachment) -> Path:
    """Snapshots are stored zipped, with their pictures and style sheets."""
    unpacked = archive.with_name("unpacked")
    with zipfile.ZipFile(archive) as files:
        if not files.infolist():
            raise zipfile.BadZipFile
        member = max(files.infolist(), key=lambda each: (each.filename == attachment.filename, each.file_size))
        _refuse_if_huge(member.file_size, attachment)
        with files.open(member) as source, unpacked.open("wb") as output:
            shutil.copyfileobj(source, output)
    return unpacked


def _refuse_if_huge(size: int, attachment: Attachment) -> None:
    if size > LARGEST_DOWNLOAD:
        raise ZoteroError(f"{attachment.filename!r} is over {LARGEST_DOWNLOAD // 2**20} MB. Attach a smaller copy.")


def _md5(file: Path) -> str:
    with file.open("rb") as source:
        return hashlib.file_digest(source, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
