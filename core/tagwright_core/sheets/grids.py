"""A sheet's cells as text, before anything is known about headers; and the limits on their number."""

from dataclasses import dataclass, field
from zipfile import ZipFile

from tagwright_core.errors import TagwrightError

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".txt")
LARGEST_FILE = 100 * 2**20
LARGEST_UNPACKED = 300 * 2**20
MOST_ROWS = 500_000
MOST_COLUMNS = 2_000
MOST_CELLS = 10_000_000


class SheetError(TagwrightError):
    """A spreadsheet cannot be read or understood."""


@dataclass
class Grid:
    name: str  # the sheet's name; empty in a text file
    place: str  # the file and the sheet, for messages
    rows: dict[int, list[str]] = field(default_factory=dict)  # by their numbers from 1; none is blank
    merged: list[tuple[int, int, int]] = field(default_factory=list)  # column, first row, last row
    choices: dict[int, tuple[str, ...]] = field(default_factory=dict)  # each column's drop-down list
    links: dict[tuple[int, int], str] = field(default_factory=dict)  # where cells lead, by row and column
    exact: dict[tuple[int, int], str] = field(default_factory=dict)  # numbers that are shown rounded or dressed up
    encoding: str = ""  # of a text file that is not plainly Unicode
    lengths: dict[int, int] = field(default_factory=dict)  # in a text file, each row's cells, blank ones included
    cut_prose: set[int] = field(default_factory=set)  # rows in which a separator looks like punctuation
    cells: int = 0

    def keep_exact(self, cell: tuple[int, int], value: object, text: str) -> None:
        """Notes the number behind a cell's text, if they differ. A percentage stays one."""
        if isinstance(value, int | float) and not isinstance(value, bool) and text != f"{value:.15g}":
            scaled = "%" in text and not text.startswith(f"{value:.15g}%")
            self.exact[cell] = f"{value * (100 if scaled else 1):.15g}" + "%" * ("%" in text)

    def add(self, number: int, row: list[str]) -> None:
        while row and not row[-1]:
            row.pop()
        if not row:
            return
        self.rows[number] = row
        self.cells += len(row)
        if len(row) > MOST_COLUMNS:
            raise SheetError(f"{self.place} has more than {MOST_COLUMNS:,} columns; delete those not needed.")
        if len(self.rows) > MOST_ROWS or self.cells > MOST_CELLS:
            raise too_large(self.place)


def too_large(place: str) -> SheetError:
    return SheetError(f"{place} has more than {MOST_ROWS:,} rows or {MOST_CELLS:,} cells; split it into parts.")


def check_unpacked_size(archive: ZipFile, place: str, limit: int) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > limit:
        raise SheetError(f"{place} unpacks to more than {limit // 2**20} MB; split it into parts.")


def column_letters(column: int) -> str:
    """A for column 0."""
    before, letter = divmod(column, 26)
    return (column_letters(before - 1) if before else "") + chr(ord("A") + letter)
