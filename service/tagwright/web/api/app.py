"""The Flask application."""

from functools import partial

from flask import Flask, Response, jsonify, render_template, request
from werkzeug.exceptions import HTTPException

from tagwright.errors import Conflict, NotFound, StorageError
from tagwright.modules import modules_of
from tagwright.web.api.guards import refuse_foreigners, require_token_or_visit
from tagwright.web.api.router import PREFIX, describe
from tagwright.web.dashboard.logins import Logins
from tagwright.web.dashboard.site import site
from tagwright.web.scheduler import Service
from tagwright_connector.errors import ZoteroError
from tagwright_core.errors import EngineError, TagwrightError

LARGEST_REQUEST = 2 * 2**20
ROUTES = [route for module in modules_of("tagwright.web.api.routes") for route in module.router.routes]
modules_of("tagwright.web.dashboard.pages")  # each adds its pages to `site`
_STATUSES = (
    (NotFound, 404),
    (Conflict, 409),
    (ZoteroError, 502),
    (EngineError, 502),
    (StorageError, 507),
    (TagwrightError, 400),
)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
    # The browser then refuses to parse any string as markup or script, but for the address of pdf.js's worker.
    "require-trusted-types-for 'script'; trusted-types pdf-worker"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(service: Service, token: str, logins: Logins | None = None) -> Flask:
    logins = logins or Logins()
    app = Flask(__name__, static_folder=None)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.extensions.update(service=service, logins=logins)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.before_request(refuse_foreigners)
    app.before_request(partial(require_token_or_visit, token, logins))
    app.register_blueprint(site)
    for route in ROUTES:
        app.add_url_rule(
            route.flask_rule, route.handler.__name__, partial(route.answer, service), methods=[route.method]
        )
    app.add_url_rule(f"{PREFIX}/openapi.json", "openapi", lambda: jsonify(describe(ROUTES)))

    @app.errorhandler(TagwrightError)
    def refused(error: TagwrightError) -> tuple[Response | str, int]:
        return _problem(str(error)), next(status for kind, status in _STATUSES if isinstance(error, kind))

    @app.errorhandler(HTTPException)
    def not_served(error: HTTPException) -> tuple[Response | str, int]:
        return _problem(error.description or error.name), error.code or 500

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    return app


def _problem(message: str) -> Response | str:
    if request.path.startswith(PREFIX):
        return jsonify(error=message)
    return render_template("problem.html", message=message)
