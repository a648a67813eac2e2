"""`citations`."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, progress_bar, review_option, say
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright_connector.notes import Block

_PATH = click.Path(path_type=Path)
_NOTE_OUTCOMES = {
    "created": "created",
    "updated": "updated",
    "unchanged": "up to date",
    "edited": "left as you edited them",
    "deleted": "left deleted",
    "waiting": "not written yet, as the paper is blind, held or being edited",
}


@click.group()
def citations() -> None:
    """See how a review's papers describe each other, and draft related work."""


@citations.command()
@click.argument("data", type=_PATH)
@click.option("--preset", type=click.Choice(["paper", "cpu"]), default="paper", help="paper: SciBERT. cpu: MiniLM.")
@click.option("--encoder", metavar="NAME", help="A Hugging Face name or a folder, in place of the preset's.")
@click.option("--epochs", type=click.IntRange(min=1), help="In place of the preset's.")
@click.option(
    "--unlabelled",
    type=_PATH,
    multiple=True,
    help="Add a round of self-training on a paper, a folder of PDFs or CORWA_distant.jsonl.",
)
@json_option
def train(
    data: Path, preset: str, encoder: str | None, epochs: int | None, unlabelled: Sequence[Path], as_json: bool
) -> None:
    """Train the tagger on CORWA's published files in the folder DATA. Run it again to go on after a stop."""
    from tagwright.citations.training import train_tagger
    from tagwright_training.citations.recipe import PRESETS

    changes = {name: value for name, value in (("encoder", encoder), ("epochs", epochs)) if value}
    recipe = PRESETS[preset].model_copy(update=changes)
    with progress_bar("Training", unit="steps") as progress:
        outcomes = train_tagger(open_workspace(), data, recipe, unlabelled, progress, lambda line: say(line, err=True))
    if as_json:
        print_json({"taggers": outcomes})
        return
    for outcome in outcomes:
        say(f"Tagger {outcome.tagger}, on validation papers: {outcome.validation}.")
        say(f"{outcome.reason} It is {'now' if outcome.promoted else 'not'} in use, and lies in {outcome.folder}.")


@citations.command()
@click.option("--use", metavar="TAGGER", help="Use this one, whatever it scored: an id, or a folder trained elsewhere.")
@json_option
def taggers(use: str | None, as_json: bool) -> None:
    """List the trained taggers, newest first."""
    from tagwright.citations import findings
    from tagwright.home import Home

    store = findings.taggers(Home.find())
    if use:
        chosen = store.add(Path(use)) if Path(use).is_dir() else store.get(use)
        chosen.open()
        store.use(chosen)
    versions, current = store.versions(), store.current_id()
    if as_json:
        print_json({"current": current, "taggers": versions})
        return
    for version in versions:
        card, mark = version.card, "*" if version.id == current else " "
        encoder = card.encoder + (", self-trained" if card.paragraphs.get("unlabelled") else "")
        say(f"{mark} {version.id}  {card.created.astimezone():%Y-%m-%d %H:%M}  {encoder}  {card.validation}")
    if not versions:
        store.current()


@citations.command()
@review_option
@click.option("--dry-run", is_flag=True, help="Write no notes; `show` has the results all the same.")
@json_option
def collect(review_name: str | None, dry_run: bool, as_json: bool) -> None:
    """Find the citation spans in related-work sections, link them to the library, and note them on each paper."""
    from tagwright.citations import collect as collecting
    from tagwright.citations.findings import save_findings
    from tagwright.citations.write import write_notes
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    with progress_bar(review.name) as progress:
        findings = collecting.collect(workspace, review, progress)
    save_findings(workspace.home, review, findings)
    notes = write_notes(workspace, review, findings, dry_run) if review.library else Counter()
    if as_json:
        print_json({"review": review.name, "dry_run": dry_run, "notes": notes, **dict(findings)})
        return
    found = [citation for paper in findings.papers for citation in paper.citations]
    read = sum(not paper.problem for paper in findings.papers)
    say(f"{review.name}: {counted(len(found), 'citation')} in the related work of {counted(read, 'paper')}.")
    say(f"Linked: {sum(bool(each.cited) for each in found)}, to {counted(len(findings.descriptions()), 'item')}.")
    for problem, number in Counter(each.problem for each in found if each.problem).most_common():
        say(f"Not linked: {number}, as {problem}.")
    for problem, number in Counter(paper.problem for paper in findings.papers if paper.problem).most_common():
        say(f"{counted(number, 'paper')} skipped: {problem}")
    if notes:
        listing = ", ".join(f"{notes[name]} {words}" for name, words in _NOTE_OUTCOMES.items() if notes[name])
        say(f"Dry run, so nothing was written. Notes would be: {listing}." if dry_run else f"Notes: {listing}.")
    say("`tagwright citations show` lists the papers.")


