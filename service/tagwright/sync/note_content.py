"""What a paper's note says."""

from tagwright.domain.codings import CodingRecord
from tagwright.domain.decisions import check_would_record
from tagwright.domain.field_state import FieldState, field_states
from tagwright.domain.paper_state import PaperState
from tagwright.domain.progress import open_after_check, progress
from tagwright.domain.quotes import with_own
from tagwright.domain.statuses import MACHINES, PEOPLES, REJECTIONS
from tagwright.wording import percent
from tagwright_connector.items import Library
from tagwright_connector.notes import NoteContent, NoteField, NoteLabel
from tagwright_connector.tags import value_of
from tagwright_core.engines.base import FieldResult, LabelScore
from tagwright_core.kinds import cell_texts
from tagwright_core.paper import Source
from tagwright_core.scheme import NONE_APPLIES, Field

_MOST_QUOTES = 2
_MOST_CHOICES = 30
_GIVEN_BY = {"unchecked": "accepted in bulk, unchecked", "inherited": "on the paper from before, not recorded yet"}
_HOW_READ: dict[Source, str] = {
    "layout": "read with docling's layout models",
    "rules": "read with docling, without layout models",
    "ocr": "a scan, read by OCR",
    "document": "read as a document without pages",
    "text": "read as plain text",
    "abstract": "",
}


def note_content(state: PaperState) -> NoteContent:
    record = state.coding
    return NoteContent(
        title=f"Tagwright: {state.review.name}",
        problems=state.problems(),
        summary=_summary(state),
        fields=[_field(state, each) for each in field_states(state)],
        reasoning=record.coding.reasoning if record else "",
        about=[*(about(record) if record else []), *_help(state)],
        library=state.review.library or Library(),
        attachment_key=record.reading.attachment_key if record else "",
    )


def about(record: CodingRecord) -> list[tuple[str, str]]:
    reading, coding = record.reading, record.coding
    if reading.source != "abstract":
        read = f"{reading.filename}, {_HOW_READ[reading.source]}."
    elif reading.error:
        read = "Title and abstract only."
    else:
        read = "Title and abstract only. Unsettled fields are coded again when a PDF arrives."
    model = f"{coding.model.rstrip('.')}. {coding.notice}" if coding.notice else coding.model
    lines = [("Read", " ".join([read, *reading.warnings, coding.shortened]).strip()), ("Model", model)]
    if coding.dropped_labels or coding.dropped_quotes:
        dropped = (
            f"labels outside the scheme: {coding.dropped_labels}; quotes not in the paper: {coding.dropped_quotes}"
        )
        lines.append(("Dropped from the model's answer", dropped))
    return lines


def _summary(state: PaperState) -> list[str | list[str]]:
    tick = state.convention.status_tag("checked")
    if state.exclusion:
        return [f"Excluded. Removing “{state.convention.exclusion_tag(state.exclusion)}” brings it back."]
    if state.tags.inherited_check:
        return [
            f"This paper entered the review with “{tick}” on it, so nothing is suggested or recorded. "
            "Run “tagwright adopt” to count its labels, or remove that tag."
        ]
    if progress(state).status == "checked" and (audited := [e.field.name for e in field_states(state) if e.audited]):
        return [f"Done, but an audit accepted labels that no person has checked, in: {', '.join(audited)}."]
    if progress(state).status == "checked" and not state.tags.check:
        return ["Checked: every field is settled."]
    if progress(state).status == "checked":
        return [f"Checked. Removing “{tick}” takes back what it accepted."]
    lines: list[str | list[str]] = []
    if state.paper.withheld:
        lines.append(
            "This paper is in the blind sample: nothing is suggested until you have coded it. "
            f"Add your labels as tags, then “{tick}”."
        )
    if still_open := [field.name for field in open_after_check(state)]:
        lines.append(f"You checked this paper, but these fields have changed or are in doubt: {', '.join(still_open)}.")
    values = {
        field.name: check_would_record(state, field, in_view=True)
        for field in state.fields.values()
        if field.type.has_tags and state.applies(field, by_suggestions=True) is not False
    }
    recorded = [f"{name}: {'; '.join(sorted(value.values()))}" for name, value in values.items() if value]
    left = ", ".join(name for name, value in values.items() if not value)
    if recorded:
        lines += [f"Adding the tag “{tick}” records:", recorded, *([f"It leaves open: {left}."] if left else [])]
    elif not any(map(state.has_whole_value, state.fields.values())):
        lines.append(f"No field has a value yet, so adding the tag “{tick}” records no label, and it will come off.")
    return lines


def _help(state: PaperState) -> list[tuple[str, str]]:
    mark = state.convention.marks.suggested
    lines = [("Editing", "Tagwright keeps this note up to date until you edit it; from then on it is yours.")]
    if field := next((field for field in state.fields.values() if field.type.has_tags), None):
        example = state.convention.label_tag(field, field.labels[0].name if field.labels else "your label")
        none = state.convention.label_tag(field, NONE_APPLIES)
        how = (
            f"Remove the “{mark}” from a tag to accept it. Delete the tag to reject it. "
            f"Add your own as “{example}”, or “{none}” if none applies."
        )
        own = f"Add labels as “{example}”, or “{none}” if none applies."
        lines.insert(0, ("Checking", own if state.paper.withheld else how))
    return lines


