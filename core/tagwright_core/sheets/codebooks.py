"""Codebooks as tables, with a row per label."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tagwright_core.errors import SchemeError
from tagwright_core.kind_words import CATEGORIES, YES_OR_NO, kind_keys, kind_word
from tagwright_core.kinds import KINDS
from tagwright_core.names import fold, nearest, tidy
from tagwright_core.scheme import NONE_APPLIES, Field, Label, Scheme
from tagwright_core.sheets.grids import SheetError, column_letters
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
    "unit": ("unit", "units", "unit of measurement"),
    "applies_when": ("applies when", "applies if", "only when", "ask if", "show if"),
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
_ALWAYS_WRITTEN = 10  # columns
_NOTHING = ("", "-", "–", "na", "n/a", "none", "always")
_SETTINGS = ("name", "description", "appendices")
Entry = dict[str, Any]
Warn = Callable[[str], None]


def read_codebook(path: Path, warn: Warn) -> Entry:
    """The data of a scheme, as a TOML file would give it."""
    try:
        tables = read_tables(path, [name for names in _COLUMNS.values() for name in names])
    except SheetError as error:
        raise SchemeError(str(error)) from error
    fields: dict[tuple[str, str], Entry] = {}
    for table in filter(_is_codebook, tables):
        _read_fields(table, fields, default_name=table.name or path.stem)
        _warn_of_unknown_columns(table, warn)
    if not fields:
        headers = ", ".join(f"'{header[:30]}'" for header in tables[0].headers[:6] if header)
        raise SchemeError(
            f"{tables[0].place} is not a codebook: it needs rows under the headers 'field' and 'label' or "
            f"'definition', and begins with {headers}. `tagwright scheme template` writes one to fill in, and "
            "`tagwright scheme draft` makes one from a sheet of coded papers."
        )
    return {**_settings(tables), "fields": _nested(fields, warn)}


def write_codebook(path: Path, scheme: Scheme) -> None:
    """A text file has no room for the scheme's name, description and `appendices`."""
    rows = [row for field in scheme.fields for row in _rows(field, "")]
    headers = ["field", "kind", "question", "label", "definition", "examples", "part of", "formerly"]
    headers += ["unit", "applies when", "id"]
    headers += [_COLUMNS[key][0] for key in (*_FIELD_KEYS, *_LABEL_KEYS)]
    rows = [row + [""] * (len(headers) - len(row)) for row in rows]
    used = [at for at in range(len(headers)) if at < _ALWAYS_WRITTEN or any(row[at] for row in rows)]
    headers, rows = [headers[at] for at in used], [[row[at] for at in used] for row in rows]
    sheet = Sheet(
        "codebook", headers, rows, choices={1: [*KINDS, "integer"]}, widths={0: 24, 2: 44, 3: 28, 4: 64, 5: 44}
    )
    if path.suffix.lower() == ".xlsx":
        settings = zip(_SETTINGS, (scheme.name, scheme.description, "yes" if scheme.appendices else "no"), strict=True)
        write_workbook(path, [sheet, Sheet("settings", ["setting", "value"], settings, widths={1: 80})])
    elif path.suffix.lower() in (".csv", ".tsv"):
        write_csv(path, sheet)
    else:
        raise SchemeError(f"The name of a codebook must end in .xlsx, .csv or .tsv, unlike {path}.")


def _columns(table: Table) -> dict[str, int]:
    return {role: column for role, names in _COLUMNS.items() if (column := table.column(*names)) is not None}


def _warn_of_unknown_columns(table: Table, warn: Warn) -> None:
    read = {header_key(table.headers[column]) for column in _columns(table).values()}
    for column, header in enumerate(table.headers):
        if header_key(header) not in read and any(row[column] for row in table.rows.values()):
            unused = (name for role, names in _COLUMNS.items() if role not in _columns(table) for name in names)
            hint = f" Did you mean '{closest}'?" if (closest := nearest(header, unused, cutoff=0.7)) else ""
            name = f"'{header[:60]}'" if header else f"{column_letters(column)}, which has no header,"
            warn(f"{table.place}: the column {name} is not read.{hint}")


def _key(name: str) -> str:
    """A field's name as it is compared from row to row, where a stray full stop must not make a second field."""
    return fold(unicodedata.normalize("NFKC", name)).rstrip(" .,;") or fold(name)


