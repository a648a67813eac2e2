"""A scheme as a file to keep, and a warning for a file that has fallen behind its review."""

from pathlib import Path
from typing import Any

import tomlkit

from tagwright.domain.review import Review
from tagwright.store import reviews
from tagwright.store.database import Database
from tagwright_core.files import save_atomically
from tagwright_core.names import fold
from tagwright_core.scheme import Scheme
from tagwright_core.sheets.codebooks import write_codebook


def write_scheme(path: Path, scheme: Scheme) -> None:
    """As TOML or as a codebook, by the ending of the name."""
    if path.suffix.lower() == ".toml":
        save_atomically(path, tomlkit.dumps(_plain(scheme.model_dump(mode="json", exclude_defaults=True))).encode())
    else:
        write_codebook(path, scheme)


def outdated_file_warnings(db: Database, review: Review, scheme: Scheme) -> list[str]:
    """A review changes only its own copy of the scheme, so the file that it began with stays as it was."""
    if scheme.version == review.scheme.version or scheme.version not in reviews.schemes(db, review.id):
        return []
    return ["This is an earlier version of the review's scheme. Applying it takes back the changes made since."]


def _plain(thing: dict[str, Any]) -> dict[str, Any]:
    """Without the ids that follow from the names."""
    plain = {key: value for key, value in thing.items() if (key, value) != ("id", fold(thing["name"]))}
    return plain | {key: list(map(_plain, thing[key])) for key in ("fields", "labels") if key in thing}
