"""Finding the table in a sheet: its header, under any title rows, and its rows."""

import dataclasses
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path

from tagwright_core.names import fold, tidy
from tagwright_core.sheets.delimited import read_delimited
from tagwright_core.sheets.grids import (
    LARGEST_FILE,
    MOST_CELLS,
    MOST_COLUMNS,
    Grid,
    SheetError,
    column_letters,
    too_large,
)
from tagwright_core.sheets.json_lines import read_json_lines
from tagwright_core.sheets.other_workbooks import is_ods, read_other_workbook
from tagwright_core.sheets.workbooks import read_workbook

_HEADER_WITHIN = 30
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def header_key(name: str) -> str:
    """A header as it is compared: `Study_design *` and `study design` are the same."""
    return " ".join(re.sub(r"[_\-:./]", " ", fold(unicodedata.normalize("NFKC", name))).strip(" *?").split())


@dataclass(frozen=True)
class Table:
    name: str  # the sheet's name; empty in a text file
    place: str
    headers: tuple[str, ...]
    above: tuple[tuple[str, ...], ...]  # each column's headers in the rows above, nearest first
    rows: Mapping[int, list[str]]  # by their numbers in the sheet; each as long as `headers`, and none blank
    choices: Mapping[int, tuple[str, ...]]  # each column's drop-down list, if they were asked for
    links: Mapping[tuple[int, int], str]  # where cells lead, by row and column
    encoding: str  # of a text file that is not plainly Unicode
    overlong: Mapping[int, str]  # a message for each row with more cells than the header: its values may have shifted
    grid: Grid = dataclasses.field(repr=False)
    sideways: bool = False  # its rows are the sheet's columns
    turned_without: tuple[str, ...] = ()  # the messages of the overlong lines that turning left out

    def columns(self, name: str) -> list[int]:
        """The columns with this header, or else with it in a row above, or else `upper / lower`."""
        return next((found for index in self._indexes if (found := index.get(header_key(name)))), [])

    def column(self, *names: str) -> int | None:
        """The first column that has one of these headers, which are tried in order."""
        return next((found[0] for name in names if (found := self.columns(name))), None)

    def cell(self, row: int, column: int) -> str:
        """Where a cell is, for messages."""
        if self.sideways:
            row, column = column + 1, row - 1
        return f"{self.place}, cell {column_letters(column)}{row}"

    def number(self, row: int, column: int) -> str:
        """A cell's number with all its digits, however it is shown; or else its text."""
        return self.grid.exact.get((row, column), self.rows[row][column])

    def row_name(self, row: int) -> str:
        """What the sheet calls a row, for messages."""
        return f"column {column_letters(row - 1)}" if self.sideways else f"row {row}"

    def turned(self, expected: Collection[str] = ()) -> "Table | None":
        """The table of a sheet that has its headers down the side, without its overlong lines."""
        lines = {number: row for number, row in self.grid.rows.items() if number and number not in self.overlong}
        # A title above the table would become the header of an empty column.
        lines = dict(dropwhile(lambda line: _filled(line[1]) < 2, lines.items()))
        if not lines or max(lines) > MOST_COLUMNS:
            return None
        grid = Grid(self.name, self.place, encoding=self.encoding)
        for column in range(len(self.headers)):
            grid.add(column + 1, [lines[row][column] if row in lines else "" for row in range(1, max(lines) + 1)])
        grid.links = {(column + 1, row - 1): link for (row, column), link in self.links.items()}
        grid.exact = {(column + 1, row - 1): text for (row, column), text in self.grid.exact.items()}
        return dataclasses.replace(
            _table(grid, set(map(header_key, expected))), sideways=True, turned_without=tuple(self.overlong.values())
        )

    def loose_ends(self) -> list[int]:
        """The rows that have a blank cell more than the header, unlike others: a stray separator, or shifted values."""
        lengths = self.grid.lengths
        header = max((lengths.get(number, 0) for number in self.grid.rows.keys() - self.rows.keys()), default=0)
        longer = [number for number in self.rows if lengths.get(number, 0) > header and number not in self.overlong]
        return longer if len(longer) < len(self.rows) and _filled(list(self.headers)) > 2 else []

    def records(self) -> Iterator[dict[str, str]]:
        return (dict(zip(self.headers, row, strict=True)) for row in self.rows.values())

    @cached_property
    def _indexes(self) -> tuple[dict[str, list[int]], ...]:
        own: dict[str, list[int]] = {}
        upper: dict[str, list[int]] = {}
        for column, (header, above) in enumerate(zip(self.headers, self.above, strict=True)):
            own.setdefault(header_key(header), []).append(column)
            for name in {header_key(text) for each in above for text in (each, f"{each} / {header}")}:
                upper.setdefault(name, []).append(column)
        own.pop("", None)
        return own, upper


