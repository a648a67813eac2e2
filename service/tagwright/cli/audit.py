"""`audit`."""

from typing import TYPE_CHECKING

import click

from tagwright.cli.common import go_ahead, json_option, open_workspace, print_json, review_option, say, warn, yes_option
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.reviews.auditing.running import Audits, OpenAudit
    from tagwright.reviews.auditing.starting import Forecast
    from tagwright.workspace import Workspace

_MOST_LISTED = 15


def _share(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    """Reads 90%, 90 and 0.9 alike."""
    if text is None:
        return None
    try:
        number = float(text.strip().removesuffix("%").replace(",", "."))
    except ValueError:
        number = 0
    if not 0.5 <= (share := round(number / 100, 9) if number > 1 or "%" in text else number) <= 0.999:
        raise click.BadParameter(f"'{text}' is not a share from 50% to 99.9%.")
    return share


@click.command()
@click.option("--precision", callback=_share, metavar="90%", help="Begin an audit: the least share to be right.")
@click.option("--confidence", callback=_share, metavar="95%", help="How sure the bound is to be; 95% if not given.")
@click.option("--field", "fields", multiple=True, metavar="NAME", help="Audit only this field; may be repeated.")
@click.option("--accept", is_flag=True, help="Accept, as unchecked, the suggestions that the bound covers.")
@click.option("--cancel", is_flag=True, help="End the audit without accepting anything.")
@click.option(
    "--take-back", is_flag=False, flag_value=0, type=click.IntRange(0), metavar="[N]",
    help="Make suggestions again of what audits accepted, or audit N alone.",
)  # fmt: skip
@review_option
@yes_option
@json_option
def audit(
    precision: float | None,
    confidence: float | None,
    fields: tuple[str, ...],
    accept: bool,
    cancel: bool,
    take_back: int | None,
    review_name: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Check a random sample of sure suggestions, then accept the others with a stated precision.

    Without options, it says how the audit stands, or what one would save.
    """
    from tagwright.reviews.auditing import running, starting
    from tagwright.store import reviews

    asked = {"precision": precision, "confidence": confidence, "fields": fields}
    asked = {name: value for name, value in asked.items() if value}
    if bool(asked) + accept + cancel + (take_back is not None) > 1:
        raise TagwrightError("Do one thing at a time: begin an audit, --accept, --cancel or --take-back.")
    workspace = open_workspace()
    review, wish = reviews.select_one(workspace.db, review_name), starting.Wish.model_validate(asked)
    _exchange(workspace, review)
    found, done = running.overview(workspace, review), ""
    if asked:
        if not _under_way(found) and (expected := starting.forecast(workspace, review, wish)).worthwhile:
            go_ahead(f"{expected.message} Draw the sample?", yes)
        starting.start(workspace, review, wish)
    elif accept:
        if offer := found.open and found.open.offer:
            go_ahead(f"{found.open.message} Accept {offer.left} suggestions unchecked?", yes)
        accepted = running.accept(workspace, review, offer.left if offer else None)
        done = f"Accepted {counted(accepted, 'suggestion')}, marked as unchecked; --take-back undoes it."
    elif cancel:
        running.cancel(workspace.db, review)
        done = "The audit is cancelled. What you checked stays checked."
    elif take_back is not None:
        go_ahead("Take back what was accepted? Accepting it again takes a new audit.", yes)
        done = f"Took back {counted(running.take_back(workspace.db, review, take_back or None), 'label')}."
    if accept or take_back is not None:
        _exchange(workspace, review)
    found = running.overview(workspace, review) if asked or done else found
    forecast = None if done or _under_way(found) else starting.forecast(workspace, review, wish)
    if as_json:
        print_json({**dict(found), "forecast": forecast})
    else:
        say("\n\n".join(filter(None, [done, *_paragraphs(found, forecast)])))


def _under_way(found: "Audits") -> bool:
    return found.open is not None and found.open.state != "void"


def _exchange(workspace: "Workspace", review: "Review") -> None:
    """Takes in answers that were given by tags, and writes what was accepted."""
    from tagwright.sync import run

    try:
        run.exchange(workspace, review.id, run.Report(review.name))
    except TagwrightError as error:
        warn(f"{error} Tags are read and written at the next pass.")


def _paragraphs(found: "Audits", forecast: "Forecast | None") -> list[str]:
    from tagwright.reviews.auditing.certificates import uncertified_text

    paragraphs = [f"Audit {each.audit}: {each.text}" for each in found.certificates]
    paragraphs.append(uncertified_text(found.uncertified))
    if found.open:
        paragraphs.append("\n".join(_lines(found.open)))
    if forecast:
        paragraphs.append(forecast.message + " `tagwright audit --precision 90%` begins it." * forecast.worthwhile)
    return paragraphs


def _lines(under_way: "OpenAudit") -> list[str]:
    lines = [f"Audit {under_way.id}: {under_way.message}"]
    if under_way.offer:
        lines.append(f"`tagwright audit --accept` accepts those {under_way.offer.left}.")
    elif under_way.state == "failed":
        lines.append("`tagwright audit --cancel` ends it.")
    if due := under_way.due:
        lines.append("Accept or reject these, by their tags or under Code > Audit in `tagwright dashboard`:")
        lines += [f"  {each.key}  {each.field}: {each.label}  ({each.title})" for each in due[:_MOST_LISTED]]
        lines += [f"  and {len(due) - _MOST_LISTED} more"] * (len(due) > _MOST_LISTED)
    return lines


COMMANDS = [audit]
