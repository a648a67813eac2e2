"""What each column of a table holds, from the mapping and from the headers."""

import dataclasses
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

from tagwright.domain.statuses import MEANINGS
from tagwright.imports.mapping import Mapping, Role, all_names, header_keys, named
from tagwright.imports.marks import Marks, label_headers
from tagwright.imports.tags import rayyan_column, rayyan_labels
from tagwright.wording import TO_CHECK
from tagwright_core.names import fold
from tagwright_core.scheme import Field, Scheme
from tagwright_core.sheets import Table
from tagwright_core.sheets.tables import header_key
from tagwright_core.sheets.writing import file_part, sheet_title

_YEAR_ABROAD = ("jahr", "année", "año", "ano")
ROLE_HEADERS: dict[Role, tuple[str, ...]] = {
    "key": (
        "key",
        "zotero key",
        "item key",
        "file",
        "filename",
        "file name",
        "pdf",
        "paper id",
        "study id",
        "study identifier",
        "id",
    ),
    "doi": ("doi",),
    "url": ("url", "link", "pub url", "paper url"),
    "title": ("title", "paper title", "article title", "study title", "paper", "article", "titel", "titre", "título"),
    "authors": ("authors", "author", "pub authors", "first author", "lead author", "autor", "autores", "auteur"),
    "year": ("year", "publication year", "pub year", "published year", "year of publication", *_YEAR_ABROAD),
    "coder": ("coder", "annotator", "reviewer", "rater", "coded by", "extractor", "extracted by", "reviewed by"),
    "field": ("field", "variable", "question"),
    "value": ("value", "label", "answer", "response", "code"),
    "row": ("row", "record"),
    "column": ("column",),
    "tags": ("manual tags", "tags"),
}
IDENTIFIERS: tuple[Role, ...] = ("key", "doi", "url", "title", "authors", "year")
KNOWN_HEADERS = [name for names in ROLE_HEADERS.values() for name in names]
_DECIMAL_COMMA = re.compile(r"-?(\d+,\d\d?|0,\d+|\d+,\d{4,})\s?%?")
_RANGE = re.compile(r"\d{1,3} ?[-–/] ?\d{1,3}")
_LISTED_FIELD = re.compile(r'(?:^|; )"?([^:]+): [a-z ]+"?')
_CODER = re.compile(r"(coder|annotator|rater|reviewer|extractor)(s| name| id| initials|s \d+ and \d+)")
_REPEAT = re.compile(r" (\(\d+\)|\d+)$")


@dataclass(frozen=True)
class Target:
    """A field, or one column of a records field."""

    field: Field
    column: Field | None = None

    @property
    def leaf(self) -> Field:
        return self.column or self.field

    @property
    def name(self) -> str:
        return f"{self.field.name}.{self.column.name}" if self.column else self.field.name


@dataclass
class Layout:
    table: Table
    roles: dict[Role, int]
    status: int | None = None  # the column in which an export says what stands behind each row
    exported: bool = False
    serial: int | None = None  # Covidence's number of each study
    rayyan: int | None = None  # the notes in which Rayyan lists labels
    values: list[tuple[Target, list[int]]] = dataclasses.field(default_factory=list)
    ticks: list[tuple[Field, dict[str, int]]] = dataclasses.field(default_factory=list)  # columns by label

    @property
    def long(self) -> bool:
        return "field" in self.roles

    @property
    def names_papers(self) -> bool:
        columns = [self.roles[role] for role in IDENTIFIERS[:-1] if role in self.roles]
        linked = any(column in columns for _, column in self.table.links)
        return linked or any(row[column] for row in self.table.rows.values() for column in columns)

    @property
    def holds_coding(self) -> bool:
        return bool(self.long or self.values or self.ticks or "tags" in self.roles) or self.rayyan is not None

    @cached_property
    def decimal_commas(self) -> set[int]:
        """The columns in which a comma is seen to mark decimals."""
        rows = self.table.rows.values()
        return {at for row in rows for at, cell in enumerate(row) if "," in cell and _DECIMAL_COMMA.fullmatch(cell)}

    @cached_property
    def ranges(self) -> set[int]:
        """The columns that hold a range or a fraction, beside which a date was probably typed as one too."""
        rows = self.table.rows.values()
        return {at for row in rows for at, cell in enumerate(row) if _RANGE.fullmatch(cell)}

    def unsettled(self, row: list[str]) -> set[str]:
        """In a results sheet, the fields of a row that no person has settled, as `header_key` gives them."""
        column = self.table.column(TO_CHECK)
        return set() if column is None else set(map(header_key, _LISTED_FIELD.findall(row[column])))

    def field_named(self, row: list[str]) -> str:
        """In a long table, what the row says that it is about."""
        return " ".join(row[self.roles[role]] for role in ("field", "column") if role in self.roles)

    def tags(self, row: list[str]) -> list[tuple[int, list[str]]]:
        """The tags in a row, by column."""
        found = [(self.roles["tags"], row[self.roles["tags"]].split(";"))] if "tags" in self.roles else []
        return found + ([(self.rayyan, rayyan_labels(row[self.rayyan]))] if self.rayyan is not None else [])

    def uses(self) -> dict[int, list[str]]:
        uses: dict[int, list[str]] = {column: [role] for role, column in self.roles.items()}
        uses |= {at: [use] for at, use in ((self.serial, "study number"), (self.rayyan, "tags")) if at is not None}
        for target, columns in self.values:
            for column in columns:
                uses.setdefault(column, []).append(target.name)
        for field, labels in self.ticks:
            for label, column in labels.items():
                uses.setdefault(column, []).append(f"{field.name}: {label}")
        return dict(sorted(uses.items()))


