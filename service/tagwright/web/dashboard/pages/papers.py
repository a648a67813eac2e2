"""Checking one paper, and the table of all."""

from contextlib import suppress

from flask import g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from tagwright.errors import NotFound
from tagwright.reviews.naming.facets import facets
from tagwright.reviews.views import counts
from tagwright.reviews.views.table import Filter, paper_ids, paper_table
from tagwright.store import papers
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.pages.pdfs import PDFJS
from tagwright.web.dashboard.site import page, papers_behind, render, workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.kinds import KINDS
from tagwright_core.textfiles import explain

_KINDS = {
    name: {trait: getattr(kind, trait) for trait in ("shape", "closed", "extracted", "numeric")}
    for name, kind in KINDS.items()
}


@page("/check", Stage.CODE, "Check", order=10)
def check() -> ResponseReturnValue:
    if g.review.screening:  # pages that both kinds of review have link here
        return redirect(url_for(".screen", record=request.args.get("paper")))
    db, paper_id, paper = workspace().db, request.args.get("paper", ""), None
    if paper_id.isdecimal() and len(paper_id) < 18:
        with suppress(NotFound):
            paper = papers.get(db, int(paper_id))
    if paper_id and not (paper and paper.review_id == g.review.id):
        raise NotFound(f"The review '{g.review.name}' has no such paper.")
    listed = None if (wanted := _filter()) == Filter() else paper_ids(db, g.review, wanted)
    return render("check.html", paper=paper, listed=listed, kinds=_KINDS, has_viewer=PDFJS.is_dir())


@page("/papers", Stage.CODE, "Papers", order=20)
def table() -> str:
    wanted, behind, db = _filter(), papers_behind(), workspace().db
    return render(
        "papers.html",
        behind=behind,
        wanted=wanted,
        table=paper_table(db, g.review.id, wanted),
        choices=[(facet, counts.label_names(db, g.review, facet)) for facet in facets(g.review.scheme).values()],
    )


def _filter() -> Filter:
    try:
        labels = list(filter(None, request.args.getlist("label")))
        return Filter.model_validate({**request.args.to_dict(), "label": labels})
    except ValidationError as error:
        raise TagwrightError(f"The filter is not valid: {explain(error.errors()[0])}.") from error
