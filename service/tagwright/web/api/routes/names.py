"""Routes about open values and their synonyms."""

from typing import Literal

from pydantic import BaseModel, Field

from tagwright.reviews.naming.facets import open_facet
from tagwright.reviews.naming.overview import Names, names_in, require_in_use, rule
from tagwright.reviews.views import tallies
from tagwright.store import reviews
from tagwright.web.api.router import Router
from tagwright.web.scheduler import Service

router = Router()


class NamesQuery(BaseModel, extra="forbid"):
    field: str = Field("", description="An open field, or a column as `field/column`; by default the first.")


class Synonym(NamesQuery):
    name: str = Field(max_length=2000)
    other: str = Field(max_length=2000, description="What `name` is to be counted as.")
    same: bool = Field(True, description="False keeps the two apart, or parts them again.")
    in_use: list[Literal["name", "other"]] = Field([], description="Those of the two that a paper must already have.")


@router.route("GET", "/reviews/{review_id}/names")
def get_names(service: Service, review_id: int, query: NamesQuery) -> Names:
    """An open field's normalised names, the standard criteria that they map to, and possible synonyms."""
    workspace = service.workspace
    review = reviews.get(workspace.db, review_id)
    tallies.count_all(workspace.db)
    return names_in(workspace.db, review, open_facet(review.scheme, query.field))


@router.route("POST", "/reviews/{review_id}/synonyms")
def post_synonym(service: Service, review_id: int, body: Synonym) -> Names:
    """Records that two names count as one, or do not. No verdict or tag changes."""
    db = service.workspace.db
    review = reviews.get(db, review_id)
    facet = open_facet(review.scheme, body.field)
    tallies.count_all(db)
    require_in_use(db, review, facet, (getattr(body, which) for which in body.in_use))
    rule(db, review, facet, body.name, body.other, body.same)
    return get_names(service, review_id, body)
