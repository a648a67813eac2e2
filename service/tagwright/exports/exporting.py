"""A review's coding as tables."""

import gc
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tagwright.domain.field_state import FieldState, FieldValue, field_states
from tagwright.domain.review import Review
from tagwright.domain.statuses import MACHINES, WHOLE
from tagwright.exports.audit_sheets import AUDIT_MEANINGS, audit_sheets
from tagwright.exports.authors import Byline, bylines
from tagwright.exports.cells import value_cell
from tagwright.exports.dictionary import dictionary, results_dictionary
from tagwright.exports.name_sheets import MEANINGS, name_sheets
from tagwright.exports.quote_sheet import QUOTES_MEANING, quote_sheets
from tagwright.exports.results import COLUMNS, Coded, results_sheets
from tagwright.sources.base import PaperSource
from tagwright.store import states
from tagwright.store.database import Database
from tagwright.wording import counted
from tagwright_connector.errors import ZoteroError
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.kinds import cell_texts
from tagwright_core.scheme import Field, Scheme
from tagwright_core.sheets import Cell, Sheet, write_csv, write_workbook
from tagwright_core.sheets.tables import header_key
from tagwright_core.sheets.writing import file_part, sheet_title

_FORMATS = (".xlsx", ".csv", ".tsv", ".jsonl")
_PAPER = ("key", "doi", "title")
_LONG = (
    *_PAPER,
    "field",
    "row",
    "column",
    "value",
    "status",
    "coder",
    "confidence",
    "quote",
    "page",
    "model",
    "scheme_version",
    "normalised",
)
_BESIDE = ("status", "coder", "suggested", "quote", "page")
_IN_COLUMN = (*WHOLE, "accepted")  # of the wide layout; other values of people are listed on a sheet of their own


class _Paper(NamedTuple):
    about: tuple[str, str, str]
    model: str
    scheme_version: str
    fields: list[FieldState]


@dataclass(frozen=True)
class Exported:
    review: str
    files: list[Path]
    papers: int
    values: dict[str, int]  # by status
    warnings: Sequence[str] = ()
    audited: int = 0  # unchecked values that a results sheet has in any case


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pauses the collector, which would scan the growing heap again and again, and find nothing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_without_garbage_collection()
def export_review(
    db: Database,
    review: Review,
    path: Path,
    layout: Literal["wide", "long"] | None = None,
    replace: bool = False,
) -> Exported:
    """Writes the tables. A workbook holds them all; in the other formats, those after the first are files beside it."""
    suffix, scheme = _format(path), review.scheme
    wide = layout == "wide" if layout else suffix == ".xlsx"
    coded = [
        _Paper((paper.key, paper.doi, paper.title), paper.model, scheme.version, field_states(state))
        for state in states.of_review(db, review)
        if (paper := state.paper).present
    ]
    sheets = _wide_sheets(scheme, coded) if wide else [Sheet("values", _LONG, _long_rows(coded))]
    fields = [state for paper in coded for state in paper.fields]
    summaries = name_sheets(db, review, fields)
    summaries += quote_sheets(db, review)
    summaries += audit_sheets(db, review)
    meanings = MEANINGS | {"evidence": QUOTES_MEANING} | AUDIT_MEANINGS
    sheets += [*summaries, dictionary(scheme, wide, {sheet.name: meanings[sheet.name] for sheet in summaries})]
    return Exported(review.name, _write(path, sheets, replace), len(coded), _counts(fields))


@_without_garbage_collection()
def export_results(
    db: Database, review: Review, source: PaperSource, path: Path, suggestions: bool = False, replace: bool = False
) -> Exported:
    """Writes the results sheet. Authors and years are not stored, so they are asked of the papers' source."""
    _format(path)
    coded = [Coded(state.paper, field_states(state)) for state in states.of_review(db, review) if state.paper.present]
    papers, warnings = [each.paper for each in coded], []
    try:
        known = bylines(source, papers)
    except ZoteroError as error:
        known, warnings = {}, [f"Authors and years are blank, since they come from Zotero: {error}"]
    if not warnings and (nameless := sum(not known.get(paper.key, Byline()).author for paper in papers)):
        by_name = "Name the files like “Lee 2019.pdf”, after an author who is on the first page"
        remedy = "Add them in Zotero" if source.has_catalogue else by_name
        warnings.append(f"No author is known for {counted(nameless, 'paper')}. {remedy}, and export again.")
    sheets = [*results_sheets(review.scheme, coded, known, suggestions), *audit_sheets(db, review)]
    sheets.append(results_dictionary(review.scheme, COLUMNS))
    fields = [state for each in coded for state in each.fields]
    audited = sum(value.audited for state in fields if state.audited for value in state.having("unchecked"))
    return Exported(review.name, _write(path, sheets, replace), len(coded), _counts(fields), warnings, audited)


