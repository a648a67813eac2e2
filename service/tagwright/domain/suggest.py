"""Which of an engine's scores become suggestion tags."""

from dataclasses import replace

from tagwright.domain.codings import confident_labels
from tagwright.domain.decisions import in_order_of_conditions
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import PendingTag
from tagwright.domain.verdicts import UNREAD
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Coding
from tagwright_core.scheme import NONE_APPLIES


def propose(ledger: Ledger, coding: Coding, threshold: float) -> None:
    """Replaces the suggestions of an untouched paper. On one that a person has begun, it only adds."""
    retract(ledger)
    _reopen_unread(ledger)
    if ledger.tags.inherited_check or ledger.paper.withheld:
        return
    for field in ledger.fields.values():
        if field.type.has_rows or field.name not in coding.fields or ledger.has_whole_value(field):
            continue
        wanted = confident_labels(field, coding.fields[field.name], threshold)
        if not field.type.has_tags:
            # It is shown straight from the coding. One that was sure earlier and is not now stays out.
            best = confident_labels(field, coding.fields[field.name], threshold=0)
            ledger.tags.written = ledger.tags.written.difference(best).union(wanted)
            continue
        ledger.tags.deferred = [each for each in ledger.tags.deferred if each.value.field_id != field.id]
        shown, labels = ledger.suggestions(field), ledger.labels(field)
        kept = (shown if ledger.begun else {}) | labels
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


def follow_conditions(ledger: Ledger) -> None:
    """Sets aside the suggestions of fields that do not apply, and brings back those of fields that now do."""
    tags = ledger.tags
    for field in in_order_of_conditions(ledger.review.scheme):
        if not ledger.takes_suggestions(field):
            for value, name in ledger.suggestions(field).items():
                tags.deferred.append(PendingTag(value=value, name=name, form="suggestion"))
                ledger.set_tag(value, name, "retired")
            continue
        for each in [each for each in tags.deferred if each.value.field_id == field.id]:
            tags.deferred.remove(each)
            labels, label = ledger.labels(field), field.label(each.name)
            crowded = any(
                value == each.value or field.type.excludes(value.label_id, each.value.label_id) for value in labels
            )
            decided = ledger.has_whole_value(field) or ledger.decision(each.value) not in (None, "withdrawn")
            if not (crowded or decided) and (label or not field.closed or each.name == NONE_APPLIES):
                ledger.set_tag(each.value, label.name if label else each.name, "suggestion")
                if tags.check:
                    tags.check.covers.add(field.id)


def retract(ledger: Ledger) -> bool:
    """Forgets proposals that are not written yet. True if there were any."""
    before = len(ledger.tags.pending)
    ledger.tags.pending = [pending for pending in ledger.tags.pending if not pending.proposed]
    return len(ledger.tags.pending) < before


def withdraw_all(ledger: Ledger) -> None:
    """Takes every suggestion off a paper that is drawn for the blind sample."""
    ledger.tags.had_suggestions = True
    retract(ledger)
    ledger.tags.deferred, ledger.tags.changed_at = [], {}
    for field in ledger.fields.values():
        for value, name in ledger.suggestions(field).items():
            ledger.set_tag(value, name, "retired")


def stays_blind(ledger: Ledger) -> bool:
    """False once a blind paper's suggestions are known: by a merge, or if it is begun before they are withdrawn.

    Those that are withdrawn are forgotten, so that no later verdict counts as accepting one.
    """
    tags = ledger.tags
    if not tags.had_suggestions or ledger.begun:
        return not tags.written
    if not any(tag.suggested for field in ledger.fields.values() for tag in ledger.tags_of(field).values()):
        tags.written = set()
    return True


def _reopen_unread(ledger: Ledger) -> None:
    """Reopens the suggestions that were accepted while the file could not be read, once it has been."""
    accepted = [each for each in ledger.latest.values() if each.affirms and each.suggested and not each.outdated]
    unread = [each for each in accepted if each.coding_id and ledger.coding_with(each.coding_id).reading.error]
    if unread and ledger.coding and ledger.coding.reading.source != "abstract":
        for verdict in unread:
            ledger.append(replace(verdict, outdated=True, route=UNREAD))
