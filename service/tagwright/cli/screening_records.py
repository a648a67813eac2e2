"""The commands of `screen` that bring records in and send them on, and `exclude`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, named_paper, open_workspace, print_json, review_option, say, warn
from tagwright.cli.scheme import taxonomy_option
from tagwright.cli.screening import open_screening, screen, write_tags
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.screening import Choice, Outcome

force_option = click.option("--force", is_flag=True, help="Replace a file that exists.")


@screen.command("import")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.option("--source", default="", metavar="NAME", help="The database, instead of the one that the files name.")
@click.option("--encoding", metavar="NAME", help="For a text file that is not Unicode, such as cp1250.")
@click.option("--decisions", is_flag=True, help="Take over the decisions that Rayyan wrote in the files.")
@click.option("--decided", type=click.Choice(["include", "exclude", "defer"]), help="What was decided on all of them.")
@click.option("--undo", is_flag=True, help="Take the latest file's records out again.")
@review_option
@json_option
def import_files(
    files: tuple[Path, ...],
    source: str,
    encoding: str | None,
    decisions: bool,
    decided: "Choice | None",
    undo: bool,
    review_name: str | None,
    as_json: bool,
) -> None:
    """Add the records of FILES: RIS, PubMed, Web of Science, CSV or Excel. Without FILES, list those imported."""
    from tagwright.screening import importing

    if files and undo:
        raise TagwrightError("--undo takes back the latest file, and needs no file's name.")
    workspace, review = open_screening(review_name)
    db = workspace.db
    if undo:
        latest = max((each.id for each in importing.searches(db, review)), default=0)
        say(f"Took back {importing.take_back(db, review, latest).file}.", err=True)
    with db.transaction():
        imported = [importing.import_records(db, review, path, source, encoding, decisions, decided) for path in files]
    if as_json:
        return print_json({"files": imported, "searches": importing.searches(db, review)})
    for found in imported:
        say("\n".join(found.summary))
        for warning in found.warnings:
            warn(warning)
    for each in () if files else importing.searches(db, review):
        say(f"{each.at.astimezone():%Y-%m-%d}  {each.file}: {each.added:,} of its {each.records:,} records were new")


@screen.command("duplicates")
@click.option("--sure", is_flag=True, help="Confirm all that share a title and an identifier, citation or abstract.")
@click.option("--same", nargs=2, multiple=True, metavar="KEY KEY", help="Confirm this pair.")
@click.option("--different", nargs=2, multiple=True, metavar="KEY KEY", help="Keep both of this pair.")
@click.option("--again", is_flag=True, help="List again the pairs that were called different.")
@click.option("--top", type=click.IntRange(0), default=20, show_default=True, help="How many pairs to list.")
@review_option
@json_option
def list_duplicates(
    sure: bool,
    same: tuple[tuple[str, str], ...],
    different: tuple[tuple[str, str], ...],
    again: bool,
    top: int,
    review_name: str | None,
    as_json: bool,
) -> None:
    """List likely duplicates, or rule on them. One of each confirmed pair is set aside; nothing is deleted."""
    from tagwright.screening import duplicates
    from tagwright.store import papers

    workspace, review = open_screening(review_name)
    db = workspace.db

    def ids(keys: tuple[str, str]) -> list[int]:
        found = (papers.find(db, review.id, key.upper()) for key in keys)
        return sorted((paper.id if paper else 0 for paper in found), reverse=True)

    duplicates.find(db, review)
    with db.transaction():
        if again:
            duplicates.reconsider(db, review)
        for keys in different:
            duplicates.keep_both(db, review, *ids(keys))
        for keys in same:
            duplicates.confirm(db, review, *ids(keys))
    if removed := len(same) + (duplicates.confirm_sure(db, review) if sure else 0):
        write_tags(workspace, review)
    found = duplicates.listing(db, review, top)
    if as_json:
        return print_json({"set_aside": removed, **dict(found)})
    for pair in found.pairs:
        say(f"{pair.why}{' (sure)' if pair.sure else ''}")
        for record in (pair.earlier, pair.later):
            say(f"  {record.key}  {record.title}  [{'; '.join(filter(None, (record.byline, record.source)))}]")
    if removed:
        say(f"Set aside {counted(removed, 'duplicate')}; `tagwright exclude --undo KEY` brings one back.")
    say(f"{counted(found.likely, 'likely duplicate')} left{f'; --sure confirms {found.sure}' if found.sure else ''}.")


@screen.command("export")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option(
    "--outcome",
    type=click.Choice(["included", "excluded", "deferred", "unscreened", "duplicate"]),
    default="included",
    show_default=True,
)
@force_option
@review_option
@json_option
def export_records(file: Path, outcome: "Outcome", force: bool, review_name: str | None, as_json: bool) -> None:
    """Write the included records, or others, to FILE as RIS."""
    from tagwright.exports.ris import export_ris

    workspace, review = open_screening(review_name)
    count = export_ris(workspace.db, review, path := _target(file, ".ris", force), outcome)
    print_json({"file": path, "records": count}) if as_json else say(f"Wrote {counted(count, 'record')} to {path}.")


@screen.command("code")
@click.option("--scheme", "scheme_name", required=True, metavar="NAME_OR_FILE", help="A shipped scheme, or your own.")
@taxonomy_option
@click.option("--folder", type=click.Path(path_type=Path), help="Where the PDFs of imported records will be.")
@click.option("--name", default="", help="The coding review's name.")
@review_option
@json_option
def code(
    scheme_name: str,
    taxonomy: str | None,
    folder: Path | None,
    name: str,
    review_name: str | None,
    as_json: bool,
) -> None:
    """Start the coding review that the included records go on to, now and later."""
    from tagwright.screening.setting_up import start_coding
    from tagwright_core.scheme_files import load_scheme

    workspace, review = open_screening(review_name)
    coding = start_coding(workspace, review, load_scheme(scheme_name, taxonomy, warn), name, folder)
    if as_json:
        return print_json({"id": coding.id, "name": coding.name})
    say(f"Started '{coding.name}'. `tagwright serve` codes each included record.")
    say("For an unbiased accuracy figure, draw a blind sample before that: `tagwright blind`.")
    if folder:
        say(f"Put their PDFs in {coding.source.path}; `tagwright screen status` lists those that are missing.")


@screen.command()
@click.argument("file", required=False, type=click.Path(path_type=Path, dir_okay=False))
@click.option(
    "--box",
    "given",
    multiple=True,
    metavar="NAME=N",
    help="Keep a number that only you know: duplicates, automation or removed (before import); studies; "
    "other_identified, other_sought, other_not_retrieved or other_excluded. NAME= clears it.",
)
@click.option("--source", "sources", multiple=True, metavar="NAME=N", help="Keep what one database gave.")
@force_option
@review_option
@json_option
def prisma(
    file: Path | None,
    given: tuple[str, ...],
    sources: tuple[str, ...],
    force: bool,
    review_name: str | None,
    as_json: bool,
) -> None:
    """Show the counts of the PRISMA 2020 flow diagram, and write it to FILE as SVG."""
    from pydantic import ValidationError

    from tagwright.exports.flow_diagram import flow_diagram, flow_lines
    from tagwright.screening import flow
    from tagwright_core.files import save_atomically
    from tagwright_core.textfiles import explain

    path = file and _target(file, ".svg", force)
    workspace, review = open_screening(review_name)
    if given or sources:
        boxes = flow.boxes_of(workspace.db, review)
        numbers = _with(boxes.model_dump(), given) | {"sources": _with(boxes.sources, sources)}
        try:
            flow.set_boxes(workspace.db, review, flow.Boxes.model_validate(numbers))
        except ValidationError as error:
            raise TagwrightError(f"That cannot be kept: {explain(error.errors()[0])}.") from error
    found = flow.flow_of(workspace.db, review)
    if path:
        save_atomically(path, flow_diagram(found).encode())
    print_json(found) if as_json else say("\n".join([*flow_lines(found), *[f"Wrote {path}."] * bool(path)]))
    for warning in found.warnings:
        warn(warning)


@click.command()
@click.argument("paper", required=False)
@click.option("--reason", default="", help="Why; “not retrieved” has a box of its own in the flow diagram.")
@click.option("--undo", is_flag=True, help="Bring the paper back, with all that was decided on it.")
@review_option
@json_option
def exclude(paper: str | None, reason: str, undo: bool, review_name: str | None, as_json: bool) -> None:
    """Take a PAPER, given by key or title, out of the review. Without one, list those that are out."""
    from tagwright.reviews.actions import Action, act
    from tagwright.screening.full_texts import exclusions
    from tagwright.store import papers, reviews

    workspace = open_workspace()
    db, review = workspace.db, reviews.select_one(workspace.db, review_name)
    if paper:
        listed = [each for each in papers.of_review(db, review.id) if each.listed]
        found = named_paper([each for each in listed if each.exclusion] if undo else listed, paper)
        act(db, found.id, Action(kind="readmit" if undo else "exclude", reason=reason[:1000]))
        write_tags(workspace, review)
    out = exclusions(db, review)
    if as_json:
        print_json(out)
    elif paper:
        say(f"“{found.title}” is {'back in' if undo else 'excluded from'} '{review.name}'.")
    else:
        say("\n".join(f"{each.key}  {each.title}: {each.reason}" for each in out.papers) or "No paper is excluded.")


def _target(file: Path, suffix: str, force: bool) -> Path:
    if (path := file.expanduser()).suffix.lower() != suffix:
        raise TagwrightError(f"The file's name must end in {suffix}, unlike {path}.")
    if path.exists() and not force:
        raise TagwrightError(f"{path} exists already; choose another name, or replace it with --force.")
    return path


def _with(numbers: dict[str, int], given: tuple[str, ...]) -> dict[str, object]:
    """The numbers with each NAME=N put in, and each NAME= taken out."""
    if malformed := [each for each in given if "=" not in each]:
        raise TagwrightError(f"'{malformed[0]}' should be a name and a number, as in studies=12.")
    changed = {name.strip(): count.strip() for name, _, count in (each.rpartition("=") for each in given)}
    return {name: count for name, count in (numbers | changed).items() if count != ""}


COMMANDS = [exclude]
