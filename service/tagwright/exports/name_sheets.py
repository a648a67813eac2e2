"""The tables of an export that sum up its open values."""

from collections import Counter
from collections.abc import Sequence

from tagwright.domain.field_state import FieldState
from tagwright.domain.review import Review
from tagwright.domain.statuses import MACHINES, PEOPLES
from tagwright.reviews.naming.facets import open_facets
from tagwright.reviews.naming.overview import table_of
from tagwright.reviews.naming.table import NameTable, uses_in
from tagwright.store.database import Database
from tagwright_core.kinds import join_labels
from tagwright_core.scheme import NONE_APPLIES
from tagwright_core.sheets import Cell, Sheet

_SOURCES = {"people": PEOPLES, "machine, unchecked": MACHINES}
_LEAD = ("names of", "counted from")
_HEADERS = {
    "criteria": (*_LEAD, "node", "criterion", "proposed name", "count", "original names", "without a name"),
    "names": (*_LEAD, "as written", "normalised", "why", "count"),
    "reduction": (
        *_LEAD,
        "uses",
        "names as written",
        "names normalised",
        "standard criteria",
        "reduction",
        "reduction from normalised",
    ),
}
MEANINGS = {
    "criteria": "Each standard label, with how many rows map to it and the names that those rows have.",
    "names": "Each open value as it was written, and the name that it is counted under.",
    "reduction": "How many different names there are at each step, and the share by which the last step has fewer. "
    "With standard criteria, only rows that have a name and one criterion or proposed name count.",
}


def name_sheets(db: Database, review: Review, fields: Sequence[FieldState]) -> list[Sheet]:
    """Sums up the fields of all papers. A field with nothing to standardise or normalise is left out."""
    rows: dict[str, list[Sequence[Cell]]] = {name: [] for name in _HEADERS}
    for facet in open_facets(review.scheme):
        for source, statuses in _SOURCES.items():
            values = (
                each.value for state in fields if state.field.id == facet.field.id for each in state.having(*statuses)
            )
            uses = Counter(use for value in values if value != NONE_APPLIES for use in uses_in(*facet, value))
            table = table_of(db, review, facet, uses)
            normalised = any(list(each.written) != [each.name] for each in table.names)
            if normalised or (uses and facet.column.holds == "name"):
                for name, own in _rows(table).items():
                    rows[name] += [(facet.path, source, *row) for row in own]
    widths = {"criteria": {3: 50, 6: 90}, "names": {2: 40, 3: 40}}
    return [Sheet(name, _HEADERS[name], own, widths=widths.get(name, {})) for name, own in rows.items() if own]


def _rows(table: NameTable) -> dict[str, list[Sequence[Cell]]]:
    found = table.reduction
    shares = [None if share is None else round(share, 3) for share in (found.share, found.share_of_normalised)]
    return {
        "criteria": [
            (
                each.node,
                each.label or "(not mapped)",
                each.proposal,
                each.count,
                join_labels(written for name in each.names for written in name.written),
                each.unnamed,
            )
            for each in table.criteria
        ],
        "names": [
            (written, each.name, "synonym" if written in each.synonyms else "spelling" * (written != each.name), count)
            for each in table.names
            for written, count in each.written.items()
        ],
        "reduction": [(found.uses, found.as_written, found.normalised, found.standard, *shares)],
    }
