"""The list of reviews, and a review's Overview."""

from flask import g, redirect, url_for
from flask.typing import ResponseReturnValue

from tagwright.reviews import manage
from tagwright.reviews.views.status import review_status
from tagwright.screening.advice import Screened
from tagwright.store import reviews
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, site, workspace

# Problems are worded for the command line. Here are the words for the page, and the control that does the same.
_REMEDIES = {
    "run `tagwright takeover`": ("take over", "takeover"),
    "run `tagwright relocate`": ("say where it is now", "folder"),
    "Run `tagwright connect`": ("Ask Zotero for one,", "key"),
    "`tagwright connect` lets": ("a key lets", "key"),
    "`tagwright addon` writes it out": ("download it here, and install it from Zotero's Tools, Plugins", "addon"),
    "`tagwright addon` writes this one": ("download this one, and install it from Zotero's Tools, Plugins", "addon"),
    ", or with `tagwright llm cap`": ("", "models"),
    "run `tagwright llm connect`": ("connect the model again", "models"),
    "with `tagwright llm connect`": ("on the Models page", "models"),
}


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
    status = review_status(workspace(), g.review)
    screened = Screened(workspace().db, g.review.id) if g.review.screening else None
    problems = [_with_remedy(each) for each in status.problems]
    return render("overview.html", status=status, problems=problems, screened=screened)


@page("/adoption", Stage.OVERVIEW)
def adoption() -> str:
    return render("adoption.html", found=manage.adoptable(workspace().db, g.review))


@page("/folder", Stage.OVERVIEW)
def folder() -> str:
    return render("folder.html")


def _with_remedy(problem: str) -> tuple[str, set[str]]:
    """The problem in the page's words, and the controls that stand in for the commands that it names."""
    controls = set()
    for command, (words, control) in _REMEDIES.items():
        if command in problem:
            problem = problem.replace(command, words)
            controls.add(control)
    return problem, controls
