"""Audited acceptance."""

from flask import g, request
from pydantic import ValidationError

from tagwright.reviews.auditing import running, starting
from tagwright.reviews.auditing.certificates import uncertified_text
from tagwright.reviews.auditing.wording import share
from tagwright.web.dashboard.menu import Stage
from tagwright.web.dashboard.site import page, render, workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.textfiles import explain


@page("/audit", Stage.CODE, "Audit", order=30, shown=lambda review: not review.screening)
def audit() -> str:
    try:
        wish = starting.Wish.model_validate({**request.args, "fields": [*filter(None, request.args.getlist("fields"))]})
    except ValidationError as error:
        raise TagwrightError(f"The audit cannot be planned: {explain(error.errors()[0])}.") from error
    found = running.overview(workspace(), g.review)
    under_way = found.open and found.open.state != "void"
    return render(
        "audit.html",
        found=found,
        wish=wish,
        forecast=None if under_way else starting.forecast(workspace(), g.review, wish),
        uncertified=uncertified_text(found.uncertified),
        share=share,
    )
