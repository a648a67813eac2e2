"""`screen`, and its commands for starting and for screening itself."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import (
    ask,
    go_ahead,
    json_option,
    open_workspace,
    print_json,
    progress_bar,
    review_option,
    say,
    warn,
    yes_option,
)
from tagwright.wording import counted
from tagwright_core.errors import EngineError, TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.domain.screening import Choice
    from tagwright.screening.turns import RecordView
    from tagwright.workspace import Workspace

_EMBEDDING_SECONDS = 3  # that a quick command spends on them; they are cached, so the next goes on from there
criteria_option = click.option("--criteria", metavar="TEXT_OR_FILE", help="Which records belong in the review.")
reasons_option = click.option("--reason", "reasons", multiple=True, help="A reason for exclusion; give it for each.")


@click.group()
def screen() -> None:
    """Screen titles and abstracts, likeliest first, until a test says that you can stop."""


def open_screening(review_name: str | None) -> "tuple[Workspace, Review]":
    from tagwright.screening.setting_up import screening_of
    from tagwright.store import reviews

    workspace = open_workspace()
    if not reviews.every(workspace.db):
        raise TagwrightError("There is no screening review yet; `tagwright screen start` begins one.")
    return workspace, screening_of(workspace.db, reviews.select_one(workspace.db, review_name, screening=True))


def write_tags(workspace: "Workspace", review: "Review") -> None:
    """What was recorded stays if Zotero is away, and its tags follow with the next pass."""
    from tagwright.sync import run

    try:
        run.exchange(workspace, review.id, run.Report(review.name))
    except TagwrightError as error:
        warn(f"It is recorded, but no tag is written yet. {error}")


def rank_records(
    workspace: "Workspace", review: "Review", most: int = 1, seconds: float = _EMBEDDING_SECONDS
) -> list[int]:
    from tagwright.screening.ranking import Rankings

    rankings = Rankings(workspace)
    with progress_bar("Reading abstracts", "batches") as progress:
        try:
            rankings.embed_for(review, seconds, lambda done: progress(done, 0))
        except EngineError as error:
            warn(f"The records are ranked by their words alone. {error}")
    order = rankings.refit(review, most, forced=True)
    if rankings.keep_up(review):
        write_tags(workspace, review)
    return order


@screen.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, exists=True, dir_okay=False))
@criteria_option
@reasons_option
@click.option("--name", default="", help="The review's name; by default the collection's, or “screening”.")
@click.option("--collection", metavar="NAME", help="Screen this Zotero collection, instead of files.")
@click.option("--library", metavar="NAME", help="A group's name or number; by default your own library.")
@yes_option
@json_option
def start(
    files: tuple[Path, ...],
    criteria: str | None,
    reasons: tuple[str, ...],
    name: str,
    collection: str | None,
    library: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Start a screening review, of a Zotero collection or of FILES of search results."""
    from tagwright.cli.setup import _choose_collection
    from tagwright.domain.screening import USUAL_REASONS
    from tagwright.reviews.manage import preview_review
    from tagwright.screening import importing, setting_up

    if files and collection:
        raise TagwrightError("Give either --collection or files. To screen files in Zotero, import them there.")
    workspace = open_workspace()
    source = _choose_collection(workspace, workspace.config.zotero, library, collection, True) if collection else None
    text = _criteria(criteria or ask("Which records belong in the review?", "--criteria"))
    draft = setting_up.draft_screening(workspace, name, text, reasons or USUAL_REASONS, source)
    if source:
        preview, waiting = preview_review(workspace, draft), draft.convention.status_tag("waiting")
        say(f"Review '{draft.name}': {counted(preview.papers, 'record')} in {source.path}.", err=True)
        say(f"  Each decision becomes a tag, and the ten likeliest records get “{waiting}”.", err=True)
        if preview.with_labels:
            say(f"  {preview.with_labels} carry such tags already, which will count as your decisions.", err=True)
        go_ahead("Start this review?", yes)
        review, imported = setting_up.start_screening(workspace, draft), []
    else:
        with workspace.db.transaction():  # so that a file that cannot be read leaves no half-made review
            review = setting_up.start_screening(workspace, draft)
            imported = [importing.import_records(workspace.db, review, path) for path in files]
    if as_json:
        return print_json({"id": review.id, "name": review.name, "files": imported})
    for found in imported:
        say("\n".join(found.summary))
        for warning in found.warnings:
            warn(warning)
    then = "`tagwright dashboard` opens it" if source or files else "`tagwright screen import FILE` adds its records"
    say(f"Started '{review.name}'. {then}.")


@screen.command("criteria")
@click.argument("criteria", required=False, metavar="[TEXT_OR_FILE]")
@reasons_option
@review_option
@json_option
def change_criteria(criteria: str | None, reasons: tuple[str, ...], review_name: str | None, as_json: bool) -> None:
    """Show the criteria and the reasons for exclusion, or change them. Decisions stay."""
    from tagwright.screening import setting_up, turns
    from tagwright.screening.advice import Screened

    workspace, review = open_screening(review_name)
    review = setting_up.set_criteria(workspace.db, review, criteria and _criteria(criteria), reasons or None)
    found = turns.summary(review, Screened(workspace.db, review.id))
    if as_json:
        return print_json({"criteria": found.criteria, "reasons": found.reasons})
    say(f"{found.criteria}\n\nReasons for exclusion: {'; '.join(found.reasons)}")


