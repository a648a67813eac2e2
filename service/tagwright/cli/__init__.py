"""The command line. Each module lists its COMMANDS, which import what they need late to keep `--help` quick."""

import io
import os
import sys
from typing import Any

import click

from tagwright.cli.common import explain_failure, start_logging
from tagwright.modules import modules_of


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, EOFError, BrokenPipeError):
            raise
        except Exception as error:
            raise click.ClickException(explain_failure(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tagwright")
def cli() -> None:
    """Codes the papers in a Zotero collection under your own scheme, and learns from your corrections."""
    start_logging()


for _module in modules_of(__name__):
    for _command in getattr(_module, "COMMANDS", ()):
        cli.add_command(_command)


def main() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows code page has no ✅
    cli(prog_name="tagwright")
