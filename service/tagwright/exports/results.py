"""The results sheet: a row per paper and a column per field, and records as a meta-analysis takes them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tagwright.domain.field_state import FieldState, FieldValue
from tagwright.domain.paper import PaperRecord
from tagwright.domain.statuses import MACHINES, WHOLE
from tagwright.exports.authors import Byline, study_labels
from tagwright.exports.cells import value_cell
from tagwright.wording import TO_CHECK
from tagwright_core.kinds import cell_texts, join_labels
from tagwright_core.scheme import NONE_APPLIES, Scheme
from tagwright_core.sheets import Cell, Sheet

_FIRST = ("study", "author", "year", "title")
_LAST = (TO_CHECK, "doi", "key")
_DONE = ("settled", "consensus", "not applicable")
COLUMNS = {
    "study": "A label that no other paper of this export has, for citing and for forest plots.",
    "author": "From Zotero, or from the file's name. Blank if unknown.",
    "year": "From Zotero, the file's name or its first page. Blank if unknown.",
    "FIELD": "The field's value, with confirmed synonyms applied. Blank is unknown. In a table of records, a number "
    "that is not reported or not applicable is blank too, so that its column stays numeric.",
    TO_CHECK: "The fields that are not settled, each with its status. Any value in them is partial, disputed or a "
    "machine's.",
}


class Coded(NamedTuple):
    paper: PaperRecord
    fields: list[FieldState]


def results_sheets(scheme: Scheme, coded: Sequence[Coded], known: dict[str, Byline], suggestions: bool) -> list[Sheet]:
    """People's values and those that audits accepted. `suggestions` lets any machine's stand where people gave none."""
    labels = study_labels([each.paper for each in coded], known)
    coded = sorted(coded, key=lambda each: labels[each.paper.key].casefold())

    def about(paper: PaperRecord) -> list[Cell]:
        author, year = known.get(paper.key, Byline())
        return [labels[paper.key], author, int(year) if year else None, paper.title]

    flat = [at for at, field in enumerate(scheme.fields) if not field.type.has_rows]
    names = [scheme.fields[at].name for at in flat]
    rows = [
        [*about(paper), *(_cell(fields[at], suggestions) for at in flat), _to_check(fields), paper.doi, paper.key]
        for paper, fields in coded
    ]
    sheets = [Sheet("results", _distinct(names, " ({})"), rows, widths={0: 26, 2: 8, 3: 50})]
    for at, field in enumerate(scheme.fields):
        if field.type.has_rows:
            records = [
                [
                    *about(paper),
                    *_record(fields[at], value),
                    *(_cell(fields[each], suggestions, numeric=True) for each in flat),
                    _to_check(fields[each] for each in (at, *flat)),
                    paper.doi,
                    paper.key,
                ]
                for paper, fields in coded
                for value in _values(fields[at], suggestions)
                if value.value != NONE_APPLIES
            ]
            columns = [_variable(name) for name in (*(column.name for column in field.fields), *names)]
            headers = list(map(_variable, _distinct(columns, "_{}")))
            sheets.append(Sheet(field.name, headers, records, widths={0: 26, 2: 8}))
    return sheets


def _values(state: FieldState, suggestions: bool) -> list[FieldValue]:
    if state.status == "not applicable":
        return []
    given = [*state.having(*WHOLE, "accepted"), *(each for each in state.having("unchecked") if each.audited)]
    return state.having(*MACHINES) if suggestions and not state.having(*WHOLE, "accepted") else given


def _cell(state: FieldState, suggestions: bool, numeric: bool = False) -> Cell:
    """With `numeric`, a number's column holds nothing but numbers."""
    field, blank = state.field, numeric and state.field.type.numeric
    if state.status == "not applicable":
        return None if blank else "Not applicable"
    texts = [str(each.value) for each in _values(state, suggestions)]
    if texts == [NONE_APPLIES]:
        return None if blank else field.type.none_name
    return value_cell(field, dict.fromkeys(map(state.normalised, texts)))


def _record(state: FieldState, value: FieldValue) -> Iterator[Cell]:
    row = value.value if isinstance(value.value, dict) else {}
    for column in state.field.fields:
        texts = (text for text in cell_texts(row.get(column.name)) if text != NONE_APPLIES)
        yield value_cell(column, (state.normalised(text, column) for text in texts))


def _to_check(states: Iterable[FieldState]) -> str:
    return join_labels(
        f"{state.field.name}: {state.status}{' and unchecked' * (state.audited and state.status != 'unchecked')}"
        for state in states
        if state.status not in _DONE
    )


def _variable(name: str) -> str:
    """The name as R and Stata take it without quoting."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", name.casefold())).strip("_")
    return name if name[:1].isalpha() else f"x{name}"


def _distinct(names: list[str], ending: str) -> list[str]:
    """All the headers, with a number after a field that is named like another column."""
    taken = {_variable(name) for name in (*_FIRST, *_LAST)}
    headers = []
    for name in names:
        numbered = (name + ending.format(number) for number in range(1, len(taken) + 1))
        headers.append(next(each for each in (name, *numbered) if _variable(each) not in taken))
        taken.add(_variable(headers[-1]))
    return [*_FIRST, *headers, *_LAST]
