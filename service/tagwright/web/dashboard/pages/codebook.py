"""The codebook's editor, and its earlier changes."""

from flask import g

from tagwright.store import changes
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace


@page("/codebook", Stage.SET_UP, "Codebook", order=10, shown=lambda review: not review.screening)
def codebook() -> str:
    return render("codebook.html", changes=changes.of_review(workspace().db, g.review.id)[::-1])
