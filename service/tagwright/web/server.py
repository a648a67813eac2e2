"""Serving the API and the dashboard on loopback, once per state folder."""

import logging
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from filelock import Timeout
from waitress.server import create_server

from tagwright.errors import Conflict, StorageError
from tagwright.home import Home
from tagwright.reviews.views import tallies
from tagwright.web.addon.package import renew_offer
from tagwright.web.api.app import create_app
from tagwright.web.api.files import LARGEST_UPLOAD
from tagwright.web.dashboard.logins import Logins
from tagwright.web.scheduler import Service
from tagwright.workspace import Workspace
from tagwright_core.files import save_atomically

logger = logging.getLogger(__name__)


def serve(workspace: Workspace, port: int, ready: Callable[[str], object], logins: Logins | None = None) -> None:
    """Runs until interrupted. `ready` is given the service's address."""
    home = workspace.home
    try:
        running = home.lock("service").acquire(timeout=0.5)  # `is_running` holds it for a moment
    except Timeout:
        raise Conflict(f"Tagwright is already running on {home.folder}.") from None
    with running:
        _address_file(home).unlink(missing_ok=True)  # left by a crash
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise Conflict(f"Port {port} is taken or not allowed; choose another with --port.") from error
        service = Service(workspace)
        app = create_app(service, home.token(), logins)
        server = create_server(app, sockets=[listener], max_request_body_size=LARGEST_UPLOAD + 1, threads=8)
        stopping = threading.Event()
        counter = threading.Thread(target=_keep_tallies, args=(workspace, stopping), name="tallies", daemon=True)
        service.start()
        counter.start()
        try:
            served_at = f"http://127.0.0.1:{listener.getsockname()[1]}"
            save_atomically(_address_file(home), served_at.encode())
            renew_offer(home, listener.getsockname()[1])
            ready(served_at)
            server.run()
        finally:
            _address_file(home).unlink(missing_ok=True)
            stopping.set()
            server.close()
            service.stop()
            counter.join(2)


def address(home: Home) -> str | None:
    """Where the service is running, if it is."""
    try:
        return _address_file(home).read_text(encoding="utf-8") if is_running(home) else None
    except FileNotFoundError:
        return None  # it is starting or stopping


def is_running(home: Home) -> bool:
    try:
        with home.lock("service").acquire(timeout=0):
            return False
    except Timeout:
        return True
    except OSError:
        return False  # in a folder that cannot be written to, no service can have started


def _address_file(home: Home) -> Path:
    return home.folder / "service.address"


def _keep_tallies(workspace: Workspace, stopping: threading.Event) -> None:
    """Counts changed papers in small steps, so that a person's decision never waits for the database."""
    pause = 0.0
    while not stopping.wait(pause):
        try:
            pause = 0.02 if tallies.catch_up(workspace.db) else 2
        except StorageError:
            pause = 10  # `status` says so
        except Exception:
            logger.exception("Counting labels for the dashboard failed, and will be tried again.")
            pause = 60
