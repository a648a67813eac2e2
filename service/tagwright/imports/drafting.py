"""A first scheme from what people have coded already. It has no definitions: those are for them to write."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path
from typing import Any

from tagwright.imports.cells import PLACEHOLDER
from tagwright.imports.identities import role_by_shape
from tagwright.imports.layout import KNOWN_HEADERS, ROLE_HEADERS, Layout, describe_papers
from tagwright.imports.mapping import Mapping
from tagwright.imports.marks import Marks
from tagwright.imports.naming_columns import find_naming_column
from tagwright.imports.rows import entries
from tagwright_core.errors import SchemeError
from tagwright_core.identifiers.author_year import author_year, letters
from tagwright_core.identifiers.dois import doi_in
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Scheme
from tagwright_core.scheme_files import scheme_from_data
from tagwright_core.sheets import Table, read_tables
from tagwright_core.sheets.tables import header_key, select

_MOST_LABELS = 30
_LONGEST_DROP_DOWN = 200
_LONGEST_NAME = 80
_LONGEST_LABEL = 160
_MOST_CODES = 7
_WORDS_OF_A_TEXT = 8  # on average
_NUMBER = re.compile(r"-?(0|[1-9][\d,]*)([.,]\d+)?\s?%?")
_BOOKKEEPING = re.compile(r"\b(comments?|notes?|date|timestamp|time taken|venue|journal|abstract)\b")
_FIELD_AND_LABEL = re.compile(r"#?([^:/=]{1,40})[:/=](.+)")
Entry = dict[str, Any]


def example_scheme(name: str) -> Scheme:
    """One field of each kind."""
    design = {
        "randomised trial": "Participants are put into groups by chance.",
        "cohort": "A group is followed over time, and nobody is assigned to a treatment.",
    }
    outcomes = {"pain": "Pain is measured on any scale.", "sleep": "The length or quality of sleep is measured."}
    roles = {"treatment": "It receives what is being tested.", "control": "It is there for comparison."}
    arm = {
        "arm name": {"kind": "open", "question": "What does the paper call this group?"},
        "role": {"kind": "single", "question": "What is this group for?", "labels": roles},
        "size": {"kind": "integer", "question": "How many people are in this group?"},
    }
    fields = {
        "design": {"kind": "single", "question": "What is the study's design?", "labels": design},
        "outcome": {"kind": "multi", "question": "What is measured?", "labels": outcomes, "none_applies": True},
        "follow-up": {
            "kind": "number",
            "unit": "months",
            "question": "For how long was the group followed?",
            "applies_when": "design: cohort",
        },
        "aim": {"kind": "text", "question": "What did the study set out to learn?"},
        "country": {"kind": "open", "question": "In which countries did the study take place?"},
        "arms": {"kind": "records", "question": "List the groups that are compared.", "fields": arm},
    }
    return scheme_from_data({"fields": fields}, name)


def draft_from_sheet(path: Path, sheet: str | None = None, coder_column: str | None = None) -> Scheme:
    """Fields are named after the headers, so that the sheet then imports as it is."""
    tables = select(read_tables(path, KNOWN_HEADERS, with_choices=True), sheet, path)
    tables = list(map(_upright, tables))
    if coder_column and not any(table.columns(coder_column) for table in tables):
        raise SchemeError(f"{tables[0].place} has no column '{coder_column}'.")
    mapping = Mapping(columns={"coder": coder_column} if coder_column else {})
    layouts = [describe_papers(table, mapping) for table in tables]
    for each in layouts:
        find_naming_column(each, role_by_shape)
    if (layout := next((each for each in layouts if each.names_papers), None)) is None:
        raise SchemeError(
            f"{tables[0].place} has no filled column that names papers; call one key, DOI, URL or title. "
            f"If it is a codebook already, `tagwright scheme check` reads it as it is."
        )
    table = layout.table
    if table.overlong or table.turned_without:
        raise SchemeError(next(iter([*table.overlong.values(), *table.turned_without])))
    # In the exports of Zotero, Rayyan and Covidence's references, the other columns are the catalogue.
    catalogue = table.columns("item type") or (layout.serial is not None and table.columns("accession number"))
    if layout.rayyan is not None or ("tags" in layout.roles and catalogue):
        tagged = ([tag for _, tags in layout.tags(row) for tag in tags] for row in table.rows.values())
        return draft_from_tags(path.stem, tagged)
    fields = _from_long(layout) if layout.long else _from_wide(layout)
    if not fields:
        raise SchemeError(f"{table.place} has no filled columns besides those that describe the papers.")
    return scheme_from_data({"fields": fields}, path.stem)


def draft_from_tags(name: str, tags_of_papers: Iterable[Iterable[str]]) -> Scheme:
    """Tags like `design: RCT` or `design/RCT` make fields; the commonest of the rest are labels of one more."""
    grouped: dict[str, list[list[str]]] = defaultdict(list)
    spellings: dict[str, str] = {}
    plain: list[str] = []
    for tags in tags_of_papers:
        own: dict[str, list[str]] = defaultdict(list)
        for tag in filter(None, map(tidy, tags)):
            if tag.startswith(("?", "❓", "✅", "⚠", "Tagwright ")) or len(tag) > _LONGEST_LABEL:
                continue
            if (parts := _FIELD_AND_LABEL.fullmatch(tag)) and tidy(parts[1]) and "//" not in tag:
                own[spellings.setdefault(fold(parts[1]), tidy(parts[1]))].append(tidy(parts[2]))
            else:
                plain.append(tag)
        for field, labels in own.items():
            grouped[field].append(labels)
    fields = [
        {"name": field, "kind": "multi" if max(map(len, answers)) > 1 else "single", "labels": labels}
        for field, answers in grouped.items()
        if len(labels := list(_counted(label for labels in answers for label in labels))) > 1
    ]
    if repeated := [tag for tag, count in _counted(plain).items() if count > 1][:_MOST_LABELS]:
        taken = any(fold(str(field["name"])) == "topic" for field in fields)
        fields.append({"name": "other tags" if taken else "topic", "kind": "multi", "labels": repeated})
    if not fields:
        raise SchemeError("No tag is on more than one paper, so there is nothing to draft a scheme from.")
    return scheme_from_data({"fields": fields}, name)


def _upright(table: Table) -> Table:
    """A sheet whose headers are the names of papers has a column per paper, and is turned."""
    corner, *names = table.headers
    side = [row[0] for row in table.rows.values()]
    titles = header_key(corner) in ROLE_HEADERS["title"] and min(map(len, names), default=0) > max(
        [20, *map(len, side)]
    )
    shaped = 2 * sum(bool(role_by_shape(name)) for name in names) > len(names) and not any(map(role_by_shape, side))
    return (table.turned(KNOWN_HEADERS) if titles or shaped else None) or table


def _from_long(layout: Layout) -> list[Entry]:
    table, roles = layout.table, layout.roles
    answers: dict[str, dict[Hashable, list[str]]] = defaultdict(lambda: defaultdict(list))
    spellings: dict[str, str] = {}
    for entry, row in zip(_owners(layout), table.rows.values(), strict=True):
        if (name := _name(row[roles["field"]])) and row[roles["value"]]:
            answers[spellings.setdefault(fold(name), name)][entry] += _split(row[roles["value"]])
    return [_field(name, list(by_entry.values())) for name, by_entry in answers.items()]


def _from_wide(layout: Layout) -> list[Entry]:
    table, described = layout.table, layout.uses()
    owners, rows = _owners(layout), list(table.rows.values())
    repeated = sum(count > 1 for count in Counter(owners).values())
    fields: dict[str, Entry] = {}
    columns: dict[str, Entry] = {}
    for column, header in enumerate(table.headers):
        cells = [row[column] for row in rows]
        if column in described or not _name(header) or not any(cells) or _BOOKKEEPING.search(header_key(header)):
            continue
        above = table.above[column]
        group, _, label = header.partition(":") if ":" in header else (above[0] if above else "", "", header)
        if _name(group) and tidy(label) and len(label) <= _LONGEST_NAME and _all_ticks(cells):
            field = fields.setdefault(fold(_name(group)), {"name": _name(group), "kind": "multi", "labels": []})
            field["labels"] = list(_counted([*field.get("labels", ()), tidy(label)]))
            continue
        name = _name(above[0] if len(header) > _LONGEST_NAME and above else header)
        field = _field(name, [_split(cell) for cell in cells if cell], table.choices.get(column, ()))
        by_entry: dict[Hashable, set[str]] = defaultdict(set)
        for entry, cell in zip(owners, cells, strict=True):
            by_entry[entry] |= {fold(cell)} - {""}
        # What changes between a paper's rows describes each row, not the paper.
        varies = repeated and sum(len(values) > 1 for values in by_entry.values()) > repeated / 10
        if not varies and any(len(values) > 1 for values in by_entry.values()):
            field["kind"] = {"single": "multi", "number": "open", "text": "open"}.get(field["kind"], field["kind"])
        (columns if varies else fields).setdefault(fold(name), field)
    records = [{"name": "records", "kind": "records", "fields": list(columns.values())}] if columns else []
    return [*fields.values(), *records]


def _owners(layout: Layout) -> list[Hashable]:
    """For each row, its paper and coder. A paper's details may be spelt differently from row to row."""
    owners: list[Hashable] = []
    for _, paper, coder in entries(layout, spans_rows=True):
        if paper is None:
            owners.append(owners[-1] if owners else None)
        else:
            # Two studies may share an author and a year.
            detail = paper.serial or doi_in(paper.doi) or letters(paper.title) if author_year(paper.key) else ""
            owners.append((paper.name, detail, coder))
    return owners


