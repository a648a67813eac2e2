"""What a paper's note says."""

from tagwright.domain.decisions import check_would_record
from tagwright.domain.ledger import Ledger
from tagwright.store.codings import CodingRecord
from tagwright_connector.items import Library
from tagwright_connector.notes import NoteContent, NoteField, NoteLabel
from tagwright_connector.tags import value_of
from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.paper import Source
from tagwright_core.scheme import NONE_APPLIES, Field

_MOST_QUOTES = 2
_MOST_CHOICES = 30
_HOW_READ: dict[Source, str] = {
    "layout": "read with docling's layout models",
    "rules": "read with docling, without layout models",
    "ocr": "a scan, read by OCR",
    "document": "read as a document without pages",
    "text": "read as plain text",
    "abstract": "",
}


def note_content(ledger: Ledger, record: CodingRecord | None) -> NoteContent:
    results = record.coding.fields if record else {}
    return NoteContent(
        title=f"Tagwright: {ledger.review.name}",
        problems=ledger.problems(),
        summary=_summary(ledger),
        fields=[_field(ledger, field, results.get(field.name, FieldResult())) for field in ledger.fields.values()],
        reasoning=record.coding.reasoning if record else "",
        about=[*(about(record) if record else []), *_help(ledger)],
        library=ledger.review.library or Library(),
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


def _summary(ledger: Ledger) -> list[str | list[str]]:
    tick = ledger.convention.status_tag("checked")
    if ledger.state.inherited_check:
        return [
            f"This paper entered the review with “{tick}” on it, so nothing is suggested or recorded. "
            "Run “tagwright adopt” to count its labels, or remove that tag."
        ]
    if ledger.status() == "checked":
        return [f"Checked. Removing “{tick}” takes back what it accepted."]
    lines: list[str | list[str]] = []
    if ledger.withheld:
        lines.append(
            "This paper is in the blind sample: nothing is suggested until you have coded it. "
            f"Add your labels as tags, then “{tick}”."
        )
    if still_open := [field.name for field in ledger.open_after_check()]:
        lines.append(f"You checked this paper, but these fields have changed or are in doubt: {', '.join(still_open)}.")
    values = {
        field.name: check_would_record(ledger, field, in_view=True)
        for field in ledger.fields.values()
        if field.kind != "records"
    }
    recorded = [f"{name}: {'; '.join(sorted(value.values()))}" for name, value in values.items() if value]
    left = ", ".join(name for name, value in values.items() if not value)
    if recorded:
        lines += [f"Adding the tag “{tick}” records:", recorded, *([f"It leaves open: {left}."] if left else [])]
    else:
        lines.append(f"No field has a value yet, so adding the tag “{tick}” records no label.")
    return lines


def _help(ledger: Ledger) -> list[tuple[str, str]]:
    mark = ledger.convention.marks.suggested
    lines = [("Editing", "Tagwright keeps this note up to date until you edit it; from then on it is yours.")]
    if field := next((field for field in ledger.fields.values() if field.kind != "records"), None):
        example = ledger.convention.label_tag(field, field.labels[0].name if field.labels else "your label")
        none = ledger.convention.label_tag(field, NONE_APPLIES)
        how = (
            f"Remove the “{mark}” from a tag to accept it. Delete the tag to reject it. "
            f"Add your own as “{example}”, or “{none}” if none applies."
        )
        own = f"Add labels as “{example}”, or “{none}” if none applies."
        lines.insert(0, ("Checking", own if ledger.withheld else how))
    return lines


def remarks_on(ledger: Ledger, field: Field) -> list[str]:
    """What a scheme change or another coder has left to do."""
    remarks = []
    if leftovers := ledger.leftovers(field):
        remarks.append(f"You gave labels that the scheme no longer has: {', '.join(sorted(leftovers.values()))}.")
    if ledger.reopened(field):
        remarks.append("This field has changed in the scheme since you decided it; check it again.")
    if ledger.disputed(field):
        remarks.append("Coders disagree here, so nothing is learnt from it until a consensus is recorded.")
    return remarks


def _field(ledger: Ledger, field: Field, result: FieldResult) -> NoteField:
    remarks = [result.remark] if result.remark and not ledger.settled(field) else []
    remarks += remarks_on(ledger, field)
    if field.kind == "records":
        return _records(ledger, field, result, remarks)
    scores = {value_of(field, score.label): score for score in result.scores}
    scores[value_of(field, NONE_APPLIES)] = LabelScore(NONE_APPLIES, result.none_score)
    labels = []
    for value, name in ledger.labels(field).items():
        standing = "your label" if ledger.affirmed(value) else "on the paper from before, not recorded yet"
        labels.append(NoteLabel(name, standing, evidence=scores[value].evidence[:1] if value in scores else ()))
    suggestions = {value: scores.get(value) or LabelScore(name, 0) for value, name in ledger.suggestions(field).items()}
    for score in sorted(suggestions.values(), key=lambda score: -score.score):
        standing = f"suggested, {percent(score.score)}" if score.score else "suggested earlier"
        labels.append(NoteLabel(score.label, standing, score.reasoning, score.evidence[:_MOST_QUOTES]))
    if rejected := ledger.judgement(field).no:
        remarks.append(f"You rejected: {', '.join(sorted(rejected))}.")
    if labels:
        quoted = any(label.evidence for label in labels)
        return NoteField(field.name, labels, remarks=remarks, passages=() if quoted else result.evidence[:1])
    if ledger.withheld:
        choices = "; ".join(label.name for label in field.labels) if len(field.labels) <= _MOST_CHOICES else ""
        return NoteField(field.name, remarks=[*remarks, f"Labels: {choices}." if choices else "Yours to code."])
    likeliest = [score for score in result.scores if score.label not in rejected and score.score >= 0.05][:3]
    guesses = ", ".join(f"{score.label} ({percent(score.score)})" for score in likeliest)
    remarks.append(f"No suggestion.{f' Likeliest: {guesses}.' if guesses else ''}")
    if result.evidence:
        remarks[-1] += " The passages most worth reading:"
    return NoteField(field.name, remarks=remarks, passages=result.evidence[:_MOST_QUOTES])


def _records(ledger: Ledger, field: Field, result: FieldResult, remarks: list[str]) -> NoteField:
    judgement = ledger.judgement(field)
    personal = judgement.settled or bool(judgement.rows)
    rows = judgement.rows if personal else result.rows
    if personal:
        remarks.append("Your rows." if rows else "You found none.")
    elif ledger.withheld:
        remarks.append("Yours to code, in the add-on or on the page.")
    else:
        remarks.append("Suggested rows. They have no tags, and no tag settles them." if rows else "No rows suggested.")
    header = [column.name for column in field.fields]
    table = [header, *([_cell(row, name) for name in header] for row in rows)] if rows else []
    return NoteField(field.name, table=table, remarks=remarks, passages=result.evidence[:_MOST_QUOTES])


def _cell(row: Row, column: str) -> str:
    value = row.get(column)
    return ", ".join(value) if isinstance(value, list) else value or ""


def percent(score: float) -> str:
    """No model is certain, so none is shown as certain."""
    return f"{min(round(100 * score), 99)}%"
