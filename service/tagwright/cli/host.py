"""`host`."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tagwright.cli.common import json_option, print_json, say
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError

if TYPE_CHECKING:
    from tagwright_training.host.check import Finding
    from tagwright_training.host.messages import HostStatus

_OUTCOMES = {"ok": "ok   ", "failed": "WRONG", "skipped": "--   "}
_STEPS = {"gpu": "GPU", "sft": "SFT", "rl": "RL", "serving": "Serving", "reading": "Reading"}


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


@host.command()
@click.option("--preset", metavar="NAME", help="paper, 24gb or cpu, in place of the configured one.")
@click.option("--papers", type=click.IntRange(1), default=100, show_default=True, help="To estimate the hours for.")
@click.option(
    "--pdf", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="To read, in place of an invented one."
)
@json_option
def check(preset: str | None, papers: int, pdf: Path | None, as_json: bool) -> None:
    """Try this machine before a night is spent: the GPU, a step of SFT and of RL, serving, and reading a PDF."""
    from tempfile import TemporaryDirectory

    from tagwright.config import load_config
    from tagwright.demo.samples import write_samples
    from tagwright.home import Home
    from tagwright_training.host.check import HostCheck

    def show(finding: "Finding") -> None:
        say(f"{_OUTCOMES[finding.outcome]} {_STEPS[finding.step]}: {finding.message}", err=as_json)

    (home := Home.find()).create()
    config = load_config(home.config)
    training = config.training.model_copy(update={"preset": preset or config.training.preset})
    recipe = training.resolved
    if not preset:
        training.require_base_model(config.host_settings.base_model)
    say(f"Trying {recipe.base_model} on this machine. It takes a few minutes, after any download.", err=True)
    if training.host:
        say(f"Training runs at {training.host}; to try that machine, run this command there.", err=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory() as samples:
        pdf = pdf or Path(samples, next(iter(write_samples(Path(samples)))))
        report = HostCheck(
            home.host, training.preset, recipe, training.needs_gpu, config.host, config.reading, pdf, papers, show
        ).run()
    if as_json:
        print_json(report)
    else:
        say("\n".join(["", *report.summary]))
    if failed := sum(each.outcome == "failed" for each in report.findings):
        raise TagwrightError(f"{counted(failed, 'check')} failed.")


def _show(url: str, found: "HostStatus", as_json: bool) -> None:
    if as_json:
        print_json({"url": url, **found.model_dump()})
    else:
        say(f"The host at {url} runs {found.base_model} with {found.server}, and is {found.state}.")
        say(f"It holds {counted(len(found.adapters), 'adapter')} and {counted(len(found.jobs), 'open job')}.")


COMMANDS = [host]
