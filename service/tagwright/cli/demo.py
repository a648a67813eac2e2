"""`demo`."""

import sys
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, print_json, progress_bar, say
from tagwright.cli.dashboard import serve_and_open
from tagwright.wording import counted, percent
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.demo.steps import Answer, Coded, Correction


@click.command()
@click.option("--pdfs", type=click.Path(path_type=Path), metavar="DIR", help="Code your own PDFs instead.")
@click.option("--scheme", "scheme_name", metavar="NAME_OR_FILE", help="The scheme for --pdfs; by default the demo's.")
@click.option("--no-browser", is_flag=True, help="Print and exit, without opening the dashboard.")
@json_option
def demo(pdfs: Path | None, scheme_name: str | None, no_browser: bool, as_json: bool) -> None:
    """Run the whole loop on a sample, with no Zotero and no account. Nothing is kept."""
    from tagwright.config import Config, ReviewSettings, load_config
    from tagwright.demo import steps
    from tagwright.demo.samples import SCHEME_FILE, write_samples
    from tagwright.home import Home
    from tagwright.workspace import Workspace
    from tagwright_core.scheme_files import load_scheme

    if scheme_name and not pdfs:
        raise TagwrightError("--scheme goes with --pdfs; the samples have their own scheme.")
    scheme = load_scheme(scheme_name or SCHEME_FILE)
    own = load_config(Home.find().config)
    config = Config(reading=own.reading, quick=own.quick, reviews=ReviewSettings(held_out_share=0))
    context = click.get_current_context()
    scratch = Path(context.with_resource(tempfile.TemporaryDirectory(prefix="tagwright-", ignore_cleanup_errors=True)))
    workspace = context.with_resource(Workspace(Home(scratch / "state"), config))
    samples = {} if pdfs else write_samples(scratch / "papers")
    review = steps.start(workspace, pdfs.expanduser().resolve() if pdfs else scratch / "papers", scheme)
    say(f"Coding {pdfs or f'{len(samples)} invented papers'}. The first run downloads a small model.", err=True)
    with progress_bar("Coding") as progress:
        before = steps.code(workspace, review, progress)
        corrections = steps.check_samples(workspace, review, samples) if samples else []
        after = steps.code(workspace, review, progress) if samples else []
    if as_json:
        print_json({"invented": not pdfs, "suggestions": before, "corrections": corrections, "refreshed": after})
        return
    _heading("Suggestions from the scheme's definitions alone")
    for paper in before:
        _show(paper)
    if samples:
        _heading(f"The demo checks {counted(len(corrections), 'paper')}, as you would by editing tags")
        for correction in corrections:
            _show_correction(correction)
        _heading(f"What that changed on the other {len(after)}")
        for paper in after:
            _show_change(next(each for each in before if each.file == paper.file), paper)
    say("\nNext: `tagwright init` starts a review of a Zotero collection, or of a folder with --folder.")
    if _at_a_terminal() and not no_browser:
        say("\nThe dashboard lets you check these papers yourself. Nothing that you do there is kept.")
        serve_and_open(workspace, port=0, review_id=review.id)


def _at_a_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def _heading(text: str) -> None:
    click.secho(f"\n{text}", bold=True)


def _worded(answer: "Answer") -> str:
    return f"{answer.label} ({percent(answer.confidence)}{'' if answer.suggested else ', too unsure for a tag'})"


def _show(paper: "Coded") -> None:
    say(f"\n{paper.title}")
    for answer in paper.answers:
        say(f"  {'?' if answer.suggested else ' '} {answer.field}: {_worded(answer)}")
        if answer.quote:
            page = f" (page {answer.page})" if answer.page else ""
            say(textwrap.indent(textwrap.fill(f"“{answer.quote}”{page}", 100), " " * 8))
    for problem in paper.problems:
        say(f"  {problem}")


def _show_correction(correction: "Correction") -> None:
    say(f"\n{correction.title}")
    for verb in ("accepted", "rejected", "added"):
        if tags := getattr(correction, verb):
            say(f"  {verb:<9}{'; '.join(tags)}")


def _show_change(before: "Coded", after: "Coded") -> None:
    say(f"\n{after.title}")
    for field in dict.fromkeys(answer.field for answer in after.answers):
        old, new = (
            ", ".join(_worded(each) for each in paper.answers if each.field == field) for paper in (before, after)
        )
        say(f"  {field}: {old or 'nothing'} → {new}")


COMMANDS = [demo]
