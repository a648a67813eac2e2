"""The config's [llm] table. It holds no secret: the API key is handed to the engine apart."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from tagwright_core.engines.llm.providers import PROVIDERS, Provider, ProviderName, provider_at

# The settings on which an answer does not depend.
_OF_THE_CONNECTION = {
    "url",
    "concurrency",
    "timeout",
    "retries",
    "base_model",
    "spending_cap",
    "input_price",
    "output_price",
}


def _usual_url(given: dict[str, Any]) -> str:
    return PROVIDERS[name].url if (name := given.get("provider")) else "http://127.0.0.1:8000"


class LlmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True, allow_inf_nan=False)

    provider: ProviderName | None = None
    backend: Literal["vllm", "openai", "transformers"] = Field(
        default_factory=lambda given: "openai" if given.get("provider") else "vllm"
    )
    url: str = Field(default_factory=_usual_url)
    model: str = Field("Qwen/Qwen3-8B", min_length=1)
    base_model: str = ""  # behind an Azure deployment, for its price and context
    context_size: int | None = Field(None, ge=256)  # tokens; None asks the server or the model
    concurrency: int = Field(16, ge=1, le=256)
    timeout: float = Field(900.0, gt=0)  # seconds for one reply
    retries: int = Field(4, ge=0, le=10)

    max_tokens: int = Field(2048, ge=1)
    temperature: float = Field(0.6, ge=0, le=2)
    top_p: float = Field(0.95, gt=0, le=1)
    top_k: int = Field(20, ge=0)
    min_p: float = Field(0.0, ge=0, le=1)
    seed: int = Field(0, ge=0, lt=2**31)

    examples: int = Field(3, ge=0, le=20)  # checked papers shown in the prompt while there is no adapter
    logprobs: bool = True
    probabilities: bool = True  # ask for one beside each label, which is prompt version 2
    # Replies compared for confidence where there is no other measure. Each may be paid for, except on one's own GPU.
    samples: int = Field(default_factory=lambda given: 1 if given.get("backend") == "openai" else 3, ge=1, le=20)

    spending_cap: float | None = Field(None, ge=0)  # US dollars, in all
    input_price: float | None = Field(None, ge=0)  # US dollars for a million tokens; None looks the model up
    output_price: float | None = Field(None, ge=0)

    @property
    def served_by(self) -> ProviderName | None:
        """The provider that is named, or else the one that the address gives away."""
        return (self.provider or provider_at(self.url)) if self.backend == "openai" else None

    @property
    def service(self) -> Provider | None:
        return PROVIDERS[self.served_by] if self.served_by else None

    @property
    def identity(self) -> str:
        """Differs between settings that could give different answers."""
        named = self.model_copy(update={"provider": self.served_by})  # naming what the address says changes nothing
        return f"{urlsplit(self.url).hostname} {named.model_dump_json(exclude=_OF_THE_CONNECTION, exclude_none=True)}"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.url:
            raise ValueError("this provider needs the url of your own resource, such as https://NAME.openai.azure.com")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        return self

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or not url.isprintable():
            raise ValueError("the url must look like http://127.0.0.1:8000")
        if parts.username or parts.password or parts.query or parts.fragment:
            raise ValueError("the url cannot hold a password or a query; give the API key as a secret")
        return url.rstrip("/")


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter: served under `name` by a server, loaded from `path` in process."""

    name: str
    path: Path | None = None
