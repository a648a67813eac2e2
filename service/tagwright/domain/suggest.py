"""Which of an engine's scores become suggestion tags."""

from dataclasses import replace

from tagwright.domain.ledger import Ledger
from tagwright_connector.tags import Value, value_of
from tagwright_core.engines.base import Coding, FieldResult
from tagwright_core.names import tidy
from tagwright_core.scheme import NONE_APPLIES, Field


def propose(ledger: Ledger, coding: Coding, threshold: float) -> None:
    """Replaces the suggestions of an untouched paper. On one that a person has begun, it only adds."""
    retract(ledger)
    _reopen_unread(ledger)
    if ledger.tags.inherited_check or ledger.paper.withheld:
        return
    for field in ledger.fields.values():
        if not field.type.has_tags or field.name not in coding.fields or ledger.has_whole_value(field):
            continue
        shown, labels = ledger.suggestions(field), ledger.labels(field)
        kept = (shown if ledger.begun else {}) | labels
        wanted = confident_labels(field, coding.fields[field.name], threshold)
        for value in kept:
            if field.type.one_value or value.label_id == NONE_APPLIES:
                wanted = {}
            wanted.pop(Value(field.id, NONE_APPLIES), None)
        for value, name in wanted.items():
            is_new = value not in shown and value not in labels and value not in ledger.latest
            if is_new and ledger.convention.fits(field, name) and not ledger.doubts(field):
                ledger.set_tag(value, name, "suggestion", proposed=True)
                if ledger.tags.check:
                    ledger.tags.check.covers.add(field.id)
        for value, name in shown.items():
            if value not in wanted and not ledger.begun:
                ledger.set_tag(value, name, "retired", proposed=True)


def retract(ledger: Ledger) -> bool:
    """Forgets proposals that are not written yet. True if there were any."""
    before = len(ledger.tags.pending)
    ledger.tags.pending = [pending for pending in ledger.tags.pending if not pending.proposed]
    return len(ledger.tags.pending) < before


def _reopen_unread(ledger: Ledger) -> None:
    """Reopens the suggestions that were accepted while the file could not be read, once it has been."""
    accepted = [each for each in ledger.latest.values() if each.affirms and each.suggested and not each.outdated]
    unread = [each for each in accepted if each.coding_id and ledger.coding_with(each.coding_id).reading.error]
    if unread and ledger.coding and ledger.coding.reading.source != "abstract":
        for verdict in unread:
            ledger.append(replace(verdict, outdated=True))


def confident_labels(field: Field, result: FieldResult, threshold: float) -> dict[Value, str]:
    scores = sorted(
        (score for score in result.scores if score.score > threshold and tidy(score.label)),
        key=lambda score: -score.score,
    )
    if result.none_score > max([threshold, *(score.score for score in scores)]):
        return {Value(field.id, NONE_APPLIES): NONE_APPLIES}
    chosen = scores[:1] if field.type.one_value else scores
    return {value_of(field, score.label): tidy(score.label) for score in chosen}
