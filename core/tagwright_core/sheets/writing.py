"""Writing tables in which no text can run as a formula.

The workbook's XML is written directly, because openpyxl is several times too slow for a large export.
"""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape
from pathlib import Path

from tagwright_core.files import save_atomically
from tagwright_core.sheets.grids import SheetError, column_letters

Cell = str | int | float | None
_FORMULA = re.compile(r"\s*'*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_LONGEST_CELL = 32_767
_LAST_ROW = 2**20
_OFFICE = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
_RELATIONS = f"{_OFFICE}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats"
# Style 1 is text, so that Excel turns nothing typed later into a date or a formula; style 2 is bold text.
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="3">'
    '<xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" quotePrefix="1"/>'
    '<xf numFmtId="49" fontId="1" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)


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
    writer.writerow(map(_guarded, sheet.headers))
    writer.writerows(map(_guarded, row) for row in sheet.rows)
    save_atomically(path, text.getvalue().encode("utf-8-sig", errors="replace"))


def write_workbook(path: Path, sheets: Sequence[Sheet]) -> None:
    titles: list[str] = []
    for sheet in sheets:
        titles.append(sheet_title(sheet.name, titles))
    # Drop-downs point at a hidden sheet: a list written in place is limited to 255 characters and no commas.
    lists = list(dict.fromkeys(tuple(each) for sheet in sheets for each in sheet.choices.values() if each))
    lists_title = sheet_title("lists", titles)
    sources = {
        each: f"'{lists_title}'!${column_letters(column)}$2:${column_letters(column)}${len(each) + 1}"
        for column, each in enumerate(lists)
    }
    if lists:
        rows = ([each[row] if row < len(each) else None for each in lists] for row in range(max(map(len, lists))))
        sheets = [*sheets, Sheet(lists_title, ["choices"] * len(lists), rows)]
        titles.append(lists_title)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        for name, xml in _parts(titles, hide_last=bool(lists)).items():
            archive.writestr(name, xml)
        for number, sheet in enumerate(sheets, 1):
            xml = "".join(_worksheet(sheet, sources))
            archive.writestr(f"xl/worksheets/sheet{number}.xml", xml.encode(errors="replace"))
    save_atomically(path, content.getvalue())


def sheet_title(name: str, taken: Sequence[str] = ()) -> str:
    base = re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", name)[:31].strip(" '") or "sheet"
    used = {"history", *(title.casefold() for title in taken)}  # Excel keeps that name for itself
    titles = (base, *(f"{base[:27]} {number}" for number in range(2, len(used) + 2)))
    return next(title for title in titles if title.casefold() not in used)


def file_part(name: str) -> str:
    """The name as every system allows it within a file's name."""
    return re.sub(r'[<>:"/\\|?*\x00-\x1f]', " ", name).strip(" .") or "table"


def _guarded(cell: Cell) -> Cell:
    risky = isinstance(cell, str) and _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{str(cell).lstrip()}" if risky else cell


@lru_cache(maxsize=4096)
def _xml_text(text: str) -> str:
    return _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", escape(text[:_LONGEST_CELL], quote=False))


def _row(number: int, letters: list[str], cells: Sequence[Cell], style: int) -> str:
    written = [
        f'<c r="{letter}{number}" s="{style}" t="inlineStr"><is><t>{_xml_text(cell)}</t></is></c>'
        if isinstance(cell, str)
        else f'<c r="{letter}{number}" t="{"b" if isinstance(cell, bool) else "n"}"><v>{cell + 0}</v></c>'
        for letter, cell in zip(letters, cells, strict=False)
        if cell is not None and cell != ""
    ]
    return f'<row r="{number}">{"".join(written)}</row>'


def _worksheet(sheet: Sheet, sources: Mapping[tuple[str, ...], str]) -> Iterator[str]:
    letters = [column_letters(column) for column in range(len(sheet.headers))]
    yield f'<worksheet {_MAIN}><sheetViews><sheetView workbookViewId="0">'
    yield '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>'
    for column, header in enumerate(sheet.headers):
        width = sheet.widths.get(column, min(40, max(16, len(header) + 2)))
        yield f'<col min="{column + 1}" max="{column + 1}" width="{width}" style="1" customWidth="1"/>'
    yield f"</cols><sheetData>{_row(1, letters, sheet.headers, style=2)}"
    for number, row in enumerate(sheet.rows, 2):
        if number > _LAST_ROW:
            raise SheetError(f"The sheet '{sheet.name}' has more rows than Excel holds; write CSV instead.")
        yield _row(number, letters, row, style=1)
    yield "</sheetData>"
    if drop_downs := [
        f'<dataValidation type="list" allowBlank="1" sqref="{letters[column]}2:{letters[column]}{_LAST_ROW}">'
        f"<formula1>{sources[tuple(choices)]}</formula1></dataValidation>"
        for column, choices in sheet.choices.items()
        if choices
    ]:
        yield f'<dataValidations count="{len(drop_downs)}">{"".join(drop_downs)}</dataValidations>'
    yield "</worksheet>"


def _parts(titles: Sequence[str], hide_last: bool) -> dict[str, str]:
    """All that a workbook holds besides its sheets."""
    numbers = range(1, len(titles) + 1)
    kinds = {f"worksheets/sheet{number}.xml": "worksheet" for number in numbers} | {"styles.xml": "styles"}
    overrides = "".join(
        f'<Override PartName="/xl/{name}" ContentType="{_TYPE}-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in {"workbook.xml": "sheet.main", **kinds}.items()
    )
    sheets = "".join(
        f'<sheet name="{escape(title)}" sheetId="{number}" r:id="rId{number}" '
        f'state="{"hidden" if hide_last and number == len(titles) else "visible"}"/>'
        for number, title in enumerate(titles, 1)
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{_TYPE}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{overrides}</Types>',
        "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><bookViews><workbookView/></bookViews>'
        f"<sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": _relationships(kinds),
        "xl/styles.xml": _STYLES,
    }


def _relationships(kinds: Mapping[str, str]) -> str:
    entries = "".join(
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (target, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{entries}</Relationships>'
