"""What each thing that a person can decide does to a ledger, whether it came as a tag or through the API."""

import dataclasses
import uuid
from collections.abc import Collection

from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import Check
from tagwright.domain.paper_state import PaperState
from tagwright.domain.values import WholeValue
from tagwright.domain.verdicts import EXCLUSION, WHOLE_FIELD
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Row
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme


def accept(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    _make_personal(ledger, value)
    ledger.record(value, name, "yes")
    show_as_label(ledger, field, value, name)


def replace(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    """Accepts the label, and takes away the person's others that it rules out."""
    for other, other_name in ledger.labels(field).items():
        if excludes(field, value, other):
            remove(ledger, field, other, other_name)
    accept(ledger, field, value, name)


def remove(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    """Withdraws the label and takes its tag away."""
    if value in ledger.labels(field) or ledger.affirmed(value):
        withdraw(ledger, field, value, name, ledger.has_whole_value(field))
        ledger.set_tag(value, name, "absent")


def show_as_label(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    """Gives an accepted label its tag, and takes away the suggestions that it rules out."""
    ledger.set_tag(value, name, "label")
    for other, other_name in ledger.suggestions(field).items():
        if excludes(field, value, other):
            ledger.set_tag(other, other_name, "retired")
    if field.type.one_value or value.label_id == NONE_APPLIES:
        _drop_removed_labels(ledger, field)


def retire_needless_suggestions(ledger: Ledger) -> None:
    """Takes away the suggestions on fields that have their whole value."""
    for field in filter(ledger.has_whole_value, ledger.fields.values()):
        for value, name in ledger.suggestions(field).items():
            ledger.set_tag(value, name, "retired")


def reject(ledger: Ledger, value: Value, name: str) -> None:
    _make_personal(ledger, value)
    if ledger.decision(value) != "no" or ledger.latest[value].outdated:
        ledger.record(value, name, "no")
    ledger.set_tag(value, name, "absent")


def withdraw(ledger: Ledger, field: Field, value: Value, name: str, was_settled: bool) -> None:
    _make_personal(ledger, value)
    if ledger.affirmed(value):
        means_no = was_settled and not field.type.one_value and value.label_id != NONE_APPLIES
        ledger.record(value, name, "no" if means_no else "withdrawn")


def put_back(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    """Cancels a rejection. A list with an open suggestion on it is no longer whole."""
    if ledger.decision(value) == "no":
        ledger.record(value, name, "withdrawn")
    if value not in ledger.labels(field):
        reopen(ledger, field)


def confirm(ledger: Ledger, field: Field) -> None:
    """Makes the field's present labels its whole value."""
    whole_field = Value(field.id, WHOLE_FIELD)
    if not field.type.one_value and not _firmly(ledger, whole_field, "confirmed"):
        ledger.record(whole_field, "", "confirmed")
    for value, name in ledger.suggestions(field).items():
        ledger.set_tag(value, name, "retired")
    _drop_removed_labels(ledger, field)


def reopen(ledger: Ledger, field: Field) -> None:
    if ledger.confirmed(field):
        ledger.record(Value(field.id, WHOLE_FIELD), "", "reopened")


def check_would_record(paper: PaperState, field: Field, in_view: bool) -> dict[Value, str] | None:
    """The value at which a ✅ would settle the field: empty if it has none, None if it is in doubt."""
    labels = paper.labels(field)
    suggestions = paper.suggestions(field, in_view) if paper.takes_suggestions(field) else {}
    values = labels | {
        value: name for value, name in suggestions.items() if not any(excludes(field, label, value) for label in labels)
    }
    if paper.doubts(field) or any(excludes(field, one, other) for one in values for other in values):
        return None
    return values


def accept_all(ledger: Ledger, field: Field, values: dict[Value, str]) -> None:
    for value, name in values.items():
        if not (_firmly(ledger, value, "yes", "none") or _audited(ledger, value)):
            accept(ledger, field, value, name)
    confirm(ledger, field)


def settle(ledger: Ledger, whole: WholeValue) -> None:
    """Replaces the field's value, so it needs the word of whoever gave the present one."""
    field, values = whole.field, whole.tag_values
    if field.type.has_rows:
        set_rows(ledger, field, whole.rows, none_applies=not whole.rows)
    else:
        affirmed = {verdict.value: verdict.label for verdict in ledger.verdicts_on(field) if verdict.affirms}
        for value, name in (affirmed | ledger.labels(field)).items():
            if value not in values:
                withdraw(ledger, field, value, name, was_settled=False)
                ledger.set_tag(value, name, "absent")
        for value, name in values.items():
            accept(ledger, field, value, name)
    confirm(ledger, field)


def set_rows(ledger: Ledger, field: Field, rows: list[Row], none_applies: bool) -> None:
    """Replaces the field's rows. One that is unchanged keeps its id."""
    new = list(rows)
    for verdict in [each for each in ledger.latest.values() if each.field_id == field.id and each.affirms]:
        if verdict.row in new and verdict.row is not None and not (verdict.unchecked or verdict.outdated):
            new.remove(verdict.row)
        else:
            ledger.record(verdict.value, verdict.label, "withdrawn")
    for row in new:
        ledger.record(Value(field.id, uuid.uuid4().hex), "", "yes", row)
    if none_applies:
        ledger.record(Value(field.id, NONE_APPLIES), NONE_APPLIES, "yes")


def check(ledger: Ledger, in_view: bool, leave_open: Collection[str] = (), labels_only: bool = False) -> None:
    """Accepts the suggestions left, and settles the fields that have a value.

    `in_view` is for the ✅ tag, which accepts only what has a tag beside it, and so no suggested number or text.
    """
    event = ledger.tags.check or Check()
    event.covers = set()
    origin = ledger.origin
    ledger.origin = dataclasses.replace(origin, route="check" if origin.route == "tag" else origin.route)
    for field in in_order_of_conditions(ledger.review.scheme):
        if field.type.has_rows or ledger.applies(field) is False:
            continue
        labels = ledger.labels(field)
        values = None if field.id in leave_open else check_would_record(ledger, field, in_view)
        unwritten = field.type.has_tags and ledger.takes_suggestions(field) and ledger.suggestions(field)
        if values is None or values or unwritten or ledger.removed_labels(field):
            event.covers.add(field.id)
        if values and labels_only:
            values = labels
        if values:
            accepted = (event.accepted & values.keys()) | (values.keys() - labels.keys())
            adopted = (event.adopted & values.keys()) | {value for value in labels if not ledger.affirmed(value)}
            if not ledger.confirmed(field):
                event.confirmed.add(field.id)
            accept_all(ledger, field, values)
            event.accepted |= accepted
            event.adopted |= adopted
    ledger.origin = origin
    # A ✅ on a paper with no value, and nothing to decide, says nothing that could become true later.
    ledger.tags.check = event if event.covers or any(map(ledger.has_whole_value, ledger.fields.values())) else None
    ledger.tags.check_removed = False
    ledger.tags.inherited_check = False
    # If a field stays open the ✅ is taken off, so whoever adds it again has seen today's suggestions.
    ledger.tags.changed_at = {}


def uncheck(ledger: Ledger) -> None:
    """Takes back what the ✅ recorded."""
    event, ledger.tags.check = ledger.tags.check or Check(), None
    ledger.tags.inherited_check = False
    for value in sorted(event.accepted | event.adopted):
        if ledger.affirmed(value):
            name = ledger.latest[value].label
            ledger.record(value, name, "withdrawn")
            if value in event.accepted:
                ledger.set_tag(value, name, "suggestion")
    for field_id in sorted(event.confirmed & ledger.fields.keys()):
        reopen(ledger, ledger.fields[field_id])
    ledger.tags.check_removed = True


def exclude_paper(ledger: Ledger, reason: str) -> None:
    """Takes the whole paper out of the review. What was decided on it is kept, in case it comes back."""
    if fold(reason) != fold(ledger.exclusion):
        ledger.record(EXCLUSION, reason, "confirmed")


def readmit_paper(ledger: Ledger) -> None:
    if ledger.exclusion:
        ledger.record(EXCLUSION, "", "reopened")


def in_order_of_conditions(scheme: Scheme) -> list[Field]:
    """The fields, each after the one that decides whether it applies."""

    def depth(field: Field) -> int:
        return 1 + depth(condition[0]) if (condition := scheme.condition(field)) else 0

    return sorted(scheme.fields, key=depth)


def excludes(field: Field, one: Value, other: Value) -> bool:
    return field.type.excludes(one.label_id, other.label_id)


def _firmly(ledger: Ledger, value: Value, *decisions: str) -> bool:
    """Whether it is decided so already, and with at least as much care as now."""
    verdict = ledger.latest.get(value)
    if verdict is None or verdict.outdated:
        return False
    return verdict.decision in decisions and (ledger.origin.unchecked or not verdict.unchecked)


def _audited(ledger: Ledger, value: Value) -> bool:
    """People pass over what an audit accepted, so their ✅ says nothing of it."""
    return value in ledger.latest and ledger.latest[value].audited and not ledger.latest[value].outdated


def _drop_removed_labels(ledger: Ledger, field: Field) -> None:
    """Withdraws the labels that the scheme no longer has, which stay until a person settles the field again."""
    for value, name in ledger.removed_labels(field).items():
        _make_personal(ledger, value)
        ledger.record(value, name, "withdrawn")
        ledger.set_tag(value, name, "absent")


def _make_personal(ledger: Ledger, value: Value) -> None:
    """Takes the label out of what the ✅ recorded, so that removing the ✅ leaves it alone."""
    if event := ledger.tags.check:
        event.accepted.discard(value)
        event.adopted.discard(value)