def read_tables(
    path: Path, expected: Collection[str] = (), with_choices: bool = False, encoding: str | None = None
) -> list[Table]:
    """A table for each sheet that shows anything. The header is the row that has most of the `expected` names."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
        if path.stat().st_size > LARGEST_FILE:
            raise SheetError(f"{path} is larger than {LARGEST_FILE // 2**20} MB; split it into parts.")
        if start == b"%PDF":
            raise SheetError(f"{path} is a PDF, not a spreadsheet; give an xlsx, csv or tsv file.")
        if start == _OLD_EXCEL:
            grids = read_other_workbook(path, ods=False)
        elif start == b"PK\x03\x04":
            grids = read_other_workbook(path, ods=True) if is_ods(path) else read_workbook(path, with_choices)
        else:
            grids = [(read_json_lines if path.suffix.lower() == ".jsonl" else read_delimited)(path, encoding)]
    except OSError as error:
        raise SheetError(f"{path} cannot be read: {error.strerror}.") from error
    keys = {header_key(name) for name in expected}
    if tables := [_table(grid, keys) for grid in grids if grid.rows]:
        return tables
    raise SheetError(f"{path} is empty.")


def read_table(path: Path, sheet: str | None = None, expected: Collection[str] = ()) -> Table:
    """The sheet of that name, or the first."""
    return select(read_tables(path, expected), sheet, path)[0]


def select(tables: list[Table], sheet: str | None, path: Path) -> list[Table]:
    if chosen := [table for table in tables if not sheet or not table.name or fold(table.name) == fold(sheet)]:
        return chosen
    raise SheetError(f"{path} has no sheet '{sheet}'; it has: {', '.join(table.name for table in tables)}.")


def _table(grid: Grid, expected: set[str]) -> Table:
    width = max(map(len, grid.rows.values()))
    if width * len(grid.rows) > MOST_CELLS:
        raise too_large(grid.place)
    for row in grid.rows.values():
        row += [""] * (width - len(row))
    top = list(islice(grid.rows.values(), _HEADER_WITHIN))
    main = last = _header_row(top, expected)
    while last + 1 < len(top) and _continues_header(top[main : last + 1], top[last + 1], expected):
        last += 1
    # A row above the header with a single entry is a title, not a header of its column.
    layers = [row for index, row in enumerate(top[: last + 1]) if index >= main or _filled(row[1:])]
    names = [[tidy(row[column]) for row in reversed(layers) if row[column]] for column in range(width)]
    above = [list(each[1:]) for each in names]
    for row in reversed(layers[:-1]):
        group = ""
        for column in range(width):
            group = tidy(row[column]) or group
            if group and not row[column] and layers[-1][column]:
                above[column].append(group)
    numbers = list(grid.rows)
    _fill_merged(grid, numbers, numbers[last])
    rows = {number: grid.rows[number] for number in numbers[last + 1 :] if grid.rows[number] not in layers}
    headers = tuple(each[0] if each else "" for each in names)
    overlong = _overlong(grid, rows, numbers[main : last + 1]) if grid.lengths else {}
    upper = tuple(map(tuple, above))
    return Table(grid.name, grid.place, headers, upper, rows, grid.choices, grid.links, grid.encoding, overlong, grid)


def _overlong(grid: Grid, rows: dict[int, list[str]], header: list[int]) -> dict[int, str]:
    """Blank cells past the header are harmless, unless the row also shows where a cell was cut in two."""
    width = max(grid.lengths[number] for number in header)
    lengths = Counter(grid.lengths[number] for number in rows)
    padded = len(rows) > 1 and len(lengths) == 1  # every line ends with a separator
    return {
        number: f"{grid.place}, row {number} has more cells than the header ({grid.lengths[number]}, not {width}), so "
        "its values may be in the wrong columns. Put quotation marks around any text that holds the separator."
        for number, row in rows.items()
        if grid.lengths[number] > width and (any(row[width:]) or (number in grid.cut_prose and not padded))
    }


def _header_row(top: list[list[str]], expected: set[str]) -> int:
    fullest = max(map(_filled, top))
    wide = next(index for index, row in enumerate(top) if 2 * _filled(row) > fullest)
    hits = [len(expected.intersection(map(header_key, row))) if _filled(row) > 1 else 0 for row in top]
    hits[wide + 1 :] = [
        hits[index] * (_filled(top[index]) >= _filled(top[wide])) for index in range(wide + 1, len(top))
    ]
    best = hits.index(max(hits))
    # A known word or two further down are more likely values than a header.
    return best if hits[best] > 2 or (hits[best] and best < wide + 2 * hits[best]) else wide


def _continues_header(header: list[list[str]], row: list[str], expected: set[str]) -> bool:
    """Whether the row mostly names columns that have no name yet, as the lower row of a two-row header does."""
    first = next(column for column, cell in enumerate(header[0]) if cell)
    unnamed = sum(bool(cell) and not header[-1][column] for column, cell in enumerate(row) if column > first)
    if unnamed and len(expected.intersection(map(header_key, row))) > 1:
        return True
    return not any(row[: first + 1]) and 2 * unnamed >= _filled(row)


def _fill_merged(grid: Grid, numbers: list[int], header: int) -> None:
    for column, first, last in grid.merged:
        if first > header and first in grid.rows and column < len(grid.rows[first]):
            for number in numbers[bisect_right(numbers, first) : bisect_right(numbers, last)]:
                grid.rows[number][column] = grid.rows[first][column]
                for beside in (grid.links, grid.exact):
                    if (first, column) in beside:
                        beside[number, column] = beside[first, column]


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))
