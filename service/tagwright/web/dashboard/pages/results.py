"""What the review has found so far, and how well the suggestions agree with people."""

from flask import g

from tagwright.reviews.naming.facets import facets
from tagwright.reviews.views import counts
from tagwright.reviews.views.curve import SMALLEST_GROUP, learning_curve
from tagwright.reviews.views.numbers import number_summary
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import chosen_field, page, papers_behind, render, workspace


@page("/labels", Stage.RESULTS, "Labels", order=10)
def labels() -> str:
    behind, db, every = papers_behind(), workspace().db, facets(g.review.scheme).values()
    return render(
        "labels.html",
        behind=behind,
        distributions=[counts.recurring(db, g.review, each.name) for each in every if not each.column.type.numeric],
        texts=[each.name for each in every if each.column.type.extracted],
        numbers=[number_summary(db, g.review, each) for each in every if each.column.type.numeric],
        awaiting=counts.awaiting_lead(db, g.review),
    )


@page("/map", Stage.RESULTS, "Evidence map", order=30)
def evidence_map() -> str:
    behind, choices = papers_behind(), counts.crossable(g.review)
    if not choices:
        return render("map.html", table=None)
    rows, columns = chosen_field("rows", choices, choices[0]), chosen_field("columns", choices, choices[:2][-1])
    crossed = counts.cross_table(workspace().db, g.review, rows, columns)
    return render("map.html", behind=behind, facets=choices, table=crossed)


@page("/learning", Stage.RESULTS, "Learning", order=40)
def learning() -> str:
    behind, fields = papers_behind(), [field.name for field in g.review.scheme.fields]
    field = chosen_field("field", fields, "")
    curve = learning_curve(workspace().db, g.review.id, field or None)
    return render("learning.html", behind=behind, fields=fields, field=field, curve=curve, smallest=SMALLEST_GROUP)
