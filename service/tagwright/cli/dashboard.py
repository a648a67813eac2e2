"""`dashboard`."""

import signal
import threading
import webbrowser
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say, start_logging
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright.workspace import Workspace


@click.command()
@review_option
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@json_option
def dashboard(review_name: str | None, no_browser: bool, as_json: bool) -> None:
    """Open the dashboard in a browser, starting the service if it is not running."""
    from tagwright.store import reviews
    from tagwright.web import server

    workspace = open_workspace()
    review = reviews.select(workspace.db, review_name)[0]
    if address := server.address(workspace.home):
        link = _ask_for_link(address, workspace.home.token(), review.id)
        if as_json:
            print_json({"url": link})
        else:
            _offer(link, browser=not no_browser)
    elif as_json:
        raise TagwrightError("The service is not running; `tagwright serve` starts it.")
    else:
        say("The service was not running, so it starts here, as with `tagwright serve`.")
        start_logging(to_terminal=True)
        serve_and_open(workspace, workspace.config.service.port, review.id, browser=not no_browser)


def serve_and_open(workspace: "Workspace", port: int, review_id: int, browser: bool = True) -> None:
    """Runs until interrupted."""
    from tagwright.web import server
    from tagwright.web.dashboard.logins import Logins

    logins = Logins()

    def ready(address: str) -> None:
        # A browser in the terminal does not return until it is closed, and needs the service meanwhile.
        link = logins.link(address, f"/reviews/{review_id}/")
        threading.Thread(target=_offer, args=(link, browser, "Ctrl+C stops Tagwright."), daemon=True).start()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    server.serve(workspace, port, ready, logins)


def _ask_for_link(address: str, token: str, review_id: int) -> str:
    import httpx2

    try:
        response = httpx2.post(
            f"{address}/api/v1/reviews/{review_id}/dashboard",
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,  # the token must not go to a proxy
            timeout=30,
        )
        return str(response.raise_for_status().json()["url"])
    except (httpx2.HTTPError, ValueError, KeyError) as error:
        raise TagwrightError(f"The service at {address} gave no link; stop it and start it again.") from error


def _offer(link: str, browser: bool, remark: str = "") -> None:
    say(f"This link opens the dashboard. It works once, within five minutes. {remark}".strip())
    say(link)
    if browser:
        with suppress(webbrowser.Error, OSError):  # the link is there to paste
            webbrowser.open(link)


COMMANDS = [dashboard]
