"""One paper, with all that is needed to check it."""

from typing import Literal

from pydantic import BaseModel

from tagwright.domain.ledger import Ledger
from tagwright.reviews.views.trees import Branch, trees_of
from tagwright.store import codings, holds, papers, queue, reviews
from tagwright.store.codings import Reading
from tagwright.sync.editing import load
from tagwright.sync.note_content import about, remarks_on
from tagwright.workspace import Workspace
from tagwright_connector.tags import Status, Value, value_of
from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.paper import Evidence, Paper
from tagwright_core.scheme import NONE_APPLIES, Field, Kind
from tagwright_core.verbatim import not_in_paper

Standing = Literal["accepted", "inherited", "suggested", "rejected", "other"]
_ORDER: tuple[Standing, ...] = ("accepted", "inherited", "suggested", "rejected", "other")
_QUOTED = 60  # characters


class LabelView(BaseModel):
    name: str
    definition: str
    standing: Standing  # inherited: a label that was on the paper before, with no verdict behind it
    confidence: float | None
    reasoning: str
    evidence: list[Evidence]


class FieldView(BaseModel):
    name: str
    kind: Kind
    question: str
    settled: bool
    disputed: bool  # another coder disagrees, and there is no consensus yet
    none_applies: bool  # a person said so
    labels: list[LabelView]  # every label there is to choose, the ones on the paper first
    rows: list[Row]
    suggested_rows: list[Row]
    trees: dict[str, list[Branch]]
    passages: list[Evidence]
    remark: str
    doubts: list[str]


class PaperView(BaseModel):
    id: int
    review_id: int
    key: str
    title: str
    status: Status | None
    blind: bool  # nothing from an engine is shown until a person has coded it
    queued: bool
    held_change: int | None
    coding_id: int | None
    reading: Reading | None
    about: dict[str, str]
    reasoning: str
    problems: list[str]
    fields: list[FieldView]


def paper_view(workspace: Workspace, paper_id: int) -> PaperView:
    db = workspace.db
    review = reviews.get(db, papers.get(db, paper_id).review_id)
    ledger = load(workspace, review, paper_id)
    paper = ledger.paper
    record = codings.get(db, review, paper.coding_id) if paper.coding_id else None
    results = record.coding.fields if record else {}
    has_verbatim = any(column.verbatim for field in review.scheme.fields for column in field.fields)
    text = codings.text(db, paper.id) if has_verbatim else None
    return PaperView(
        id=paper.id,
        review_id=review.id,
        key=paper.key,
        title=paper.title,
        status=ledger.status(),
        blind=ledger.withheld,
        queued=queue.get(db, paper.id) is not None,
        held_change=holds.holding(db, paper.id),
        coding_id=paper.coding_id,
        reading=record.reading if record else None,
        about=dict(about(record)) if record else {},
        reasoning=record.coding.reasoning if record else "",
        problems=ledger.problems(),
        fields=[_field(ledger, field, results.get(field.name, FieldResult()), text) for field in review.scheme.fields],
    )


def _field(ledger: Ledger, field: Field, result: FieldResult, text: Paper | None) -> FieldView:
    judgement = ledger.judgement(field)
    remarks = [result.remark, *remarks_on(ledger, field)]
    # The text that was read can lack a table or a formula, so a person's words are questioned and never refused.
    if text and (missing := not_in_paper(text, field, judgement.rows)):
        quoted = ", ".join(f"“{words[:_QUOTED]}{'…' * (len(words) > _QUOTED)}”" for words in missing)
        remarks.append(f"Saved, but not found in the text that was read: {quoted}.")
    return FieldView(
        name=field.name,
        kind=field.kind,
        question=field.question,
        settled=judgement.settled,
        disputed=ledger.disputed(field),
        none_applies=ledger.affirmed(Value(field.id, NONE_APPLIES)),
        labels=[] if field.kind == "records" else _labels(ledger, field, result),
        rows=list(judgement.rows),
        suggested_rows=[] if judgement.settled else list(result.rows),
        trees=trees_of(field),
        passages=list(result.evidence),
        remark=" ".join(remarks).strip(),
        doubts=ledger.doubts(field),
    )


def _labels(ledger: Ledger, field: Field, result: FieldResult) -> list[LabelView]:
    scores = {value_of(field, score.label): score for score in result.scores}
    labels, suggestions = ledger.labels(field), ledger.suggestions(field)
    rejected = {value_of(field, name): name for name in ledger.judgement(field).no}
    names = {value: score.label for value, score in scores.items()} | rejected | suggestions | labels
    names |= {value_of(field, label.name): label.name for label in field.labels}
    if result.none_score:
        scores[Value(field.id, NONE_APPLIES)] = LabelScore(NONE_APPLIES, result.none_score)
    views = []
    for value, name in names.items():
        standing: Standing = "suggested" if value in suggestions else "rejected" if value in rejected else "other"
        if value in labels:
            standing = "accepted" if ledger.affirmed(value) else "inherited"
        label, score = field.label(name), scores.get(value)
        views.append(
            LabelView(
                name=name,
                definition=label.definition if label else "",
                standing=standing,
                confidence=score.score if score else None,
                reasoning=score.reasoning if score else "",
                evidence=list(score.evidence) if score else [],
            )
        )
    return sorted(views, key=lambda view: (_ORDER.index(view.standing), -(view.confidence or 0)))
