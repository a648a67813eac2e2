"""`scheme names` and `scheme synonym`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say
from tagwright.cli.scheme import scheme
from tagwright.wording import counted

if TYPE_CHECKING:
    from tagwright.reviews.naming.table import NameTable

_field_option = click.option(
    "--field", default="", metavar="NAME", help='An open field, or a column as "field/column"; by default the first.'
)


@scheme.command()
@_field_option
@review_option
@json_option
def names(field: str, review_name: str | None, as_json: bool) -> None:
    """Show an open field's names, the standard criteria that they map to, and possible synonyms."""
    from tagwright.reviews.naming.facets import open_facet
    from tagwright.reviews.naming.overview import names_in
    from tagwright.reviews.views import tallies
    from tagwright.store import reviews

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    facet = open_facet(review.scheme, field)
    tallies.count_all(workspace.db)
    found = names_in(workspace.db, review, facet)
    if as_json:
        return print_json(found)
    for source, table in (("from people", found.people), ("from a machine, unchecked", found.machine)):
        say(f"{found.field}, {source}:")
        say("\n".join(_lines(table)) or "  nothing yet")
    if found.candidates:
        say("Possible synonyms; `tagwright scheme synonym NAME OTHER` confirms one:")
        say("\n".join(f"  “{name}” and “{other}”" for name, other in found.candidates))


@scheme.command()
@click.argument("name")
@click.argument("other")
@click.option("--apart", is_flag=True, help="They are not synonyms: part them, and do not offer them again.")
@_field_option
@review_option
def synonym(name: str, other: str, apart: bool, field: str, review_name: str | None) -> None:
    """Count NAME as OTHER in tables. Tags and rows stay as they were written."""
    from tagwright.reviews.naming.facets import open_facet
    from tagwright.reviews.naming.overview import require_in_use, rule
    from tagwright.reviews.views.tallies import count_all
    from tagwright.store import reviews
    from tagwright_core.errors import TagwrightError

    workspace = open_workspace()
    review = reviews.select_one(workspace.db, review_name)
    facet = open_facet(review.scheme, field)
    count_all(workspace.db)
    try:
        require_in_use(workspace.db, review, facet, [name])
    except TagwrightError as unused:
        say(str(unused))  # only a warning: a script may list synonyms before the papers come
    rule(workspace.db, review, facet, name, other, same=not apart)
    outcome = f"apart from “{other}”" if apart else f"as “{facet.synonyms(workspace.db, review).preferred(name)}”"
    say(f"In {facet.path}, “{name}” now counts {outcome}.")


def _lines(table: "NameTable") -> Iterator[str]:
    for criterion in table.criteria:
        written = [each for name in criterion.names for each in name.written] + ["(no name)"] * bool(criterion.unnamed)
        label = [criterion.node, criterion.label or "(not mapped)", criterion.proposal and f"({criterion.proposal})"]
        yield f"{criterion.count:>6}  {' '.join(filter(None, label))}: {'; '.join(written)}"
    for name in () if table.criteria else table.names:
        others = "; ".join(each for each in name.written if each != name.name)
        yield f"{name.count:>6}  {name.name}{others and ': '}{others}"
    if (found := table.reduction).share is not None:
        standard = "" if found.standard is None else f", {found.standard} standard"
        steps = f"{counted(found.as_written, 'name')} as written, {found.normalised} normalised{standard}"
        yield f"  {steps}: a reduction of {found.share:.1%}."
