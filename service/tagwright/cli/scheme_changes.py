"""`scheme apply` and `scheme rename`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import go_ahead, json_option, open_workspace, print_json, review_option, say, warn, yes_option
from tagwright.cli.scheme import scheme, taxonomy_option
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.sync.migrate import Outcome
    from tagwright.workspace import Workspace
    from tagwright_core.scheme import Scheme

_dry_run_option = click.option("--dry-run", is_flag=True, help="Only show what would change.")


@scheme.command()
@click.argument("file")
@click.option(
    "--rename",
    "renames",
    nargs=2,
    multiple=True,
    metavar="OLD NEW",
    help='OLD, as "field" or "field: label", is called NEW in FILE. Several labels with one NEW are merged.',
)
@click.option("--keep", multiple=True, metavar="FIELD", help="Do not reopen FIELD: its meaning is unchanged.")
@taxonomy_option
@review_option
@_dry_run_option
@yes_option
@json_option
def apply(
    file: str,
    renames: Sequence[tuple[str, str]],
    keep: Sequence[str],
    taxonomy: str | None,
    review_name: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Move a review to the changed scheme in FILE, after a preview."""
    from tagwright.domain.renames import annotated, parse_rename
    from tagwright.reviews.codebooks import outdated_file_warnings
    from tagwright.store import reviews
    from tagwright_core.scheme_files import load_scheme

    changed = load_scheme(file, taxonomy, warn)
    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    for warning in outdated_file_warnings(workspace.db, review, changed):
        warn(warning)
    changed = annotated(changed, review.scheme, [parse_rename(*each) for each in renames])
    _change(workspace, review, changed, keep, dry_run, yes, as_json)


@scheme.command()
@click.argument("old")
@click.argument("new")
@review_option
@_dry_run_option
@yes_option
@json_option
def rename(old: str, new: str, review_name: str | None, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Rename OLD, as "field" or "field: label", to NEW. If NEW is another label of the field, merge the two."""
    from tagwright.domain.renames import parse_rename, renamed
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    _change(workspace, review, renamed(review.scheme, parse_rename(old, new)), (), dry_run, yes, as_json)


def _change(
    workspace: "Workspace",
    review: "Review",
    changed: "Scheme",
    keep: Sequence[str],
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    from tagwright.reviews.change_scheme import change_scheme, outcome_fingerprint
    from tagwright.sync import run

    outcome = change_scheme(workspace, review, changed, keep, preview=True)
    say("\n".join(_preview(outcome)), err=as_json or not dry_run)
    applying = bool(outcome.steps) and not dry_run
    if applying:
        go_ahead("Apply this?", yes)
        outcome = change_scheme(workspace, review, changed, keep, seen=None if yes else outcome_fingerprint(outcome))
        try:
            run.exchange(workspace, review.id, run.Report(review.name))
        except TagwrightError as error:
            raise TagwrightError(f"The scheme is changed, and the next pass writes the tags left. {error}") from error
    if as_json:
        print_json({**vars(outcome), "applied": applying})
    elif applying:
        later = " The next pass codes the papers again." if outcome.queued else ""
        paused = " Its tags follow after `tagwright resume`." if review.paused else ""
        say(f"'{review.name}' now uses version {outcome.version} of its scheme.{later}{paused}")


def _preview(outcome: "Outcome") -> list[str]:
    from tagwright.reviews.change_scheme import effects

    if not outcome.steps:
        return [f"'{outcome.review}' already uses this scheme."]
    return [
        f"Changes to the scheme of '{outcome.review}':",
        *(f"  {step}" for step in outcome.steps),
        *effects(outcome),
        *(["If a field's meaning is unchanged, --keep FIELD leaves it settled."] if outcome.reopened else []),
        *outcome.hints,
    ]
