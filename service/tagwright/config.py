"""config.toml: every setting and its default."""

import logging
from pathlib import Path
from typing import Annotated, Any, Self

import tomlkit
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator

from tagwright_connector.settings import ZoteroSettings
from tagwright_connector.tags import Marks
from tagwright_core.cluster import ClusterSettings
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.engines.quick import QuickSettings
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.gate import GateRule
from tagwright_core.reading import ReadingSettings
from tagwright_core.textfiles import explain, read_text, read_toml
from tagwright_training.host.settings import HostSettings
from tagwright_training.recipe import Recipe, resolve_recipe

logger = logging.getLogger(__name__)


def _checked_cron(schedule: str) -> str:
    from apscheduler.triggers.cron import CronTrigger

    try:
        if schedule:
            CronTrigger.from_crontab(schedule)
    except ValueError as error:
        raise ValueError(f"'{schedule}' is not a cron schedule such as '0 3 * * *'") from error
    return schedule


def _checked_url(url: str) -> str:
    try:
        return LlmSettings(url=url).url if url else ""
    except ValidationError:
        raise ValueError("the host's url must look like http://127.0.0.1:23181") from None


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ServiceSettings(_Table):
    port: int = Field(default=23180, ge=0, le=65535)
    poll_seconds: float = Field(default=15, gt=0)
    # A write can close the tag editor under someone's hands, so it waits until they have paused.
    quiet_seconds: float = Field(default=45, ge=0)
    nightly: Annotated[str, AfterValidator(_checked_cron)] = "0 3 * * *"


class ReviewSettings(_Table):
    threshold: float = Field(default=0.5, ge=0, lt=1)
    highlights: bool = False
    held_out_share: float = Field(default=0.2, ge=0, lt=1)
    bulk_limit: int = Field(default=10, ge=1)
    recent_minutes: float = Field(default=10, ge=0)
    recent_minutes_in_groups: float = Field(default=24 * 60, ge=0)


class TrainingSettings(_Table):
    host: Annotated[str, AfterValidator(_checked_url)] = ""
    read_on_host: bool = True
    preset: str = "paper"
    recipe: dict[str, Any] = {}  # changes to the preset
    teacher: LlmSettings | None = None
    teacher_consent: str = ""  # the connected model that the user has allowed to teach, and its address
    gate: GateRule = GateRule()
    min_papers: int = Field(default=20, ge=1)
    min_new_papers: int = Field(default=5, ge=1)
    validation_share: float = Field(default=0.1, ge=0, lt=1)
    kept_candidates: int = Field(default=5, ge=1)

    @property
    def resolved(self) -> Recipe:
        return resolve_recipe(self.preset, self.recipe)

    @property
    def needs_gpu(self) -> bool:
        """Installing the extra must not be enough to set a laptop training an 8B model all night."""
        return self.preset != "cpu" and "base_model" not in self.recipe

    def require_base_model(self, served: str) -> None:
        if (wanted := self.resolved.base_model) != served:
            raise TagwrightError(
                f"The host serves '{served}', but the recipe here is for '{wanted}': "
                "set the same preset or base_model under [training] on both machines."
            )

    @model_validator(mode="after")
    def _check_recipe(self) -> Self:
        try:
            resolve_recipe(self.preset, self.recipe)
        except TagwrightError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self


class Config(_Table):
    zotero: ZoteroSettings = ZoteroSettings()
    service: ServiceSettings = ServiceSettings()
    reviews: ReviewSettings = ReviewSettings()
    marks: Marks = Marks()
    reading: ReadingSettings = ReadingSettings()
    quick: QuickSettings = QuickSettings()
    cluster: ClusterSettings = ClusterSettings()
    llm: LlmSettings | None = None
    training: TrainingSettings = TrainingSettings()
    host: HostSettings = HostSettings()

    @property
    def llm_server(self) -> LlmSettings | None:
        """[llm], unless it names no server and so only says how to sample on the host."""
        names_a_server = self.llm is not None and {"url", "backend", "provider"} & self.llm.model_fields_set
        return self.llm if names_a_server or not self.training.host else None

    @property
    def host_sampling(self) -> LlmSettings | None:
        """[llm] as far as it applies on the host: not at all once it describes another provider's model."""
        return None if self.llm and self.llm.backend == "openai" else self.llm

    @property
    def host_settings(self) -> HostSettings:
        """A host on this machine serves the recipe's base model, unless [host] names another."""
        if "base_model" in self.host.model_fields_set:
            return self.host
        return self.host.model_copy(update={"base_model": self.training.resolved.base_model})


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(read_toml(path) if path.exists() else {})
    except ValidationError as error:
        problem = error.errors()[0]
        in_table = len(problem["loc"]) > 1 or problem["type"] == "value_error"
        table = f" under [{problem['loc'][0]}]," if in_table else ""
        raise TagwrightError(f"{path}:{table} {explain(problem)}.") from error


class ConfigFile:
    """Notices when the file has been saved."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = self._stamp()

    def reread(self, forced: bool = False) -> Config | None:
        """None if it is as it was, or if it cannot be used, as when someone is halfway through an edit."""
        seen, self._seen = self._seen, self._stamp()
        try:
            return load_config(self._path) if forced or seen != self._seen else None
        except TagwrightError as error:
            logger.warning("%s The settings from before stay in use.", error)
            return None

    def _stamp(self) -> tuple[int, int] | None:
        return ((stat := self._path.stat()).st_mtime_ns, stat.st_ino) if self._path.exists() else None


def save_table(path: Path, name: str, settings: BaseModel, only: set[str] | None = None) -> None:
    """Replaces one table's values, and keeps the rest of the file and its comments."""
    save_values(path, name, settings.model_dump(mode="json", include=only))


def save_values(path: Path, name: str, values: dict[str, Any]) -> None:
    """The same for plain values. None removes a key, and a table that is left empty goes too."""
    document = tomlkit.parse(read_text(path)) if path.exists() else tomlkit.document()
    table = document.setdefault(name, tomlkit.table())
    for key, value in values.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value
    if not table:
        del document[name]
    save_atomically(path, tomlkit.dumps(document).encode())
