"""Trained taggers: folders that are written once, and named by the hash of a card that lists their checksums."""

import hashlib
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tagwright_core.citations.scores import TaggerScores
from tagwright_core.citations.tagger import NETWORK, TOKENIZER, Tagger, open_tagger
from tagwright_core.citations.tokens import INPUT_VERSION
from tagwright_core.errors import TagwrightError
from tagwright_core.files import file_hash, save_atomically

CARD = "card.json"
FILES = (NETWORK, TOKENIZER)
_ID = re.compile("[0-9a-f]{16}")


class TaggerError(TagwrightError):
    """There is no tagger, or it cannot be used."""


class TaggerCard(BaseModel, frozen=True):
    created: datetime
    encoder: str
    recipe: dict[str, object]
    input_version: int
    most_tokens: int
    data_hash: str
    paragraphs: dict[str, int]  # by part: train, validation and, after self-training, unlabelled
    validation: TaggerScores
    libraries: dict[str, str]
    checksums: dict[str, str]


@dataclass(frozen=True)
class TaggerVersion:
    id: str
    folder: Path
    card: TaggerCard

    def open(self, threads: int = 0) -> Tagger:
        if self.card.input_version != INPUT_VERSION:
            raise TaggerError(f"Tagger {self.id} was trained by another release of Tagwright: train a new one.")
        for name in FILES:
            if not (path := self.folder / name).is_file() or file_hash(path) != self.card.checksums.get(name):
                raise TaggerError(f"Tagger {self.id} is damaged ({name} has changed): use another, or train again.")
        return open_tagger(self.folder, self.card.most_tokens, threads)


def read_version(folder: Path) -> TaggerVersion:
    try:
        content = (folder / CARD).read_bytes()
        return TaggerVersion(hashlib.sha256(content).hexdigest()[:16], folder, TaggerCard.model_validate_json(content))
    except (OSError, ValidationError):
        raise TaggerError(f"{folder} is not a tagger, or is damaged: its {CARD} cannot be read.") from None


class TaggerStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def ids(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*") if _ID.fullmatch(path.name))

    def get(self, version_id: str) -> TaggerVersion:
        if version_id not in self.ids():
            raise TaggerError(f"There is no tagger {version_id[:40]!r}; `tagwright citations taggers` lists them.")
        if (version := read_version(self.folder / version_id)).id != version_id:
            raise TaggerError(f"Tagger {version_id} is damaged ({CARD} has changed): use another, or train again.")
        return version

    def versions(self) -> list[TaggerVersion]:
        """Newest first, without any whose card is damaged."""
        found = []
        for version_id in self.ids():
            with suppress(TaggerError):
                found.append(self.get(version_id))
        return sorted(found, key=lambda version: version.card.created, reverse=True)

    def current_id(self) -> str | None:
        pointer = self.folder / "current"
        return pointer.read_text(encoding="utf-8", errors="replace").strip() if pointer.exists() else None

    def current(self) -> TaggerVersion:
        if (version_id := self.current_id()) is None:
            raise TaggerError("There is no trained tagger yet: run `tagwright citations train DATA`.")
        return self.get(version_id)

    def use(self, version: TaggerVersion) -> None:
        save_atomically(self.folder / "current", version.id.encode())

    def add(self, folder: Path) -> TaggerVersion:
        """Copies a tagger in. It appears only once it is whole."""
        if (version := read_version(folder)).id not in self.ids():
            version.open()
            self.folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self.folder, prefix=".part-") as staging:
                (staged := Path(staging, version.id)).mkdir()
                for name in (CARD, *FILES):
                    shutil.copyfile(folder / name, staged / name)
                staged.rename(self.folder / version.id)
        return self.get(version.id)