@screen.command("next")
@click.option("--deferred", is_flag=True, help="Show a deferred record instead.")
@review_option
@json_option
def next_record(deferred: bool, review_name: str | None, as_json: bool) -> None:
    """Show the likeliest record that is not screened yet."""
    from tagwright.screening import turns

    workspace, review = open_screening(review_name)
    rank_records(workspace, review)
    turn = turns.next_turn(workspace, review, deferred)
    if as_json:
        return print_json(turn)
    say(_record_text(turn.record) if turn.record else "No such record is left.")
    say(f"\n{turn.screening.advice.message}")


@screen.command()
@click.argument("key")
@click.argument("decision", type=click.Choice(["include", "exclude", "defer"]))
@click.option("--reason", default="", help="Why it is excluded.")
@click.option("--coder", default="", help="Who decided.")
@review_option
@json_option
def decide(key: str, decision: "Choice", reason: str, coder: str, review_name: str | None, as_json: bool) -> None:
    """Include, exclude or defer the record with this KEY, or change its decision."""
    from tagwright.domain.screening import OUTCOME_WORDS
    from tagwright.screening import turns
    from tagwright.store import papers

    workspace, review = open_screening(review_name)
    if (paper := papers.find(workspace.db, review.id, key.upper())) is None:
        raise TagwrightError(f"'{review.name}' has no record with the key '{key}'.")
    seen = turns.record_view(workspace, review, paper.id).seen
    turns.decide(workspace, review, paper.id, turns.Decision(decision=decision, reason=reason, coder=coder, seen=seen))
    write_tags(workspace, review)
    turn = turns.turn_of(workspace, paper.id)
    if as_json:
        print_json(turn)
    elif turn.record:
        say(f"{paper.key} is {OUTCOME_WORDS[turn.record.outcome]}. {turn.screening.advice.message}")


@screen.command()
@click.option("--top", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@review_option
@json_option
def rank(top: int, review_name: str | None, as_json: bool) -> None:
    """List the unscreened records, likeliest first. The first run reads every abstract, which can take minutes."""
    from tagwright.store import papers

    workspace, review = open_screening(review_name)
    order = rank_records(workspace, review, top, seconds=float("inf"))
    by_id = {paper.id: paper for paper in papers.of_review(workspace.db, review.id, among=order)}
    lines = [{"key": by_id[each].key, "title": by_id[each].title, "doi": by_id[each].doi} for each in order]
    if as_json:
        return print_json({"records": lines})
    say("\n".join(f"{line['key']}  {line['title']}" for line in lines) or "No record is left to screen.")


@screen.command()
@review_option
@json_option
def status(review_name: str | None, as_json: bool) -> None:
    """Show the counts, and whether you can stop."""
    from tagwright.screening import duplicates, turns
    from tagwright.screening.advice import Screened
    from tagwright.screening.full_texts import full_texts
    from tagwright.screening.setting_up import coding_of

    workspace, review = open_screening(review_name)
    duplicates.find(workspace.db, review)
    found = turns.summary(review, Screened(workspace.db, review.id))
    files = full_texts(workspace.db, coding) if (coding := coding_of(workspace.db, review)) else None
    if as_json:
        return print_json({**dict(found), "full_texts": files})
    say(f"{review.name}: {found.counts}\n{found.advice.message}")
    if found.likely_duplicates:
        say(f"{counted(found.likely_duplicates, 'likely duplicate')}: `tagwright screen duplicates` lists them.")
    if found.problem:
        say(f"Problem: {found.problem}")
    if files:
        say(f"Full texts in {files.folder}: {files.found} found, {len(files.missing)} missing.")
        for wanted in files.missing:
            say(f"  missing: {wanted.key}  {wanted.title}  {wanted.doi}".rstrip())
        for stray in files.strays:
            say(f"  not recognised: {stray}; name it after its record's key")


@screen.command("ask")
@click.option("--records", "count", type=click.IntRange(1, 1000), default=50, show_default=True)
@yes_option
@review_option
@json_option
def ask_model(count: int, yes: bool, review_name: str | None, as_json: bool) -> None:
    """Have the language model give its view of the likeliest records, after an estimate. It decides none."""
    from tagwright.screening import model_views

    workspace, review = open_screening(review_name)
    rank_records(workspace, review)
    estimate = model_views.estimate(workspace, review, count)
    say(estimate.offer, err=True)
    go_ahead("Go ahead?", yes)
    with progress_bar(estimate.model, "records") as progress:
        failures = model_views.ask(workspace, review, model_views.unasked(workspace, review, count), progress)
    if failures:
        warn(f"It failed on {counted(len(failures), 'record')}: {failures[0].message}")
    if as_json:
        return print_json({**dict(estimate), "failed": len(failures)})
    say(f"Its view is shown with {counted(estimate.records - len(failures), 'more record')}, as each comes up.")


def _criteria(given: str) -> str:
    import os.path

    from tagwright_core.textfiles import read_text

    if given.endswith((".txt", ".md")) or os.path.isfile(given):  # noqa: PTH113 (Path raises on a long text)
        return read_text(Path(given).expanduser())
    return given


def _record_text(record: "RecordView") -> str:
    lines = [f"{record.key}  {record.title}", record.byline, record.abstract or "[No abstract]", *record.notices]
    if view := record.model_view:
        lines.append(f"{view.model} would {view.decision} it{f': “{view.quote}”' if view.quote else '.'}")
    return "\n".join(filter(None, lines))


COMMANDS = [screen]
