"""The names that an open field has collected."""

from flask import g, request

from tagwright.reviews.naming.facets import Facet, open_facet, open_facets
from tagwright.reviews.naming.overview import names_in
from tagwright.reviews.naming.table import standard_column
from tagwright.reviews.views.counts import papers_by_label
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, papers_behind, render, workspace

_MOST_NAMES = 500


@page("/names", Stage.RESULTS, "Names", order=20, shown=lambda review: open_facets(review.scheme))
def names() -> str:
    behind, facet = papers_behind(), open_facet(g.review.scheme, request.args.get("field", ""))
    db, by = workspace().db, "machine" if request.args.get("by") == "machine" else "people"
    standard = (column := standard_column(*facet)) and Facet(facet.field, column).name
    return render(
        "names.html",
        behind=behind,
        names=names_in(db, g.review, facet),
        by=by,
        choices=[(each.path, each.name) for each in open_facets(g.review.scheme)],
        facet=facet.name,
        standard=standard,
        has_rows=facet.field.type.has_rows,
        papers_with={each: papers_by_label(db, g.review, each, by) for each in (facet.name, standard) if each},
        most=_MOST_NAMES,
    )
