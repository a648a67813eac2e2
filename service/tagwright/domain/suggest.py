"""Which of an engine's scores become suggestion tags."""

from tagwright.domain.ledger import Ledger
from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Coding, FieldResult
from tagwright_core.names import tidy
from tagwright_core.scheme import NONE_APPLIES, Field


def propose(ledger: Ledger, coding: Coding, threshold: float) -> None:
    """Replaces the suggestions of an untouched paper. On one that a person has begun, it only adds."""
    retract(ledger)
    if ledger.state.inherited_check or ledger.withheld:
        return
    for field in ledger.fields.values():
        if field.kind == "records" or field.name not in coding.fields or ledger.settled(field):
            continue
        shown, labels = ledger.suggestions(field), ledger.labels(field)
        kept = (shown if ledger.begun else {}) | labels
        wanted = _confident(field, coding.fields[field.name], threshold)
        for value in kept:
            if field.kind == "single" or value.label_id == NONE_APPLIES:
                wanted = {}
            wanted.pop(Value(field.id, NONE_APPLIES), None)
        for value, name in wanted.items():
            is_new = value not in shown and value not in labels and value not in ledger.standing
            if is_new and ledger.convention.fits(field, name) and not ledger.doubts(field):
                ledger.owe(value, name, "suggestion", proposed=True)
                if ledger.state.check:
                    ledger.state.check.covers.add(field.id)
        for value, name in shown.items():
            if value not in wanted and not ledger.begun:
                ledger.owe(value, name, "retired", proposed=True)


def retract(ledger: Ledger) -> bool:
    """Forgets proposals that are not written yet. True if there were any."""
    before = len(ledger.state.owed)
    ledger.state.owed = [owed for owed in ledger.state.owed if not owed.proposed]
    return len(ledger.state.owed) < before


def _confident(field: Field, result: FieldResult, threshold: float) -> dict[Value, str]:
    scores = sorted(
        (score for score in result.scores if score.score > threshold and tidy(score.label)),
        key=lambda score: -score.score,
    )
    if result.none_score > max([threshold, *(score.score for score in scores)]):
        return {Value(field.id, NONE_APPLIES): NONE_APPLIES}
    chosen = scores[:1] if field.kind == "single" else scores
    return {value_of(field, score.label): tidy(score.label) for score in chosen}
