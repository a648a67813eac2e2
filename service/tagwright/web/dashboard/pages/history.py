"""The history of one paper."""

from flask import g, request

from tagwright.errors import NotFound
from tagwright.reviews.views.history import paper_history
from tagwright.store import papers
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace


@page("/history", Stage.CODE)
def history() -> str:
    if "paper" not in request.args:
        return render("history.html", paper=None)
    db, paper_id = workspace().db, request.args.get("paper", 0, type=int)
    paper = papers.get(db, paper_id if 0 < paper_id < 2**63 else 0)
    if paper.review_id != g.review.id:
        raise NotFound(f"The review '{g.review.name}' has no such paper.")
    return render("history.html", paper=paper, events=paper_history(db, g.review, paper.id))
