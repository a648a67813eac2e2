"""`report`."""

import click

from tagwright.cli.common import json_option, open_workspace, print_json, review_option, say


@click.command()
@review_option
@json_option
def report(review_name: str | None, as_json: bool) -> None:
    """Write the methods text: models, dates, share checked, agreement and accuracy, all from the log."""
    from tagwright.exports.methods_report import gather, methods_text
    from tagwright.store import reviews

    workspace = open_workspace()
    facts = gather(workspace.db, reviews.select_one(workspace.db, review_name), workspace.engines.language.log)
    if as_json:
        print_json({"text": methods_text(facts), **dict(facts)})
    else:
        say(methods_text(facts))


COMMANDS = [report]
