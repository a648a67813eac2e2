"""`status`."""

from datetime import datetime
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say
from tagwright.retraining.account import account
from tagwright.wording import counted

if TYPE_CHECKING:
    from tagwright.reviews.views.status import ReviewStatus


@click.command()
@review_option
@json_option
def status(review_name: str | None, as_json: bool) -> None:
    """Show progress, held changes and failures."""
    from tagwright.reviews.views.status import review_status
    from tagwright.store import reviews
    from tagwright.web.server import is_running

    workspace = open_workspace()
    chosen = reviews.select(workspace.db, review_name) if review_name else reviews.every(workspace.db)
    statuses = [review_status(workspace, review) for review in chosen]
    running = is_running(workspace.home)
    if as_json:
        print_json({"running": running, "reviews": statuses})
        return
    say("The service is running." if running else "The service is not running; `tagwright serve` starts it.")
    if not statuses:
        say("There is no review yet; start one with `tagwright init`.")
    for each in statuses:
        say(f"\n{each.name} ({each.source.path}; scheme {each.scheme})")
        for line in _lines(each):
            say(f"  {line}")


def _lines(review: "ReviewStatus") -> list[str]:
    in_bulk = f"{review.in_bulk} accepted in bulk, " if review.in_bulk else ""
    lines = [
        f"{counted(review.papers, 'paper')}: {review.checked} checked ({review.complete} with every field decided), "
        f"{in_bulk}{review.waiting} waiting, "
        f"{review.attention} needing attention; {review.queued} queued for coding",
        f"{counted(review.verdicts, 'verdict')}; {counted(review.held_out, 'paper')} held out for scoring",
        f"Last pass: {_when(review.passed_at)}",
    ]
    if review.screening:
        lines[:2] = [f"{counted(review.papers, 'record')}, {review.checked} decided; see `tagwright screen status`."]
    elif review.excluded:
        lines.append(f"{counted(review.excluded, 'paper')} excluded; `tagwright exclude` lists them.")
    if review.departed:
        lines.append(
            f"{counted(review.departed, 'paper')} left the review; the decisions are kept in case they return."
        )
    if review.model:
        lines.append(f"Latest suggestions by {review.model}")
    if review.stood_in:
        lines.append(f"The quick engine stood in for the language model on {counted(review.stood_in, 'paper')}.")
    if review.adapter or review.frozen:
        promoted = f"Version {review.adapter}" if review.adapter else "No version"
        lines.append(f"{promoted} is promoted{', and the model is frozen' if review.frozen else ''}.")
    if training := review.training:
        lines.append(f"Training, {_when(training.finished_at or training.started_at)}: {account(training)}")
    if review.paused:
        lines.append("Paused; `tagwright resume` starts it again.")
    lines += [f"Problem: {problem}" for problem in review.problems]
    if review.adoptable:
        lines.append(f"Labels from before on {counted(review.adoptable, 'paper')}: `tagwright adopt` counts them.")
    for held in review.held:
        lines.append(f"Held change {held.id}, on {counted(held.papers, 'paper')}. {held.summary}")
        lines.append(f"  `tagwright confirm {held.id}` with --checked, --unchecked or --dismiss decides it.")
    for trouble in review.troubles:
        retry = f" Next try: {_when(trouble.retry_at)}." if trouble.retry_at else ""
        lines.append(f"Attention, {trouble.title}: {trouble.message}{retry}")
    return lines


def _when(timestamp: float | None) -> str:
    return datetime.fromtimestamp(timestamp).strftime("%Y-%m-%d %H:%M") if timestamp else "none yet"


COMMANDS = [status]