@citations.command()
@click.argument("paper", required=False)
@review_option
@json_option
def show(paper: str | None, review_name: str | None, as_json: bool) -> None:
    """Print how others describe a PAPER (its key, or words of its title), or list the papers."""
    from tagwright.citations.findings import choose, load_findings
    from tagwright.citations.note_content import paper_note
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    findings = load_findings(workspace.home, review)
    descriptions = findings.descriptions()
    by_work = {each.work: each for each in findings.papers}
    shown = [by_work[choose(by_work, paper)]] if paper else findings.papers
    listed = sorted(((each, descriptions.get(each.work.key, [])) for each in shown), key=lambda pair: -len(pair[1]))
    if as_json:
        print_json({"papers": [{**dict(each), "described_by": described} for each, described in listed]})
    elif paper:
        say(f"{shown[0].work.title} ({shown[0].work.key})")
        _say_blocks(paper_note(review, *listed[0])[1:])
    else:
        say("Spans  Style        Paper")
        for each, described in listed:
            say(f"{len(described):5}  {each.style.name if each.style else '-':11}  {each.work.title} ({each.work.key})")


@citations.command()
@click.argument("file", type=_PATH)
@click.option(
    "--describe", metavar="PAPER", multiple=True, help="A paper to summarise: its key, or words of its title."
)
@click.option("--mention", metavar="PAPER", multiple=True, help="A paper to cite in passing.")
@click.option("--introduction", type=_PATH, help="Your own introduction, as text, DOCX or PDF.")
@click.option("--by", "field_name", metavar="FIELD", help="A paragraph for each value of this field.")
@click.option("--finish", is_flag=True, help="Take all remaining steps, with no pause for editing.")
@review_option
@json_option
def draft(
    file: Path,
    describe: Sequence[str],
    mention: Sequence[str],
    introduction: Path | None,
    field_name: str | None,
    finish: bool,
    review_name: str | None,
    as_json: bool,
) -> None:
    """Draft related work in FILE, a step at each run: spans, then paragraphs, then a note.

    Edit FILE between the steps. With no language model, the draft quotes the spans that `collect` found.
    """
    from tagwright.citations import draft as drafting
    from tagwright.citations.draft_file import DraftFile
    from tagwright.citations.steps import advance
    from tagwright.store import reviews

    workspace, is_new = open_workspace(), not file.exists()
    if is_new and not (describe or mention):
        raise TagwrightError(f"There is no draft {file}; to start one, choose papers with --describe or --mention.")
    if not is_new and (describe or mention or introduction or field_name):
        raise TagwrightError(f"{file} is there already: edit it and run this without options, or choose another name.")
    if is_new:
        review = reviews.select_one(workspace.db, review_name)
        opened = DraftFile.create(file, drafting.plan(workspace, review, describe, mention, field_name, introduction))
    else:
        opened = DraftFile(file)
        review = reviews.select_one(workspace.db, review_name or opened.draft.review)
    step = advance(workspace, review, opened, is_new, finish)
    if as_json:
        text = "\n\n".join(block.text for block in step.blocks)
        print_json({"step": step.name, "saved_as": step.saved_as, "remarks": step.remarks, "text": text})
        return
    _say_blocks(step.blocks)
    say()
    for remark in step.remarks:
        say(remark)
    if step.saved_as:
        say(f"Saved as {step.saved_as}.")
    else:
        then = "join the spans" if step.name == "spans" else "save the note"
        say(f"Edit {file} as you like; `tagwright citations draft {shlex.quote(str(file))}` will then {then}.")


def _say_blocks(blocks: Iterable["Block"]) -> None:
    for block in blocks:
        say({"h1": "", "h2": "\n", "p": "  ", "blockquote": "      "}[block.kind] + block.text)


COMMANDS = [citations]
