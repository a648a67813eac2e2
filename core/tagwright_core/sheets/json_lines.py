"""A table as one JSON object a line."""

import json
from pathlib import Path

from tagwright_core.sheets.delimited import read_sheet_text
from tagwright_core.sheets.grids import Grid, SheetError


def read_json_lines(path: Path, encoding: str | None = None) -> Grid:
    """The header counts as row 0, so that rows keep the numbers of their lines."""
    text, encoding = read_sheet_text(path, encoding)
    grid = Grid("", str(path), encoding=encoding)
    columns: dict[str, int] = {}
    number = 1
    try:
        for number, line in enumerate(text.split("\n"), 1):
            record = json.loads(line) if line.strip() else {}
            cells = {columns.setdefault(name, len(columns)): _text(value) for name, value in record.items()}
            grid.add(number, [cells.get(column, "") for column in range(len(columns))])
    except (ValueError, AttributeError, RecursionError) as error:
        raise SheetError(f"{path}, line {number} is not a JSON object of texts, numbers and lists.") from error
    if grid.rows:
        grid.rows = {0: list(columns), **grid.rows}
    return grid


def _text(value: object) -> str:
    if isinstance(value, dict):
        raise ValueError("a cell cannot hold an object")
    if isinstance(value, list):
        return "; ".join(map(_text, value))
    return "" if value is None else str(value).encode(errors="replace").decode().strip()
