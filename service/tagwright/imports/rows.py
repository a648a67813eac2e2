"""Whose row each row is: its paper and its coder."""

from collections.abc import Iterator
from typing import NamedTuple

from tagwright.imports.identities import Identity, link_in
from tagwright.imports.layout import IDENTIFIERS, Layout
from tagwright.imports.mapping import Role
from tagwright_core.identifiers.dois import doi_in
from tagwright_core.names import tidy

_LINKED: tuple[Role, ...] = ("url", "doi", "title", "key")


class Entry(NamedTuple):
    row: int
    paper: Identity | None  # None if the row names none, and continues no other
    coder: str


def entries(layout: Layout, spans_rows: bool) -> Iterator[Entry]:
    """People fill in a paper's details, and their own name, on its first row only; later rows get them from there."""
    by_id: dict[str, Identity] = {}
    previous = Entry(-1, None, "")
    for number, row in layout.table.rows.items():
        paper = _identity(layout, number)
        if not any(paper):
            if not (spans_rows and previous.paper and previous.row == number - 1):
                yield Entry(number, None, "")
                continue
            paper = previous.paper
        if name := paper.serial or paper.key:
            earlier = by_id.get(name, paper)
            paper = by_id[name] = (
                earlier if all(own in ("", its) for own, its in zip(paper, earlier, strict=True)) else paper
            )
        coder = tidy(row[layout.roles["coder"]]) if "coder" in layout.roles else ""
        if not coder and previous.paper == paper and not layout.exported:
            coder = previous.coder
        previous = Entry(number, paper, coder)
        yield previous


def _identity(layout: Layout, number: int) -> Identity:
    row, roles = layout.table.rows[number], layout.roles
    paper = Identity(*(row[roles[role]] if role in roles else "" for role in IDENTIFIERS))
    if layout.serial is not None:
        paper = paper._replace(serial=row[layout.serial])
    # What a cell shows comes before where it leads: a copied cell keeps its old link when its text is typed over.
    if layout.table.links and not (link_in(paper.url) or doi_in(paper.url) or doi_in(paper.doi)):
        links = (layout.table.links.get((number, roles[role])) for role in _LINKED if role in roles)
        paper = paper._replace(url=next(filter(None, links), paper.url))
    return paper
