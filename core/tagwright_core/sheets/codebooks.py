"""Codebooks as tables, with a row per label."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tagwright_core.errors import SchemeError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field, Label, Scheme
from tagwright_core.sheets.grids import SheetError
from tagwright_core.sheets.tables import Table, header_key, read_tables
from tagwright_core.sheets.writing import Sheet, write_csv, write_workbook
from tagwright_core.taxonomies import taxonomy_text

_COLUMNS = {
    "field": ("field", "field name", "variable", "variable name", "item", "dimension", "category", "theme"),
    "kind": ("kind", "type", "field type", "variable type", "data type"),
    "question": ("question", "prompt"),
    "label": ("label", "label name", "value", "option", "code", "level", "tag"),
    "labels": ("labels", "values", "allowed values", "options", "codes", "levels", "choices", "categories"),
    "definition": ("definition", "description", "meaning", "explanation", "definitions"),
    "examples": ("examples", "example"),
    "part of": ("part of", "parent"),
    "formerly": ("formerly", "old name", "former name"),
    "id": ("id",),
    # Headers that a codebook made for something else is unlikely to have.
    "taxonomy": ("taxonomy source",),
    "verbatim": ("is verbatim",),
    "holds": ("holds",),
    "only_if": ("only if label",),
    "nodes": ("taxonomy nodes",),
    "implies": ("implies",),
}
_FIELD_KEYS = ("taxonomy", "verbatim", "holds", "only_if")
_LABEL_KEYS = ("nodes", "implies")
_ALWAYS_WRITTEN = 8  # columns
# Data types, as codebooks made for other programs give them. The labels are often left to another document.
_CATEGORIES = ("categorical", "category", "nominal", "ordinal", "factor", "enum", "enumeration")
_YES_OR_NO = ("boolean", "bool", "logical", "binary", "dichotomous", "yes no", "yesno", "y n", "true false")
_TEXTS = ("string", "str", "character", "char", "chr", "varchar", "short text", "long text", "notes", "date", "year")
_NUMBERS = ("number", "numeric", "numerical", "num", "integer", "int", "count", "float", "double", "decimal", "real")
_KINDS = {
    "single": (
        *("single", "single choice", "single select", "select one", "one", "one of", "dropdown", "drop down", "radio"),
        *_CATEGORIES,
        *_YES_OR_NO,
    ),
    "multi": (
        *("multi", "multiple", "multi select", "multi label", "select multiple", "many", "any of"),
        *("checkbox", "checkboxes"),
    ),
    "open": ("open", "text", "free text", "free", "open ended", "continuous", "percentage", *_TEXTS, *_NUMBERS),
    "records": ("records", "record", "rows", "table"),
}
_SETTINGS = ("name", "description", "appendices")
Entry = dict[str, Any]


def read_codebook(path: Path) -> Entry:
    """The data of a scheme, as a TOML file would give it."""
    try:
        tables = read_tables(path, [name for names in _COLUMNS.values() for name in names])
    except SheetError as error:
        raise SchemeError(str(error)) from error
    fields: dict[tuple[str, str], Entry] = {}
    for table in filter(_is_codebook, tables):
        _read_fields(table, fields, default_name=table.name or path.stem)
    if not fields:
        headers = ", ".join(f"'{header[:30]}'" for header in tables[0].headers[:6] if header)
        raise SchemeError(
            f"{tables[0].place} is not a codebook: it needs rows under the headers 'field' and 'label' or "
            f"'definition', and begins with {headers}. `tagwright scheme template` writes one to fill in, and "
            "`tagwright scheme draft` makes one from a sheet of coded papers."
        )
    return {**_settings(tables), "fields": _nested(fields)}


def write_codebook(path: Path, scheme: Scheme) -> None:
    """A text file has no room for the scheme's name, description and `appendices`."""
    rows = [row for field in scheme.fields for row in _rows(field, "")]
    headers = ["field", "kind", "question", "label", "definition", "examples", "part of", "formerly", "id"]
    headers += [_COLUMNS[key][0] for key in (*_FIELD_KEYS, *_LABEL_KEYS)]
    rows = [row + [""] * (len(headers) - len(row)) for row in rows]
    used = [at for at in range(len(headers)) if at < _ALWAYS_WRITTEN or any(row[at] for row in rows)]
    headers, rows = [headers[at] for at in used], [[row[at] for at in used] for row in rows]
    sheet = Sheet("codebook", headers, rows, choices={1: list(_KINDS)}, widths={0: 24, 2: 44, 3: 28, 4: 64, 5: 44})
    if path.suffix.lower() == ".xlsx":
        settings = zip(_SETTINGS, (scheme.name, scheme.description, "yes" if scheme.appendices else "no"), strict=True)
        write_workbook(path, [sheet, Sheet("settings", ["setting", "value"], settings, widths={1: 80})])
    elif path.suffix.lower() in (".csv", ".tsv"):
        write_csv(path, sheet)
    else:
        raise SchemeError(f"The name of a codebook must end in .xlsx, .csv or .tsv, unlike {path}.")


