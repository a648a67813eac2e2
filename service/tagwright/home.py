"""The one folder that holds all state."""

import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs
from filelock import FileLock

from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.textfiles import read_text


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def find(cls) -> Self:
        chosen = os.environ.get("TAGWRIGHT_HOME")
        return cls(Path(chosen).expanduser() if chosen else platformdirs.user_data_path("tagwright", appauthor=False))

    @property
    def config(self) -> Path:
        return self.folder / "config.toml"

    @property
    def database(self) -> Path:
        return self.folder / "tagwright.sqlite"

    @property
    def cache(self) -> Path:
        return self.folder / "cache"

    @property
    def models(self) -> Path:
        return self.folder / "models"

    @property
    def host(self) -> Path:
        return self.folder / "host"

    @property
    def llm_log(self) -> Path:
        return self.folder / "llm.sqlite"

    @property
    def secrets_file(self) -> Path:
        return self.folder / "secrets.json"

    @property
    def log(self) -> Path:
        return self.folder / "tagwright.log"

    def create(self) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise TagwrightError(
                f"The state folder {self.folder} cannot be made ({error.strerror}); set TAGWRIGHT_HOME to another."
            ) from error

    def lock(self, name: str) -> FileLock:
        """Shared between processes, and released by the system if its holder dies."""
        self.create()
        return FileLock(self.folder / f"{name}.lock")

    def secret(self, name: str) -> str | None:
        """The environment's TAGWRIGHT_<NAME>, else the stored one."""
        return os.environ.get(f"TAGWRIGHT_{name.upper()}", "").strip() or self._secrets().get(name)

    def save_secret(self, name: str, value: str) -> None:
        self.save_secrets(**{name: value})

    def save_secrets(self, **values: str) -> None:
        with self.lock("secrets"):
            self._save_secrets({**self._secrets(), **values})

    def token(self) -> str:
        """The HTTP API's token, made on first use."""
        with self.lock("secrets"):
            if (token := self.secret("token")) is None:
                token = secrets.token_urlsafe(32)
                self._save_secrets({**self._secrets(), "token": token})
            return token

    def _save_secrets(self, stored: dict[str, str]) -> None:
        save_atomically(self.secrets_file, json.dumps(stored, indent=1).encode())

    def _secrets(self) -> dict[str, str]:
        path = self.secrets_file
        if not path.exists():
            return {}
        try:
            return {name: str(value) for name, value in json.loads(read_text(path)).items()}
        except (ValueError, AttributeError) as error:
            raise TagwrightError(f"{path} is damaged; delete it and run `tagwright connect`.") from error
