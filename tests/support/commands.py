"""Running the command line as a user would, inside the test's process."""

import json

from click.testing import CliRunner

from tagwright.cli import cli


def tagwright(*arguments, answers=None, fails=False):
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=answers, catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result


def as_json(*arguments, answers=None, fails=False):
    return json.loads(tagwright(*arguments, "--json", answers=answers, fails=fails).stdout)


def error_of(*arguments, answers=None):
    """The message of a command that must fail in one line."""
    *_, last = tagwright(*arguments, answers=answers, fails=True).stderr.splitlines()
    assert "Error: " in last and "Tagwright failed" not in last
    return last
