"""A sheet's columns, with what each is taken for, so that a person can say otherwise."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from tagwright.imports.layout import Layout, Target, targets_by_name
from tagwright.imports.mapping import Mapping
from tagwright_core.names import nearest, tidy
from tagwright_core.scheme import Scheme
from tagwright_core.sheets import Table
from tagwright_core.sheets.tables import header_key

_SAMPLES = 3
_ROWS_SAMPLED = 200
_MOST_ENTRIES = 300
_ALIKE = 0.8


class Use(NamedTuple):
    """A role under a mapping's [columns]; or else a field, and perhaps one of its columns or labels."""

    role: str = ""
    field: str = ""
    part: str = ""


@dataclass(frozen=True)
class Column:
    name: str  # as a mapping names it
    samples: list[str]
    uses: list[Use]
    likely: Use | None  # for one that is not used, by its name alone


@dataclass(frozen=True)
class Outline:
    place: str
    name: str
    rows: int
    columns: list[Column]
    entries: list[Column] | None  # in a table with a row per value, the texts in its field column


def outline(layout: Layout, scheme: Scheme, mapping: Mapping) -> Outline:
    table, uses = layout.table, _uses(layout)
    taken = {use for own in uses.values() for use in own}
    free = {name: use for name, use in _by_name(scheme).items() if not {use, Use(field=use.field)} & taken}
    rows = list(islice(table.rows.values(), _ROWS_SAMPLED))
    columns: dict[str, Column] = {}
    for at, header in enumerate(table.headers):
        if header and (name := _name(table, at)) not in columns:
            likely = None if at in uses or layout.long or layout.exported else _likely(header, free)
            columns[name] = Column(name, _samples(row[at] for row in rows), uses.get(at, []), likely)
    entries = _entries(layout, scheme, mapping) if layout.long else None
    return Outline(table.place, table.name, len(table.rows), list(columns.values()), entries)


def _uses(layout: Layout) -> dict[int, list[Use]]:
    found = [(at, Use(role)) for role, at in layout.roles.items()]
    found += [(at, _use(target)) for target, columns in layout.values for at in columns]
    found += [(at, Use("", field.name, label)) for field, labels in layout.ticks for label, at in labels.items()]
    found += [(layout.rayyan, Use("tags"))] if layout.rayyan is not None else []
    return {at: [use for other, use in found if other == at] for at, _ in found}


def _use(target: Target) -> Use:
    return Use("", target.field.name, target.column.name if target.column else "")


def _name(table: Table, column: int) -> str:
    header, above = table.headers[column], table.above[column]
    return f"{above[0]} / {header}" if above and len(table.columns(header)) > 1 else header


def _by_name(scheme: Scheme) -> dict[str, Use]:
    """What a header may stand for, by each name that only one part of the scheme has."""
    named = [(field.name, Use(field=field.name)) for field in scheme.fields if not field.type.has_rows]
    for field in scheme.fields:
        named += [(part.name, Use("", field.name, part.name)) for part in field.fields]
        named += [(label.name, Use("", field.name, label.name)) for label in field.labels if field.closed]
    counts = Counter(header_key(name) for name, _ in named)
    return {header_key(name): use for name, use in named if counts[header_key(name)] == 1}


def _likely(header: str, uses: dict[str, Use]) -> Use | None:
    key = header_key(header)
    return uses.get(key) or uses.get(nearest(key[:200], uses, cutoff=_ALIKE) or "")


def _samples(cells: Iterable[str]) -> list[str]:
    return list(islice(dict.fromkeys(tidy(cell[:80]) for cell in cells if cell), _SAMPLES))


def _entries(layout: Layout, scheme: Scheme, mapping: Mapping) -> list[Column]:
    targets, known = targets_by_name(scheme, mapping), _by_name(scheme)
    values: dict[str, list[str]] = {}
    for row in layout.table.rows.values():
        values.setdefault(tidy(layout.field_named(row)), []).append(row[layout.roles["value"]])
    entries = []
    for name in islice(filter(None, values), _MOST_ENTRIES):
        uses = list(map(_use, targets.get(header_key(name), ())))
        entries.append(Column(name, _samples(values[name]), uses, None if uses else _likely(name, known)))
    return entries
