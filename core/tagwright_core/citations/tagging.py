"""A paragraph, and CORWA's three kinds of label on it. Offsets count characters of the paragraph."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

Discourse = Literal["single_summ", "multi_summ", "narrative_cite", "reflection", "transition", "other"]
CitationType = Literal["dominant", "reference"]
DISCOURSE: tuple[Discourse, ...] = get_args(Discourse)
CITATION_TYPES: tuple[CitationType, ...] = get_args(CitationType)


class Stretch(NamedTuple):
    start: int
    end: int

    def overlaps(self, other: "Stretch") -> bool:
        return self.start < other.end and other.start < self.end

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True)
class Paragraph:
    text: str
    sentences: tuple[Stretch, ...]


@dataclass(frozen=True)
class Tagging:
    discourse: tuple[Discourse, ...]  # one for each sentence
    spans: tuple[Stretch, ...]
    marks: tuple[tuple[Stretch, CitationType], ...]
    untyped: tuple[Stretch, ...] = ()  # marks whose type the data leaves out: neither learnt from nor scored


@dataclass(frozen=True)
class Labelled:
    paper_id: str
    paragraph: Paragraph
    tagging: Tagging
