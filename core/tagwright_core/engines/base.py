"""What every engine takes and gives. Fields and labels go by their names in the scheme."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from tagwright_core.paper import Evidence, Paper
from tagwright_core.scheme import Field, Scheme

Row = dict[str, str | list[str] | None]
"""One record. A single column holds a label, a multi column a list, and an open column its text."""

Measure = Literal["stated", "logprobs", "agreement", "unmeasured", ""]
"""Where a language model's scores come from. Empty for other engines, and for a field without an answer."""


@dataclass(frozen=True)
class Judgement:
    """What people have decided about one field of one paper.

    In a settled field every label outside `yes` is a no, and an empty `yes` means that none applies.
    Otherwise only the labels in `yes` and `no` have been judged.
    """

    yes: frozenset[str] = frozenset()
    no: frozenset[str] = frozenset()
    settled: bool = False
    rows: tuple[Row, ...] = ()


@dataclass(frozen=True)
class Marked:
    """What people have said of passages, as evidence for one field of one paper."""

    supporting: tuple[tuple[str, str], ...] = ()  # a label or value, or "" for the whole field, and its quote
    rejected: tuple[str, ...] = ()  # quotes


@dataclass(frozen=True)
class Example:
    paper: Paper
    fields: Mapping[str, Judgement]  # a field that is absent is unknown
    marked: Mapping[str, Marked] = field(default_factory=dict)


@dataclass(frozen=True)
class LabelScore:
    label: str
    score: float  # the probability that the label is right
    evidence: tuple[Evidence, ...] = ()
    reasoning: str = ""
    derived: bool = False  # a number or text that is not in its quote: worked out by the model, not read


@dataclass(frozen=True)
class FieldResult:
    scores: tuple[LabelScore, ...] = ()  # best first; every label of a closed field
    answer: tuple[str, ...] = ()  # the best answer, however unsure
    none_score: float = 0.0  # the probability that none applies; 0 where the field does not allow it
    rows: tuple[Row, ...] = ()
    evidence: tuple[Evidence, ...] = ()  # the best passages for the field, best first
    remark: str = ""  # a limit of this answer that the user should know
    measure: Measure = ""


@dataclass(frozen=True)
class Coding:
    paper_id: str
    model: str  # names the engine, its model and what it has learnt from, for people to read
    fields: Mapping[str, FieldResult]
    reasoning: str = ""
    shortened: str = ""  # how the paper was cut to fit; empty if it was read whole
    dropped_labels: int = 0  # not in a closed list
    dropped_quotes: int = 0  # not in the paper
    notice: str = ""  # such as that this engine stood in for another
    mixed: bool = False  # other engines answered some fields, so the reasoning does not cover them all


@dataclass(frozen=True)
class Failure:
    paper_id: str
    message: str
    lasting: bool = False  # asking again would most likely fail again


class Engine(Protocol):
    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        """Yields one result per paper, in any order. Raises EngineError when no paper can be coded."""
        ...
