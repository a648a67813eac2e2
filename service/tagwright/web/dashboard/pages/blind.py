"""The blind sample."""

from flask import g

from tagwright.coders.blind import WITHDRAWAL, blind_sample
from tagwright.sync.blind import not_begun, unseen
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace


@page("/blind", Stage.SET_UP, "Blind sample", order=30, shown=lambda review: not review.screening)
def blind() -> str:
    db = workspace().db
    return render(
        "blind.html",
        sample=blind_sample(db, g.review),
        unseen=len(unseen(db, g.review)),
        not_begun=len(not_begun(db, g.review)),
        withdrawal=WITHDRAWAL,
    )
