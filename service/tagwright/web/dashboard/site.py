"""What all pages share: their blueprint, the review in the address, and the frame with its menu."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from flask import Blueprint, current_app, g, render_template, request
from flask.typing import ResponseReturnValue

from tagwright.demo.keeping import DemoWorkspace
from tagwright.domain.review import Review
from tagwright.errors import NotFound, StorageError
from tagwright.reviews.views.tallies import catch_up
from tagwright.store import reviews, tallies
from tagwright.web.dashboard.filters import FILTERS
from tagwright.web.dashboard.menu import ENTRIES, Entry, Stage, menu
from tagwright.workspace import Workspace

site = Blueprint("dashboard", __name__, template_folder="templates")
for _filter in FILTERS:
    site.add_app_template_filter(_filter)

_REVIEW = f"/reviews/<int(max={2**63 - 1}):review_id>"
_COUNTED_AT_ONCE = 25  # so that a page shows what was just decided; the service counts the rest meanwhile
_View = TypeVar("_View", bound=Callable[..., ResponseReturnValue])


def page(
    path: str, stage: Stage, title: str = "", order: int = 50, shown: Callable[[Review], object] = lambda review: True
) -> Callable[[_View], _View]:
    """Serves a view at `path` under each review, which it finds in `g.review`. With a title, it is in the menu."""

    def register(view: _View) -> _View:
        endpoint = f"{site.name}.{view.__name__}"
        ENTRIES[endpoint] = Entry(endpoint, stage, title, order, shown)
        site.add_url_rule(f"{_REVIEW}{path}", view_func=view)
        return view

    return register


def render(template: str, **values: Any) -> str:
    """A template inside the frame, which has a menu where the page belongs to a review."""
    review, entry, served = g.get("review"), ENTRIES.get(request.endpoint or ""), workspace()
    return render_template(
        template,
        review=review,
        reviews=reviews.every(served.db),
        menu=menu(review) if review else {},
        current_stage=entry and entry.stage,
        demo=served if isinstance(served, DemoWorkspace) else None,
        **values,
    )


def workspace() -> Workspace:
    served: Workspace = current_app.extensions["service"].workspace
    return served


def papers_behind() -> int:
    """Counts what it can at once, and returns how many papers' latest changes the page cannot show yet."""
    with suppress(StorageError):  # the Overview says so
        catch_up(workspace().db, _COUNTED_AT_ONCE)
    return tallies.behind(workspace().db, g.review.id)


def chosen_field(parameter: str, choices: list[str], default: str) -> str:
    if (choice := request.args.get(parameter) or default) not in (*choices, default):
        raise NotFound(f"The scheme has no field '{choice}'.")
    return choice


@site.before_request
def find_review() -> None:
    if request.view_args and "review_id" in request.view_args:
        g.review = reviews.get(workspace().db, request.view_args.pop("review_id"))


@site.url_defaults
def stay_in_review(endpoint: str, values: dict[str, Any]) -> None:
    if "review" in g and current_app.url_map.is_endpoint_expecting(endpoint, "review_id"):
        values.setdefault("review_id", g.review.id)


@site.errorhandler(NotFound)
def not_found(error: NotFound) -> ResponseReturnValue:
    """The frame stays, so that there is a way on."""
    return render("not_found.html", message=str(error)), 404
