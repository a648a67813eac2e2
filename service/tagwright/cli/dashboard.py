"""`dashboard`."""

import signal
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say, start_logging
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.web.dashboard.logins import Logins
    from tagwright.workspace import Workspace


@click.command()
@review_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@click.option("--port", type=click.IntRange(0, 65535), help="For a service that starts here; 0 takes any free port.")
@json_option
def dashboard(review_name: str | None, no_browser: bool, port: int | None, as_json: bool) -> None:
    """Open the dashboard in a browser, starting the service if it is not running. With no review, begin one."""
    from tagwright.store import reviews
    from tagwright.web import server
    from tagwright.web.dashboard.logins import Logins

    workspace = open_workspace()
    place = f"/reviews/{reviews.select(workspace.db, review_name)[0].id}/" if review_name else "/"
    if address := server.address(workspace.home):
        link = _ask_for_link(address, workspace.home.token(), place)
        if as_json:
            print_json({"url": link})
        else:
            offer(link, browser=not no_browser)
    elif as_json:
        raise TagwrightError("The service is not running; `tagwright serve` starts it.")
    else:
        say("The service was not running, so it starts here, as with `tagwright serve`.")
        start_logging(to_terminal=True)
        logins, remark = Logins(), "Leave this terminal open; Ctrl+C stops Tagwright."
        port = workspace.config.service.port if port is None else port
        serve_and_open(workspace, port, logins, lambda at: offer(logins.link(at, place), not no_browser, remark))


def serve_and_open(workspace: "Workspace", port: int, logins: "Logins", open_at: Callable[[str], None]) -> None:
    """Runs until interrupted. `open_at` is given the service's address."""
    from tagwright.web import server

    def ready(address: str) -> None:
        # A browser in the terminal does not return until it is closed, and needs the service meanwhile.
        threading.Thread(target=open_at, args=(address,), daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.serve(workspace, port, ready, logins)


def _ask_for_link(address: str, token: str, place: str) -> str:
    import httpx2

    try:
        response = httpx2.post(
            f"{address}/api/v1{place}dashboard",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,  # the token must not go to a proxy
            timeout=30,
        )
        return str(response.raise_for_status().json()["url"])
    except (httpx2.HTTPError, ValueError, KeyError) as error:
        raise TagwrightError(f"The service at {address} gave no link; stop it and start it again.") from error


def offer(link: str, browser: bool, remark: str = "") -> None:
    say(f"This link opens the dashboard. It works once, within five minutes. {remark}".strip())
    say(link)
    if browser:
        with suppress(webbrowser.Error, OSError):  # the link is there to paste
            webbrowser.open(link)


COMMANDS = [dashboard]
