"""`models`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say
from tagwright.cli.scores import comparison_lines
from tagwright.cli.tables import table_lines
from tagwright.cli.teacher import TEACHER_HINT
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.retraining.card_text import Curve
    from tagwright.retraining.versions import Models, ModelVersion
    from tagwright.store.models import Action
    from tagwright_training.adapters import Card

_BARS = "▁▂▃▄▅▆▇█"


@click.group(invoke_without_command=True)
@review_option
@json_option
@click.pass_context
def models(context: click.Context, review_name: str | None, as_json: bool) -> None:
    """List a review's model versions; promote one, roll back, or freeze."""
    # So that the options may stand before the subcommand too.
    context.default_map = {name: {"review_name": review_name, "as_json": as_json} for name in models.commands}
    if context.invoked_subcommand is None:
        _act(review_name, as_json)


@models.command("list")
@review_option
@json_option
def list_versions(review_name: str | None, as_json: bool) -> None:
    """List the versions, newest first."""
    _act(review_name, as_json)


@models.command()
@click.argument("version")
@review_option
@json_option
def show(version: str, review_name: str | None, as_json: bool) -> None:
    """Print a VERSION's card and scores."""
    from tagwright.retraining import versions
    from tagwright.store import reviews

    workspace = open_workspace()
    listed = versions.overview(workspace, reviews.select_one(workspace.db, review_name)).versions
    matches = [each for each in listed if each.id.startswith(version)]
    if len(matches) != 1:
        raise TagwrightError(f"No single version begins with {version[:40]!r}; `tagwright models` lists them.")
    (found,) = matches
    if as_json:
        print_json(found)
        return
    say(_line(found))
    for line in _card_lines(found.card) if found.card else ():
        say(f"  {line}".rstrip())
    for line in (*comparison_lines(found.scores), found.scores.reason) if found.scores else ():
        say(line)


@models.command()
@click.argument("version")
@review_option
@json_option
def promote(version: str, review_name: str | None, as_json: bool) -> None:
    """Use a VERSION (its id, or the start of it), whatever the gate found."""
    _act(review_name, as_json, "promote", version)


@models.command()
@review_option
@json_option
def rollback(review_name: str | None, as_json: bool) -> None:
    """Go back to the model that was in use before the current one."""
    _act(review_name, as_json, "roll_back")


@models.command()
@review_option
@json_option
def freeze(review_name: str | None, as_json: bool) -> None:
    """Keep the current version, and the engine of each field, until `unfreeze`."""
    _act(review_name, as_json, "freeze")


@models.command()
@review_option
@json_option
def unfreeze(review_name: str | None, as_json: bool) -> None:
    """Let the model be trained and replaced again."""
    _act(review_name, as_json, "unfreeze")


def _act(review_name: str | None, as_json: bool, action: "Action | None" = None, version: str = "") -> None:
    from tagwright.retraining import versions
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    queued = versions.change(workspace, review, action, version) if action else 0
    overview = versions.overview(workspace, review)
    if as_json:
        print_json(overview)
        return
    _show(overview)
    if queued:
        say(f"{counted(queued, 'untouched paper')} queued for recoding.")


def _show(overview: "Models") -> None:
    in_use = f"version {overview.current} of {overview.base_model}" if overview.current else "no version"
    say(f"{overview.review}: {in_use} is promoted{', and the model is frozen' if overview.frozen else ''}.")
    for engine in ("llm", "quick"):
        if fields := [field for field, chosen in overview.routes.items() if chosen == engine]:
            model = f" ({overview.llm})" if engine == "llm" else ""
            say(f"The {engine} engine{model} answers: {', '.join(fields)}.")
    for version in overview.versions:
        say(_line(version))
    if overview.account:
        say(f"Last training: {overview.account}")
    say(overview.cannot_train or overview.teacher.summary)
    if overview.teacher.could_teach and not overview.cannot_train:
        say(TEACHER_HINT.format(overview.teacher.could_teach))


def _card_lines(card: "Card") -> Iterator[str]:
    from tagwright.retraining import card_text

    plain = {"base_model", "scheme_name", "scheme_version", "prompt_version", "data_hash", "papers", "libraries"}
    for name, value in card.model_dump(include=plain if card.curves else {*plain, "training"}).items():
        listed = ", ".join(f"{key} {each}" for key, each in value.items()) if isinstance(value, dict) else value
        yield f"{name}: {listed}"
    yield from (*card_text.data_notes(card), *card_text.warnings(card))
    if card.stages:
        yield from ("", card_text.stages_basis(card))
        yield from table_lines(
            [(card_text.stage_name(each), f"{each.micro_f1:.2f}", "kept" * each.chosen) for each in card.stages]
        )
    if curves := card_text.curves(card):
        yield ""
        yield from table_lines([(each.title, _sparkline(each), each.summary) for each in curves])


def _sparkline(curve: "Curve") -> str:
    return "".join(_BARS[round(curve.height(value) * (len(_BARS) - 1))] for _, value in curve.points)


def _line(version: "ModelVersion") -> str:
    from tagwright.retraining.card_text import learnt_from

    parts = [f"{'*' if version.current else ' '} {version.id}"]
    if card := version.card:
        parts += [f"{card.created.astimezone():%Y-%m-%d %H:%M}", f"from {learnt_from(card)}"]
    if scores := version.scores:
        if pooled := scores.overall.scores["candidate"].pooled:
            parts.append(f"micro-F1 {pooled.metrics['micro_f1'].value:.2f} on {pooled.papers} held out")
        parts.append(f"gate: {scores.verdict.replace('_', ' ')}")
    return "  ".join(filter(None, [*parts, version.problem]))


COMMANDS = [models]
