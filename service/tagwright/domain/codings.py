"""A coding is what an engine answered on one paper."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from tagwright_core.engines.base import Coding
from tagwright_core.paper import Source

Reason = Literal["new", "changed", "requested", "refresh"]


class Reading(BaseModel, frozen=True):
    """What was read for a coding."""

    source: Source
    attachment_key: str = ""
    filename: str = ""
    warnings: tuple[str, ...] = ()
    error: str = ""  # why the file could not be read
    reader: int = 2  # the version of the reader; codings from before it was recorded are of version 2


@dataclass(frozen=True)
class CodingRecord:
    id: int
    replaces: int | None
    reason: Reason
    basis: str  # a digest of all that the engine knew; the same basis would give the same answer
    text_version: str
    reading: Reading
    coding: Coding
    created_at: float
