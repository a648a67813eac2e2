"""Who may talk to the service: programs on this machine that have the token, and no foreign web page."""

import hmac
from urllib.parse import urlsplit

from flask import request
from werkzeug.exceptions import Forbidden, Unauthorized

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")


def refuse_foreigners() -> None:
    """A page that points its own domain at this machine still sends that domain as its Host."""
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


def require_token(token: str) -> None:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode(), token.encode()):
        raise Unauthorized("Send the header 'Authorization: Bearer TOKEN'; `tagwright token` prints the token.")
