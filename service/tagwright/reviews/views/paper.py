"""One paper, with all that is needed to check it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from pydantic import BaseModel

from tagwright.domain.codings import Reading
from tagwright.domain.field_state import FieldState, field_states
from tagwright.domain.paper_state import PaperState
from tagwright.domain.progress import progress
from tagwright.domain.quotes import with_own
from tagwright.domain.seen import seen_field, seen_paper
from tagwright.domain.statuses import PEOPLES, REJECTIONS, ValueStatus
from tagwright.reviews.views.trees import Branch, trees_of
from tagwright.store import codings, holds, papers, queue, reviews
from tagwright.store.database import Database
from tagwright.store.states import load
from tagwright.sync.note_content import about, remarks_on
from tagwright_connector.tags import LabelTag, Status, value_of
from tagwright_core.engines.base import Row
from tagwright_core.extracts import span_in
from tagwright_core.paper import Evidence, Paper
from tagwright_core.scheme import NONE_APPLIES, Kind
from tagwright_core.verbatim import not_in_paper

Standing = Literal["accepted", "inherited", "suggested", "rejected", "other"]
_GIVEN: tuple[ValueStatus, ...] = (*PEOPLES, "unchecked", "not applicable")
_STANDINGS: dict[ValueStatus, Standing] = {
    **dict.fromkeys(_GIVEN, "accepted"),
    **dict.fromkeys(REJECTIONS, "rejected"),
    "inherited": "inherited",
    "suggested": "suggested",
}
_QUOTED = 60  # characters


@dataclass(frozen=True)
class Quote(Evidence):
    own: bool = False  # a person attached it


class RejectedQuote(BaseModel):
    label: str  # empty for the whole field
    quote: str


class LabelView(BaseModel):
    name: str
    definition: str
    standing: Standing  # inherited: a label that was on the paper before, with no verdict behind it
    status: ValueStatus | None  # as an export gives it
    confidence: float | None
    reasoning: str
    evidence: list[Quote]
    derived: bool  # a model's number or text that is not in its quote
    span: tuple[int, int] | None  # where the first quote gives a number or text


class FieldView(BaseModel):
    name: str
    kind: Kind
    question: str
    unit: str
    none_name: str  # how "(none)" is shown
    applies_when: str
    applies: bool | None  # by people's labels, or else the suggested ones; None while that is unknown
    status: ValueStatus  # as an export gives it
    settled: bool  # by a person, and not in bulk
    disputed: bool  # another coder disagrees, and there is no consensus yet
    none_applies: bool  # a person said so
    labels: list[LabelView]  # every label there is to choose, the ones on the paper first
    rows: list[Row]
    suggested_rows: list[Row]
    trees: dict[str, list[Branch]]
    passages: list[Quote]
    rejected_quotes: list[RejectedQuote]
    remark: str
    doubts: list[str]
    seen: str  # changes when its values do


class PaperView(BaseModel):
    id: int
    review_id: int
    key: str
    title: str
    status: Status | None  # its status tag
    checked: bool  # it has ✅, and nothing on it was accepted in bulk
    blind: bool  # nothing from an engine is shown until a person has coded it
    present: bool  # it is in the review, and so is counted
    queued: bool
    held_change: int | None
    exclusion: str  # why a person has taken it out of the review; empty if it is in
    coding_id: int | None
    reading: Reading | None
    about: dict[str, str]
    reasoning: str
    problems: list[str]
    fields: list[FieldView]
    seen: str  # changes when any field's values do


def paper_view(db: Database, paper_id: int) -> PaperView:
    review = reviews.get(db, papers.get(db, paper_id).review_id)
    state = load(db, review, paper_id)
    paper, record, reached = state.paper, state.coding, progress(state)
    has_verbatim = any(column.verbatim for field in review.scheme.fields for column in field.fields)
    text = codings.text(db, paper.id) if has_verbatim else None
    return PaperView(
        id=paper.id,
        review_id=review.id,
        key=paper.key,
        title=paper.title,
        status=reached.status,
        checked=reached.checked,
        blind=state.paper.withheld,
        present=paper.present,
        queued=queue.get(db, paper.id) is not None,
        exclusion=state.exclusion,
        held_change=holds.holding(db, paper.id),
        coding_id=paper.coding_id,
        reading=record.reading if record else None,
        about=dict(about(record)) if record else {},
        reasoning=record.coding.reasoning if record else "",
        problems=state.problems(),
        fields=[_field(state, each, text) for each in field_states(state)],
        seen=seen_paper(state),
    )


def _field(state: PaperState, own: FieldState, text: Paper | None) -> FieldView:
    field, result, given = own.field, state.result(own.field), own.having(*_GIVEN)
    rows, remarks = own.rows(*_GIVEN), ["" if own.settled else result.remark, *remarks_on(state, own)]
    # The text that was read can lack a table or a formula, so a person's words are questioned and never refused.
    if text and (missing := not_in_paper(text, field, rows)):
        quoted = ", ".join(f"“{words[:_QUOTED]}{'…' * (len(words) > _QUOTED)}”" for words in missing)
        remarks.append(f"Saved, but not found in the text that was read: {quoted}.")
    ruled = state.quotes_on(field)
    return FieldView(
        name=field.name,
        kind=field.kind,
        question=field.question,
        unit=field.unit,
        none_name=field.type.none_name,
        applies_when=str(field.applies_when or ""),
        applies=state.applies(field, by_suggestions=True),
        status=own.status,
        settled=own.settled,
        disputed=own.disputed,
        none_applies=any(each.value == NONE_APPLIES for each in given),
        labels=[] if field.type.has_rows else _labels(state, own),
        rows=rows,
        suggested_rows=own.rows("suggested"),
        trees=trees_of(field),
        passages=_quotes(*with_own(result.evidence, [each for each in ruled if not each.label])),
        rejected_quotes=[RejectedQuote(label=each.label, quote=each.evidence.quote) for each in ruled if each.rejected],
        remark=" ".join(filter(None, remarks)),
        doubts=state.doubts(field),
        seen=seen_field(state, field),
    )


def _labels(state: PaperState, own: FieldState) -> list[LabelView]:
    field, evidence = own.field, state.evidence_in_view(own.field)
    # The first value of each label counts, and one that the scheme no longer has cannot be chosen.
    values = [
        each
        for each in reversed(own.having(*_STANDINGS))
        if each.value and LabelTag(field, str(each.value), False).known
    ]
    statuses = {value_of(field, str(each.value)): each.status for each in values}
    scores = state.result(field).scores if state.takes_suggestions(field) else ()
    attached = (each.label for each in state.quotes_on(field) if each.label and not (field.closed or each.rejected))
    names = [*(score.label for score in scores), *attached, *(str(each.value) for each in reversed(values))]
    views = []
    for value, name in {
        value_of(field, name): name for name in (*names, *(each.name for each in field.labels))
    }.items():
        label, status = field.label(name), statuses.get(value)
        score = state.with_own_quotes(field, value, evidence.get(value))
        quotes = _quotes(score.evidence, score.own) if score else []
        views.append(
            LabelView(
                name=name,
                definition=label.definition if label else "",
                standing=_STANDINGS[status] if status else "other",
                status=status,
                confidence=score.score if score and score.model else None,
                reasoning=score.reasoning if score else "",
                evidence=quotes,
                derived=bool(score and score.derived),
                span=span_in(field, name, quotes[0].quote) if quotes and field.type.extracted else None,
            )
        )
    return sorted(views, key=lambda view: (get_args(Standing).index(view.standing), -(view.confidence or 0)))


def _quotes(quotes: Sequence[Evidence], own: int) -> list[Quote]:
    return [Quote(**vars(each), own=at < own) for at, each in enumerate(quotes)]
