"""The names that an open field has collected."""

from flask import g, request

from tagwright.reviews.naming.facets import Facet, open_facet, open_facets
from tagwright.reviews.naming.overview import names_in
from tagwright.reviews.naming.table import standard_column
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, papers_behind, render, workspace

_MOST_NAMES = 500


@page("/names", Stage.RESULTS, "Names", order=20, shown=lambda review: open_facets(review.scheme))
def names() -> str:
    behind, facet = papers_behind(), open_facet(g.review.scheme, request.args.get("field", ""))
    standard = standard_column(*facet)
    return render(
        "names.html",
        behind=behind,
        names=names_in(workspace().db, g.review, facet),
        by="machine" if request.args.get("by") == "machine" else "people",
        choices=[(each.path, each.name) for each in open_facets(g.review.scheme)],
        facet=facet.name,
        standard=standard and Facet(facet.field, standard).name,
        most=_MOST_NAMES,
    )
