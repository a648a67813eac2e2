"""An import from start to end: read, match, preview, record."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.imports import report
from tagwright.imports.consensus import is_consensus, without_overruled
from tagwright.imports.identities import Identity
from tagwright.imports.layout import IDENTIFIERS, KNOWN_HEADERS, Layout, find_layout
from tagwright.imports.mapping import Mapping, Role, all_names
from tagwright.imports.matching import Matcher
from tagwright.imports.mentions import Mentions, Source
from tagwright.imports.naming_columns import find_naming_column
from tagwright.imports.recording import record
from tagwright.imports.report import ImportReport
from tagwright.imports.statements import Statement, gather
from tagwright.imports.turning import upright
from tagwright.sources.base import main_attachment
from tagwright.store import mappings, papers
from tagwright.sync.run import Progress, Report, exchange
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_connector.errors import ZoteroError
from tagwright_connector.items import Snapshot
from tagwright_core.errors import TagwrightError
from tagwright_core.identifiers.front_pages import FrontPage, read_front_page
from tagwright_core.names import fold, nearest
from tagwright_core.sheets import SheetError, Table, read_tables
from tagwright_core.sheets.tables import header_key, select

_PAPERS_A_TRANSACTION = 100  # so that a running service is not kept waiting
_SAME_LAYOUT = 0.8
_AWAITING = "The tags and label counts leave out {} until you have coded those fields yourself, unaided."
_TAGS = "(tags)"  # in place of headers


@dataclass(frozen=True)
class Plan:
    review: Review
    statements: list[Statement]
    report: ImportReport  # without the outcomes
    mapping: Mapping  # remembered, if it was given
    headers: set[str]


@dataclass(frozen=True)
class Sheets:
    """The files as they are understood, before their rows are read."""

    layouts: list[Layout]
    names: list[str]  # of all their sheets, chosen or not
    headers: set[str]
    mapping: Mapping
    mapping_is: Literal["given", "remembered"] | None
    matcher: Matcher


def look_first(workspace: Workspace, review: Review) -> None:
    """Takes in new papers and people's edits, so that an import is judged against the review as it is now."""
    if review.paused:
        raise Conflict(f"The review '{review.name}' is paused; `tagwright resume` starts it again.")
    exchange(workspace, review.id, Report(review.name), write=False)


def plan_files(
    workspace: Workspace,
    review: Review,
    files: Sequence[Path],
    mapping: Mapping | None = None,
    sheet: str | None = None,
    coder: str = "",
    encoding: str | None = None,
) -> Plan:
    return plan_sheets(review, read_files(workspace, review, files, mapping, sheet, encoding), coder)