def describe_papers(table: Table, mapping: Mapping, field_names: frozenset[str] = frozenset()) -> Layout:
    """A layout with the columns that belong to no field."""
    roles = _find_roles(table, mapping, field_names)
    return Layout(table, roles, serial=table.column("covidence #", "covidence id"), rayyan=rayyan_column(table))


def _find_roles(table: Table, mapping: Mapping, field_names: frozenset[str]) -> dict[Role, int]:
    """A column that belongs to a field is not guessed to be something else, unless it identifies the paper."""
    roles: dict[Role, int] = {}
    taken = field_names | set(map(header_key, mapping.headers))
    for role in get_args(Role):
        usual = list(ROLE_HEADERS[role])
        if role == "coder":
            usual += [header for header in map(header_key, table.headers) if _CODER.fullmatch(header)]
        if role not in IDENTIFIERS:
            usual = [name for name in usual if name == "coder" or name not in taken]
        column = table.column(mapping.columns[role]) if role in mapping.columns else table.column(*usual)
        if column is not None:
            roles[role] = column
    if "coder" not in roles and "coder" not in mapping.columns:
        # Whatever its header, a column that says "Consensus" names the coders.
        free = (
            at for at, name in enumerate(table.headers) if at not in roles.values() and header_key(name) not in taken
        )
        agreed = (at for at in free if any(row[at].casefold() == "consensus" for row in table.rows.values()))
        if field_names and (column := next(agreed, None)) is not None and _repeats_papers(table, roles, column):
            roles["coder"] = column
    if not roles.keys() >= {"field", "value"}:
        roles = {role: column for role, column in roles.items() if role not in ("field", "value", "row", "column")}
    return roles


def _repeats_papers(table: Table, roles: dict[Role, int], column: int) -> bool:
    """Whether a paper comes up again with each of several entries of the column, and never twice with one."""
    naming = [roles[role] for role in IDENTIFIERS if role in roles]
    rows = [(tuple(row[at] for at in naming), row[column]) for row in table.rows.values()]
    return len({paper for paper, _ in rows}) < len(set(rows)) == len(rows)


def find_layout(table: Table, scheme: Scheme, mapping: Mapping, file_stem: str) -> Layout:
    exported = table.column("scheme_version") is not None
    everything = (each for field in scheme.fields for each in (field, *field.fields))
    long_export = exported and all(table.columns(name) for name in ("field", "row", "column", "value"))
    names = frozenset(() if long_export else (header_key(each.name) for each in everything))
    layout = describe_papers(table, mapping, names)
    layout.exported = exported
    if (status := table.column("status")) is not None and (exported or "status" not in names):
        # A model's values must not pass for a person's, even in an export that has lost its other columns.
        found = {fold(row[status]) for row in table.rows.values()}
        if found & (MEANINGS.keys() - {"accepted", "rejected", "unknown"}) or (
            found <= MEANINGS.keys() and layout.long
        ):
            layout.status, layout.exported = status, True
    # The records of a results sheet have renamed headers, so some columns would be lost on the way back.
    if layout.long or (table.headers[0] == "study" and TO_CHECK.replace(" ", "_") in table.headers):
        return layout
    given = {field.id: entry for name, entry in mapping.fields.items() if (field := named(scheme.fields, name))}
    owner = next((field for field in scheme.fields if field.fields and _is_sheet_of(field, table, file_stem)), None)
    headers = _Headers(layout, scheme)
    for field in [owner] if owner and not given else scheme.fields:
        entry = given.get(field.id)
        if isinstance(entry, list):
            layout.values.append((Target(field), [each for name in entry for each in table.columns(name)]))
        elif field.fields:
            for column in field.fields:
                columns = _given(table, field, column, entry) if entry else headers.of_column(field, column, owner)
                layout.values.append((Target(field, column), columns))
        elif entry:
            found_ticks = {label: table.column(*names) for label, names in entry.items()}
            layout.ticks.append((field, {label: each for label, each in found_ticks.items() if each is not None}))
        elif ticks := headers.of_labels(field):
            layout.ticks.append((field, ticks))
        else:
            layout.values.append((Target(field), headers.of(*all_names(field))))
    layout.values = [entry for entry in layout.values if entry[1]]
    layout.ticks = [entry for entry in layout.ticks if entry[1]]
    return layout


