"""`scheme`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, say, warn
from tagwright.wording import counted
from tagwright_core.errors import SchemeError

if TYPE_CHECKING:
    from tagwright_core.scheme import Scheme

taxonomy_option = click.option(
    "--taxonomy", metavar="PATH_OR_URL", help="The tree of labels, for a scheme that takes one."
)


@click.group()
def scheme() -> None:
    """List, show, draft and check schemes."""


@scheme.command("list")
@json_option
def list_schemes(as_json: bool) -> None:
    """List the schemes that ship with Tagwright."""
    from tagwright_core.scheme_files import load_scheme, shipped_schemes

    described = {name: load_scheme(path).description for name, path in shipped_schemes().items()}
    if as_json:
        print_json({"schemes": [{"name": name, "description": text} for name, text in described.items()]})
        return
    for name, description in described.items():
        say(f"{name:<12}{description}")


@scheme.command()
@click.argument("name")
def show(name: str) -> None:
    """Print a shipped scheme's file, to start your own from."""
    from tagwright_core.scheme_files import shipped_schemes

    if name not in (shipped := shipped_schemes()):
        raise SchemeError(f"No scheme named '{name}' ships with Tagwright; there are: {', '.join(shipped)}.")
    say(shipped[name].read_text(encoding="utf-8").rstrip())


@scheme.command()
@click.argument("file")
@taxonomy_option
@json_option
def check(file: str, taxonomy: str | None, as_json: bool) -> None:
    """Check a scheme FILE, and show its fields and labels as Tagwright reads them."""
    from tagwright_connector.tags import TagConvention
    from tagwright_core.scheme import Field
    from tagwright_core.scheme_files import load_scheme

    def outline(fields: tuple[Field, ...]) -> dict[str, object]:
        return {
            field.name: {
                "kind": field.kind,
                "labels": [label.name for label in field.labels],
                **({"fields": outline(field.fields)} if field.fields else {}),
                **{key: getattr(field, key) for key in ("unit", "integer", "applies_when") if getattr(field, key)},
                **({"tree": field.tree} if field.tree else {}),
            }
            for field in fields
        }

    def describe(fields: tuple[Field, ...], indent: str) -> None:
        for field in fields:
            listed = "; ".join(label.name for label in field.labels if not label.node)
            when = f"applies when {field.applies_when}" if field.applies_when else ""
            about = filter(None, (field.kind, "integer" * field.integer, field.unit, "verbatim" * field.verbatim, when))
            say(f"{indent}{field.name} ({', '.join(about)}){listed and ': '}{listed}")
            names = {label.node: f"{label.node} {label.name}" for label in field.labels}
            for node in field.tree:
                say(f"{indent}{'  ' * len(field.paths[node.id])}{names.get(node.id, f'{node.name}:')}")
            describe(field.fields, f"{indent}  ")

    checked = load_scheme(file, taxonomy, warn)
    TagConvention(checked, checked.name).check_lengths()
    if as_json:
        print_json({"fields": outline(checked.fields)})
        return
    say(f"The scheme '{checked.name}' is valid.")
    describe(checked.fields, "  ")
    if bare := sum(not label.definition for field in checked.fields for label in field.labels):
        say(f"Labels without a definition: {bare}. Suggestions are better with one.")


@scheme.command()
@click.argument("out", type=click.Path(path_type=Path, dir_okay=False), default="codebook.xlsx")
@click.option("--from", "source", metavar="NAME_OR_FILE", help="Start from this scheme instead of an example.")
@taxonomy_option
def template(out: Path, source: str | None, taxonomy: str | None) -> None:
    """Write a codebook to fill in, as OUT (.xlsx, .csv, .tsv or .toml)."""
    from tagwright.imports.drafting import example_scheme
    from tagwright_core.scheme_files import load_scheme

    if taxonomy and not source:
        raise SchemeError("--taxonomy goes with --from.")
    _write_codebook(out, load_scheme(source, taxonomy, warn) if source else example_scheme(out.stem))
    say(f"Wrote {out}. Edit it, then run `tagwright scheme check {out}`.")


@scheme.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("--sheet", metavar="NAME", help="The sheet of the workbook.")
@click.option(
    "--coder-column", metavar="HEADER", help="The column that names the coder, if its header does not say so."
)
@click.option("--collection", metavar="NAME", help="Draft from the tags in this Zotero collection instead.")
@click.option("--library", metavar="NAME", help="A group's name or number; by default your own library.")
@click.option("--out", type=click.Path(path_type=Path, dir_okay=False), default="codebook.xlsx", show_default=True)
@json_option
def draft(
    file: Path | None,
    sheet: str | None,
    coder_column: str | None,
    collection: str | None,
    library: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """Draft a codebook from a FILE of coded papers, or from a collection's tags."""
    from tagwright.imports.drafting import draft_from_sheet, draft_from_tags

    if bool(file) == bool(collection):
        raise SchemeError("Give either a sheet of coded papers or --collection.")
    if file:
        drafted = draft_from_sheet(file, sheet, coder_column)
    else:
        drafted = draft_from_tags(out.stem, _tags_in(collection, library))
    _write_codebook(out, drafted)
    if as_json:
        print_json({"file": out, "fields": {field.name: field.kind for field in drafted.fields}})
    else:
        say(f"Drafted {counted(len(drafted.fields), 'field')} in {out}.")
        say(f"Delete what you do not need and add definitions, then run `tagwright scheme check {out}`.")


def _tags_in(collection: str | None, library: str | None) -> list[frozenset[str]]:
    from tagwright.cli import setup
    from tagwright.domain.review import Review
    from tagwright.imports.drafting import example_scheme

    workspace = open_workspace()
    source = setup._choose_collection(workspace, workspace.config.zotero, library, collection, True)
    unsaved = Review(0, "draft", source, example_scheme("draft"), "", workspace.config.marks)
    return [item.tags for item in workspace.source(unsaved).snapshot().items.values()]


def _write_codebook(out: Path, scheme: "Scheme") -> None:
    from tagwright.reviews.codebooks import write_scheme

    if out.exists():
        raise SchemeError(f"{out} exists already; choose another name, or move it away.")
    write_scheme(out, scheme)


COMMANDS = [scheme]
