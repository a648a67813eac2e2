"""A field's outline is the facts that bear on its counts, without what sets one paper apart from the next.

It leaves out quotes, reasons, scores, dates and ids. So most fields of a big review have the same outline as many
others, and are counted once for all. They are still counted by `field_state`, on a state that is built from the facts
alone: what is not among them cannot reach a shared count.
"""

import json
import marshal
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import cast

import msgspec

from tagwright.domain.changes import Change, present_opinion, present_verdicts
from tagwright.domain.codings import CodingRecord, Scores, likeliest_names
from tagwright.domain.opinions import Opinion
from tagwright.domain.paper import PaperRecord, PendingTag
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.verdicts import Verdict
from tagwright.domain.vocabulary import Vocabulary
from tagwright_connector.tags import Value
from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.scheme import Field

PRESENT = 1  # the number of a paper's present coding; earlier ones that were in view follow


class Written(msgspec.Struct, frozen=True, gc=False, array_like=True, order=True):
    """A suggestion that was sent."""

    field_id: str
    label_id: str


class Decided(msgspec.Struct, frozen=True, gc=False):
    field_id: str
    era: int  # how many scheme changes came before it
    in_view: int | None  # the number of a coding
    cells: str  # VERDICT_COLUMNS as JSON


class Opined(msgspec.Struct, frozen=True, gc=False):
    field_id: str
    era: int
    cells: str  # OPINION_COLUMNS as JSON


class Answered(msgspec.Struct, frozen=True, gc=False):
    field_name: str
    coding: int
    likeliest: tuple[str, ...]
    rows: bytes  # in a form that can be hashed


Fact = str | Written | PendingTag | Decided | Opined | Answered
"""A text is a tag on the paper."""
VERDICT_COLUMNS = "label_id, label, decision, route, unchecked, suggested, row, scheme_version, outdated"
OPINION_COLUMNS = "coder, route, labels, rows, in_tags, scheme_version"


def answered(field: Field, coding: int, result: Scores, rows: tuple[Row, ...]) -> Answered:
    return Answered(field.name, coding, likeliest_names(field, result), marshal.dumps(rows, 2) if rows else b"")


@dataclass(frozen=True, eq=False)
class Terms:
    """All else that a count depends on."""

    review: Review
    vocabulary: Vocabulary
    changes: tuple[Change, ...]

    def state(self, facts: Iterable[Fact]) -> PaperState:
        """A paper of which only this is known. A verdict's time is its place in its field, counted from 1.

        Its records lack the other attributes, so that a count which came to need one would fail, and not be wrong.
        """
        seen, written, pending = set(), set(), []
        verdicts: list[tuple[int, Verdict]] = []
        opinions: list[Opinion] = []
        results: dict[int, dict[str, FieldResult]] = defaultdict(dict)
        for fact in facts:
            if isinstance(fact, str):
                seen.add(fact)
            elif isinstance(fact, Written):
                written.add(Value(fact.field_id, fact.label_id))
            elif isinstance(fact, Decided):
                place = 1 + sum(each.field_id == fact.field_id for _, each in verdicts)
                verdicts.append((self._first_id(fact.era, "last_verdict"), _verdict(fact, place)))
            elif isinstance(fact, Answered):
                results[fact.coding][fact.field_name] = _result(fact)
            elif isinstance(fact, Opined):
                if opinion := present_opinion(self._first_id(fact.era, "last_opinion"), _opinion(fact), self.changes):
                    opinions.append(opinion)
            else:
                pending.append(fact)

        def coding(number: int) -> CodingRecord:
            return cast(CodingRecord, SimpleNamespace(coding=SimpleNamespace(model="", fields=results[number])))

        paper = SimpleNamespace(
            tags=SimpleNamespace(seen=frozenset(seen), written=written, pending=pending),
            coding_id=PRESENT if results else None,
            **_ORDINARY,
        )
        history = present_verdicts(verdicts, self.changes)
        return PaperState(self.review, cast(PaperRecord, paper), history, opinions, self.vocabulary, coding)

    def _first_id(self, era: int, last: str) -> int:
        return getattr(self.changes[era - 1], last) + 1 if era else 0


# Whether a paper is held out matters only to comparisons that no page counts.
_ORDINARY = {"withheld": False, "verdicts_while_blind": None, "merged_into": None, "held_out": False, "quotes": ()}


def _result(fact: Answered) -> FieldResult:
    scores = tuple([LabelScore(name, 1.0) for name in fact.likeliest])
    return FieldResult(scores, rows=marshal.loads(fact.rows) if fact.rows else ())


def _verdict(fact: Decided, at: int) -> Verdict:
    label_id, label, decision, route, unchecked, suggested, row, version, outdated = msgspec.json.decode(fact.cells)
    flags, cells = (bool(unchecked), bool(suggested)), None if row is None else json.loads(row)
    return Verdict(
        fact.field_id, label_id, label, decision, route, "", *flags, cells, fact.in_view, version, at, bool(outdated)
    )


def _opinion(fact: Opined) -> Opinion:
    coder, route, labels, rows, in_tags, version = msgspec.json.decode(fact.cells)
    return Opinion(fact.field_id, coder, route, json.loads(labels), json.loads(rows), bool(in_tags), 0, version, 0)
