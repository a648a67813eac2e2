"""Serving the API on loopback, once per state folder."""

import socket
from collections.abc import Callable

from filelock import Timeout
from waitress.server import create_server

from tagwright.api.app import LARGEST_REQUEST, create_app
from tagwright.errors import Conflict
from tagwright.home import Home
from tagwright.scheduler import Service
from tagwright.workspace import Workspace


def serve(workspace: Workspace, port: int, ready: Callable[[str], object]) -> None:
    """Runs until interrupted. `ready` is given the service's address."""
    home = workspace.home
    try:
        running = home.lock("service").acquire(timeout=0.5)  # `is_running` holds it for a moment
    except Timeout:
        raise Conflict(f"Tagwright is already running on {home.folder}.") from None
    with running:
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise Conflict(f"Port {port} is taken or not allowed; choose another with --port.") from error
        service = Service(workspace)
        app = create_app(service, home.token())
        server = create_server(app, sockets=[listener], max_request_body_size=4 * LARGEST_REQUEST, threads=8)
        service.start()
        try:
            ready(f"http://127.0.0.1:{listener.getsockname()[1]}")
            server.run()
        finally:
            server.close()
            service.stop()


def is_running(home: Home) -> bool:
    try:
        with home.lock("service").acquire(timeout=0):
            return False
    except Timeout:
        return True
