"""The [reading] table of the config."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

_Language = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z_/]*$")]


class ReadingSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    pipeline: Literal["auto", "layout", "rules"] = "auto"
    time_limit_seconds: float = Field(default=600, gt=0, le=86_400)
    memory_limit_mb: int = Field(default=4096, gt=0)
    max_pages: int = Field(default=1500, gt=0)
    max_file_mb: float = Field(default=500, gt=0)
    ocr_languages: tuple[_Language, ...] = Field(default=("eng",), min_length=1)
    workers: int = Field(default=1, ge=1, le=64)
