"""`import`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import (
    go_ahead,
    json_option,
    open_workspace,
    print_json,
    progress_bar,
    review_option,
    say,
    yes_option,
)
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.imports.report import ImportReport

_MOST_LINES = 40
_OUTCOMES = {
    "beside": "kept as a second opinion",
    "refused": "not recorded",
    "replaced": "replaces this coder's earlier import",
}


@click.command("import")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.option("--mapping", "mapping_file", type=click.Path(path_type=Path), help="What columns and values mean (TOML).")
@click.option("--sheet", metavar="NAME", help="Read only this sheet of a workbook.")
@click.option("--encoding", metavar="NAME", help="The encoding of a text file that is not Unicode, such as cp1251.")
@click.option("--coder", default="", metavar="NAME", help="Who coded the rows that name nobody.")
@click.option("--tags", "from_tags", is_flag=True, help="Adopt the tags that the papers carry, instead of a file.")
@click.option("--dry-run", is_flag=True, help="Only show what would be recorded.")
@review_option
@yes_option
@json_option
def import_coding(
    files: tuple[Path, ...],
    mapping_file: Path | None,
    sheet: str | None,
    encoding: str | None,
    coder: str,
    from_tags: bool,
    dry_run: bool,
    review_name: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Record earlier coding from spreadsheets (xlsx, xls, ods, csv, tsv) or from an export. Shows a preview first.

    A mapping is remembered for later files with the same columns.
    """
    from tagwright.imports import importing
    from tagwright.imports.mapping import load_mapping
    from tagwright.store import reviews
    from tagwright_core.names import tidy

    if bool(files) == from_tags:
        raise TagwrightError("Give either a spreadsheet or --tags.")
    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    mapping = load_mapping(mapping_file, review.scheme) if mapping_file else None
    importing.look_first(workspace, review)
    if from_tags:
        plan = importing.plan_tags(workspace, review, mapping, tidy(coder))
    else:
        plan = importing.plan_files(
            workspace, review, list(dict.fromkeys(files)), mapping, sheet, tidy(coder), encoding
        )
    if dry_run or not yes:
        with progress_bar("Preview") as progress:
            report = importing.preview(workspace, plan, progress)
        if not (dry_run and as_json):
            _show(report, err=not dry_run)
        if not dry_run and report.recorded:
            go_ahead(f"Record {counted(report.recorded, 'value')} as people's verdicts?", yes)
            # Tags may have been edited while the question stood.
            importing.look_first(workspace, review)
    if not dry_run:
        with progress_bar(review.name) as progress:
            report = importing.carry_out(workspace, plan, progress)
        if yes and not as_json:
            _show(report, err=False)
    if as_json:
        print_json(report)
        return
    verb = "Would record" if dry_run else "Recorded"
    say(f"{verb} {counted(report.recorded, 'value')}; {report.unchanged} there already.")
    if report.recorded and review.library and not dry_run:
        say("The tags follow in Zotero at the next pass (`tagwright sync`).")


def _show(report: "ImportReport", err: bool) -> None:
    def section(heading: str, lines: Sequence[str]) -> None:
        if lines:
            say(f"\n{heading} ({len(lines)}):", err)
            for line in lines[:_MOST_LINES]:
                say(f"  {short(line)}", err)
            if len(lines) > _MOST_LINES:
                say(f"  and {len(lines) - _MOST_LINES} more; --json lists them all.", err)

    used = [sheet.place for sheet in report.sheets if sheet.columns]

    def short(line: str) -> str:
        return " ".join(line.removeprefix(f"{used[0]}, " if len(used) == 1 else "").split())

    if report.mapping == "remembered":
        say("Using the mapping that you gave last time.", err)
    for sheet in report.sheets:
        columns = "; ".join(f"{header[:40]} -> {use}" for header, use in sheet.columns.items())
        say(f"{sheet.place}: {columns or 'passed over, as it codes no papers'}", err)
        if sheet.unused:
            say(f"  Not used: {'; '.join(header[:40] for header in sheet.unused)}", err)
    ways = ", ".join(f"{count} by {way}" for way, count in Counter(each.by for each in report.matched).most_common())
    say(f"Matched {counted(report.papers, 'paper')}{f' (entries: {ways})' if ways else ''}.", err)
    by_page = [each for each in report.matched if each.by.startswith("author")]
    section("Matched by their authors", [f"{each.place}: {each.name} is {each.key}" for each in by_page])
    section("Tags", [f"{each.tag} -> {each.meaning} ({each.papers})" for each in report.tags if each.meaning])
    section("Tags left alone; map them under [tags]", [f"{t.tag} ({t.papers})" for t in report.tags if not t.meaning])
    section(
        'Doubtful matches, left out; settle each under [papers] in the mapping, as "NAME" = "KEY"',
        [
            f"{each.place}: {each.name}: {each.reason}: "
            + " or ".join(f"{paper.key} “{paper.title[:70]}”" for paper in each.candidates)
            for each in report.doubtful
        ],
    )
    section(
        "Not found; add these papers to the review, or name them under [papers]",
        [f"{each.place}: {each.name}" for each in report.unmatched],
    )
    section(
        "Unknown values, whose fields are left out; add them to the scheme, or map them under [values]",
        [
            f"{each.place}: {each.field}: “{each.value[:90]}” in {counted(each.cells, 'cell')}"
            + (f"; nearest: “{each.nearest}”" if each.nearest else "")
            for each in report.unknown_values
        ],
    )
    section(
        "Conflicts",
        [
            f"{each.place}: {each.field} of “{each.title[:50]}” is {each.in_review} in the review, but {each.value} "
            f"for {each.coder or 'this import'}: {_OUTCOMES[each.outcome]}"
            for each in report.conflicts
        ],
    )
    section("Left out", report.problems)
    section("Please check", report.warnings)
    say(err=err)


COMMANDS = [import_coding]
