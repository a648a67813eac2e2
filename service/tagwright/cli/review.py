"""Commands on a whole review: `confirm`, `adopt`, `retry`, `undo`, `pause`, `resume`, `takeover` and `relocate`."""

import sys
from pathlib import Path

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


@click.command()
@click.argument("number", type=int)
@click.option("--checked", is_flag=True, help="Each paper was really checked: apply the change and learn from it.")
@click.option("--unchecked", is_flag=True, help="Apply the change, but never learn from it or score against it.")
@click.option("--dismiss", is_flag=True, help="Record nothing, and put back the tags that it removed.")
@json_option
def confirm(number: int, checked: bool, unchecked: bool, dismiss: bool, as_json: bool) -> None:
    """Decide on a held change, by its NUMBER in `status`."""
    from tagwright.reviews import manage
    from tagwright.sync import run

    if checked + unchecked + dismiss != 1:
        raise TagwrightError("Say how, with one of --checked, --unchecked and --dismiss.")
    workspace = open_workspace()
    review = manage.decide_hold(
        workspace.db, number, "checked" if checked else "unchecked" if unchecked else "dismissed"
    )
    report = run.Report(review.name)
    run.exchange(workspace, review.id, report)
    if as_json:
        print_json(report)
    else:
        say(f"{review.name}: {report.summary() or 'nothing to record or write'}.")


@click.command()
@review_option
@yes_option
@json_option
def adopt(review_name: str | None, yes: bool, as_json: bool) -> None:
    """Count the labels that papers already carried as your verdicts."""
    from tagwright.reviews import manage
    from tagwright.store import reviews
    from tagwright.sync import run

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    run.exchange(workspace, review.id, run.Report(review.name), write=False)
    found = manage.adoptable(workspace.db, review).papers
    for paper in found:
        say(f"{paper.title}: {'; '.join(paper.tags)}", err=True)
    if found:
        go_ahead(f"Record these tags on {counted(len(found), 'paper')} as your verdicts?", yes)
    adopted = manage.adopt(workspace.db, review)
    if as_json:
        print_json({"review": review.name, "papers": adopted})
    else:
        say(f"Adopted the tags on {counted(adopted, 'paper')}.")


@click.command()
@review_option
@json_option
def retry(review_name: str | None, as_json: bool) -> None:
    """Have the next pass try again whatever failed."""
    from tagwright.reviews import manage
    from tagwright.store import reviews

    workspace = open_workspace()
    count = sum(manage.retry(workspace, review) for review in reviews.select(workspace.db, review_name))
    if as_json:
        print_json({"papers": count})
    else:
        say(f"The next pass tries {counted(count, 'paper')} again.")


@click.command()
@review_option
@yes_option
@json_option
def undo(review_name: str | None, yes: bool, as_json: bool) -> None:
    """Take back Tagwright's tags, notes and highlights, and pause the review.

    Your labels, your ✅ and notes that you edited stay. Notes go to Zotero's trash, and `resume` writes
    everything again, so it does not ask first unless you are at a terminal.
    """
    from tagwright.reviews import undo as undoing
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    at_terminal = sys.stdin.isatty()
    go_ahead(f"Remove Tagwright's suggestions, notes and highlights from '{review.name}'?", yes or not at_terminal)
    with progress_bar(review.name) as progress:
        undone = undoing.undo(workspace, review, progress)
    if as_json:
        print_json(undone)
    else:
        removed = f"{counted(undone.tags, 'tag')}, {counted(undone.notes, 'note')}"
        say(f"Removed {removed} and {counted(undone.highlights, 'highlight')}.")
        if undone.notes_kept:
            say(f"Kept {counted(undone.notes_kept, 'note')} that you edited.")
        say(f"'{review.name}' is paused; `tagwright resume` starts it again.")
    if undone.skipped:
        raise TagwrightError("\n".join(["Run `tagwright undo` again for these:", *undone.skipped]))


@click.command()
@review_option
def pause(review_name: str | None) -> None:
    """Stop watching, coding and writing for a review. What has been written stays."""
    from tagwright.reviews import manage
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    manage.pause(workspace, review)
    say(f"'{review.name}' is paused; `tagwright resume` starts it again.", err=True)


@click.command()
@review_option
def resume(review_name: str | None) -> None:
    """Start a paused review again."""
    from tagwright.reviews import undo as undoing
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    if review.paused:
        undoing.resume(workspace, review)
    say(f"'{review.name}' is being watched.", err=True)


@click.command()
@review_option
@yes_option
@json_option
def takeover(review_name: str | None, yes: bool, as_json: bool) -> None:
    """Keep a collection that another Tagwright kept, or one whose state was lost.

    Its suggestions and unedited notes become this one's. If it is still running, it stands by from then on.
    """
    from tagwright.reviews import manage
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    manage.require_takeover_possible(review)
    go_ahead(f"Make this the one Tagwright that writes the tags of '{review.name}'?", yes)
    report = manage.take_over(workspace, review)
    adoptable = len(manage.papers_to_adopt(workspace.db, review))
    if as_json:
        print_json({**vars(report), "adoptable": adoptable})
    else:
        say(f"This Tagwright now keeps '{review.name}'; {report.summary() or 'nothing to record or write'}.")
        if adoptable:
            say(f"`tagwright adopt` counts the labels on {counted(adoptable, 'paper')} as your verdicts.")


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@review_option
@yes_option
@json_option
def relocate(folder: Path, review_name: str | None, yes: bool, as_json: bool) -> None:
    """Point a review of a folder at the FOLDER to which its PDFs have moved."""
    from tagwright.reviews import manage
    from tagwright.store import listings, reviews

    workspace, folder = open_workspace(), folder.expanduser().resolve()
    review = reviews.select_one(workspace.db, review_name)
    found, papers = (
        manage.papers_found_in(workspace, review, folder),
        listings.totals(workspace.db, review.id)["papers"],
    )
    if question := manage.left_behind(workspace.db, review, found):
        go_ahead(question, yes)
    manage.relocate(workspace, review, folder)
    if as_json:
        print_json({"review": review.name, "folder": folder, "papers": papers, "found": found})
    else:
        say(f"'{review.name}' now reads {folder}, which holds {found} of its {counted(papers, 'paper')}.")


COMMANDS = [adopt, confirm, pause, relocate, resume, retry, takeover, undo]
