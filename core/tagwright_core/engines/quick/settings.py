"""The config's [quick] table."""

from pydantic import BaseModel, ConfigDict, Field


class QuickSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # A name on the Hugging Face hub, or a folder, with tokenizer.json and a mean-pooled ONNX encoder.
    model: str = Field(default="Xenova/all-MiniLM-L6-v2", min_length=1)
    # For embedding; 0 takes every core.
    threads: int = Field(default=0, ge=0)
