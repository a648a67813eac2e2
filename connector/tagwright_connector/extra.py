"""Foresees what a local write would do to an item's Extra field.

Zotero passes every local write through its importer, which takes some "Name: value" lines out of Extra: it moves
them into empty fields, or changes the item's type. Which lines depends on the item schema of the running Zotero.
"""

import re

from tagwright_connector.connection import Connection, Json
from tagwright_connector.transport import Rejected

# The range from space to underscore holds the colon, so the name runs to the last colon that it can reach.
_LINE_FORMS = (
    re.compile(r"([A-Za-z][ -_a-z]+):([^\r\u2028\u2029]+)"),
    re.compile(r"\{:([ -_a-z]+):([^\r\u2028\u2029]+)\}"),
)
_IGNORED_TYPES = {"note", "attachment", "annotation", "article"}


class ExtraRules:
    def __init__(self, schema: Json) -> None:
        self._fields_of_type = {
            entry["itemType"]: {name for field in entry["fields"] for name in field.values()}
            for entry in schema["itemTypes"]
        }
        csl = schema["csl"]
        self._type_names = (self._fields_of_type.keys() | csl["types"].keys()) - _IGNORED_TYPES
        # Zotero tries one field for each name: its own field of that name, else the first that CSL maps to.
        self._field_named = (
            {_fold(name): field for name, field in csl["fields"]["date"].items()}
            | {_fold(name): fields[0] for name, fields in csl["fields"]["text"].items()}
            | {_fold(field): field for fields in self._fields_of_type.values() for field in fields}
        )

    def takes(self, line: str, data: Json) -> bool:
        name, value = _split(line)
        if not value:
            return False
        if name == "type":
            return value in self._type_names
        field = self._field_named.get(name)
        fields = self._fields_of_type.get(data["itemType"])
        return field is not None and (fields is None or field in fields) and not data.get(field)


class ExtraGuard:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rules: ExtraRules | None = None
        self._asked = False

    def forget(self) -> None:
        """Drops the remembered fields. An update of Zotero may bring new fields."""
        self._asked = False

    def objection(self, data: Json) -> str:
        """Why a write would damage this item, and what to do about it; empty if it would not."""
        if not self._connection.local or not self._connection.server_id:
            return ""
        for line in data.get("extra", "").split("\n"):
            name, value = _split(line)
            if not value:
                continue
            rules = self._current_rules()
            # Without the schema, any named line might be taken.
            if rules is None or rules.takes(line, data):
                effect = "set the item's type from" if name == "type" else "move or drop"
                return (
                    f'Writing to this item would make Zotero {effect} the line "{" ".join(line.split())[:80]}" '
                    "in its Extra field. Put the value in its own field, or reword the line."
                )
        return ""

    def _current_rules(self) -> ExtraRules | None:
        if not self._asked:
            try:
                self._rules = self._connection.ask(lambda call: ExtraRules(call.get("/schema").json())).body
            except Rejected:
                self._rules = None
            self._asked = True
        return self._rules


def _split(line: str) -> tuple[str, str]:
    for form in _LINE_FORMS:
        if match := form.match(line):
            return _fold(match[1]), match[2].strip()
    return "", ""


def _fold(name: str) -> str:
    return re.sub(r"[\s_]", "-", re.sub(r"([a-z])([A-Z])", r"\1-\2", name.strip()).lower())
