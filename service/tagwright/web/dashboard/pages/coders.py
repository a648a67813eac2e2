"""Agreement between coders, and their conflicts."""

from flask import g

from tagwright.coders.agreement import review_agreement
from tagwright.coders.resolved import resolved_conflicts
from tagwright.store import opinions
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace
from tagwright_core.kinds import KINDS


@page("/coders", Stage.CODE, "Coders", order=40)
def coders() -> str:
    db = workspace().db
    agreement = review_agreement(db, g.review)
    resolved = resolved_conflicts(db, g.review) if agreement.resolved else []
    return render(
        "coders.html",
        agreement=agreement,
        resolved=resolved,
        kinds=KINDS,
        workbooks=opinions.workbooks(db, g.review.id),
    )
