"""Finding the column that names the papers by what it holds, where its header does not say."""

import re
from collections.abc import Callable
from itertools import islice

from tagwright.imports.layout import IDENTIFIERS, Layout
from tagwright.imports.mapping import Role

_SAMPLE = 200  # rows
_STUDY = re.compile(r"study|paper|article|author|reference|citation", re.IGNORECASE)


def find_naming_column(layout: Layout, recognise: Callable[[str], Role | None]) -> bool:
    """Gives a role to the unused column that names papers in most rows, if the known ones name fewer.

    True if the layout now has a column that names papers.
    """
    table, roles, used = layout.table, layout.roles, layout.uses()
    rows = dict(islice(table.rows.items(), _SAMPLE))

    def role_of(number: int, column: int) -> Role | None:
        cell, link = rows[number][column], table.links.get((number, column))
        if cell and "year" in roles and column not in used and _STUDY.search(table.headers[column]):
            cell = cell if recognise(cell) else f"{cell} {rows[number][roles['year']]}"
        return (recognise(cell) if cell else None) or ("url" if link and recognise(link) else None)

    known = [(role, roles[role]) for role in IDENTIFIERS[:-1] if role in roles]
    named = sum(
        any(role_of(number, at) or (row[at] and role in ("title", "authors")) for role, at in known)
        for number, row in rows.items()
    )
    coded = [column for column in used if column not in roles.values()]
    # Among the coding, such a column more likely names related papers.
    end = min(coded, default=len(table.headers)) if named else len(table.headers)
    best: tuple[Role, int] | None = None
    for column in range(end) if named < len(rows) else ():
        # Small numbers are in many columns, and agree with the names of numbered files by chance.
        if column not in used and not all(len(row[column]) < 4 or row[column].isdigit() for row in rows.values()):
            found = [role for number in rows if (role := role_of(number, column))]
            filled = sum(bool(row[column]) for row in rows.values())
            role = max(found, key=found.count, default="key")
            if len(found) > named and 2 * len(found) >= filled and not (named and role in roles):
                best, named = (role, column), len(found)
    if best:
        roles[best[0]] = best[1]
    return named > 0
