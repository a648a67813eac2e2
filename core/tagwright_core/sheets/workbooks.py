"""Excel workbooks."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element

from tagwright_core.sheets.grids import LARGEST_UNPACKED, MOST_CELLS, MOST_ROWS, Grid, SheetError, too_large

_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
_LAST_ROW = 2**20
_LONGEST_LIST = 20_000


def read_workbook(path: Path, with_choices: bool = False) -> list[Grid]:
    """The sheets that are not hidden. A formula reads as the value that was saved with it."""
    import openpyxl

    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl reports every feature that it would drop on saving
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_UNPACKED:
                raise SheetError(f"{path} unpacks to more than {LARGEST_UNPACKED // 2**20} MB; split it into parts.")
            book: Any = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            grids = {sheet.title: _grid(path, sheet) for sheet in book.worksheets}
            if sum(grid.cells for grid in grids.values()) > MOST_CELLS:
                raise too_large(str(path))
            shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in shown:
                # openpyxl offers merges and drop-downs only with the whole workbook in memory.
                with archive.open(sheet._worksheet_path) as source:
                    for element in _trailer(source):
                        if element.tag.endswith("}mergeCell"):
                            _add_merge(grids[sheet.title], element)
                        elif with_choices and element.get("type") == "list":
                            _add_choices(grids[sheet.title], element, grids, book)
            return [grids[sheet.title] for sheet in shown]
    except (SheetError, MemoryError):
        raise
    except Exception as error:  # a damaged file fails anywhere in zipfile, zlib, the XML parser or openpyxl
        raise SheetError(f"{path} is damaged or not an Excel workbook; open it and save it again as xlsx.") from error


def _grid(path: Path, sheet: Any) -> Grid:
    grid = Grid(sheet.title, f"{path}, sheet '{sheet.title}'")
    sheet.reset_dimensions()  # some programs state a wrong size
    visited = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        visited += len(row)
        if number > _LAST_ROW or visited > 5 * MOST_CELLS:
            raise too_large(grid.place)
        grid.add(number, ["" if cell is None else _text(cell) for cell in row])
    return grid


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), str(value))
    return text.replace("\r\n", "\n").strip()


def _trailer(source: IO[bytes]) -> Iterator[Element]:
    """The merges and validations, which follow the cells."""
    from defusedxml.ElementTree import fromstring

    xml = source.read()
    head, end = re.search(rb"<(\w+:)?sheetData>", xml), xml.rfind(b"sheetData>")
    if head:
        for element in fromstring(xml[: head.start()] + xml[end + len(b"sheetData>") :]).iter():
            if element.tag.endswith(("}mergeCell", "}dataValidation")):
                yield element


def _bounds(cells: str) -> tuple[range, range]:
    """The columns from 0 and the rows from 1."""
    from openpyxl.utils import range_boundaries

    left, top, right, bottom = range_boundaries(cells.replace("$", ""))
    return range((left or 1) - 1, right or 1), range(top or 1, (bottom or MOST_ROWS) + 1)


def _add_merge(grid: Grid, element: Element) -> None:
    columns, rows = _bounds(element.attrib["ref"])
    if len(rows) > 1:
        grid.merged.append((columns[0], rows[0], rows[-1]))


def _add_choices(grid: Grid, element: Element, grids: dict[str, Grid], book: Any) -> None:
    source = next(("".join(part.itertext()).strip() for part in element if part.tag.endswith("}formula1")), "")
    if source in book.defined_names:
        source = book.defined_names[source].attr_text
    if source.startswith('"'):
        choices = [choice.strip() for choice in source.replace('"&"', "").strip('"').split(",")]
    elif found := re.fullmatch(r"(?:'?(.+?)'?!)?([$A-Z0-9]+:[$A-Z0-9]+)", source):
        columns, rows = _bounds(found[2])
        cells = grids.get((found[1] or "").replace("''", "'"), grid).rows
        choices = [cell for row in rows[:_LONGEST_LIST] for cell in cells.get(row, [])[columns.start : columns.stop]]
    else:
        return
    targets = element.get("sqref") or next((part.text for part in element if part.tag.endswith("}sqref")), "")
    for target in (targets or "").split():
        for column in _bounds(target)[0]:
            grid.choices[column] = tuple(dict.fromkeys(filter(None, [*grid.choices.get(column, ()), *choices])))
