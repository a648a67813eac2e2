"""`host`."""

import os
import signal
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, print_json, say
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright_training.host.messages import HostStatus


@click.group(invoke_without_command=True)
@click.option("--port", type=click.IntRange(0, 65535), help="Instead of the configured one; 0 takes any free port.")
@json_option
@click.pass_context
def host(context: click.Context, port: int | None, as_json: bool) -> None:
    """Run the GPU host, which reads, serves and trains, until stopped."""
    context.default_map = {name: {"as_json": as_json} for name in host.commands}
    if context.invoked_subcommand:
        return
    from tagwright.config import load_config
    from tagwright.home import Home
    from tagwright_training.host.service import Host

    (home := Home.find()).create()
    config = load_config(home.config)
    settings = config.host_settings if port is None else config.host_settings.model_copy(update={"port": port})
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Host(home.host, settings, config.reading) as running:
        if as_json:
            print_json({"url": running.url, "base_model": settings.base_model, "token_file": running.token_file})
        else:
            say(f"The host for {settings.base_model} is running at {running.url}. Ctrl+C stops it.")
            say(f"Its token is in {running.token_file}; give it to `tagwright host connect` on the other machine.")
        if not settings.address.is_loopback:
            say("Warning: papers and the token cross the network unencrypted; prefer an SSH tunnel.", err=True)
        running.serve_forever()


@host.command()
@click.argument("url", default="http://127.0.0.1:23181")
@json_option
def connect(url: str, as_json: bool) -> None:
    """Use the host at URL from this machine. Asks for its token, unless TAGWRIGHT_HOST_TOKEN is set."""
    from tagwright.config import TrainingSettings, load_config, save_table
    from tagwright.home import Home
    from tagwright_training.trainer import Trainer

    home = Home.find()
    config = load_config(home.config)
    token = os.environ.get("TAGWRIGHT_HOST_TOKEN") or click.prompt("The host's token", hide_input=True, err=True)
    with Trainer(url, token) as trainer:
        found = trainer.status()
    config.training.require_base_model(found.base_model)
    home.save_secret("host_token", token.strip())
    save_table(home.config, "training", TrainingSettings(host=trainer.url), only={"host"})
    _show(trainer.url, found, as_json)
    if not as_json:
        say("Saved.")


@host.command()
@json_option
def status(as_json: bool) -> None:
    """Show what the host is doing."""
    from tagwright.config import load_config
    from tagwright.engines.link import HostLink
    from tagwright.home import Home

    home = Home.find()
    config = load_config(home.config)
    if not config.training.host and not (home.host / "url").exists():
        raise TagwrightError("No host is running here, and none is configured; see `tagwright host connect --help`.")
    link = HostLink(home, config)
    click.get_current_context().call_on_close(link.release)
    _show(link.trainer().url, link.trainer().status(), as_json)


def _show(url: str, found: "HostStatus", as_json: bool) -> None:
    if as_json:
        print_json({"url": url, **found.model_dump()})
    else:
        say(f"The host at {url} runs {found.base_model} with {found.server}, and is {found.state}.")
        say(f"It holds {counted(len(found.adapters), 'adapter')} and {counted(len(found.jobs), 'open job')}.")


COMMANDS = [host]
