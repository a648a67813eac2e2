"""What leaves a review: its tables, its methods text, and backups."""

from flask import g

from tagwright.exports.methods_report import gather, methods_text
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace


@page("/export", Stage.REPORT, "Export", order=10)
def export() -> str:
    return render("export.html")


@page("/methods", Stage.REPORT, "Methods text", order=20)
def methods() -> str:
    facts = gather(workspace().db, g.review, workspace().engines.language.log)
    return render("methods.html", text=methods_text(facts))


@page("/keeping", Stage.OVERVIEW, "Back up and pause", order=90)
def keeping() -> str:
    return render("keeping.html", home=workspace().home.folder)
