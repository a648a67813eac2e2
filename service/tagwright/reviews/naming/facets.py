"""What papers can be counted by."""

from collections.abc import Callable
from typing import NamedTuple

from tagwright.domain.review import Review
from tagwright.errors import NotFound
from tagwright.store import synonyms
from tagwright.store.database import Database
from tagwright_core.names import fold
from tagwright_core.scheme import Field, Scheme
from tagwright_core.synonyms import Synonyms


class Facet(NamedTuple):
    field: Field
    column: Field  # the field itself, unless it holds records

    @property
    def name(self) -> str:
        return f"{self.field.name} › {self.column.name}" if self.field.fields else self.field.name

    @property
    def path(self) -> str:
        """Its name as commands take it."""
        return f"{self.field.name}/{self.column.name}" if self.field.fields else self.field.name

    def synonyms(self, db: Database, review: Review) -> Synonyms:
        return synonyms.vocabulary(db, review).synonyms(*self)


def facets_of(field: Field) -> list[Facet]:
    """The field, or its columns. A definition or a location is one paper's own, so those are not counted."""
    counted = [column for column in field.fields if column.holds not in ("definition", "location")]
    return [Facet(field, column) for column in counted or field.fields or [field]]


def facets(scheme: Scheme) -> dict[str, Facet]:
    """The fields, with each column standing in for a records field."""
    return {facet.name: facet for field in scheme.fields for facet in facets_of(field)}


def label_key(db: Database, review: Review, name: str) -> Callable[[str], str]:
    """What a facet's labels are counted under."""
    facet = facets(review.scheme).get(name)
    return facet.synonyms(db, review).key if facet and not facet.column.closed else fold


def open_facets(scheme: Scheme) -> list[Facet]:
    """The open fields and columns, with columns of names first."""
    found = (facet for facet in facets(scheme).values() if not (facet.column.closed or facet.column.type.numeric))
    return sorted(found, key=lambda facet: facet.column.holds != "name")


def open_facet(scheme: Scheme, name: str = "") -> Facet:
    """The one of that name or path; without a name, the first."""
    if not (choices := open_facets(scheme)):
        raise NotFound("The scheme has no open field or column, so there are no names to normalise.")
    if found := next((each for each in choices if fold(name) in ("", fold(each.name), fold(each.path))), None):
        return found
    raise NotFound(f"'{name}' is not an open field or column; there are: {', '.join(each.path for each in choices)}.")
