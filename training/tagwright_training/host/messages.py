"""What the host and its client tell each other."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from tagwright_core.engines.llm import LlmSettings
from tagwright_core.scheme import Scheme
from tagwright_training.recipe import Recipe
from tagwright_training.run import Progress
from tagwright_training.traces import Taught

PROTOCOL = 2


class TeacherServer(BaseModel):
    """The server that writes reasoning traces. The host calls it, so its url is as the host sees it."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    llm: LlmSettings
    api_key: str | None = Field(default=None, repr=False)


class Order(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    scheme: Scheme
    jsonl: str
    recipe: Recipe
    teacher: TeacherServer | Taught | None = None


class Job(BaseModel):
    id: str
    state: Literal["queued", "running", "finished", "failed", "cancelled"]
    submitted: float  # seconds since 1970
    teacher: str
    progress: Progress = Progress()
    message: str = ""  # why it failed
    version_id: str = ""  # of the adapter, once finished

    @property
    def over(self) -> bool:
        return self.state not in ("queued", "running")


class HostStatus(BaseModel):
    protocol: int
    base_model: str
    server: Literal["vllm", "transformers"]
    state: Literal["idle", "starting", "serving", "training"]
    adapters: list[str]
    jobs: list[Job]  # those that are not over
