"""Bringing in coding that was done before the review, or outside it."""

from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render


@page("/earlier-coding", Stage.SET_UP, "Earlier coding", order=20, shown=lambda review: not review.screening)
def earlier_coding() -> str:
    return render("earlier_coding.html")
