"""The way in, and the files that pages load."""

from pathlib import Path

from flask import current_app, make_response, render_template, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import Unauthorized
from werkzeug.utils import send_from_directory

from tagwright.web.api.guards import cookie_name
from tagwright.web.dashboard.logins import ENTRANCE
from tagwright.web.dashboard.site import site

# Windows takes these from its registry, where a script may be listed as plain text.
TYPES = {".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript", ".svg": "image/svg+xml"}


@site.get(f"{ENTRANCE}<code>")
def enter(code: str) -> ResponseReturnValue:
    logins = current_app.extensions["logins"]
    if (visit := logins.redeem(code)) is None:
        raise Unauthorized(f"This link has been used or is too old. {logins.way_in}")
    response = make_response(render_template("enter.html", visit=visit))
    response.set_cookie(cookie_name(), visit.cookie, httponly=True, samesite="Strict")
    return response


@site.get("/static/<name>")
def asset(name: str) -> ResponseReturnValue:
    folder = Path(__file__).parents[1] / "static"
    return send_from_directory(folder, name, request.environ, mimetype=TYPES.get(Path(name).suffix))