def _columns(table: Table) -> dict[str, int]:
    return {role: column for role, names in _COLUMNS.items() if (column := table.column(*names)) is not None}


def _is_codebook(table: Table) -> bool:
    roles = _columns(table).keys()
    if table.column("doi", "coder", "annotator", "authors") is not None:
        return False
    return bool(roles - {"field", "id"}) if "field" in roles else roles >= {"label", "definition"}


def _read_fields(table: Table, fields: dict[tuple[str, str], Entry], default_name: str) -> None:
    columns = _columns(table)
    name, parent = "" if "field" in columns else default_name, ""
    for role, column in columns.items():
        twins = table.columns(table.headers[column])
        if role != "examples" and any(
            row[twin] not in ("", row[column]) for twin in twins for row in table.rows.values()
        ):
            raise SchemeError(f"{table.place} has two columns named '{table.headers[column]}'; rename or delete one.")
    for number, row in table.rows.items():
        if number in table.overlong and not row[0].startswith("#"):
            raise SchemeError(table.overlong[number])
        cells = dict.fromkeys(_COLUMNS, "") | {role: row[column] for role, column in columns.items()}
        places = dict.fromkeys(_COLUMNS, f"{table.place}, row {number}")
        places |= {role: table.cell(number, column) for role, column in columns.items()}
        if not any(cells.values()) or (row[0].startswith("#") and not any(row[1:])):
            continue
        if cells["field"]:
            parent = cells["part of"] or (parent if fold(cells["field"]) == fold(name) else "")
            name = cells["field"]
        if not name:
            raise SchemeError(f"{places['field']}: the field's name is missing.")
        if ":" in name:
            raise SchemeError(f"{places['field']}: a field's name cannot hold a colon, which ends the name in a tag.")
        new = {"name": name, "labels": [], "place": places["field"], "parent": parent}
        field = fields.setdefault((fold(parent), fold(name)), new)
        # Where labels have a column, a name with nothing else is more likely a heading or a footnote than a field.
        field["vague"] = bool(columns.keys() & {"label", "labels"})
        _add_row(field, cells, places)


def _add_row(field: Entry, cells: dict[str, str], places: dict[str, str]) -> None:
    if text := cells["kind"]:
        word = header_key(re.sub(r"\(.*\)$", "", text))  # as in varchar(50) or numeric (years)
        kind = next((kind for kind, names in _KINDS.items() if word in names), None)
        field["type"] = word
        if kind is None:
            raise SchemeError(f"{places['kind']}: '{text}' is not a kind; write single, multi, open or records.")
        if field.setdefault("kind", kind) != kind:
            raise SchemeError(f"{places['kind']}: '{field['name']}' is {kind} here, but {field['kind']} above.")
    definition = tidy(cells["definition"])
    if not cells["label"] and field["labels"] and definition and not cells["labels"]:
        raise SchemeError(f"{places['label']}: this definition has no label; add one, or delete the row.")
    listed = _split(cells["labels"])
    # A plural header may still stand over one label a row; then its definition is the label's.
    label = cells["label"] or (listed.pop() if len(listed) == 1 else "")
    if question := tidy(cells["question"]) or ("" if label else definition):
        field.setdefault("question", question)
    lineage = {"id": cells["id"], "formerly": [name for name in re.split("[;\n]", cells["formerly"]) if tidy(name)]}
    lineage = {key: value for key, value in lineage.items() if value}
    field |= {key: cells[key] for key in _FIELD_KEYS if cells[key]}
    entries: list[Entry] = [{"name": name} for name in listed]
    if label:
        examples = [tidy(line) for line in cells["examples"].splitlines() if tidy(line)]
        lists = {key: [each for each in cells[key].split(";") if tidy(each)] for key in _LABEL_KEYS if cells[key]}
        entries.append({"name": label, "definition": definition, "examples": examples, **lineage, **lists})
    else:
        field |= lineage
    for entry in entries:
        if fold(entry["name"]) == NONE_APPLIES:
            field["none_applies"] = True
        elif all(fold(entry["name"]) != fold(other["name"]) for other in field["labels"]):
            field["labels"].append(entry)
        elif entry not in field["labels"]:
            place = places["label" if cells["label"] else "labels"]
            raise SchemeError(f"{place}: '{field['name']}' already has the label '{entry['name']}'; delete one.")


