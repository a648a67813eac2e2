"""Writing tables in which no text can run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tagwright_core.files import save_atomically
from tagwright_core.sheets.grids import SheetError, column_letters

Cell = str | int | float | None
_FORMULA = re.compile(r"\s*'*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_LAST_ROW = 2**20


@dataclass(frozen=True)
class Sheet:
    name: str  # shortened and cleaned as Excel demands; `sheet_title` tells how
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]
    choices: Mapping[int, Sequence[str]] = field(default_factory=dict)  # drop-downs, which also take other text
    widths: Mapping[int, int] = field(default_factory=dict)  # in characters


def write_csv(path: Path, sheet: Sheet) -> None:
    """In UTF-8 with the mark by which Excel knows it; with tabs if the name ends in .tsv."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
    writer.writerow(_guarded(sheet.headers))
    writer.writerows(map(_guarded, sheet.rows))
    save_atomically(path, text.getvalue().encode("utf-8-sig", errors="replace"))


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    """Every column has the text format, so that Excel turns nothing typed later into a date or a formula."""
    import xlsxwriter

    content = io.BytesIO()
    book = xlsxwriter.Workbook(content, {"in_memory": True})
    text = book.add_format({"num_format": "@", "quote_prefix": True})
    heading = book.add_format({"num_format": "@", "bold": True})
    pages = [book.add_worksheet(sheet_title(sheet.name, list(book.sheetnames))) for sheet in sheets]
    for sheet, page in zip(sheets, pages, strict=True):
        page.freeze_panes(1, 0)
        for column, header in enumerate(sheet.headers):
            page.set_column(column, column, sheet.widths.get(column, min(40, max(16, len(header) + 2))), text)
            page.write_string(0, column, header, heading)
        _write_rows(page, sheet, text, number=book.add_format())
    _add_drop_downs(book, zip(sheets, pages, strict=True))
    book.close()
    save_atomically(path, content.getvalue())


def sheet_title(name: str, taken: Sequence[str] = ()) -> str:
    base = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", name)[:31].strip(" '") or "sheet"
    used = {"history", *(title.casefold() for title in taken)}  # Excel keeps that name for itself
    titles = (base, *(f"{base[:27]} {number}" for number in range(2, len(used) + 2)))
    return next(title for title in titles if title.casefold() not in used)


def file_part(name: str) -> str:
    """The name as every system allows it within a file's name."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", name).strip(" .") or "table"


def _guarded(row: Sequence[Cell]) -> list[Cell]:
    """Looks closely only at texts that begin with neither a letter nor a digit, since a table has millions of cells."""
    return [_as_text(cell) if isinstance(cell, str) and cell and not cell[0].isalnum() else cell for cell in row]


def _as_text(cell: str) -> str:
    return f"'{cell.lstrip()}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def _write_rows(page: Any, sheet: Sheet, text: Any, number: Any) -> None:
    for row, cells in enumerate(sheet.rows, 1):
        if row == _LAST_ROW:
            raise SheetError(f"The sheet '{sheet.name}' has more rows than Excel holds; write CSV instead.")
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                if cell:  # half of a surrogate pair, which a PDF's text can hold, has no UTF-8 form
                    page.write_string(row, column, cell.encode(errors="replace").decode(), text)
            elif cell is not None:
                page.write(row, column, cell, number)


def _add_drop_downs(book: Any, pages: Iterable[tuple[Sheet, Any]]) -> None:
    """They point at a hidden sheet: a list written in place is limited to 255 characters and no commas."""
    wanted = [(page, column, each) for sheet, page in pages for column, each in sheet.choices.items() if each]
    if not wanted:
        return
    lists = book.add_worksheet(sheet_title("lists", list(book.sheetnames)))
    lists.hide()
    for place, (page, column, choices) in enumerate(wanted):
        for row, choice in enumerate(["choices", *choices]):
            lists.write_string(row, place, choice)
        letters = column_letters(place)
        source = f"='{lists.name}'!${letters}$2:${letters}${len(choices) + 1}"
        page.data_validation(
            1, column, _LAST_ROW - 1, column, {"validate": "list", "source": source, "show_error": False}
        )
