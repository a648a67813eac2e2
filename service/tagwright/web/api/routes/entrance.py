"""The way into the dashboard for those who name no review."""

from flask import current_app, request, url_for

from tagwright.web.api.router import Router
from tagwright.web.api.routes.dashboard import Link
from tagwright.web.scheduler import Service

router = Router()


@router.route("POST", "/dashboard")
def open_any_dashboard(service: Service) -> Link:
    """A link that works once, to the start page, the only review, or the list of several."""
    return Link(url=current_app.extensions["logins"].link(f"http://{request.host}", url_for("dashboard.home")))
