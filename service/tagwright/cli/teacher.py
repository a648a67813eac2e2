"""`teacher`."""

import click

from tagwright.cli.common import go_ahead, json_option, open_workspace, print_json, say, yes_option

TEACHER_HINT = "{} could write the reasoning for training; `tagwright teacher allow` says what that sends and costs."


@click.command()
@click.argument("action", type=click.Choice(["status", "allow", "stop"]), default="status")
@yes_option
@json_option
def teacher(action: str, yes: bool, as_json: bool) -> None:
    """Let the connected language model write the reasoning that training learns from, or stop it."""
    from tagwright.retraining import teaching

    workspace = open_workspace()
    if action == "allow":
        offer = teaching.offer(workspace)
        for sentence in offer.statement:
            say(sentence, err=True)
        go_ahead("Let it teach?", yes)
        teaching.allow(workspace, offer.recipient)
    elif action == "stop":
        teaching.withdraw(workspace)
    found = teaching.teaching(workspace.config)
    if as_json:
        return print_json(found)
    say(found.summary)
    return say(TEACHER_HINT.format(found.could_teach)) if found.could_teach and action == "status" else None


COMMANDS = [teacher]