def _split(text: str) -> list[str]:
    parts = re.split(r"[;|\n]", text) if re.search(r"[;|\n]", text) else re.split(r",(?![^(]*\))", text)
    return [part.strip() for part in parts if part.strip()]


def _nested(fields: dict[tuple[str, str], Entry]) -> list[Entry]:
    for (parent, _), field in list(fields.items()):
        if parent:
            new = {"name": field["parent"], "labels": [], "place": field["place"], "parent": ""}
            holder = fields.setdefault(("", parent), new)
            if holder.setdefault("kind", "records") != "records":
                raise SchemeError(f"{field['place']}: '{field['name']}' can be part only of a records field.")
            holder.setdefault("fields", []).append(field)
    for field in fields.values():
        place, name = field.pop("place"), field["name"]
        del field["parent"]
        if (word := field.pop("type", "")) and not (field["labels"] or "taxonomy" in field):
            if word in _YES_OR_NO:
                field["labels"] = [{"name": "yes"}, {"name": "no"}]
            elif word in _CATEGORIES:
                field["kind"] = "open"
        if field.pop("vague", False) and not (field["labels"] or field.keys() & {"kind", "question", "taxonomy"}):
            raise SchemeError(f"{place}: '{name}' has neither a kind nor labels; make it open, or delete the row.")
        kind = field.setdefault("kind", "multi" if field["labels"] or "taxonomy" in field else "open")
        if kind in ("single", "multi") and not (field["labels"] or "taxonomy" in field):
            raise SchemeError(f"{place}: '{name}' is {kind} but has no labels; add them, or make it open.")
        if kind == "records" and (field["labels"] or "fields" not in field):
            raise SchemeError(
                f"{place}: '{name}' is records, so it needs no labels but fields with it under 'part of'."
            )
    return [field for (parent, _), field in fields.items() if not parent]


def _settings(tables: list[Table]) -> Entry:
    settings: Entry = {}
    for table in tables:
        if (names := table.column("setting")) is not None and (values := table.column("value")) is not None:
            settings |= {fold(row[names]): row[values] for row in table.rows.values() if row[values]}
    return {name: value for name, value in settings.items() if name in _SETTINGS}


def _rows(field: Field, parent: str) -> Iterator[list[str]]:
    def place(thing: Field | Label) -> list[str]:
        return [parent, "; ".join(thing.formerly), "" if thing.id == fold(thing.name) else thing.id]

    keys = [taxonomy_text(field) if field.tree else "", "yes" * field.verbatim, field.holds or "", field.only_if]
    yield [field.name, field.kind, field.question, "", "", "", *place(field), *keys]
    for label in field.labels:
        lists = [*[""] * len(_FIELD_KEYS), "; ".join(label.nodes), "; ".join(label.implies)]
        yield [field.name, "", "", label.name, label.definition, "\n".join(label.examples), *place(label), *lists]
    if field.none_applies:
        yield [field.name, "", "", NONE_APPLIES, "", "", parent, "", ""]
    for column in field.fields:
        yield from _rows(column, field.name)