def read_files(
    workspace: Workspace,
    review: Review,
    files: Sequence[Path],
    mapping: Mapping | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Sheets:
    """Without a mapping, the one last given for a file with these headers is used."""
    remembered = mappings.of_review(workspace.db, review.id)
    mapped = mapping.headers if mapping else [name for _, body in remembered for name in _parsed(body).headers]
    coded = [*mapped, *(name for f in review.scheme.fields for each in (f, *f.fields) for name in all_names(each))]
    coded += [f"{field.name} {label.name}" for field in review.scheme.fields for label in field.labels]
    expected = [*KNOWN_HEADERS, *mapped, *(each.name for f in review.scheme.fields for each in (f, *f.fields))]
    tables = upright({path: read_tables(path, expected, encoding=encoding) for path in files}, coded, expected)
    every = [table for found in tables.values() for table in found]
    headers = {header_key(header) for table in every for header in table.headers if header}
    earlier = None if mapping else _recall(review, remembered, headers, every)
    used = mapping or earlier or Mapping()
    tables = {path: select(found, sheet or used.sheet, path) for path, found in tables.items()}
    _require_headers(used, [table for found in tables.values() for table in found])
    layouts = [find_layout(table, review.scheme, used, path.stem) for path, found in tables.items() for table in found]
    matcher = _matcher(workspace, review)
    for layout in layouts:
        if layout.holds_coding and not (layout.exported or used.columns.keys() & IDENTIFIERS):
            _find_papers(layout, matcher, used)
    names = list(dict.fromkeys(table.name for table in every if table.name))
    return Sheets(layouts, names, headers, used, "given" if mapping else "remembered" if earlier else None, matcher)


def plan_sheets(review: Review, sheets: Sheets, coder: str = "") -> Plan:
    mentions, result = Mentions(review, sheets.mapping, coder), ImportReport(review.name, sheets.mapping_is)
    for layout in sheets.layouts:
        usable = layout.names_papers and layout.holds_coding
        result.sheets.append(report.sheet_use(layout, usable))
        if usable:
            mentions.read_table(layout)
            report.add_sheet_doubts(result, layout)
    if not any(each.columns for each in result.sheets):
        raise _nothing_to_import(sheets.layouts, review)
    statements = _statements(sheets.matcher, mentions, sheets.mapping, result)
    return Plan(review, statements, result, sheets.mapping, sheets.headers)


def plan_tags(workspace: Workspace, review: Review, mapping: Mapping | None = None, coder: str = "") -> Plan:
    """From the tags that are on the papers, apart from the review's own."""
    if review.library is None:
        raise TagwrightError(f"'{review.name}' is a folder of PDFs, which have no tags; give a spreadsheet.")
    earlier = None if mapping else _recall(review, mappings.of_review(workspace.db, review.id), {_TAGS}, [])
    used = mapping or earlier or Mapping()
    mentions = Mentions(review, used)
    for item in workspace.source(review).snapshot().items.values():
        source = Source(Identity(item.key), coder, "Zotero", 0)
        mentions.read_tags(source, f"The tags of '{item.title}'", sorted(item.tags - review.convention.own(item.tags)))
    result = ImportReport(review.name, mapping="given" if mapping else "remembered" if earlier else None)
    return Plan(review, _statements(_matcher(workspace, review), mentions, used, result), result, used, {_TAGS})


def preview(workspace: Workspace, plan: Plan, progress: Progress = lambda done, total: None) -> ImportReport:
    """What `carry_out` would do, found by doing it on a copy of the store."""
    with workspace.trial() as trial:
        return dataclasses.replace(carry_out(trial, plan, progress), preview=True)


def carry_out(workspace: Workspace, plan: Plan, progress: Progress = lambda done, total: None) -> ImportReport:
    """If it is cut short, the same import again does the rest."""
    result = dataclasses.replace(plan.report, conflicts=[], problems=list(plan.report.problems))
    counts: Counter[str] = Counter()
    by_paper = (list(group) for _, group in groupby(plan.statements, key=lambda each: each.paper.id))
    # Where a sheet has the coders' consensus, their differences are settled already.
    agreed = {(each.paper.id, each.field.id) for each in plan.statements if is_consensus(each.source.coder)}
    done = 0
    while batch := list(islice(by_paper, _PAPERS_A_TRANSACTION)):
        with workspace.db.transaction():
            for statement in (statement for group in batch for statement in group):
                try:
                    outcome = record(workspace.db, plan.review, statement)
                except TagwrightError as error:
                    result.problems.append(f"{statement.place}: {error}")
                    continue
                counts[outcome.kind] += 1
                counts["awaiting"] += outcome.awaits_lead
                settled = outcome.kind == "beside" and (statement.paper.id, statement.field.id) in agreed
                if outcome.differs_from and not settled:
                    result.conflicts.append(report.conflict(statement, outcome))
        done += len(batch)
        progress(done, result.papers)
    if counts["awaiting"]:
        result.warnings = [*result.warnings, _AWAITING.format(counted(counts["awaiting"], "value"))]
    if plan.report.mapping == "given":
        mappings.remember(workspace.db, plan.review.id, plan.headers, plan.mapping.model_dump_json())
    result.recorded = counts["recorded"] + counts["replaced"] + counts["beside"]
    result.unchanged = counts["unchanged"]
    return result


def _find_papers(layout: Layout, matcher: Matcher, mapping: Mapping) -> None:
    given = set(map(fold, mapping.papers))

    def recognise(text: str, closely: bool = False) -> Role | None:
        return "key" if fold(text) in given else matcher.recognise(text, closely)

    if not find_naming_column(layout, recognise):
        find_naming_column(layout, partial(recognise, closely=True))


def _matcher(workspace: Workspace, review: Review) -> Matcher:
    source = workspace.source(review)
    snapshots: list[Snapshot] = []

    def front_page(paper: PaperRecord) -> FrontPage:
        if not snapshots:
            snapshots.append(source.snapshot())
        item = snapshots[0].items.get(paper.key)
        attachment = main_attachment(item, paper.chosen_attachment) if item else None
        try:
            path = source.file(item, attachment) if item and attachment else None
        except ZoteroError:
            path = None
        return read_front_page(path) if path else FrontPage()

    known = papers.of_review(workspace.db, review.id)
    return Matcher(known, not source.has_catalogue, front_page, partial(source.works, known))


def _statements(matcher: Matcher, mentions: Mentions, mapping: Mapping, result: ImportReport) -> list[Statement]:
    matches = matcher.match(mentions.papers, mapping.papers)
    found = {identity: match.paper for identity, match in matches.items() if match.paper}
    kept, overruled = without_overruled([each for each in mentions.found if each.source.paper in found])
    statements, problems = gather(kept, found)
    report.add_matches(result, matches, mentions.papers)
    report.add_values(result, (each for each in mentions.found if each.source.paper in found), mentions.tags)
    result.problems += [*mentions.problems, *overruled, *problems]
    result.warnings += mentions.warnings
    return statements


def _parsed(body: str) -> Mapping:
    return Mapping.model_validate_json(body)


def _recall(
    review: Review, remembered: list[tuple[set[str], str]], headers: set[str], tables: list[Table]
) -> Mapping | None:
    for then, body in remembered:
        mapping = _parsed(body)
        alike = len(then & headers) >= _SAME_LAYOUT * len(then) and (_TAGS in then) == (_TAGS in headers)
        if alike and not (tables and _missing_headers(mapping, tables)):
            try:
                mapping.check(review.scheme)
            except TagwrightError as error:
                raise TagwrightError(f"The remembered mapping no longer fits: {error} Give a new --mapping.") from error
            return mapping
    return None


def _missing_headers(mapping: Mapping, tables: list[Table]) -> list[str]:
    long = any(
        table.column(mapping.columns.get("field", "field"), "variable", "question") is not None for table in tables
    )
    # In a long table, [fields] names what stands in the field column.
    names = filter(None, mapping.columns.values()) if long else mapping.headers
    return [name for name in names if not any(table.columns(name) for table in tables)]


def _require_headers(mapping: Mapping, tables: list[Table]) -> None:
    if missing := _missing_headers(mapping, tables):
        closest = nearest(missing[0], (header for table in tables for header in table.headers))
        raise SheetError(
            f"{tables[0].place} has no column '{missing[0]}', which the mapping names. Did you mean '{closest}'?"
        )


def _nothing_to_import(layouts: list[Layout], review: Review) -> SheetError:
    layout = next((each for each in layouts if each.names_papers), layouts[0])
    table = layout.table
    headers = ", ".join(f"'{header[:30]}'" for header in table.headers[:8] if header)
    headers += f" (read in the encoding {table.encoding}; --encoding names another)" if table.encoding else ""
    if not table.rows:
        return SheetError(f"{table.place} has no rows under its header, which begins {headers}.")
    if not layout.names_papers:
        return SheetError(
            f"{table.place} has no filled column that names papers (key, DOI, URL, title, or author and year); "
            f"it begins {headers}. Name one under [columns] in a --mapping. "
            "If it is a codebook, give it to `tagwright init --scheme`."
        )
    example = review.scheme.fields[0].name
    return SheetError(
        f"{table.place} has no column named after a field of '{review.name}'; it begins {headers}. Rename the "
        f'columns, or give a --mapping file with the line [fields] and under it lines like "{example}" = "HEADER".'
    )
