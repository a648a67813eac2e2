"""What the commands share: options, output, progress and failure."""

import json
import logging
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

import click

from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold

if TYPE_CHECKING:
    from tagwright.domain.paper import PaperRecord
    from tagwright.workspace import Workspace

logger = logging.getLogger("tagwright")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
review_option = click.option("--review", "review_name", metavar="NAME", help="The review, if there are several.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking.")
_PACKAGES = ("tagwright", "tagwright_connector", "tagwright_core", "tagwright_training")
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def open_workspace() -> "Workspace":
    """Closed when the command ends."""
    from tagwright.home import Home
    from tagwright.workspace import Workspace

    return click.get_current_context().with_resource(Workspace(Home.find()))


def named_paper(papers: list["PaperRecord"], wanted: str) -> "PaperRecord":
    """The one with that key or title, or with that part of a title."""
    matches = [paper for paper in papers if fold(wanted) in (fold(paper.key), fold(paper.title))]
    matches = matches or [paper for paper in papers if fold(wanted) in fold(paper.title)]
    if len(matches) != 1:
        raise TagwrightError(f"{len(matches)} papers match '{wanted}'; give the paper's key.")
    return matches[0]


def say(text: str = "", err: bool = False) -> None:
    """Titles and quotes come from files, and must not drive the terminal."""
    click.echo(_CONTROL_CHARACTERS.sub("", text), err=err)


def print_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    click.echo(json.dumps(to_jsonable_python(value)))


def go_ahead(question: str, yes: bool) -> None:
    if not yes:
        try:
            agreed = click.confirm(question, err=True)
        except click.Abort:
            raise TagwrightError("There was no answer, so nothing was done; --yes goes ahead without asking.") from None
        if not agreed:
            raise TagwrightError("Nothing was done.")


def ask(question: str, instead: str, **options: Any) -> str:
    """`instead` is how a script would give the answer."""
    try:
        return str(click.prompt(question, err=True, **options))
    except click.Abort:
        raise TagwrightError(f"There was no answer; give it with {instead}.") from None


@contextmanager
def progress_bar(description: str, unit: str = "papers") -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal only, and only once the work has taken a moment."""
    from tqdm import tqdm

    with tqdm(desc=description, unit=f" {unit}", disable=None, delay=0.5, leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


class _LogFile(logging.Handler):
    """Opens the file for each record, so that several processes can share it on Windows too."""

    def emit(self, record: logging.LogRecord) -> None:
        from tagwright.home import Home

        with suppress(OSError, TagwrightError):
            home = Home.find()
            home.create()
            if home.log.exists() and home.log.stat().st_size > 5 * 2**20:
                home.log.replace(home.log.with_suffix(".old.log"))
            with home.log.open("a", encoding="utf-8", errors="replace") as log:
                print(self.format(record), file=log)


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"{logging.Formatter().formatTime(record, '%H:%M:%S')} {record.getMessage()}", err=True)


def start_logging(to_terminal: bool = False) -> None:
    log_file = _LogFile()
    log_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    for package in map(logging.getLogger, _PACKAGES):
        package.handlers = [log_file, _Terminal()] if to_terminal else [log_file]
        package.setLevel(logging.INFO)
        package.propagate = False


def explain_failure(error: Exception) -> str:
    if isinstance(error, TagwrightError):
        return _CONTROL_CHARACTERS.sub("", str(error))
    logger.exception("A command failed.")
    if isinstance(error, OSError):
        return f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    if isinstance(error, sqlite3.OperationalError):
        return f"The database cannot be used: {error}."
    return f"Tagwright failed ({type(error).__name__}: {error}); tagwright.log in its state folder has the details."


def warn(text: str) -> None:
    say(f"Warning: {text}", err=True)
