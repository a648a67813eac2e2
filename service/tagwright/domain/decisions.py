"""What each thing that a person can decide does to a ledger, whether it came as a tag or through the API."""

from collections.abc import Collection
from dataclasses import replace

from tagwright.domain.ledger import Ledger
from tagwright.store.papers import Check
from tagwright.store.verdicts import WHOLE_FIELD
from tagwright_connector.tags import Value
from tagwright_core.scheme import NONE_APPLIES, Field


def accept(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    _make_personal(ledger, value)
    ledger.record(value, name, "yes")
    ledger.owe(value, name, "label")
    for other, other_name in ledger.suggestions(field).items():
        if excludes(field, value, other):
            ledger.owe(other, other_name, "retired")
    if field.kind == "single" or value.label_id == NONE_APPLIES:
        _drop_leftovers(ledger, field)


def reject(ledger: Ledger, value: Value, name: str) -> None:
    _make_personal(ledger, value)
    if ledger.decision(value) != "no" or ledger.standing[value].outdated:
        ledger.record(value, name, "no")
    ledger.owe(value, name, "absent")


def withdraw(ledger: Ledger, field: Field, value: Value, name: str, was_settled: bool) -> None:
    _make_personal(ledger, value)
    if ledger.affirmed(value):
        means_no = was_settled and field.kind != "single" and value.label_id != NONE_APPLIES
        ledger.record(value, name, "no" if means_no else "withdrawn")


def put_back(ledger: Ledger, field: Field, value: Value, name: str) -> None:
    """Cancels a rejection. A list with an open suggestion on it is no longer whole."""
    if ledger.decision(value) == "no":
        ledger.record(value, name, "withdrawn")
    if value not in ledger.labels(field):
        reopen(ledger, field)


def confirm(ledger: Ledger, field: Field) -> None:
    """The field's present labels are its whole value."""
    whole_field = Value(field.id, WHOLE_FIELD)
    if field.kind != "single" and not _firmly(ledger, whole_field, "confirmed"):
        ledger.record(whole_field, "", "confirmed")
    for value, name in ledger.suggestions(field).items():
        ledger.owe(value, name, "retired")
    _drop_leftovers(ledger, field)


def reopen(ledger: Ledger, field: Field) -> None:
    if ledger.confirmed(field):
        ledger.record(Value(field.id, WHOLE_FIELD), "", "reopened")


def check_would_record(ledger: Ledger, field: Field, in_view: bool) -> dict[Value, str] | None:
    """The value at which a ✅ would settle the field: empty if it has none, None if it is in doubt."""
    labels = ledger.labels(field)
    values = labels | {
        value: name
        for value, name in ledger.suggestions(field, in_view).items()
        if not any(excludes(field, label, value) for label in labels)
    }
    if ledger.doubts(field) or any(excludes(field, one, other) for one in values for other in values):
        return None
    return values


def accept_all(ledger: Ledger, field: Field, values: dict[Value, str]) -> None:
    for value, name in values.items():
        if not _firmly(ledger, value, "yes", "none"):
            accept(ledger, field, value, name)
    confirm(ledger, field)


def replace_labels(ledger: Ledger, field: Field, values: dict[Value, str]) -> None:
    """Takes away the field's other labels, so it needs the word of whoever gave them."""
    affirmed = {verdict.value: verdict.label for verdict in ledger.said(field) if verdict.affirms}
    for value, name in (affirmed | ledger.labels(field)).items():
        if value not in values:
            withdraw(ledger, field, value, name, was_settled=False)
            ledger.owe(value, name, "absent")
    for value, name in values.items():
        accept(ledger, field, value, name)


def check(ledger: Ledger, in_view: bool, leave_open: Collection[str] = (), labels_only: bool = False) -> None:
    """Accepts the suggestions left, and settles the fields that have a value."""
    event = ledger.state.check or Check()
    event.covers = set()
    origin = ledger.origin
    ledger.origin = replace(origin, route="check" if origin.route == "tag" else origin.route)
    for field in ledger.fields.values():
        if field.kind == "records":
            continue
        labels = ledger.labels(field)
        values = None if field.id in leave_open else check_would_record(ledger, field, in_view)
        if values is None or values or ledger.suggestions(field) or ledger.leftovers(field):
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
    ledger.state.check = event
    ledger.state.inherited_check = False
    # If a field stays open the ✅ is taken off, so whoever adds it again has seen today's suggestions.
    ledger.state.changed_at = {}


def uncheck(ledger: Ledger) -> None:
    event, ledger.state.check = ledger.state.check, None
    ledger.state.inherited_check = False
    if event is None:
        return
    for value in sorted(event.accepted | event.adopted):
        if ledger.affirmed(value):
            name = ledger.standing[value].label
            ledger.record(value, name, "withdrawn")
            if value in event.accepted:
                ledger.owe(value, name, "suggestion")
    for field_id in sorted(event.confirmed & ledger.fields.keys()):
        reopen(ledger, ledger.fields[field_id])


def excludes(field: Field, one: Value, other: Value) -> bool:
    return one != other and (field.kind == "single" or NONE_APPLIES in (one.label_id, other.label_id))


def _firmly(ledger: Ledger, value: Value, *decisions: str) -> bool:
    """Decided so already, and with at least as much care as now."""
    verdict = ledger.standing.get(value)
    if verdict is None or verdict.outdated:
        return False
    return verdict.decision in decisions and (ledger.origin.unchecked or not verdict.unchecked)


def _drop_leftovers(ledger: Ledger, field: Field) -> None:
    """A label that the scheme no longer has stays on the paper until a person settles the field again."""
    for value, name in ledger.leftovers(field).items():
        _make_personal(ledger, value)
        ledger.record(value, name, "withdrawn")
        ledger.owe(value, name, "absent")


def _make_personal(ledger: Ledger, value: Value) -> None:
    """Taking a ✅ back leaves alone what a person has since decided one by one."""
    if event := ledger.state.check:
        event.accepted.discard(value)
        event.adopted.discard(value)
