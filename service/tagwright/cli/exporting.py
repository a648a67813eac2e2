"""`export`."""

from pathlib import Path
from typing import Literal

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, dir_okay=False))
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), help="The same as FILE.")
@click.option(
    "--layout",
    type=click.Choice(["results", "wide", "long"]),
    help="results: a column per field, to read and analyse. wide: with coders and quotes (the default for xlsx). "
    "long: a row per value (the default for the others).",
)
@click.option("--suggestions", is_flag=True, help="In the results, let unchecked values stand in for missing ones.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@review_option
@json_option
def export(
    file: Path | None,
    out: Path | None,
    layout: Literal["results", "wide", "long"] | None,
    suggestions: bool,
    force: bool,
    review_name: str | None,
    as_json: bool,
) -> None:
    """Write the review's coding, and a data dictionary, to FILE (.xlsx, .csv, .tsv or .jsonl).

    Without FILE it writes a workbook named after the review.
    """
    from tagwright.exports import layouts
    from tagwright.store import reviews
    from tagwright_core.sheets.writing import file_part

    if file and out:
        raise TagwrightError("Give either FILE or --out.")
    if suggestions and layout != "results":
        raise TagwrightError("--suggestions goes with --layout results; the other layouts always have them.")
    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    path = (file or out or Path(f"{file_part(review.name)}.xlsx")).expanduser()
    exported = layouts.export(workspace, review, path, layout, suggestions, replace=force)
    if as_json:
        print_json(exported)
        return
    say(f"Wrote {counted(exported.papers, 'paper')} to {', '.join(map(str, exported.files))}.")
    if exported.audited:
        say(f"Values that an audit accepted, which are in the table and marked as unchecked: {exported.audited}.")
    if unchecked := layouts.unchecked_values(exported):
        fate = "left out (--suggestions adds them)" if layout == "results" and not suggestions else "marked as such"
        say(f"Values that no person has checked, {fate}: {unchecked}.")
    for warning in exported.warnings:
        say(warning, err=True)
    if layout is None:
        say("For a plain table with a column per field, add --layout results.")


COMMANDS = [export]
