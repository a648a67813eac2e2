"""Excel workbooks in the xlsx format."""

import html
import posixpath
import re
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from tagwright_core.sheets.formats import shown
from tagwright_core.sheets.grids import (
    LARGEST_UNPACKED,
    MOST_CELLS,
    MOST_ROWS,
    Grid,
    SheetError,
    check_unpacked_size,
    too_large,
)

_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_")
_LINK_FORMULA = re.compile(rb'<c r="(\w+)"[^<>]*><f[^<>]*>HYPERLINK\((?:"|&quot;)([^"<]*?)(?:"|&quot;)[,)]')
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_LAST_ROW = 2**20
_LONGEST_LIST = 20_000


def read_workbook(path: Path, with_choices: bool = False) -> list[Grid]:
    """The sheets that are not hidden. A formula reads as the value that was saved with it."""
    import openpyxl

    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl reports every feature that it would drop on saving
            check_unpacked_size(archive, str(path), LARGEST_UNPACKED)
            book: Any = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            grids = {sheet.title: _grid(path, sheet) for sheet in book.worksheets}
            if sum(grid.cells for grid in grids.values()) > MOST_CELLS:
                raise too_large(str(path))
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in visible:
                # openpyxl offers merges, links and drop-downs only with the whole workbook in memory.
                grid, xml = grids[sheet.title], archive.read(sheet._worksheet_path)
                targets = _link_targets(archive, sheet._worksheet_path)
                for element in _trailer(xml):
                    if element.tag.endswith("}mergeCell"):
                        _add_merge(grid, element)
                    elif element.get(_RELATION) in targets:
                        _add_link(grid, element.attrib["ref"], targets[element.attrib[_RELATION]])
                    elif with_choices and element.get("type") == "list":
                        _add_choices(grid, element, grids, book)
                for cell, target in _LINK_FORMULA.findall(xml) if b"HYPERLINK(" in xml else ():
                    _add_link(grid, cell.decode(), html.unescape(target.decode()))
            return [grids[sheet.title] for sheet in visible]
    except (SheetError, MemoryError):
        raise
    except Exception as error:  # a damaged file fails anywhere in zipfile, zlib, the XML parser or openpyxl
        raise SheetError(f"{path} is damaged or not an Excel workbook; open it and save it again as xlsx.") from error


def _grid(path: Path, sheet: Any) -> Grid:
    grid = Grid(sheet.title, f"{path}, sheet '{sheet.title}'")
    sheet.reset_dimensions()  # some programs state a wrong size
    visited = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        visited += len(row)
        if number > _LAST_ROW or visited > 5 * MOST_CELLS:
            raise too_large(grid.place)
        texts = ["" if cell.value is None else _text(cell) for cell in row]
        for column, cell in enumerate(row):
            if cell.data_type == "n" and texts[column]:
                grid.keep_exact((number, column), cell.value, texts[column])
        grid.add(number, texts)
    return grid


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        return shown(_ESCAPE.sub(lambda match: chr(int(match[1], 16)), cell.value))
    try:
        return shown(cell.value, cell.number_format)
    except IndexError:  # some programs name a style that they did not save
        return shown(cell.value)


def _link_targets(archive: zipfile.ZipFile, sheet: str) -> dict[str, str]:
    from defusedxml.ElementTree import fromstring

    folder, name = posixpath.split(sheet)
    if (relations := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    return {each.attrib["Id"]: each.get("Target", "") for each in fromstring(archive.read(relations))}


def _trailer(xml: bytes) -> Iterator[Element]:
    """The merges, links and validations, which follow the cells."""
    from defusedxml.ElementTree import fromstring

    head, end = re.search(rb"<(\w+:)?sheetData>", xml), xml.rfind(b"sheetData>")
    if head:
        for element in fromstring(xml[: head.start()] + xml[end + len(b"sheetData>") :]).iter():
            if element.tag.endswith(("}mergeCell", "}hyperlink", "}dataValidation")):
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


def _add_link(grid: Grid, cells: str, target: str) -> None:
    """One link over several rows was filled down by accident, and is right for the first at most."""
    columns, rows = _bounds(cells)
    grid.links[rows[0], columns[0]] = target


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
