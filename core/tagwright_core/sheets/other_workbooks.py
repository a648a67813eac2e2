"""Workbooks in Excel's old format (xls) and in OpenDocument (ods).

calamine reads their values. It tells nothing of number formats and links, so these are looked up beside it.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from tagwright_core.sheets.formats import shown
from tagwright_core.sheets.grids import LARGEST_UNPACKED, MOST_CELLS, Grid, SheetError, check_unpacked_size, too_large

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"
_HREF = "{http://www.w3.org/1999/xlink}href"
_LINK_FORMULA = re.compile(r'of:=HYPERLINK\("([^"]*)"[;)]')


@dataclass
class _Looks:
    """How one sheet shows its values. Cells are named by their row from 1 and their column from 0."""

    formats: dict[tuple[int, int], str] = field(default_factory=dict)
    texts: dict[tuple[int, int], str] = field(default_factory=dict)
    links: dict[tuple[int, int], str] = field(default_factory=dict)
    merged: list[tuple[int, int, int]] = field(default_factory=list)


def is_ods(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "content.xml" in archive.namelist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return False


def read_other_workbook(path: Path, ods: bool) -> list[Grid]:
    """The sheets that are not hidden. A formula reads as the value that was saved with it."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        looks = _ods_looks(path) if ods else _xls_looks(path)
        # By its content, since people rename files to change their format.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            return [
                _grid(path, each.name, book.get_sheet_by_name(each.name).to_python(False), looks[each.name])
                for each in book.sheets_metadata
                if each.visible == SheetVisibleEnum.Visible and each.typ == SheetTypeEnum.WorkSheet
            ]
    except (SheetError, MemoryError):
        raise
    except Exception as error:  # a damaged file fails anywhere in the libraries
        kind = "OpenDocument spreadsheet" if ods else "old Excel file"
        raise SheetError(f"{path} is a damaged {kind} or has a password; save it as xlsx without one.") from error


def _grid(path: Path, name: str, rows: Sequence[Sequence[object]], looks: _Looks) -> Grid:
    grid = Grid(name, f"{path}, sheet '{name}'", merged=looks.merged, links=looks.links)
    for number, row in enumerate(rows, 1):
        texts = []
        for column, value in enumerate(row):
            cell = number, column
            texts.append(looks.texts.get(cell) or shown(value, looks.formats.get(cell, "General")))
            grid.keep_exact(cell, value, texts[-1])
        grid.add(number, texts)
    return grid


def _xls_looks(path: Path) -> dict[str, _Looks]:
    import xlrd

    book = xlrd.open_workbook(path, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    if sum(sheet.nrows * sheet.ncols for sheet in book.sheets()) > 2 * MOST_CELLS:
        raise too_large(str(path))
    found = {}
    for sheet in book.sheets():
        looks = found[sheet.name] = _Looks()
        for number, row in enumerate(sheet.get_rows(), 1):
            for column, cell in enumerate(row):
                if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                    code = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                    looks.formats[number, column] = code or "General"
                elif cell.ctype == xlrd.XL_CELL_ERROR:  # calamine gives a blank
                    looks.texts[number, column] = xlrd.error_text_from_code[cell.value]
        looks.links = {
            (link.frowx + 1, link.fcolx): link.url_or_path for link in sheet.hyperlink_list if link.type == "url"
        }
        looks.merged = [(left, top + 1, below) for top, below, left, _ in sheet.merged_cells]
    return found


def _ods_looks(path: Path) -> dict[str, _Looks]:
    """OpenDocument keeps each cell's text beside its value. This also refuses a sheet too large for calamine."""
    from defusedxml.ElementTree import iterparse

    found: dict[str, _Looks] = {}
    looks, number, width, height, area = _Looks(), 1, 0, 0, 0
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        check_unpacked_size(archive, str(path), LARGEST_UNPACKED)
        for _, element in iterparse(content):
            if element.tag == f"{_TABLE}table-row":
                rows = range(number, number + int(element.get(f"{_TABLE}number-rows-repeated", 1)))
                for columns, cell in _filled_cells(element):
                    width = max(width, columns.stop)
                    if area + width * rows[-1] > MOST_CELLS:
                        raise too_large(str(path))
                    _note_cell(looks, rows, columns, cell)
                    height = rows[-1]
                number = rows.stop
                element.clear()
            elif element.tag == f"{_TABLE}table":
                found[element.attrib[f"{_TABLE}name"]] = looks
                looks, number, width, area = _Looks(), 1, 0, area + width * height
    return found


def _filled_cells(row: Element) -> Iterator[tuple[range, Element]]:
    columns = range(0)
    for cell in row:
        columns = range(columns.stop, columns.stop + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
        if len(cell) or cell.get(_TYPE):
            yield columns, cell


def _note_cell(looks: _Looks, rows: range, columns: range, cell: Element) -> None:
    # calamine gives a blank for a formula's error.
    if cell.get(_TYPE) not in ("string", "boolean") or (cell.get(_TYPE) == "string" and cell.get(f"{_TABLE}formula")):
        text = " ".join("".join(line.itertext()) for line in cell.findall(f"{_TEXT}p")).strip()
        looks.texts |= {(row, column): text for row in rows for column in columns}
    formula = _LINK_FORMULA.match(cell.get(f"{_TABLE}formula", ""))
    if link := formula[1] if formula else next((each.get(_HREF) for each in cell.iter(f"{_TEXT}a")), None):
        looks.links |= {(row, columns[0]): link for row in rows}
    if (spanned := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
        looks.merged.append((columns[0], rows[0], rows[0] + spanned - 1))