def targets_by_name(scheme: Scheme, mapping: Mapping) -> dict[str, list[Target]]:
    """For a long table, where the mapping's headers are the texts in the field column."""
    fields = scheme.fields
    targets = [Target(field, column) for field in fields for column in (None, *field.fields)]
    by_name = {key: [each] for each in targets for key in header_keys(each.field, each.column)}
    given: dict[str, list[Target]] = {}
    for name, entry in mapping.fields.items():
        if field := named(fields, name):
            for column, texts in entry.items() if isinstance(entry, dict) else [("", entry)]:
                for text in texts:
                    given.setdefault(header_key(text), []).append(Target(field, named(field.fields, column)))
    return by_name | given


def _given(table: Table, field: Field, column: Field, entry: dict[str, list[str]]) -> list[int]:
    headers = (header for name, each in entry.items() if named(field.fields, name) is column for header in each)
    return [found for header in headers for found in table.columns(header)]


def _is_sheet_of(field: Field, table: Table, file_stem: str) -> bool:
    if table.name:
        return fold(table.name) == fold(sheet_title(field.name))
    return header_key(file_stem).endswith(f" {header_key(sheet_title(file_part(field.name)))}")


class _Headers:
    """Finds the columns that are named after a part of the scheme."""

    def __init__(self, layout: Layout, scheme: Scheme) -> None:
        self._table = table = layout.table
        self._names = [header_key(each.name) for field in scheme.fields for each in (field, *field.fields)]
        self._labels = Counter(header_key(label.name) for field in scheme.fields for label in field.labels)
        self._own: dict[str, list[int]] = {}
        keys = list(map(header_key, table.headers))
        described = {*layout.roles.values(), layout.status, table.column("model") if layout.exported else None}
        for column, key in enumerate(keys):
            # Where a field shares its name with a column about the paper, the later column is the field's.
            if column in described and (key in keys[column + 1 :] or f"{key} (1)" in keys):
                continue
            self._own.setdefault(key if key in self._names else _REPEAT.sub("", key), []).append(column)

    def of(self, *names: str) -> list[int]:
        own = next((found for name in names if (found := self._own.get(header_key(name)))), [])
        below = self._table.columns(names[0])  # a name in an upper header, over a single column
        return own or (
            below if len(below) == 1 and header_key(self._table.headers[below[0]]) not in self._names else []
        )

    def of_column(self, field: Field, column: Field, owner: Field | None) -> list[int]:
        alone = field is owner or self._names.count(header_key(column.name)) == 1
        return self._table.columns(f"{field.name} {column.name}") or (self.of(*all_names(column)) if alone else [])

    def of_labels(self, field: Field) -> dict[str, int]:
        found = {label.name: self._table.column(*label_headers(field, label.name)) for label in field.labels}
        ticks = {label: column for label, column in found.items() if column is not None}
        if not ticks and not self.of(*all_names(field)):
            return self._of_bare_labels(field)
        # `score 2` repeats the column `score`, whatever the labels are.
        return ticks if self._own.get(header_key(field.name), [None])[0] in (None, *ticks.values()) else {}

    def _of_bare_labels(self, field: Field) -> dict[str, int]:
        """Columns that are headed by the labels alone count if every label has one, and they hold only marks."""
        keys = {label.name: header_key(label.name) for label in field.labels}
        ticks = {name: self._own[key][0] for name, key in keys.items() if key in self._own and key not in self._names}
        if len(ticks) < max(2, len(keys)) or any(self._labels[key] > 1 for key in keys.values()):
            return {}
        cells = {row[column] for row in self._table.rows.values() for column in ticks.values()} - {"", "0", "1"}
        marks = Marks(cells)
        return ticks if all(marks.read(cell) is not None and not cell[0].isdigit() for cell in cells) else {}
