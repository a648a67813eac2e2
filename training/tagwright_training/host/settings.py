"""The config's [host] table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, IPvAnyAddress

from tagwright_training.recipe import Recipe


class HostSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    address: IPvAnyAddress = Field(default="127.0.0.1", validate_default=True)
    port: int = Field(default=23181, ge=0, le=65535)
    base_model: str = Field(default=Recipe().base_model, pattern=r"^[^-\s]")
    context_size: int = Field(default=32_768, ge=256)  # tokens; the model's own limit applies if it is lower
    # vLLM's own default of 16 would refuse the recipe's adapters. These are the values it takes.
    max_lora_rank: Literal[8, 16, 32, 64, 128, 256, 320, 512] = 64
    gpu_memory: float = Field(default=0.85, gt=0, le=1)  # vLLM's share; docling needs some of the rest
    # What comes before `serve`. If empty, the installed vLLM is used, or else transformers.
    vllm_command: tuple[str, ...] = ()
    vllm_options: tuple[str, ...] = ()  # more of `vllm serve`'s own, such as --enforce-eager
    start_seconds: float = Field(default=1800, gt=0)  # the first start downloads the model
    kept_adapters: int = Field(default=10, ge=2)
