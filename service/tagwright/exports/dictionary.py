"""The data dictionary that goes with every export."""

from collections.abc import Iterator, Mapping

from tagwright.domain.statuses import MEANINGS
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme
from tagwright_core.sheets import Sheet

_PAPER = {
    "key": "The item's key in Zotero, or the file's path inside the folder.",
    "doi": "The paper's DOI, if Zotero has one.",
    "title": "The paper's title.",
    "model": "The model behind suggestions, confidences and quotes. Its name does not make a value the model's.",
    "scheme_version": "The version of the scheme under which a person's value was given; else the present one.",
}
_LONG = {
    "field": "The field of the scheme.",
    "row": "In a records field, the number of the record among those of the paper.",
    "column": "In a records field, the column of the record.",
    "value": f"One label, number or text, or one cell of a record. {NONE_APPLIES} means that none applies, or that "
    "a number or a text is not reported.",
    "status": "What stands behind the value; the statuses are listed below.",
    "coder": "Who gave the value, if known. Edits to tags in Zotero carry no name.",
    "confidence": "The model's probability for this label, from 0 to 1. Beside a person's value, as it was then.",
    "quote": "The evidence for this label: a person's own, or else the model's that was shown when they decided.",
    "page": "The page of the PDF that the quote is on.",
    "normalised": "The value under the name that it is counted by, with confirmed synonyms applied.",
}
_WIDE = {
    "FIELD": f"People's labels, and no others, joined by semicolons. Blank is unknown; {NONE_APPLIES} is none applies.",
    "FIELD_status": "What stands behind FIELD; if that is blank, behind FIELD_suggested or the other verdicts.",
    "FIELD_coder": "Who gave the labels in FIELD, if known.",
    "FIELD_suggested": "Labels that no person has checked.",
    "FIELD_quote": "The evidence for the first label that has any: a person's own, or else the model's.",
    "FIELD_page": "The page of the PDF that the quote is on.",
}


def dictionary(scheme: Scheme, wide: bool, summaries: Mapping[str, str]) -> Sheet:
    return _sheet(scheme, _PAPER | (_WIDE if wide else {}) | _LONG, summaries)


def results_dictionary(scheme: Scheme, columns: Mapping[str, str]) -> Sheet:
    return _sheet(scheme, {**columns, **{name: _PAPER[name] for name in ("title", "doi", "key")}}, {})


def _sheet(scheme: Scheme, columns: Mapping[str, str], summaries: Mapping[str, str]) -> Sheet:
    rows = [("column", name, "", "", text) for name, text in columns.items()]
    rows += [("status", status, "", "", text) for status, text in MEANINGS.items()]
    rows += [("table", name, "", "", text) for name, text in summaries.items()]
    rows += [("scheme", scheme.name, "", scheme.version, scheme.description)]
    rows += [row for field in scheme.fields for row in _field_rows(field, "")]
    return Sheet("dictionary", ["entry", "name", "within", "detail", "meaning"], rows, widths={1: 32, 4: 100})


def _field_rows(field: Field, parent: str) -> Iterator[tuple[str, str, str, str, str]]:
    yield "field", field.name, parent, field.kind, field.question
    path = f"{parent}.{field.name}" if parent else field.name
    if field.unit:
        yield "unit", field.unit, path, "", "The unit of this number."
    if field.applies_when:
        yield "condition", str(field.applies_when), path, "", "Otherwise this field is not applicable."
    for label in field.labels:
        yield "label", label.name, path, label.node, label.definition
    for column in field.fields:
        yield from _field_rows(column, field.name)
