"""A coding is what an engine answered on one paper."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, Protocol

from pydantic import BaseModel

from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Coding, FieldResult
from tagwright_core.names import fold, tidy
from tagwright_core.paper import Source
from tagwright_core.scheme import NONE_APPLIES, Field

Reason = Literal["new", "changed", "requested", "refresh"]
_SCORE = attrgetter("score")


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


class Score(Protocol):
    @property
    def label(self) -> str: ...
    @property
    def score(self) -> float: ...


class Scores(Protocol):
    """A FieldResult, or as much of one as it takes to choose labels."""

    @property
    def scores(self) -> Sequence[Score]: ...
    @property
    def none_score(self) -> float: ...


def confident_labels(field: Field, result: FieldResult, threshold: float) -> dict[Value, str]:
    """The labels that score above the threshold, or else "none applies" if that does."""
    return _by_value(field, _confident(result, threshold, field.type.one_value))


def likeliest_names(field: Field, result: Scores) -> tuple[str, ...]:
    """The best label of a field that takes one, or else those that are likelier than not."""
    one_value = field.type.one_value
    return _confident(result, 0 if one_value else 0.5, one_value)


def likeliest_labels(field: Field, result: FieldResult) -> dict[Value, str]:
    return _by_value(field, likeliest_names(field, result))


def _confident(result: Scores, threshold: float, one_value: bool) -> tuple[str, ...]:
    names: list[str] = []
    for each in sorted(result.scores, key=_SCORE, reverse=True):
        if each.score <= threshold or (names and one_value) or (not names and each.score < result.none_score):
            break
        if fold(each.label):
            names.append(each.label)
    return (NONE_APPLIES,) if not names and result.none_score > threshold else tuple(names)


def _by_value(field: Field, names: Sequence[str]) -> dict[Value, str]:
    return {value_of(field, name): tidy(name) for name in names}
