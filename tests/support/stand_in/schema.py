"""A small part of Zotero's item schema, and what Zotero does to Extra when it saves an item from JSON."""

import re

_COMMON = "title abstractNote date DOI citationKey url accessDate shortTitle language rights extra"
_FIELDS = {
    "journalArticle": f"{_COMMON} publicationTitle publisher volume issue pages PMID PMCID ISSN",
    "conferencePaper": f"{_COMMON} proceedingsTitle:publicationTitle publisher volume pages ISBN",
    "book": f"{_COMMON} publisher volume edition originalDate ISBN",
    "dataset": f"{_COMMON} repository:publisher type versionNumber",
    "preprint": f"{_COMMON} repository:publisher",
    "attachment": "title accessDate url",
    "note": "",
    "annotation": "",
}
FIELDS = {kind: [field.split(":") for field in fields.split()] for kind, fields in _FIELDS.items()}
CSL_TYPES = {
    "article": ["preprint"],
    "article-journal": ["journalArticle"],
    "paper-conference": ["conferencePaper"],
    "book": ["book"],
    "dataset": ["dataset"],
}
CSL_TEXT = {"container-title": ["publicationTitle"], "page": ["pages"], "note": ["extra"], "version": ["versionNumber"]}
CSL_DATES = {"issued": "date", "original-date": "originalDate"}

SCHEMA = {
    "version": 41,
    "itemTypes": [
        {"itemType": kind, "fields": [dict(zip(("field", "baseField"), names, strict=False)) for names in fields]}
        for kind, fields in FIELDS.items()
    ],
    "csl": {"types": CSL_TYPES, "fields": {"text": CSL_TEXT, "date": CSL_DATES}},
}


def reparse_extra(data):
    if not data.get("extra"):
        return
    lines = [line for line in data["extra"].split("\n") if not _take_type(line, data)]
    data["extra"] = "\n".join(line for line in lines if not _take_field(line, data))
    if not data["extra"]:
        del data["extra"]


def _name_and_value(line):
    match = re.match(r"([a-z][a-z -_]+):(.+)", line, re.I) or re.match(r"\{:([a-z -_]+):(.+)\}", line, re.I)
    return (_spelling(match[1]), match[2].strip()) if match else ("", "")


def _spelling(name):
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ _]", "-", name.strip()).lower()


def _take_type(line, data):
    name, value = _name_and_value(line)
    if name != "type" or value in ("note", "attachment", "annotation", "article"):
        return False
    kind = value if value in FIELDS else CSL_TYPES.get(value, [None])[0]
    if kind:
        data["itemType"] = kind
    return bool(kind)


def _take_field(line, data):
    name, value = _name_and_value(line)
    if not value or name == "type":
        return False
    alias = CSL_DATES.get(name) or CSL_TEXT.get(name, [None])[0]
    for names in FIELDS[data["itemType"]]:
        for field in names:
            if (_spelling(field) == name or field == alias) and not data.get(field):
                data.setdefault(names[0], value)
                return True
    return False
