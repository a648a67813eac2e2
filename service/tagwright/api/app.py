"""The Flask application."""

from functools import partial

from flask import Flask, Response, jsonify
from werkzeug.exceptions import HTTPException

from tagwright.api.guards import refuse_foreigners, require_token
from tagwright.api.router import PREFIX, describe
from tagwright.errors import Conflict, NotFound
from tagwright.modules import modules_of
from tagwright.scheduler import Service
from tagwright_connector.errors import ZoteroError
from tagwright_core.errors import EngineError, TagwrightError

LARGEST_REQUEST = 2 * 2**20
ROUTES = [route for module in modules_of("tagwright.api.routes") for route in module.router.routes]
_STATUSES = ((NotFound, 404), (Conflict, 409), (ZoteroError, 502), (EngineError, 502), (TagwrightError, 400))


def create_app(service: Service, token: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.before_request(refuse_foreigners)
    app.before_request(partial(require_token, token))
    for route in ROUTES:
        app.add_url_rule(
            route.flask_rule, route.handler.__name__, partial(route.answer, service), methods=[route.method]
        )
    app.add_url_rule(f"{PREFIX}/openapi.json", "openapi", lambda: jsonify(describe(ROUTES)))

    @app.errorhandler(TagwrightError)
    def refused(error: TagwrightError) -> tuple[Response, int]:
        return jsonify(error=str(error)), next(status for kind, status in _STATUSES if isinstance(error, kind))

    @app.errorhandler(HTTPException)
    def not_served(error: HTTPException) -> tuple[Response, int]:
        return jsonify(error=error.description), error.code or 500

    @app.after_request
    def keep_private(response: Response) -> Response:
        response.headers["Cache-Control"] = "no-store"
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    return app
