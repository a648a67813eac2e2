"""`doctor`."""

import click

from tagwright.cli.common import json_option, print_json, say
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check everything that Tagwright depends on, and say how to mend what is wrong."""
    from tagwright.home import Home
    from tagwright.upkeep.diagnosis import diagnose

    findings = []
    for finding in diagnose(Home.find()):
        findings.append(finding)
        if not as_json:
            say(f"{'ok   ' if finding.ok else 'WRONG'} {finding.subject}: {finding.message}")
    wrong = sum(not finding.ok for finding in findings)
    if as_json:
        print_json({"ok": not wrong, "checks": findings})
    if wrong:
        raise TagwrightError(f"{counted(wrong, 'check')} failed.")


COMMANDS = [doctor]
