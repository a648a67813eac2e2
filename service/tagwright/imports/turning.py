"""Sheets with a column per paper."""

from itertools import islice
from pathlib import Path

from tagwright.imports.layout import ROLE_HEADERS
from tagwright_core.sheets import Table
from tagwright_core.sheets.tables import header_key

_OTHER_CODING = {*ROLE_HEADERS["value"], *ROLE_HEADERS["tags"]}
_SAMPLE = 50  # rows


def upright(files: dict[Path, list[Table]], coded: list[str], expected: list[str]) -> dict[Path, list[Table]]:
    """Turns the tables that have the `coded` names down their side.

    Beside a table that has them on top, such a table is a codebook or a data dictionary, and none is turned.
    """
    fields = set(map(header_key, coded))
    if any(_has_on_top(table, fields) for tables in files.values() for table in tables):
        return files

    def turn(table: Table) -> Table:
        turned = table.turned(expected)
        return turned if turned and _has_on_top(turned, fields) else table

    return {path: list(map(turn, tables)) for path, tables in files.items()}


def _has_on_top(table: Table, fields: set[str]) -> bool:
    for column in [column for column, header in enumerate(table.headers) if header][1:]:
        own = set(map(header_key, (table.headers[column], *table.above[column])))
        # A field's name above other fields' names is part of the side, as after a column of section titles.
        below = (header_key(row[column]) for row in islice(table.rows.values(), _SAMPLE))
        if own & _OTHER_CODING or (own & fields and fields.isdisjoint(below)):
            return True
    return False
