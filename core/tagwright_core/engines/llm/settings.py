"""The config's [llm] table. It holds no secret: the API key is handed to the engine apart."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator


class LlmSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    backend: Literal["vllm", "openai", "transformers"] = "vllm"
    url: str = "http://127.0.0.1:8000"
    model: str = Field("Qwen/Qwen3-8B", min_length=1)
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
    samples: int = Field(3, ge=1, le=20)  # replies compared for confidence where there are no log-probabilities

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