def _field(name: str, answers: list[list[str]], choices: Sequence[str] = ()) -> Entry:
    counts = _counted(label for labels in answers for label in labels)
    labels = list(_counted(choices)) if len(choices) <= _LONGEST_DROP_DOWN else []
    # A drop-down that most cells ignore was copied there by accident.
    listed = set(map(fold, labels))
    if 2 * sum(count for label, count in counts.items() if fold(label) in listed) < counts.total():
        labels = list(counts) if len(counts) <= min(_MOST_LABELS, 0.7 * counts.total()) else []
    given = [text for text in counts if not (PLACEHOLDER.fullmatch(fold(text)) or fold(text) in ("nr", "not reported"))]
    one_each = given and not choices and all(len(each) == 1 for each in answers)
    # A few small numbers that repeat are more likely codes.
    if one_each and all(map(_NUMBER.fullmatch, given)) and (not labels or len(given) > _MOST_CODES):
        return {"name": name, "kind": "number"}
    if not labels and sum(len(text.split()) for text in given) > _WORDS_OF_A_TEXT * len(given):
        return {"name": name, "kind": "text"}
    if not labels or max(map(len, labels)) > _LONGEST_LABEL or all(map(PLACEHOLDER.fullmatch, map(fold, labels))):
        return {"name": name, "kind": "open"}
    several = any(len(set(map(fold, each))) > 1 for each in answers)
    return {"name": name, "kind": "multi" if several else "single", "labels": labels}


def _counted(labels: Iterable[str]) -> Counter[str]:
    """Under the first spelling of each, the commonest first."""
    spellings: dict[str, str] = {}
    counts = Counter(
        spellings.setdefault(fold(each), tidy(each)) for each in labels if fold(each) not in ("", NONE_APPLIES)
    )
    return Counter(dict(counts.most_common()))


def _all_ticks(cells: list[str]) -> bool:
    marks = list(map(Marks(cells).read, filter(None, cells)))
    unticked = len(cells) - marks.count(True)
    if False not in marks and any(cell.isdigit() and cell != "1" for cell in cells):
        return False  # numbers without a zero among them are not counts of mentions
    return marks.count(None) <= len(marks) / 50 and unticked > 0


def _split(cell: str) -> list[str]:
    return [tidy(part) for part in cell.split(";") if tidy(part)]


def _name(header: str) -> str:
    return tidy(header.replace(":", " "))[:_LONGEST_NAME].strip()
