"""What an import tells the user, before and after."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Literal

from tagwright.imports.identities import Identity
from tagwright.imports.layout import Layout
from tagwright.imports.matching import Match
from tagwright.imports.mentions import Mention
from tagwright.imports.recording import Outcome
from tagwright.imports.statements import Statement
from tagwright_core.names import fold, nearest

_ACCENTED = re.compile(r"\S{0,20}[^\x00-\x7f]\S{0,20}")
_MOST_SAMPLES = 8


@dataclass(frozen=True)
class SheetUse:
    place: str
    columns: dict[str, str]  # what each header is taken for; empty if the sheet is passed over
    unused: list[str]
    encoding: str  # of a text file that is not plainly Unicode


@dataclass(frozen=True)
class Paper:
    key: str
    title: str


@dataclass(frozen=True)
class Matched:
    place: str
    name: str
    key: str
    by: str


@dataclass(frozen=True)
class Unmatched:
    place: str
    name: str
    reason: str
    candidates: list[Paper]
    details: str  # what else the row says about its paper
    mapped_as: str  # a name for it under [papers] that, if possible, no other row has


@dataclass(frozen=True)
class UnknownValue:
    place: str  # the first
    field: str
    value: str
    cells: int
    nearest: str | None


@dataclass(frozen=True)
class TagUse:
    tag: str
    meaning: str  # empty if it is left alone
    papers: int


@dataclass(frozen=True)
class Conflict:
    place: str
    key: str
    title: str
    field: str
    coder: str
    value: str
    in_review: str
    outcome: str  # beside, refused or replaced


@dataclass
class ImportReport:
    review: str
    mapping: Literal["given", "remembered"] | None
    preview: bool = False
    papers: int = 0
    recorded: int = 0  # like `unchanged`, in values: one coder's word on one field of one paper
    unchanged: int = 0
    sheets: list[SheetUse] = field(default_factory=list)
    tags: list[TagUse] = field(default_factory=list)
    matched: list[Matched] = field(default_factory=list)
    doubtful: list[Unmatched] = field(default_factory=list)
    unmatched: list[Unmatched] = field(default_factory=list)
    unknown_values: list[UnknownValue] = field(default_factory=list)
    unreadable_values: list[UnknownValue] = field(default_factory=list)  # numbers and texts; `problems` says why
    conflicts: list[Conflict] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def sheet_use(layout: Layout, used: bool) -> SheetUse:
    headers, uses = layout.table.headers, layout.uses() if used else {}
    unused = [header for column, header in enumerate(headers) if header and column not in uses]
    columns = {headers[column]: ", ".join(names) for column, names in uses.items()}
    return SheetUse(layout.table.place, columns, unused if used and not layout.exported else [], layout.table.encoding)


def add_sheet_doubts(report: ImportReport, layout: Layout) -> None:
    """What may be wrong with how a sheet was read, and only its owner can tell."""
    table, used = layout.table, layout.uses()
    report.problems += table.turned_without
    coded_first = sorted(used, key=lambda column: column in layout.roles.values())
    cells = chain((row[column] for column in coded_first for row in table.rows.values()), table.headers)
    accented = (found[0] for cell in cells if not cell.isascii() and (found := _ACCENTED.search(cell)))
    if table.encoding and (samples := list(islice(dict.fromkeys(accented), _MOST_SAMPLES))):
        report.warnings.append(
            f"{table.place} was read in the encoding {table.encoding}, which gives “{'”, “'.join(samples)}”. "
            "If these look wrong, name its encoding with --encoding, or save it as CSV UTF-8."
        )
    width = max(column for column, header in enumerate(table.headers) if header) + 1
    if beyond := [table.row_name(n) for n, row in table.rows.items() if any(row[width:]) and n not in table.overlong]:
        more = " and more" * (len(beyond) > _MOST_SAMPLES)
        report.warnings.append(
            f"{table.place}, {', '.join(beyond[:_MOST_SAMPLES])}{more}: cells beyond the last header are not read. "
            "Make sure that the values before them have not shifted."
        )
    if loose := [table.row_name(number) for number in table.loose_ends()]:
        more = " and more" * (len(loose) > _MOST_SAMPLES)
        report.warnings.append(
            f"{table.place}, {', '.join(loose[:_MOST_SAMPLES])}{more}: more cells than the header, the last ones "
            "blank. Make sure that no separator inside a value has shifted the others."
        )


def add_matches(report: ImportReport, matches: Mapping[Identity, Match], places: Mapping[Identity, str]) -> None:
    uses = Counter(name for each in matches for name in set(map(fold, each.names)))
    for identity, match in matches.items():
        if match.paper:
            report.matched.append(Matched(places[identity], identity.name, match.paper.key, match.by))
        elif not match.left_out:
            candidates = [Paper(paper.key, paper.title) for paper in match.candidates]
            listed = report.doubtful if candidates else report.unmatched
            cells = (identity.title, identity.authors, identity.year, identity.doi, identity.url)
            details = ", ".join(cell for cell in cells if cell and cell not in identity.name)
            own_name = min(identity.names, key=lambda name: uses[fold(name)], default="")
            listed.append(Unmatched(places[identity], identity.name, match.by, candidates, details, own_name))
    report.papers = len({each.key for each in report.matched})


def add_values(report: ImportReport, mentions: Iterable[Mention], tags: Counter[tuple[str, str]]) -> None:
    found: dict[tuple[str, str], list[tuple[Mention, str]]] = {}
    for mention in mentions:
        for text in mention.parsed.unknown:
            found.setdefault((mention.target.name, fold(text)), []).append((mention, text))
    for (name, _), cells in sorted(found.items(), key=lambda entry: -len(entry[1])):
        first, text = cells[0]
        closest = nearest(text[:200], (label.name for label in first.target.leaf.labels), cutoff=0.6)
        listed = report.unreadable_values if first.parsed.why else report.unknown_values
        listed.append(UnknownValue(first.place, name, text, len(cells), closest))
    report.tags = [TagUse(tag, meaning, count) for (tag, meaning), count in tags.most_common()]


def conflict(statement: Statement, outcome: Outcome) -> Conflict:
    paper = statement.paper
    where = (statement.place, paper.key, paper.title, statement.field.name)
    return Conflict(*where, statement.source.coder, statement.text, outcome.differs_from, outcome.kind)
