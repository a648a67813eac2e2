"""CSV and TSV, whatever their separator and encoding."""

import csv
import re
from collections import Counter
from itertools import islice
from pathlib import Path

from tagwright_core.sheets.grids import MOST_ROWS, Grid, SheetError, too_large
from tagwright_core.textfiles import Decoded, decode

_SEPARATORS = ",;\t|"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_CODE_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_WEB_PAGE = re.compile(r"\s*<(!doctype|html|table|\?xml)\b", re.IGNORECASE)
# The apostrophe that keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"'+[=+\-@]")
_QUOTED = re.compile(r'"[^"]*"')
_EXAMPLES = "common ones are cp1252 (Western), cp1250 (Central European), cp1251 (Cyrillic), gbk and shift_jis"


def read_sheet_text(path: Path, encoding: str | None) -> Decoded:
    try:
        if "\0" not in (decoded := decode(path.read_bytes(), encoding)).text:
            return decoded
    except LookupError:
        raise SheetError(f"'{encoding}' is not the name of an encoding; {_EXAMPLES}.") from None
    except UnicodeError:
        pass
    raise SheetError(
        f"{path} is neither a workbook nor text in {f'the encoding {encoding}' if encoding else 'a known encoding'}. "
        f"Save it as xlsx or CSV UTF-8, or name its encoding with `import --encoding`; {_EXAMPLES}."
    )


def read_delimited(path: Path, encoding: str | None = None) -> Grid:
    text, encoding = read_sheet_text(path, encoding)
    if text.count("\n") > 4 * MOST_ROWS:
        raise too_large(str(path))
    if _WEB_PAGE.match(text):
        raise SheetError(f"{path} is a web page or XML, whatever its name says; open it and save it as xlsx.")
    if fenced := _CODE_FENCE.fullmatch(text):
        text = fenced[1]
    declared = _DECLARATION.match(text)
    lines = [f"{line}\n" for line in text[declared.end() if declared else 0 :].split("\n")]
    separator = declared[1] if declared else max(_SEPARATORS, key=lambda each: _fit(lines, each))
    grid = Grid("", str(path), encoding=encoding)
    punctuation = re.compile(
        rf"\S{re.escape(separator)} \S|\d,\d{{3}}\b" if separator == "," else rf"\S{re.escape(separator)} \S"
    )
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = start = 0
    try:
        for row in reader:
            if reader.line_num > start + 1:
                # A quote that is never closed would swallow the rows after it.
                record = (line.rstrip(" \n") + "\n" for line in lines[start : reader.line_num])
                list(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            if (
                row
                and not row[-1].strip()
                and punctuation.search(_QUOTED.sub("x", "".join(lines[start : reader.line_num])))
            ):
                grid.cut_prose.add(number + 1)
            number, start = number + 1, reader.line_num
            grid.lengths[number] = len(row)
            grid.add(number, [cell[1:] if _GUARD.match(cell) else cell for cell in map(str.strip, row)])
    except csv.Error as error:
        raise SheetError(
            f'{path}, row {number + 1}: a cell opens a quotation mark (") that is not closed, or is too long. '
            "Mend it, or save the file again from a spreadsheet program."
        ) from error
    return grid


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """How well the separator cuts the first rows into equal numbers of cells."""
    try:
        rows = list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 200))
    except csv.Error:
        return 0, 0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    width, count = widths.most_common(1)[0]
    # As shares, since the wrong separator also breaks cells of several lines into more rows.
    return 100 * (widths.total() + count) // sum(map(bool, rows)), width
