"""The fields on which coders have agreed, with what each had said, so that a consensus can be found and changed."""

from dataclasses import dataclass

from tagwright.domain.field_state import field_state
from tagwright.domain.opinions import first_consensus, independent_values
from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.domain.seen import seen_field
from tagwright.store import states
from tagwright.store.database import Database
from tagwright_core.engines.base import Judgement
from tagwright_core.scheme import Field


@dataclass(frozen=True)
class Resolved:
    paper: PaperRecord
    field: Field
    value: Judgement  # as it is now
    others: dict[str, Judgement]  # by coder, the earlier values that differ from it
    seen: str


def resolved_conflicts(db: Database, review: Review) -> list[Resolved]:
    found = []
    for paper in states.with_several_coders(db, review):
        members = paper.vocabulary.members
        for field in review.scheme.fields:
            if first_consensus(paper.opinions, field) and (state := field_state(paper, field)).applicable:
                given, now = independent_values(field, paper.history, paper.opinions), members(field, state.judgement)
                if others := {coder: each for coder, each in given.items() if members(field, each) != now}:
                    found.append(Resolved(paper.paper, field, state.judgement, others, seen_field(paper, field)))
    return found
