"""`demo`."""

import os
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, print_json, progress_bar, say
from tagwright.cli.dashboard import offer, serve_and_open
from tagwright.wording import counted, percent
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.demo.keeping import DemoWorkspace
    from tagwright.demo.steps import Answer, Coded, Correction
    from tagwright_core.scheme import Scheme


@click.command()
@click.option("--pdfs", type=click.Path(path_type=Path), metavar="DIR", help="Code your own PDFs instead.")
@click.option("--scheme", "scheme_name", metavar="NAME_OR_FILE", help="The scheme for --pdfs; by default the demo's.")
@click.option("--no-browser", is_flag=True, help="Print and exit, without opening the dashboard.")
@json_option
def demo(pdfs: Path | None, scheme_name: str | None, no_browser: bool, as_json: bool) -> None:
    """Run the whole loop on a sample, with no Zotero and no account. Nothing is kept unless you say so on its page."""
    from tagwright.demo.keeping import DemoWorkspace, demo_folder
    from tagwright.demo.samples import SCHEME_FILE
    from tagwright.home import Home
    from tagwright_core.scheme_files import load_scheme

    if scheme_name and not pdfs:
        raise TagwrightError("--scheme goes with --pdfs; the samples have their own scheme.")
    scheme, own, pdfs = load_scheme(scheme_name or SCHEME_FILE), Home.find(), pdfs and pdfs.expanduser().resolve()
    with_dashboard = _at_a_terminal() and not (no_browser or as_json)
    until_done = click.get_current_context().with_resource
    if with_dashboard:
        folder = until_done(demo_folder(own, pdfs, scheme))
    else:
        folder = Path(until_done(tempfile.TemporaryDirectory(prefix="tagwright-", ignore_cleanup_errors=True)))
    workspace = until_done(DemoWorkspace(folder, own, invented=not pdfs))
    if workspace.kept:
        say("This is the demo that you kept, as you left it.")
    else:
        _run(workspace, pdfs, scheme, as_json)
    if with_dashboard:
        say("\nThe dashboard lets you check these papers yourself.")
        _open_dashboard(workspace)


def _run(workspace: "DemoWorkspace", pdfs: Path | None, scheme: "Scheme", as_json: bool) -> None:
    from tagwright.demo import steps
    from tagwright.demo.samples import write_samples

    samples = {} if pdfs else write_samples(workspace.folder / "papers")
    review = steps.start(workspace, pdfs or workspace.folder / "papers", scheme)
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
    say("\nNext: `tagwright dashboard` begins a review of a Zotero collection or a folder of your own.")


def _open_dashboard(workspace: "DemoWorkspace") -> None:
    from tagwright.web.dashboard.logins import Logins

    logins = Logins(way_in="For a new link to the demo, press Enter in the terminal where it runs.")

    def offer_links(address: str) -> None:
        while True:
            offer(logins.link(address, "/"), True, "Enter gives a new one, and Ctrl+C stops the demo.")
            # Not sys.stdin, whose lock this thread would still hold when Python exits.
            if not os.read(0, 4096):
                return

    serve_and_open(workspace, 0, logins, offer_links)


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