def remarks_on(state: PaperState, own: FieldState) -> list[str]:
    """What a scheme change, a decision in bulk or another coder has left to do."""
    remarks = []
    if removed := state.removed_labels(own.field):
        remarks.append(f"You gave labels that the scheme no longer has: {', '.join(sorted(removed.values()))}.")
    if any(each.outdated and each.affirms for each in state.verdicts_on(own.field)) and not own.judgement.settled:
        remarks.append("The scheme or the paper's text has changed since you decided this field; check it again.")
    if audited := [_shown(own.field, str(each.value)) for each in own.having("unchecked") if each.audited]:
        remarks.append(f"Accepted by an audit, and unchecked until you accept it yourself: {'; '.join(audited)}.")
    elif own.having("unchecked"):
        remarks.append("Accepted in bulk: nothing is learnt from it until you check it.")
    if own.disputed:
        remarks.append("Coders disagree here, so nothing is learnt from it until a consensus is recorded.")
    return remarks


def _field(state: PaperState, own: FieldState) -> NoteField:
    field, result = own.field, state.result(own.field)
    if state.applies(field, by_suggestions=True) is False and not (own.applicable and state.verdicts_on(field)):
        kept = " What you gave earlier is kept." if state.verdicts_on(field) else ""
        return NoteField(field.name, remarks=[f"Not applicable: it is asked only when “{field.applies_when}”.{kept}"])
    remarks = [result.remark] if result.remark and not own.judgement.settled else []
    remarks += remarks_on(state, own)
    if field.type.has_rows:
        return _records(state, own, result, remarks)
    labels = [
        NoteLabel(
            _shown(field, name),
            _GIVEN_BY.get(each.status, "your value" if field.type.extracted else "your label"),
            evidence=each.evidence.evidence[:1] if each.evidence else (),
        )
        for each in own.having(*PEOPLES, "unchecked", "inherited")
        if value_of(field, name := str(each.value)) in state.labels(field)
    ]
    suggested = [(str(each.value), each.evidence or LabelScore("", 0)) for each in own.having("suggested")]
    for name, score in sorted(suggested, key=lambda pair: -pair[1].score):
        status = f"suggested, {percent(score.score)}" if score.score else "suggested earlier"
        status += ", worked out and not read from its quote" * score.derived
        labels.append(NoteLabel(_shown(field, name), status, score.reasoning, score.evidence[:_MOST_QUOTES]))
    if rejected := {str(each.value) for each in own.having(*REJECTIONS)}:
        remarks.append(f"You rejected: {', '.join(sorted(rejected))}.")
    if suggested and field.type.extracted:
        remarks.append(
            f"No tag settles this. Use the add-on or the page, or highlight the value and comment “{field.name}”."
        )
    passages = with_own(result.evidence, [each for each in state.quotes_on(field) if each.rejected or not labels])[0]
    if labels:
        quoted = any(label.evidence for label in labels)
        return NoteField(field.name, labels, remarks=remarks, passages=() if quoted else passages[:1])
    if state.paper.withheld:
        choices = "; ".join(label.name for label in field.labels) if len(field.labels) <= _MOST_CHOICES else ""
        return NoteField(field.name, remarks=[*remarks, f"Labels: {choices}." if choices else "Yours to code."])
    likeliest = [score for score in result.scores if score.label not in rejected and score.score >= 0.05][:3]
    guesses = ", ".join(f"{score.label} ({percent(score.score)})" for score in likeliest)
    remarks.append(f"No suggestion.{f' Likeliest: {guesses}.' if guesses else ''}")
    if passages:
        remarks[-1] += " The passages most worth reading:"
    return NoteField(field.name, remarks=remarks, passages=passages[:_MOST_QUOTES])


def _records(state: PaperState, own: FieldState, result: FieldResult, remarks: list[str]) -> NoteField:
    rows = own.rows(*PEOPLES, *MACHINES)
    if own.having(*PEOPLES):
        remarks.append("Your rows." if rows else "You found none.")
    elif state.paper.withheld:
        remarks.append("Yours to code, in the add-on or on the page.")
    elif not own.having("unchecked"):
        remarks.append("Suggested rows. They have no tags, and no tag settles them." if rows else "No rows suggested.")
    header = [column.name for column in own.field.fields]
    table = [header, *([", ".join(cell_texts(row.get(name))) for name in header] for row in rows)] if rows else []
    passages = with_own(result.evidence, state.quotes_on(own.field))[0]
    return NoteField(own.field.name, table=table, remarks=remarks, passages=passages[:_MOST_QUOTES])


def _shown(field: Field, name: str) -> str:
    return field.type.none_name if name == NONE_APPLIES else f"{name} {field.unit}".strip()
