"""`backup`, `restore` and `autostart`."""

from pathlib import Path

import click

from tagwright.cli.common import go_ahead, json_option, print_json, say, yes_option


@click.command()
@click.argument("target", type=click.Path(path_type=Path), default=".")
@json_option
def backup(target: Path, as_json: bool) -> None:
    """Save verdicts, schemes, settings and adapters to TARGET: a new zip file, or a folder to make one in."""
    from tagwright.home import Home
    from tagwright.upkeep.backups import back_up, backup_name

    target = target.expanduser()
    if target.is_dir() or not target.suffix:
        target /= backup_name()
    contents = back_up(Home.find(), target)
    if as_json:
        print_json({"file": target, **vars(contents)})
    else:
        say(f"Saved {contents} to {target}.")


@click.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@yes_option
@json_option
def restore(source: Path, yes: bool, as_json: bool) -> None:
    """Go back to a backup. The present state is moved aside, and edits made in Zotero since are taken in again."""
    from tagwright.home import Home
    from tagwright.upkeep import backups

    home = Home.find()
    if home.database.exists():
        go_ahead(f"Move the state in {home.folder} aside, and use {source} in its place?", yes)
    restored = backups.restore(home, source)
    if as_json:
        print_json(restored)
        return
    say(f"Restored {restored}.")
    if restored.earlier_state:
        say(f"The earlier state is in {restored.earlier_state}.")
    if restored.unused_config:
        say(f"Your present settings stay; the backup's are in {restored.unused_config}.")
    if not home.secret("zotero_key"):
        say("A backup holds no keys: for a review in Zotero, run `tagwright connect`.")


@click.command()
@click.option("--remove", is_flag=True, help="No longer start at login.")
@click.option("--show", is_flag=True, help="Print the file that would be written, and change nothing.")
def autostart(remove: bool, show: bool) -> None:
    """Have `tagwright serve` start when you log in."""
    from tagwright.home import Home
    from tagwright.upkeep import autostart as login

    entry = login.entry(Home.find())
    if show:
        say(str(entry.path), err=True)
        say(entry.content)
    elif remove:
        say(
            "Tagwright no longer starts at login."
            if login.remove(entry)
            else "Tagwright was not set to start at login."
        )
    else:
        login.install(entry)
        say(f"Tagwright starts {'now and at each' if entry.start else 'at your next'} login, through {entry.path}.")


COMMANDS = [autostart, backup, restore]
