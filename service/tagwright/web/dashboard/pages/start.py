"""Beginning a review."""

from tagwright.web.dashboard.site import render, site


@site.get("/start")
def start() -> str:
    return render("home.html")
