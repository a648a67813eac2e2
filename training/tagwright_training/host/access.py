"""Who may use the host."""

import hmac
import secrets
from pathlib import Path

from flask import Flask, Response, jsonify, request

from tagwright_core.files import save_atomically
from tagwright_training.errors import HostError

_SHORTEST_TOKEN = 16


def host_token(folder: Path) -> str:
    """Made on first use, in a file that only its owner can read."""
    if not (path := folder / "token").exists():
        save_atomically(path, secrets.token_urlsafe(32).encode())
    if len(token := path.read_text(encoding="utf-8").strip()) < _SHORTEST_TOKEN:
        raise HostError(f"The token in {path} is too short to be safe: delete the file, and a new one is made.")
    return token


def require_token(app: Flask, token: str) -> None:
    @app.before_request
    def check() -> Response | None:
        if "Origin" in request.headers or "Sec-Fetch-Site" in request.headers:
            return refusal(403, "The host does not answer web pages.")
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            return refusal(401, "The token is missing or wrong.")
        return None


def refusal(status: int, message: str, kind: str = "") -> Response:
    """In the form of OpenAI's errors, which the llm engine reads."""
    response = jsonify(error={"message": message, "type": kind})
    response.status_code = status
    return response