def _format(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in _FORMATS:
        raise TagwrightError(f"The name of an export must end in {', '.join(_FORMATS)}, unlike {path}.")
    return suffix


def _write(path: Path, sheets: list[Sheet], replace: bool) -> list[Path]:
    suffix, files, titles = _format(path), [path], [sheets[0].name]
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
    return files


def _counts(fields: Iterable[FieldState]) -> dict[str, int]:
    statuses = (status for state in fields for status in [each.status for each in state.values] or [state.status])
    return dict(Counter(map(str, statuses)))


def _long_rows(coded: Sequence[_Paper]) -> Iterator[Sequence[Cell]]:
    for paper in coded:
        for state in paper.fields:
            yield from _long(paper, state, state.values or [FieldValue("", state.status, paper.scheme_version)])


def _long(paper: _Paper, state: FieldState, values: list[FieldValue]) -> Iterator[Sequence[Cell]]:
    name, columns = state.field.name, {column.name: column for column in state.field.fields}
    for number, each in enumerate(values, 1):
        confidence = round(each.evidence.score, 3) if each.evidence and each.evidence.model else None
        about = (each.status, each.coder, confidence, *_quote(each), _model(paper, each), each.scheme_version)
        if isinstance(each.value, str):
            value, normalised = (
                _typed(state.field, text) for text in (each.value, each.value and state.normalised(each.value))
            )
            yield (*paper.about, name, None, "", value, *about, normalised)
            continue
        for column, cell in each.value.items():
            for text in cell_texts(cell):
                yield (
                    *paper.about,
                    name,
                    number,
                    column,
                    _typed(columns[column], text),
                    *about,
                    _typed(columns[column], state.normalised(text, columns[column])),
                )


def _typed(field: Field, text: str) -> Cell:
    return value_cell(field, [text]) if field.type.numeric else text


def _quote(value: FieldValue) -> tuple[str, int | None]:
    best = next(iter(value.evidence.evidence), None) if value.evidence else None
    return (best.quote, best.page) if best else ("", None)


def _model(paper: _Paper, value: FieldValue) -> str:
    return value.evidence.model if value.evidence else paper.model if value.status == "suggested" else ""


def _wide_sheets(scheme: Scheme, coded: list[_Paper]) -> list[Sheet]:
    headers = [*_PAPER, "model", "scheme_version"]
    for field in (field for field in scheme.fields if not field.type.has_rows):
        headers += [_unlike(field.name, headers), *(f"{field.name}_{part}" for part in _BESIDE)]
    rows: list[Sequence[Cell]] = []
    rest: list[Sequence[Cell]] = []
    for paper in coded:
        row: list[Cell] = [*paper.about, paper.model, scheme.version]
        for state in (state for state in paper.fields if not state.field.type.has_rows):
            row += _wide_cells(state)
            several_coders = len({each.coder for each in state.having(*_IN_COLUMN)}) > 1
            shown = ("suggested", *(() if several_coders else _IN_COLUMN))
            rest += _long(paper, state, [each for each in state.values if each.status not in shown])
        rows.append(row)
    records = [_records_sheet(field, at, coded) for at, field in enumerate(scheme.fields) if field.type.has_rows]
    return [Sheet("papers", headers, rows), *records, Sheet("other verdicts", _LONG, rest)]


def _wide_cells(state: FieldState) -> list[Cell]:
    peoples, unchecked = state.having(*_IN_COLUMN), state.having(*MACHINES)
    quotes = (quote for quote in map(_quote, peoples or unchecked) if quote[0])
    return [
        value_cell(state.field, (str(each.value) for each in peoples)),
        state.status,
        "; ".join(dict.fromkeys(each.coder for each in peoples if each.coder)),
        value_cell(state.field, (str(each.value) for each in unchecked)),
        *next(quotes, ("", None)),
    ]


def _records_sheet(field: Field, index: int, coded: list[_Paper]) -> Sheet:
    headers = [*_PAPER, "status", "coder", "model", "scheme_version"]
    headers += [_unlike(column.name, headers) for column in field.fields]
    rows: list[Sequence[Cell]] = []
    for paper in coded:
        for each in paper.fields[index].values:
            record = {field.fields[0].name: each.value} if isinstance(each.value, str) else each.value
            texts = (value_cell(column, cell_texts(record.get(column.name))) for column in field.fields)
            rows.append((*paper.about, each.status, each.coder, _model(paper, each), each.scheme_version, *texts))
    return Sheet(field.name, headers, rows)


def _unlike(name: str, headers: Sequence[str]) -> str:
    return f"{name} (1)" if header_key(name) in map(header_key, headers) else name


def _write_json_lines(path: Path, sheet: Sheet) -> None:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    records = (
        {h: None if cell == "" else cell for h, cell in zip(sheet.headers, row, strict=True)} for row in sheet.rows
    )
    save_atomically(path, "".join(f"{encode(record)}\n" for record in records).encode(errors="replace"))
