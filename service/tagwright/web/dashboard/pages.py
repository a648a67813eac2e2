"""The pages. They only show; whatever changes something goes through the API."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from flask import Blueprint, current_app, g, make_response, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from pydantic import ValidationError
from werkzeug.exceptions import Unauthorized
from werkzeug.utils import send_from_directory

from tagwright.coders.agreement import review_agreement
from tagwright.coders.resolved import resolved_conflicts
from tagwright.errors import NotFound, StorageError
from tagwright.language_models.connecting import OFFERS, example_url
from tagwright.language_models.overview import llm_status
from tagwright.language_models.second_look import second_look as contradicted
from tagwright.retraining import versions
from tagwright.reviews.naming.facets import Facet, facets, open_facet, open_facets
from tagwright.reviews.naming.overview import names_in
from tagwright.reviews.naming.table import standard_column
from tagwright.reviews.views import counts
from tagwright.reviews.views.curve import SMALLEST_GROUP, learning_curve
from tagwright.reviews.views.numbers import number_summary
from tagwright.reviews.views.status import review_status
from tagwright.reviews.views.table import Filter, paper_ids, paper_table
from tagwright.reviews.views.tallies import catch_up
from tagwright.store import papers, reviews, tallies
from tagwright.web.api.guards import cookie_name
from tagwright.web.dashboard.logins import ENTRANCE
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.engines.llm.spending import dollars
from tagwright_core.errors import TagwrightError
from tagwright_core.kinds import KINDS
from tagwright_core.textfiles import explain

pages = Blueprint("dashboard", __name__, template_folder="templates")
_REVIEW = f"/reviews/<int(max={2**63 - 1}):review_id>"
_COUNTED_AT_ONCE = 25  # so that a page shows what was just decided; the service counts the rest meanwhile
_MOST_NAMES = 500
# Windows takes these from its registry, where a script may be listed as plain text.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
pages.add_app_template_filter(counted)
pages.add_app_template_filter(dollars)


def _workspace() -> Workspace:
    workspace: Workspace = current_app.extensions["service"].workspace
    return workspace


@pages.before_request
def find_review() -> None:
    if request.view_args and "review_id" in request.view_args:
        g.review = reviews.get(_workspace().db, request.view_args.pop("review_id"))


@pages.url_defaults
def stay_in_review(endpoint: str, values: dict[str, Any]) -> None:
    if "review" in g and current_app.url_map.is_endpoint_expecting(endpoint, "review_id"):
        values.setdefault("review_id", g.review.id)


@pages.app_template_filter()
def when(time: float | None) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M") if time else "never"


@pages.app_template_filter()
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


@pages.app_template_filter()
def with_code(message: str) -> Markup:
    """A message with its `commands` set as code."""
    parts = message.split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


@pages.app_template_filter()
def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


@pages.app_template_filter()
def number(value: float) -> str:
    return f"{value:,.12g}"


def _page(template: str, **values: Any) -> str:
    every, has_names = reviews.every(_workspace().db), bool(open_facets(g.review.scheme))
    return render_template(template, review=g.review, reviews=every, has_names=has_names, **values)


def _catch_up() -> int:
    """Returns how many papers' latest changes the page cannot show yet."""
    with suppress(StorageError):  # the Overview says so
        catch_up(_workspace().db, _COUNTED_AT_ONCE)
    return tallies.behind(_workspace().db, g.review.id)


def _chosen(name: str, choices: list[str], default: str) -> str:
    if (choice := request.args.get(name) or default) not in (*choices, default):
        raise NotFound(f"The scheme has no field '{choice}'.")
    return choice


def _filter() -> Filter:
    try:
        labels = list(filter(None, request.args.getlist("label")))
        return Filter.model_validate({**request.args.to_dict(), "label": labels})
    except ValidationError as error:
        raise TagwrightError(f"The filter is not valid: {explain(error.errors()[0])}.") from error


@pages.errorhandler(NotFound)
def not_found(error: NotFound) -> ResponseReturnValue:
    """Inside a review the menu stays, so that there is a way on."""
    if "review" not in g:
        return render_template("problem.html", message=str(error)), 404
    return _page("not_found.html", message=str(error)), 404


@pages.get(f"{ENTRANCE}<code>")
def enter(code: str) -> ResponseReturnValue:
    if (visit := current_app.extensions["logins"].redeem(code)) is None:
        raise Unauthorized("This link has been used or is too old. Run `tagwright dashboard` for a new one.")
    response = make_response(render_template("enter.html", visit=visit))
    response.set_cookie(cookie_name(), visit.cookie, httponly=True, samesite="Strict")
    return response


