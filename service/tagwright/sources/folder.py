"""A folder of PDFs, seen as a collection."""

from pathlib import Path

from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.errors import TagwrightError


def find_pdfs(folder: Path) -> list[Path]:
    """In its sub-folders too. Hidden files, such as the `._` twins that macOS leaves on drives, are not papers."""
    if not folder.is_dir():
        raise TagwrightError(f"The folder {folder} is not there.")
    return sorted(
        path
        for path in folder.rglob("*.[pP][dD][fF]")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def folder_snapshot(folder: Path) -> Snapshot:
    items = (folder_item(folder, path.relative_to(folder).as_posix()) for path in find_pdfs(folder))
    return Snapshot("", 0, {item.key: item for item in items if item})


def folder_item(folder: Path, key: str) -> Item | None:
    path = folder / key
    try:
        key.encode()  # a name that is not valid Unicode cannot be stored
        stat = path.stat()
    except (OSError, UnicodeError):
        return None
    file = Attachment("", path.name, path.name, "application/pdf", True, f"{stat.st_size}-{stat.st_mtime_ns}")
    return Item(key, path.stem, "", "", frozenset(), (file,))
