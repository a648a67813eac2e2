"""A review's coding as tables."""

import gc
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tagwright.domain.ledger import Ledger
from tagwright.domain.statuses import WHOLE
from tagwright.exports.answers import answers
from tagwright.exports.dictionary import dictionary
from tagwright.exports.lines import Line, field_lines
from tagwright.exports.name_sheets import MEANINGS, name_sheets
from tagwright.imports.cells import join_labels
from tagwright.store import opinions, papers, verdicts
from tagwright.store.reviews import Review
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.scheme import Field, Scheme
from tagwright_core.sheets import Cell, Sheet, write_csv, write_workbook
from tagwright_core.sheets.tables import header_key
from tagwright_core.sheets.writing import file_part, sheet_title

_FORMATS = (".xlsx", ".csv", ".tsv", ".jsonl")
_PAPER = ("key", "doi", "title")
_LONG = (*_PAPER, "field", "row", "column", *Line._fields)
_BESIDE = ("status", "coder", "suggested", "quote", "page")
_PEOPLES = (*WHOLE, "accepted")


class _Paper(NamedTuple):
    about: tuple[str, str, str]
    model: str
    lines: list[list[Line]]  # for each field of the scheme


@dataclass(frozen=True)
class Exported:
    review: str
    files: list[Path]
    papers: int
    values: dict[str, int]  # by status


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The collector would scan the growing heap again and again, and find nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_garbage_collection()
def export_review(
    workspace: Workspace,
    review: Review,
    path: Path,
    layout: Literal["wide", "long"] | None = None,
    replace: bool = False,
) -> Exported:
    """A workbook holds all the tables; in the other formats, those after the first are files beside it."""
    suffix, scheme = path.suffix.lower(), review.scheme
    if suffix not in _FORMATS:
        raise TagwrightError(f"The name of an export must end in {', '.join(_FORMATS)}, unlike {path}.")
    wide = layout == "wide" if layout else suffix == ".xlsx"
    coded = list(_papers(workspace, review))
    sheets = _wide_sheets(scheme, coded) if wide else [Sheet("values", _LONG, _long_rows(scheme, coded))]
    lines = {field.id: [line for paper in coded for line in paper.lines[at]] for at, field in enumerate(scheme.fields)}
    summaries = name_sheets(workspace.db, review, lines)
    sheets += [*summaries, dictionary(scheme, wide, {sheet.name: MEANINGS[sheet.name] for sheet in summaries})]
    files, titles = [path], [sheets[0].name]
    for sheet in sheets[1:] if suffix != ".xlsx" else ():
        titles.append(sheet_title(file_part(sheet.name), titles))
        files.append(path.with_stem(f"{path.stem}-{titles[-1]}"))
    if not replace and (taken := next((file for file in files if file.exists()), None)):
        raise TagwrightError(f"{taken} exists already; choose another name, or replace it with --force.")
    if suffix == ".xlsx":
        write_workbook(path, sheets)
    else:
        for file, sheet in zip(files, sheets, strict=True):
            (_write_json_lines if suffix == ".jsonl" else write_csv)(file, sheet)
    counts = Counter(str(line.status) for own in lines.values() for line in own)
    return Exported(review.name, files, len(coded), dict(counts))


def _papers(workspace: Workspace, review: Review) -> Iterator[_Paper]:
    db, now = workspace.db, workspace.now()
    histories, others = verdicts.of_review(db, review.id), opinions.of_review(db, review.id)
    present = [paper for paper in papers.of_review(db, review.id) if paper.present]
    for paper, answered in zip(present, answers(db, review, present), strict=True):
        ledger = Ledger(review, paper, histories.get(paper.id, ()), now, opinions=others.get(paper.id, ()))
        lines = [field_lines(ledger, field, answered) for field in review.scheme.fields]
        yield _Paper((paper.key, paper.doi, paper.title), answered["model"], lines)


def _long_rows(scheme: Scheme, coded: Sequence[_Paper]) -> Iterator[Sequence[Cell]]:
    for paper in coded:
        for field, lines in zip(scheme.fields, paper.lines, strict=True):
            yield from _long(paper, field, lines)


def _long(paper: _Paper, field: Field, lines: list[Line]) -> Iterator[Sequence[Cell]]:
    for number, line in enumerate(lines, 1):
        if isinstance(line.value, str):
            yield (*paper.about, field.name, None, "", line.value, *line[1:])
            continue
        for column, cell in line.value.items():
            for value in cell if isinstance(cell, list) else [cell] if cell else []:
                yield (*paper.about, field.name, number, column, value, *line[1:])


def _wide_sheets(scheme: Scheme, coded: list[_Paper]) -> list[Sheet]:
    flat = [(index, field) for index, field in enumerate(scheme.fields) if not field.fields]
    headers = [*_PAPER, "model", "scheme_version"]
    for _, field in flat:
        headers += [_unlike(field.name, headers), *(f"{field.name}_{part}" for part in _BESIDE)]
    rows: list[Sequence[Cell]] = []
    rest: list[Sequence[Cell]] = []
    for paper in coded:
        row: list[Cell] = [*paper.about, paper.model, scheme.version]
        for index, field in flat:
            lines = paper.lines[index]
            row += _wide_cells(lines)
            several_coders = len({line.coder for line in lines if line.status in _PEOPLES}) > 1
            shown = ("suggested", "unknown", *(() if several_coders else _PEOPLES))
            rest += _long(paper, field, [line for line in lines if line.status not in shown])
        rows.append(row)
    records = [_records_sheet(field, index, coded) for index, field in enumerate(scheme.fields) if field.fields]
    return [Sheet("papers", headers, rows), *records, Sheet("other verdicts", _LONG, rest)]


def _wide_cells(lines: list[Line]) -> list[Cell]:
    peoples = [line for line in lines if line.status in _PEOPLES]
    unchecked = [line for line in lines if line.status in ("unchecked", "suggested")]
    quoted = next((line for line in peoples or unchecked if line.quote), None)
    return [
        join_labels(str(line.value) for line in peoples),
        next((line.status for line in peoples or unchecked), "unknown"),
        "; ".join(dict.fromkeys(line.coder for line in peoples if line.coder)),
        join_labels(str(line.value) for line in unchecked),
        quoted.quote if quoted else "",
        quoted.page if quoted else None,
    ]


def _records_sheet(field: Field, index: int, coded: list[_Paper]) -> Sheet:
    headers = [*_PAPER, "status", "coder", "model", "scheme_version"]
    headers += [_unlike(column.name, headers) for column in field.fields]
    rows: list[Sequence[Cell]] = []
    for paper in coded:
        for line in paper.lines[index]:
            record = {field.fields[0].name: line.value} if isinstance(line.value, str) else line.value
            cells = (record.get(column.name) or "" for column in field.fields)
            texts = (join_labels(cell if isinstance(cell, list) else [cell]) for cell in cells)
            if line.value:
                rows.append((*paper.about, line.status, line.coder, line.model, line.scheme_version, *texts))
    return Sheet(field.name, headers, rows)


def _unlike(name: str, headers: Sequence[str]) -> str:
    return f"{name} (1)" if header_key(name) in map(header_key, headers) else name


def _write_json_lines(path: Path, sheet: Sheet) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    records = (
        {h: None if cell == "" else cell for h, cell in zip(sheet.headers, row, strict=True)} for row in sheet.rows
    )
    save_atomically(path, "".join(f"{encode(record)}\n" for record in records).encode(errors="replace"))