def _is_codebook(table: Table) -> bool:
    roles = _columns(table).keys()
    if table.column("doi", "coder", "annotator", "authors") is not None:
        return False
    return bool(roles - {"field", "id", "unit"}) if "field" in roles else roles >= {"label", "definition"}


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
            parent = cells["part of"] or (parent if _key(cells["field"]) == _key(name) else "")
            name = cells["field"]
        if not name:
            raise SchemeError(f"{places['field']}: the field's name is missing.")
        if ":" in name:
            raise SchemeError(f"{places['field']}: a field's name cannot hold a colon, which ends the name in a tag.")
        new = {"name": name, "labels": [], "place": places["field"], "parent": parent}
        field = fields.setdefault((_key(parent), _key(name)), new)
        # Where labels have a column, a name with nothing else is more likely a heading or a footnote than a field.
        field["vague"] = bool(columns.keys() & {"label", "labels"})
        _add_row(field, cells, places)


def _add_row(field: Entry, cells: dict[str, str], places: dict[str, str]) -> None:
    if text := cells["kind"]:
        if not (keys := kind_keys(text)):
            raise SchemeError(f"{places['kind']}: '{text}' is not a kind; write one of: {', '.join(KINDS)}.")
        if field.get("kind", keys["kind"]) != keys["kind"]:
            raise SchemeError(f"{places['kind']}: '{field['name']}' is {keys['kind']} here, but {field['kind']} above.")
        field |= keys | field | {"word": kind_word(text)}
    if fold(cells["unit"]) not in _NOTHING:
        field["unit"] = tidy(cells["unit"])
    if fold(cells["applies_when"]) not in _NOTHING:
        condition = _condition(cells["applies_when"])
        if fold(field.setdefault("applies_when", condition)) != fold(condition):
            raise SchemeError(f"{places['applies_when']}: '{field['name']}' has another condition above; keep one.")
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


def _condition(text: str) -> str:
    """Without the dress of a sentence or a formula, as in `if [decision] = "exclude"`."""
    text = re.sub(r"(?i)^(only )?(if|when) ", "", tidy(text))
    return re.sub(r"""["“”]|^\[|\](?= ?=)|(?<!\w)['‘]|['’](?!\w)""", "", text)


def _split(text: str) -> list[str]:
    parts = re.split(r"[;|\n]", text) if re.search(r"[;|\n]", text) else re.split(r",(?![^(]*\))", text)
    return [part.strip() for part in parts if part.strip()]


def _settle_kind(field: Entry, place: str, warn: Warn) -> None:
    """Reconciles the word for a field's kind with its labels and its unit."""
    word, name, labels = field.pop("word", ""), field["name"], field["labels"]
    if not (labels or "taxonomy" in field):
        if word in YES_OR_NO:
            field["labels"] = [{"name": "yes"}, {"name": "no"}]
        elif word in CATEGORIES:
            field["kind"] = "open"
    elif field.get("kind") == "number" and len(labels) == 1:  # a range, or a note on missing values
        warn(f"{place}: '{name}' is a number, so '{labels.pop()['name'][:60]}' is not taken for a label.")
    elif field.get("kind") in ("number", "text"):
        warn(f"{place}: '{name}' has labels, so it is open and not {field['kind']}. Delete them, or make it single.")
        field["kind"] = "open"
    if "kind" not in field and "unit" in field and not labels:
        field["kind"] = "number"
    if field.get("kind") != "number":
        field.pop("integer", None)
        if unit := field.pop("unit", None):
            warn(f"{place}: '{name}' is no number, so its unit '{unit[:60]}' is not read.")


def _nested(fields: dict[tuple[str, str], Entry], warn: Warn) -> list[Entry]:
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
        _settle_kind(field, place, warn)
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
    def place(thing: Field | Label, unit: str = "", condition: str = "") -> list[str]:
        return [parent, "; ".join(thing.formerly), unit, condition, "" if thing.id == fold(thing.name) else thing.id]

    keys = [taxonomy_text(field) if field.tree else "", "yes" * field.verbatim, field.holds or "", field.only_if]
    kind, condition = "integer" if field.integer else field.kind, str(field.applies_when or "")
    yield [field.name, kind, field.question, "", "", "", *place(field, field.unit, condition), *keys]
    for label in field.labels:
        lists = [*[""] * len(_FIELD_KEYS), "; ".join(label.nodes), "; ".join(label.implies)]
        yield [field.name, "", "", label.name, label.definition, "\n".join(label.examples), *place(label), *lists]
    if field.none_applies:
        yield [field.name, "", "", NONE_APPLIES, "", "", parent, "", ""]
    for column in field.fields:
        yield from _rows(column, field.name)
