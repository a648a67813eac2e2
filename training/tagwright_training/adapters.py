"""Model versions: folders that are written once, and named by the hash of a card that lists their checksums."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from tagwright_core.engines.llm import Adapter
from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import file_hash, save_atomically
from tagwright_core.gate import Decision
from tagwright_core.scheme import Field, Scheme
from tagwright_training.errors import STAYS, AdapterError, reporting_full_disk

WEIGHTS = ("adapter_config.json", "adapter_model.safetensors")
FILES = ("card.json", *WEIGHTS)
_ID = re.compile("[0-9a-f]{16}")


class StageScore(BaseModel):
    """One of the adapters that a run made, of which the best became its candidate."""

    model_config = ConfigDict(frozen=True)

    stage: Literal["sft", "rl"]
    step: int
    micro_f1: float
    chosen: bool = False


class Card(BaseModel):
    model_config = ConfigDict(frozen=True)

    created: datetime
    base_model: str
    scheme_name: str
    scheme_version: str
    scheme_outline: str
    prompt_version: str
    data_hash: str
    recipe: dict[str, object]
    papers: dict[str, int]  # by part
    shortened_papers: int
    traces: dict[str, str]  # the kind of each paper's trace, by its id
    teacher: str | None
    teacher_warning: str = ""  # on how many papers its traces were refused, and why
    training: dict[str, float]  # loss and reward, early and late
    curves: dict[str, list[tuple[int, float]]] = {}  # the same by step
    stages: tuple[StageScore, ...] = ()
    scored_on: dict[str, int] = {}  # the papers behind the stages' scores, by part
    collapse: str = ""  # why RL stopped early
    memory_notes: tuple[str, ...] = ()  # what was given up when memory ran out
    libraries: dict[str, str]
    seen: tuple[str, ...]  # fingerprints of the papers learnt from, for `Snapshot.gate_examples`
    checksums: dict[str, str]


@dataclass(frozen=True)
class Version:
    id: str
    folder: Path
    card: Card

    @property
    def adapter(self) -> Adapter:
        return Adapter(self.id, self.folder)

    @property
    def scores(self) -> Decision | None:
        path = self.folder / "scores.json"
        try:
            return Decision.model_validate_json(path.read_bytes()) if path.exists() else None
        except ValidationError:
            raise AdapterError(f"The scores of adapter {self.id} are damaged: delete {path}.") from None

    def record_scores(self, decision: Decision) -> None:
        """Keeps what the gate first found. Later comparisons do not replace it."""
        if not (path := self.folder / "scores.json").exists():
            with reporting_full_disk():
                save_atomically(path, decision.model_dump_json(indent=1).encode())

    def verify(self) -> None:
        for name in WEIGHTS:
            if not (path := self.folder / name).is_file() or file_hash(path) != self.card.checksums.get(name):
                raise AdapterError(f"Adapter {self.id} is damaged ({name} has changed): roll back, or train again.")

    def require_fit(self, base_model: str, scheme: Scheme | None = None) -> None:
        """Definitions may have been reworded since training, but fields and labels must be the same."""
        card = self.card
        if card.base_model != base_model:
            problem = f"was trained on the base model '{card.base_model}', not '{base_model}'"
        elif scheme and card.scheme_outline != outline(scheme):
            problem = f"was trained on other fields or labels (scheme '{card.scheme_name}', {card.scheme_version})"
        elif card.prompt_version != PROMPT_VERSION:
            problem = "was trained on the prompt of another release of Tagwright"
        else:
            return
        raise AdapterError(f"Adapter {self.id} {problem}: train a new one.{STAYS}")


class AdapterStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def __contains__(self, version_id: str) -> bool:
        return bool(_ID.fullmatch(version_id)) and (self.folder / version_id).is_dir()

    def ids(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*") if path.name in self)

    def get(self, version_id: str) -> Version:
        """Checks the card. `Version.verify` checks the weights."""
        if version_id not in self:
            raise AdapterError(f"There is no adapter {version_id[:40]!r}.")
        version = _read(self.folder / version_id, version_id)
        if version.id != version_id:
            raise AdapterError(f"Adapter {version_id} is damaged (card.json has changed): roll back, or train again.")
        return version

    def remove(self, version_id: str) -> None:
        if version_id in self:
            with self.staging() as bin_:
                (self.folder / version_id).rename(bin_ / version_id)  # so that no half of it is ever seen

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder in which to gather `FILES` for `add`."""
        with reporting_full_disk():
            self.folder.mkdir(parents=True, exist_ok=True)
            staged = Path(tempfile.mkdtemp(dir=self.folder, prefix=".part-"))
            try:
                yield staged
            finally:
                shutil.rmtree(staged, ignore_errors=True)

    def add(self, staged: Path, expected_id: str | None = None) -> Version:
        version = _read(staged, expected_id or "new")
        if expected_id not in (None, version.id):
            raise AdapterError(f"Adapter {expected_id} is damaged (card.json has changed): transfer it again.")
        version.verify()
        if version.id in self:
            try:
                self.get(version.id).verify()
            except AdapterError:
                self.remove(version.id)
        try:
            staged.rename(self.folder / version.id)
        except OSError:
            if version.id not in self:
                raise
        return self.get(version.id)


def outline(scheme: Scheme) -> str:
    """A hash of what an answer is made of: fields, their kinds, units and closed lists of labels."""

    def parts(fields: tuple[Field, ...]) -> list[str]:
        return sorted(
            json.dumps([f.name, f.kind, sorted(label.name for label in f.labels if f.closed), parts(f.fields)]) + f.unit
            for f in fields
        )

    return hashlib.sha256(json.dumps(parts(scheme.fields)).encode()).hexdigest()[:12]


def _read(folder: Path, name: str) -> Version:
    try:
        content = (folder / "card.json").read_bytes()
        return Version(hashlib.sha256(content).hexdigest()[:16], folder, Card.model_validate_json(content))
    except (OSError, ValidationError):
        raise AdapterError(
            f"Adapter {name} is damaged (card.json cannot be read): roll back, or train again."
        ) from None
