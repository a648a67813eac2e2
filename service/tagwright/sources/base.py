"""What the loop needs from the place that holds a review's papers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tagwright.domain.paper import PaperRecord
from tagwright.store.papers import KnownPaper
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.citations.works import Work
from tagwright_core.paper import Paper

StoredText = Callable[[int], Paper | None]
"""Gives the text that was read for the paper with this id."""


@dataclass
class Identities:
    """Which stored paper each item of a snapshot is."""

    papers: dict[str, int] = field(default_factory=dict)  # by the item's key; a new item is not among them
    merged: dict[int, int] = field(default_factory=dict)  # for each new duplicate, the paper that it is now part of
    files: dict[str, tuple[str, str]] = field(default_factory=dict)  # the hash and stamp of an item's file, by its key


class PaperSource(Protocol):
    has_catalogue: bool
    """Whether its items have real titles and DOIs, and not just the names of files."""

    def snapshot(self) -> Snapshot: ...

    def item(self, key: str) -> Item | None: ...

    def file(self, item: Item, attachment: Attachment) -> Path | None: ...

    def supplements(self, item: Item, main: Attachment) -> list[tuple[str, Path]]:
        """The name and the file of each."""
        ...

    def identify(self, snapshot: Snapshot, known: Sequence[KnownPaper], text_of: StoredText) -> Identities: ...

    def works(self, papers: Sequence[PaperRecord]) -> list[Work]:
        """All that citations can be linked to, given the review's papers."""
        ...


def main_attachment(item: Item, chosen_key: str = "") -> Attachment | None:
    chosen = (attachment for attachment in item.attachments if attachment.key == chosen_key)
    likeliest = (attachment for attachment in item.attachments if not attachment.supplementary)
    return next(chosen, None) or next(likeliest, None)


def file_digest(attachment: Attachment | None) -> str:
    """Changes when the file does. Empty if there is none to read."""
    return f"file:{attachment.key}:{attachment.file_version}" if attachment and attachment.file_version else ""
