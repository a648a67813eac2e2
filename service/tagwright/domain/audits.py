"""An audit: suggestions in a random order, what people have said of them, and accepting the others unchecked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from tagwright.domain import decisions
from tagwright.domain.field_state import field_state
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper_state import PaperState
from tagwright.domain.verdicts import AUDIT, Origin, label_name
from tagwright_connector.tags import Value
from tagwright_core.audit import Answer, Plan
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

Outcome = Literal["open", "accepted", "cancelled", "taken back"]
Void = Literal["", "model", "definition", "answers"]


class Terms(BaseModel, frozen=True):
    """What is fixed before the draw."""

    plan: Plan
    meanings: dict[str, str]  # of the audited fields, by id
    engine: str  # its identity, which learning from more papers does not change
    models: list[str]  # that made the suggestions


@dataclass(frozen=True)
class Audit:
    id: int
    review_id: int
    terms: Terms
    outcome: Outcome
    void: Void
    started_at: float
    ended_at: float | None

    @property
    def route(self) -> str:
        return f"{AUDIT} {self.id}"


@dataclass(frozen=True)
class Draw:
    paper_id: int
    coding_id: int | None
    value: Value
    label: str
    score: float
    answer: Answer = "open"  # stored only when the others are accepted


def meaning(scheme: Scheme, field: Field) -> str:
    """What the field asks for. Names play no part, since they can change while their ids stay."""
    deciding, wanted = scheme.condition(field) or (None, ())
    condition = deciding and (deciding.id, sorted(each.id for each in deciding.labels if each.name in wanted))
    labels = sorted((label.id, label.definition, label.examples) for label in field.labels)
    return repr((field.kind, field.question, field.unit, field.integer, field.none_applies, labels, condition))


def why_void(audit: Audit, scheme: Scheme, engine: str | None = None) -> Void:
    meanings = {field.id: meaning(scheme, field) for field in scheme.fields}
    if not audit.terms.meanings.items() <= meanings.items():
        return "definition"
    return audit.void or ("model" if engine not in (None, audit.terms.engine) else "")


def candidates(paper: PaperState, field_ids: Collection[str]) -> Iterator[Draw]:
    """The paper's open suggestions, in fields that are known to apply."""
    for field in (paper.fields[each] for each in field_ids):
        if suggestions := paper.suggestions(field):
            evidence = paper.model_evidence(field)
            for value in sorted(suggestions.keys() & evidence.keys()):
                draw = Draw(paper.paper.id, paper.paper.coding_id, value, suggestions[value], evidence[value].score)
                if answer(paper, draw) == "open":
                    yield draw


def decided(paper: PaperState, field_ids: Collection[str]) -> Iterator[tuple[float, bool]]:
    """The scores of the suggestions that people have decided, and whether each was right."""
    for field in (paper.fields[each] for each in field_ids):
        verdicts = [each for each in paper.verdicts_on(field) if each.coding_id and not each.unchecked]
        if verdicts and (result := paper.coding_with(verdicts[0].coding_id or 0).coding.fields.get(field.name)):
            for label, score in [*((e.label, e.score) for e in result.scores), (NONE_APPLIES, result.none_score)]:
                if (right := _is_right(paper, field, label)) is not None:
                    yield score, right


def answer(paper: PaperState, draw: Draw) -> Answer:
    if (field := paper.fields.get(draw.value.field_id)) is None or not paper.paper.present:
        return "lost"
    if (right := _is_right(paper, field, name_of(field, draw))) is not None:
        return "right" if right else "wrong"
    askable = paper.applies(field) and not (paper.doubts(field) or field_state(paper, field).disputed)
    return "open" if askable and draw.value in paper.suggestions(field) else "lost"


def name_of(field: Field, draw: Draw) -> str:
    return field.names_by_id.get(draw.value.label_id, draw.label)


def accept(ledger: Ledger, audit: Audit, draw: Draw) -> None:
    field = ledger.fields[draw.value.field_id]
    ledger.origin = Origin(audit.route, unchecked=True)
    decisions.accept(ledger, field, draw.value, name_of(field, draw))


def take_back(ledger: Ledger, audit: Audit | None) -> int:
    """Makes suggestions again of what this audit, or any, accepted and nobody has checked. Returns their number."""
    accepted = [each for field in ledger.fields.values() for each in ledger.verdicts_on(field) if each.audited]
    accepted = [each for each in accepted if audit is None or each.route == audit.route]
    for verdict in accepted:
        ledger.origin = Origin(verdict.route, unchecked=True)
        field = ledger.fields[verdict.field_id]
        name = label_name(field, verdict)
        ledger.record(verdict.value, name or verdict.label, "withdrawn")
        ledger.set_tag(verdict.value, name or verdict.label, "suggestion" if name else "absent")
        decisions.reopen(ledger, field)
    return len(accepted)


def _is_right(paper: PaperState, field: Field, label: str) -> bool | None:
    own = field_state(paper, field)
    known = own.learnt
    if label == NONE_APPLIES:
        verdict = paper.latest.get(Value(field.id, NONE_APPLIES))
        rejected = verdict and verdict.decision == "no" and not (verdict.unchecked or verdict.outdated)
        return False if known.yes or rejected else True if known.settled else None
    name = own.normalised(label)
    return True if name in known.yes else False if known.settled or name in known.no else None
