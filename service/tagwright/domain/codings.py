"""A coding is what an engine answered on one paper."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Coding, FieldResult
from tagwright_core.names import tidy
from tagwright_core.paper import Source
from tagwright_core.scheme import NONE_APPLIES, Field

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


def confident_labels(field: Field, result: FieldResult, threshold: float) -> dict[Value, str]:
    """The labels that score above the threshold, or else "none applies" if that does."""
    scores = sorted(
        (score for score in result.scores if score.score > threshold and tidy(score.label)),
        key=lambda score: -score.score,
    )
    if result.none_score > max([threshold, *(score.score for score in scores)]):
        return {Value(field.id, NONE_APPLIES): NONE_APPLIES}
    chosen = scores[:1] if field.type.one_value else scores
    return {value_of(field, score.label): tidy(score.label) for score in chosen}
