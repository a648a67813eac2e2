"""The state as one zip file, and back. Secrets and caches stay out of it."""

import math
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import Timeout

from tagwright.config import load_config
from tagwright.errors import Conflict
from tagwright.home import Home
from tagwright.store import reviews, verdicts
from tagwright.store.database import Database
from tagwright.store.llm_log import LlmLog
from tagwright.sync.ownership import take_over
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError


@dataclass(frozen=True)
class Contents:
    reviews: list[str]
    verdicts: int

    def __str__(self) -> str:
        return f"{counted(len(self.reviews), 'review')} and {counted(self.verdicts, 'verdict')}"


@dataclass(frozen=True)
class Restored(Contents):
    earlier_state: Path | None
    unused_config: Path | None


def backup_name() -> str:
    return time.strftime("tagwright-%Y-%m-%d-%H%M%S.zip")


def back_up(home: Home, target: Path) -> Contents:
    """Writes the backup, which appears only once it is whole. Safe while the service runs."""
    if not home.database.exists():
        raise TagwrightError(f"There is nothing to back up in {home.folder}.")
    if target.exists():
        raise Conflict(f"{target} is there already; choose another name.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".backup-") as folder:
        copy, archive_path = Home(Path(folder)), Path(folder) / "backup.zip"
        with closing(Database(home.database, upgrade=False)) as db:
            db.copy_to(copy.database)
        with closing(Database(copy.database)) as db:
            contents = _contents(db, home.database)
        with zipfile.ZipFile(archive_path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.write(copy.database, copy.database.name)
            if home.llm_log.exists():
                LlmLog(copy.llm_log).merge(LlmLog(home.llm_log))
                archive.write(copy.llm_log, copy.llm_log.name)
            for path in (home.config, *sorted(home.models.rglob("*"))):
                name = path.relative_to(home.folder)
                if path.is_file() and not any(part.startswith(".") for part in name.parts):  # those are half written
                    archive.write(path, name.as_posix())
        archive_path.chmod(0o600)
        archive_path.replace(target)
    return contents


def restore(home: Home, source: Path) -> Restored:
    """Puts the backup in place of the present state. Nothing moves until it has been opened and checked."""
    with _alone(home), tempfile.TemporaryDirectory(dir=home.folder, prefix=".restore-") as folder:
        unpacked = Home(Path(folder))
        _unpack(source, unpacked)
        try:
            load_config(unpacked.config)
            with closing(Database(unpacked.database)) as db:
                contents = _contents(db, unpacked.database)
                for review in reviews.every(db):
                    if review.library:  # Zotero has moved on since, partly by our own writes
                        take_over(db, review.id)
            LlmLog(home.llm_log).merge(LlmLog(unpacked.llm_log))  # what was paid for since stays paid for
        except TagwrightError as error:
            raise TagwrightError(f"{source} cannot be restored: {str(error).replace(folder, '.')}") from error
        aside, spare_config = _move_aside(home), _restore_config(unpacked.config, home)
        for part in (unpacked.models, unpacked.database):
            if part.exists():
                part.replace(home.folder / part.name)
    return Restored(contents.reviews, contents.verdicts, aside, spare_config)


def _restore_config(saved: Path, home: Home) -> Path | None:
    """Puts the config in place, or beside one that is there, since the stored keys belong to that one's addresses."""
    if not saved.exists():
        return None
    if home.config.exists() and home.config.read_bytes() != saved.read_bytes():
        return saved.replace(home.config.with_suffix(".from-backup.toml"))
    saved.replace(home.config)
    return None


def _contents(db: Database, name: Path) -> Contents:
    if damage := db.damage():
        raise TagwrightError(f"The database {name} is damaged ({damage}).")
    every = reviews.every(db)
    return Contents([review.name for review in every], sum(verdicts.count(db, review.id) for review in every))


def _unpack(source: Path, into: Home) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            if into.database.name not in archive.namelist():
                raise TagwrightError(f"{source} is not a Tagwright backup: it holds no {into.database.name}.")
            members = [each for each in archive.infolist() if _belongs(PurePosixPath(each.filename), into)]
            if (needed := sum(each.file_size for each in members)) > shutil.disk_usage(into.folder).free:
                size, home = math.ceil(needed / 2**20), into.folder.parent
                raise TagwrightError(f"{source} needs {size} MB unpacked, and the disk of {home} has less free.")
            archive.extractall(into.folder, members)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise TagwrightError(f"{source} is damaged, or not a Tagwright backup ({error}).") from error


def _belongs(name: PurePosixPath, home: Home) -> bool:
    in_models = name.parts[:1] == (home.models.name,) and ".." not in name.parts
    return in_models or str(name) in (home.database.name, home.config.name, home.llm_log.name)


def _move_aside(home: Home) -> Path | None:
    """Moves the database and adapters to a new folder, as files, so that one which no longer opens is kept too."""
    database = [home.database.with_name(home.database.name + suffix) for suffix in ("", "-wal", "-shm")]
    if not (present := [path for path in (*database, home.models) if path.exists()]):
        return None
    aside = Path(tempfile.mkdtemp(dir=home.folder, prefix=time.strftime("before-restore-%Y-%m-%d-")))
    for path in present:
        path.replace(aside / path.name)
    return aside


@contextmanager
def _alone(home: Home) -> Iterator[None]:
    with ExitStack() as locks:
        try:
            for name in ("service", "exchange", "coding", "training"):
                locks.enter_context(home.lock(name).acquire(timeout=0.5))
        except Timeout:
            raise Conflict(f"Tagwright is running on {home.folder}; stop it first.") from None
        yield
