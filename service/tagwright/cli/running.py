"""`serve`, `sync` and `token`."""

import signal
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import (
    json_option,
    open_workspace,
    print_json,
    progress_bar,
    review_option,
    say,
    start_logging,
)
from tagwright.cli.screening import rank_records
from tagwright.wording import counted

if TYPE_CHECKING:
    from tagwright.sync.run import Report


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of the configured one; 0 takes any free port.")
def serve(port: int | None) -> None:
    """Watch every review until stopped, and serve the HTTP API."""
    from tagwright.store import reviews
    from tagwright.web import server

    workspace = open_workspace()
    start_logging(to_terminal=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    def ready(address: str) -> None:
        names = ", ".join(review.name for review in reviews.every(workspace.db))
        say(f"Tagwright is running at {address}. Ctrl+C stops it.")
        say(f"Watching: {names}." if names else "There is no review yet; `tagwright dashboard` begins one.")

    server.serve(workspace, workspace.config.service.port if port is None else port, ready)


@click.command()
@review_option
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write and record nothing.")
@click.option("--refresh", is_flag=True, help="Also replace the suggestions on untouched papers with today's.")
@json_option
def sync(review_name: str | None, dry_run: bool, refresh: bool, as_json: bool) -> None:
    """Run one pass: harvest edits, code new papers, write tags and notes."""
    from tagwright.store import reviews
    from tagwright.sync import run

    workspace = open_workspace()
    reports = []
    for review in reviews.select(workspace.db, review_name):
        if review.paused and review_name is None:
            say(f"{review.name}: paused; `tagwright resume` starts it again.", err=True)
            continue
        with progress_bar(review.name) as progress:
            reports.append((run.dry_run if dry_run else run.sync)(workspace, review, refresh, progress))
        if review.screening and review.library and not (dry_run or reports[-1].problem):
            rank_records(workspace, review)
        if not as_json:
            _show(reports[-1], dry_run)
    if as_json:
        print_json({"dry_run": dry_run, "reviews": reports})
    if problems := dict.fromkeys(report.problem for report in reports if report.problem):
        raise click.ClickException("\n".join(problems))


@click.command()
def token() -> None:
    """Print the token that the HTTP API asks for."""
    from tagwright.home import Home

    say(Home.find().token())


def _show(report: "Report", dry_run: bool) -> None:
    for planned in report.planned:
        say(f"{planned.title} ({planned.key})")
        for line in (*(f"+ {tag}" for tag in planned.add), *(f"- {tag}" for tag in planned.remove)):
            say(f"    {line}")
        for line in filter(None, (planned.note and f"{planned.note} its note", planned.held)):
            say(f"    {line}")
    if report.summary() or not report.problem:
        say(f"{report.review}: {counted(report.papers, 'paper')}; {report.summary() or 'nothing new'}.")
    if dry_run:
        say(f"Dry run: {counted(len(report.planned), 'paper')} would be written to. Nothing was written or recorded.")


COMMANDS = [serve, sync, token]
