"""`train` and `evaluate`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, progress_bar, review_option, say
from tagwright.cli.scores import comparison_lines, score_lines
from tagwright.cli.teacher import TEACHER_HINT
from tagwright.retraining.account import STAGES, account
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.store.trainings import Training
    from tagwright.workspace import Workspace

_PATIENCE = 600  # seconds without the host, once it has the job


@click.command()
@review_option
@click.option("--plan", is_flag=True, help="Print the resolved recipe, and train nothing.")
@click.option("--preset", metavar="NAME", help="With --plan: paper, 24gb or cpu, in place of the configured one.")
@click.option(
    "--export",
    "export_to",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the training set as JSONL, and train nothing.",
)
@click.option("--cancel", is_flag=True, help="Stop the training under way, and keep its checkpoint.")
@json_option
def train(
    review_name: str | None, plan: bool, preset: str | None, export_to: Path | None, cancel: bool, as_json: bool
) -> None:
    """Train an adapter on the checked papers now, and promote it if it passes the gate."""
    if plan + bool(export_to) + cancel > 1:
        raise TagwrightError("Give only one of --plan, --export and --cancel.")
    if preset and not plan:
        raise TagwrightError("--preset goes with --plan; to train with a preset, set it under [training].")
    if plan:
        return _plan(preset, as_json)
    from tagwright.retraining import teaching, training
    from tagwright.store import reviews, trainings

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    if export_to:
        return _export(workspace, review, export_to, as_json)
    if cancel:
        result = training.cancel(workspace, review)
        return print_json(result) if as_json else say(account(result))
    if obstacle := workspace.engines.language.host.obstacle:
        raise TagwrightError(obstacle)
    if model := teaching.teaching(workspace.config).could_teach:
        say(TEACHER_HINT.format(model), err=True)
    with _progress() as report:
        result = training.train(workspace, review, "request", report, patience=_PATIENCE)
    judged = result.state in ("promoted", "refused", "not_enough_evidence", "frozen")
    decision = trainings.last_decision(workspace.db, review.id, result.version_id) if judged else None
    if as_json:
        print_json({**result.model_dump(), "scores": decision})
    if result.state == "waiting":
        raise TagwrightError(f"{result.message} The service, or `tagwright train`, goes on when the host is back.")
    if result.state in ("failed", "cancelled"):
        raise TagwrightError(result.message)
    if not as_json:
        for line in (*(comparison_lines(decision) if decision else ()), account(result)):
            say(line)
    return None


@click.command()
@review_option
@click.option("--version", "version_id", metavar="ID", help="Score this version in place of the llm in use.")
@json_option
def evaluate(review_name: str | None, version_id: str | None, as_json: bool) -> None:
    """Score the engines on the held-out papers, and let the better one answer each field."""
    from tagwright.retraining import scoring, versions
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    version = versions.find(workspace, review, version_id) if version_id else None
    with progress_bar("Scoring") as progress:
        result = scoring.evaluate(workspace, review, version, progress)
    if as_json:
        print_json(result)
    elif not result.papers:
        say("No held-out paper has a settled field yet, so there is nothing to score; check more papers.")
    else:
        say(
            f"{counted(result.papers, 'held-out paper')}; {counted(result.learnt_from, 'checked paper')} to learn from."
        )
        for name, each in result.scores.items():
            failed = f"; no answer on {counted(each.unanswered, 'paper')}, counted as wrong" if each.unanswered else ""
            say(f"{name}: {each.model}{failed}")
        cards = {name: (each.overall, each.blind, each.suggestion_shown) for name, each in result.scores.items()}
        for line in score_lines(cards):
            say(line)
        if result.papers_needed:
            say(f"Too few papers to decide anything: check {result.papers_needed} more of those held out.")
        if "llm" in result.scores:
            say(f"Answering now: {', '.join(f'{field} by {engine}' for field, engine in result.routes.items())}.")
    if result.problem:
        raise TagwrightError(f"The llm was not scored. {result.problem}")


def _plan(preset: str | None, as_json: bool) -> None:
    import tomlkit

    from tagwright.config import load_config
    from tagwright.home import Home
    from tagwright_training.recipe import resolve_recipe

    settings = load_config(Home.find().config).training
    recipe = resolve_recipe(preset or settings.preset, settings.recipe)
    if as_json:
        print_json(recipe.plan())
    else:
        say(tomlkit.dumps({"training": {"recipe": recipe.model_dump(mode="json", exclude_none=True)}}).rstrip())


def _export(workspace: "Workspace", review: "Review", path: Path, as_json: bool) -> None:
    from collections import Counter

    from tagwright.retraining import dataset
    from tagwright_core.files import save_atomically

    if path.exists():
        raise TagwrightError(f"{path} exists already; choose another name, or delete it.")
    snapshot = dataset.take(workspace, review).snapshot
    if not (parts := Counter(entry.part for entry in snapshot.entries())):
        raise TagwrightError("No paper has been checked yet, so the training set is empty.")
    save_atomically(path, snapshot.jsonl)
    if as_json:
        print_json({"file": path, "hash": snapshot.hash, "papers": parts})
    else:
        say(f"Wrote {path} ({', '.join(f'{count} {part}' for part, count in parts.items())}); hash {snapshot.hash}.")


@contextmanager
def _progress() -> Iterator[Callable[["Training"], None]]:
    """A line for each stage, and on a terminal a bar within it."""
    from tqdm import tqdm

    shown = ""
    with tqdm(unit=" steps", disable=None, delay=0.5, leave=False) as bar:

        def report(training: "Training") -> None:
            nonlocal shown
            if training.stage and training.stage != shown:
                shown = training.stage
                bar.clear()
                say(f"{STAGES[shown]}...", err=True)
                bar.reset()
            bar.total = training.total
            bar.update(training.done - bar.n)

        yield report


COMMANDS = [train, evaluate]