@pages.get("/static/<name>")
def asset(name: str) -> ResponseReturnValue:
    folder = Path(__file__).with_name("static")
    return send_from_directory(folder, name, request.environ, mimetype=_TYPES.get(Path(name).suffix))


@pages.get("/")
def home() -> ResponseReturnValue:
    every = reviews.every(_workspace().db)
    if len(every) == 1:
        return redirect(url_for(".overview", review_id=every[0].id))
    return render_template("home.html", reviews=every)


@pages.get(f"{_REVIEW}/")
def overview() -> str:
    return _page("overview.html", status=review_status(_workspace(), g.review))


@pages.get(f"{_REVIEW}/check")
def check() -> str:
    db, paper_id, paper = _workspace().db, request.args.get("paper", ""), None
    if paper_id.isdecimal() and len(paper_id) < 18:
        with suppress(NotFound):
            paper = papers.get(db, int(paper_id))
    if paper_id and not (paper and paper.review_id == g.review.id):
        raise NotFound(f"The review '{g.review.name}' has no such paper.")
    listed = None if (wanted := _filter()) == Filter() else paper_ids(db, g.review, wanted)
    return _page("check.html", paper=paper, listed=listed)


@pages.get(f"{_REVIEW}/papers")
def table() -> str:
    wanted, behind, db = _filter(), _catch_up(), _workspace().db
    return _page(
        "papers.html",
        behind=behind,
        wanted=wanted,
        table=paper_table(db, g.review.id, wanted),
        choices=[(facet, counts.label_names(db, g.review, facet)) for facet in facets(g.review.scheme).values()],
    )


@pages.get(f"{_REVIEW}/labels")
def labels() -> str:
    behind, db, every = _catch_up(), _workspace().db, facets(g.review.scheme).values()
    return _page(
        "labels.html",
        behind=behind,
        distributions=[counts.recurring(db, g.review, each.name) for each in every if not each.column.type.numeric],
        texts=[each.name for each in every if each.column.type.extracted],
        numbers=[number_summary(db, g.review, each) for each in every if each.column.type.numeric],
        awaiting=counts.awaiting_lead(db, g.review),
    )


@pages.get(f"{_REVIEW}/names")
def names() -> str:
    behind, facet = _catch_up(), open_facet(g.review.scheme, request.args.get("field", ""))
    standard = standard_column(*facet)
    return _page(
        "names.html",
        behind=behind,
        names=names_in(_workspace().db, g.review, facet),
        by="machine" if request.args.get("by") == "machine" else "people",
        choices=[(each.path, each.name) for each in open_facets(g.review.scheme)],
        facet=facet.name,
        standard=standard and Facet(facet.field, standard).name,
        most=_MOST_NAMES,
    )


@pages.get(f"{_REVIEW}/map")
def evidence_map() -> str:
    behind, choices = _catch_up(), counts.crossable(g.review)
    if not choices:
        return _page("map.html", table=None)
    rows, columns = _chosen("rows", choices, choices[0]), _chosen("columns", choices, choices[:2][-1])
    crossed = counts.cross_table(_workspace().db, g.review, rows, columns)
    return _page("map.html", behind=behind, facets=choices, table=crossed)


@pages.get(f"{_REVIEW}/learning")
def learning() -> str:
    behind, fields = _catch_up(), [field.name for field in g.review.scheme.fields]
    field = _chosen("field", fields, "")
    curve = learning_curve(_workspace().db, g.review.id, field or None)
    return _page("learning.html", behind=behind, fields=fields, field=field, curve=curve, smallest=SMALLEST_GROUP)


@pages.get(f"{_REVIEW}/coders")
def coders() -> str:
    db = _workspace().db
    agreement = review_agreement(db, g.review)
    resolved = resolved_conflicts(db, g.review) if agreement.resolved else []
    return _page("coders.html", agreement=agreement, resolved=resolved, kinds=KINDS)


@pages.get(f"{_REVIEW}/models")
def models() -> str:
    workspace = _workspace()
    return _page(
        "models.html",
        models=versions.overview(workspace, g.review),
        llm=llm_status(workspace.db, workspace.config, workspace.engines.language.log),
        offers={name: (offer, example_url(name)) for name, offer in OFFERS.items()},
    )


@pages.get(f"{_REVIEW}/second-look")
def second_look() -> str:
    return _page("second_look.html", found=contradicted(_workspace(), g.review))
