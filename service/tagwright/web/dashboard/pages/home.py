"""The list of reviews, and a review's Overview."""

from flask import g, redirect, url_for
from flask.typing import ResponseReturnValue

from tagwright.reviews.views.status import review_status
from tagwright.store import reviews
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, site, workspace


@site.get("/")
def home() -> ResponseReturnValue:
    every = reviews.every(workspace().db)
    if not every:
        return redirect(url_for(".start"))
    if len(every) == 1:
        return redirect(url_for(".overview", review_id=every[0].id))
    return render("home.html")


@page("/", Stage.OVERVIEW, "Overview")
def overview() -> str:
    return render("overview.html", status=review_status(workspace(), g.review))
