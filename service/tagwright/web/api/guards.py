"""Who may talk to the service: programs that have the token, browsers that came by a link, and no foreign page."""

import hmac
from urllib.parse import urlsplit

from flask import request
from werkzeug.exceptions import Forbidden, Unauthorized

from tagwright.web.api.router import PREFIX
from tagwright.web.dashboard.logins import Logins

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


def refuse_foreigners() -> None:
    """Refuses requests from other hosts and origins.

    A page that points its own domain at this machine still sends that domain as its Host.
    """
    host = request.headers.get("Host", "")
    try:
        parts = urlsplit(f"//{host}")
        is_loopback = parts.hostname in _LOOPBACK_NAMES and parts.netloc == host and "@" not in host
    except ValueError:
        is_loopback = False
    if not is_loopback:
        raise Forbidden("The Host header must name this machine's loopback address.")
    if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        raise Forbidden("Requests from other web pages are refused.")


def require_token_or_visit(token: str, logins: Logins) -> None:
    if request.endpoint == "dashboard.enter":
        return  # the link is its own credential
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer" and _same(given.strip(), token):
        return
    cookie = request.cookies.get(cookie_name(), "")
    if scheme or (visit := logins.visit(cookie)) is None:
        if request.path.startswith(PREFIX) and (scheme or not cookie):
            raise Unauthorized("Send the header 'Authorization: Bearer TOKEN'; `tagwright token` prints the token.")
        raise Unauthorized(f"This browser has not been let in, or the service has restarted since. {logins.way_in}")
    # A page on another port of this machine counts as the same site, so its requests carry the cookie.
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        raise Forbidden(f"Requests from other web pages are refused. {logins.way_in}")
    if request.method not in ("GET", "HEAD") and not _same(request.headers.get("Tagwright-Proof", ""), visit.proof):
        raise Forbidden(f"Only the dashboard's own pages can make changes. {logins.way_in}")


def cookie_name() -> str:
    """One for each port, so that the demo does not end a visit to the service."""
    return f"tagwright-{request.environ['SERVER_PORT']}"


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
