"""The service as the add-on starts it: without a terminal, and for as long as Zotero runs."""

import _thread
import json
import os
import signal
import threading
import time

from tagwright.errors import Conflict
from tagwright.sources.zotero import pairing_file
from tagwright.web import server
from tagwright.workspace import Workspace

_PATIENCE = 60  # seconds, for a service that is just starting or stopping


def serve_for_zotero(workspace: Workspace, port: int) -> None:
    """Prints the service's address, and serves until standard input is closed. One that is running is left alone.

    The add-on holds the other end of standard input, which therefore closes also if Zotero crashes.
    """
    home, deadline = workspace.home, time.monotonic() + _PATIENCE
    while server.is_running(home) and time.monotonic() < deadline:
        if address := server.address(home):
            print(address, flush=True)
            return
        time.sleep(0.2)
    # A program that the desktop starts has a bare PATH, on which Homebrew's tesseract is not.
    os.environ["PATH"] = json.loads(pairing_file(home).read_bytes())["search_path"]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # On Windows, libraries hang while loading if a thread is reading descriptor 0.
    lifeline, nowhere = os.dup(0), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)

    def stop_with_zotero() -> None:
        os.read(lifeline, 1)
        _thread.interrupt_main(signal.SIGTERM)

    def ready(address: str) -> None:
        print(address, flush=True)
        for output in (1, 2):  # nobody reads on, and a full pipe would stop the service
            os.dup2(nowhere, output)
        threading.Thread(target=stop_with_zotero, name="lifeline", daemon=True).start()

    try:
        server.serve(workspace, port, ready)
    except Conflict as error:
        raise Conflict(str(error).replace("with --port", "in the address in the add-on's settings")) from error
