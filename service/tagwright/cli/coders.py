"""`blind`, `second-coder`, `agreement` and `consensus`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import (
    go_ahead,
    json_option,
    named_paper,
    open_workspace,
    print_json,
    review_option,
    say,
    yes_option,
)
from tagwright.cli.tables import table_lines
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold

if TYPE_CHECKING:
    from tagwright.coders.agreement import Position
    from tagwright.domain.paper import PaperRecord
    from tagwright.domain.review import Review
    from tagwright.workspace import Workspace


@click.command()
@click.option("--size", type=click.IntRange(1), help="Draw until the sample has this many papers.")
@click.option("--share", type=click.FloatRange(0, 1), help="Draw this share of the papers as they enter; 0 stops it.")
@review_option
@yes_option
@json_option
def blind(size: int | None, share: float | None, review_name: str | None, yes: bool, as_json: bool) -> None:
    """Draw papers whose suggestions are withheld until you have coded them, and list those left to code.

    After the first pass it draws from the papers that nobody has begun, and asks before withdrawing their suggestions.
    """
    from tagwright.coders import blind as drawing
    from tagwright.store import reviews
    from tagwright.sync import run

    if share is not None and not 0 <= share <= 1:
        raise TagwrightError("The share must be a number from 0 to 1.")
    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    if share is not None:
        drawing.set_share(workspace.db, review, share)
    if size:
        try:
            drawing.draw_now(workspace, review, size, withdraw=yes)
        except drawing.MustWithdraw as question:
            go_ahead(f"{question} Go on?", yes)
            drawing.draw_now(workspace, review, size, withdraw=True)
    elif share:
        run.exchange(workspace, review.id, run.Report(review.name), write=False)
    sample = drawing.blind_sample(workspace.db, review)
    if as_json:
        print_json({"review": review.name, **sample.model_dump()})
        return
    left = [each for each in sample.papers if not each.coded]
    say(f"The blind sample has {counted(len(sample.papers), 'paper')}, {len(left)} left to code.")
    for each in left:
        say(f"  {each.key}  {each.title}")
    if sample.share:
        say(f"{100 * sample.share:g}% of the papers that enter are added to it.")


@click.command("second-coder")
@click.argument("workbook", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--coder", required=True, metavar="NAME", help="Who is to fill it in.")
@click.option("--size", type=click.IntRange(1), help="How many papers; by default the blind sample, or else a fifth.")
@review_option
@json_option
def second_coder(workbook: Path, coder: str, size: int | None, review_name: str | None, as_json: bool) -> None:
    """Write a WORKBOOK (.xlsx) of random papers, with drop-downs and no answers. `import` takes it back."""
    from tagwright.coders.workbook import hand_out
    from tagwright.store import reviews

    workspace = open_workspace()
    count = hand_out(workspace.db, reviews.select_one(workspace.db, review_name), coder, workbook.expanduser(), size)
    if as_json:
        print_json({"file": str(workbook), "coder": coder, "papers": count})
    else:
        say(f"Wrote {workbook} with {counted(count, 'paper')} for {coder}.")
        say("When it comes back, run `tagwright import` on it, then `tagwright agreement`.")


@click.command()
@click.option("--pairs", is_flag=True, help="Also show each pair of coders.")
@review_option
@json_option
def agreement(pairs: bool, review_name: str | None, as_json: bool) -> None:
    """Show how well coders agree on each field, and list their conflicts."""
    from tagwright.coders.agreement import review_agreement
    from tagwright.store import reviews

    workspace = open_workspace()
    found = review_agreement(workspace.db, reviews.select_one(workspace.db, review_name))
    if as_json:
        print_json(found)
        return
    table = [["field", "papers", "alpha", "kappa", "exact", "F1", "Jaccard"]]
    for each in found.fields:
        figures = map(_figure, (each.alpha, each.kappa, each.exact_match, each.f1, each.jaccard))
        table.append([each.field, str(each.papers), *figures])
        for pair in each.pairs if pairs else ():
            figures = map(_figure, (pair.kappa, pair.exact_match, pair.f1, pair.jaccard))
            table.append([f"  {' and '.join(pair.coders)}", str(pair.papers), "", *figures])
    if found.fields:
        say(f"Coders: {', '.join(found.coders)}")
        say("\n".join(table_lines(table, figures_right=True)))
    else:
        say("No field has been settled by two coders yet; `tagwright second-coder` writes a workbook for one.")
    for conflict in found.conflicts:
        say(f"\n{conflict.key}  {conflict.title}\n  {conflict.field}")
        for position in conflict.positions:
            say(f"    {position.coder}: {_held(position)}")
    if found.conflicts:
        say(f"\n{counted(len(found.conflicts), 'conflict')}. `tagwright consensus PAPER FIELD LABEL...` records one.")


@click.command()
@click.argument("paper")
@click.argument("field_name", metavar="FIELD")
@click.argument("labels", nargs=-1)
@click.option("--side-with", metavar="CODER", help="Take this coder's value, or with `lead` that of the tags.")
@review_option
@json_option
def consensus(
    paper: str, field_name: str, labels: Sequence[str], side_with: str | None, review_name: str | None, as_json: bool
) -> None:
    """Record the agreed LABELS, or "(none)", for one FIELD of a PAPER (its key, or words from its title)."""
    from tagwright.coders.agreement import present_values
    from tagwright.coders.opinions import record_consensus
    from tagwright.store import reviews
    from tagwright.store.states import load
    from tagwright.sync import run
    from tagwright_core.engines.base import Judgement

    if bool(labels) == bool(side_with):
        raise TagwrightError("Give either the agreed labels or --side-with.")
    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    if (field := review.scheme.field(field_name)) is None:
        raise TagwrightError(f"The scheme has no field '{field_name}'.")
    run.exchange(workspace, review.id, run.Report(review.name), write=False)
    found = _paper(workspace, review, paper)
    agreed = Judgement(yes=frozenset(labels))
    if side_with:
        state = load(workspace.db, review, found.id)
        held = {"lead": state.judgement(field)} | present_values(state, field)
        whole = {fold(coder).strip("()"): value for coder, value in held.items() if value.settled}
        if fold(side_with).strip("()") not in whole:
            others = f"; there is one from: {', '.join(whole)}" if whole else ""
            raise TagwrightError(f"'{side_with}' has no whole value for '{field.name}' on this paper{others}.")
        agreed = whole[fold(side_with).strip("()")]
    nothing = not (agreed.yes or agreed.rows)
    changed = record_consensus(workspace.db, review, found.id, field, sorted(agreed.yes), agreed.rows, nothing)
    run.exchange(workspace, review.id, run.Report(review.name))
    if as_json:
        print_json({"key": found.key, "field": field.name, "changed": changed})
    else:
        say(f"{'Recorded' if changed else 'That already was'} the consensus on “{field.name}” for {found.title}.")


def _paper(workspace: "Workspace", review: "Review", wanted: str) -> "PaperRecord":
    from tagwright.store import papers

    return named_paper([paper for paper in papers.of_review(workspace.db, review.id) if paper.present], wanted)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _held(position: "Position") -> str:
    def text(cell: str | list[str]) -> str:
        return cell if isinstance(cell, str) else ", ".join(cell)

    rows = [f"[{' | '.join(text(cell) for cell in row.values() if cell)}]" for row in position.rows]
    parts = [*position.labels, *(f"not {name}" for name in position.rejected), *rows]
    return ("; ".join(parts) or "(none)") + ("" if position.whole else " (not settled)")


COMMANDS = [agreement, blind, consensus, second_coder]
