"""`addon`, and the command by which the add-on starts the service."""

from pathlib import Path

import click

from tagwright.cli.common import json_option, open_workspace, print_json, say


@click.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=".", help="The folder to write to.")
@json_option
def addon(out: Path, as_json: bool) -> None:
    """Write the Zotero add-on, tagwright.xpi."""
    from tagwright.config import load_config
    from tagwright.home import Home
    from tagwright.sources.zotero import pairing_file
    from tagwright.web.addon.package import instructions, offer_pairing, write_xpi

    home = Home.find()
    xpi = write_xpi(out)
    offer_pairing(home, load_config(home.config).service.port)
    if as_json:
        print_json({"path": xpi, "pairing_file": pairing_file(home)})
    else:
        say(f"Wrote the add-on. To install it:\n{instructions(xpi)}")
        say(f"If it asks for a pairing file, choose {pairing_file(home)}")


@click.command(hidden=True)
@click.argument("port", type=click.IntRange(0, 65535))
def serve_for_zotero(port: int) -> None:
    """Serve until standard input is closed. Add-ons of every version run this, so it must not change."""
    from tagwright.web.addon import launch

    launch.serve_for_zotero(open_workspace(), port)


COMMANDS = [addon, serve_for_zotero]
