"""`scheme`."""

import click

from tagwright.cli.common import json_option, print_json, say
from tagwright_core.errors import SchemeError


@click.group()
def scheme() -> None:
    """List, show and check schemes."""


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
@json_option
def check(file: str, as_json: bool) -> None:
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
            }
            for field in fields
        }

    def describe(fields: tuple[Field, ...], indent: str) -> None:
        for field in fields:
            labels = f": {'; '.join(label.name for label in field.labels)}" if field.labels else ""
            say(f"{indent}{field.name} ({field.kind}){labels}")
            describe(field.fields, f"{indent}  ")

    checked = load_scheme(file)
    TagConvention(checked, checked.name).check_lengths()
    if as_json:
        print_json({"fields": outline(checked.fields)})
        return
    say(f"The scheme '{checked.name}' is valid.")
    describe(checked.fields, "  ")
    if bare := sum(not label.definition for field in checked.fields for label in field.labels):
        say(f"Labels without a definition: {bare}. Suggestions are better with one.")


COMMANDS = [scheme]
