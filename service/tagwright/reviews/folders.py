"""Looking through this machine's folders, since a browser's own file chooser never gives a path."""

import os
import sys
from pathlib import Path

import platformdirs
import psutil
from pydantic import BaseModel

from tagwright_core.errors import TagwrightError

_MOST_LISTED = 500


class Place(BaseModel):
    name: str
    path: str


class FolderListing(BaseModel):
    path: str
    parent: str | None
    pdfs: int  # in the folder itself
    folders: list[Place]
    more: int  # folders that are not listed
    places: list[Place]  # where people keep things


def folder_at(typed: str) -> Path:
    """A path as people paste it: Windows' “Copy as path” adds quotation marks."""
    text = typed.strip()
    text = text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
    try:
        path = Path(text).expanduser()
        if not path.is_absolute():
            raise TagwrightError(f"Give the folder's whole path, such as {Path.home() / 'Papers'}.")
        if path.is_dir():
            return path.resolve()
    except (OSError, RuntimeError, ValueError):
        pass
    raise TagwrightError(f"There is no folder {text}.")


def list_folder(typed: str) -> FolderListing:
    """That folder, or else the user's own. Hidden ones are left out, as they are from a review."""
    folder = folder_at(typed) if typed.strip() else Path.home()
    try:
        with os.scandir(folder) as found:
            # A name that is not valid Unicode could not be stored.
            names = [each.name for each in found if not each.name.startswith(".") and _is_text(each.name)]
    except OSError as error:
        raise TagwrightError(f"The folder {folder} cannot be read: {error.strerror}.") from error
    inside = sorted((name for name in names if os.path.isdir(folder / name)), key=str.casefold)  # noqa: PTH112 (never raises)
    return FolderListing(
        path=str(folder),
        parent=None if folder.parent == folder else str(folder.parent),
        pdfs=sum(name.lower().endswith(".pdf") for name in names),
        folders=[Place(name=name, path=str(folder / name)) for name in inside[:_MOST_LISTED]],
        more=max(0, len(inside) - _MOST_LISTED),
        places=_places(),
    )


def _places() -> list[Place]:
    usual = {
        "Home": Path.home(),
        "Desktop": platformdirs.user_desktop_path(),
        "Documents": platformdirs.user_documents_path(),
        "Downloads": platformdirs.user_downloads_path(),
    }
    drives = [each.mountpoint for each in psutil.disk_partitions() if each.fstype] if sys.platform == "win32" else []
    found = [Place(name=name, path=str(path)) for name, path in usual.items() if path.is_dir()]
    return found + [Place(name=drive, path=drive) for drive in drives]


def _is_text(name: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in name)
