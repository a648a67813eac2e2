"""What the connector reads from Zotero."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Library:
    kind: Literal["user", "group"] = "user"
    id: int = 0  # the local API calls the user's own library 0
    name: str = ""


@dataclass(frozen=True)
class Collection:
    key: str
    path: str  # its name below those of its parents, as in "Review/Included"


@dataclass(frozen=True)
class Attachment:
    key: str
    title: str
    filename: str
    content_type: str
    linked: bool
    # Changes when the file's bytes do. None while the file is not there to be read.
    file_version: str | None
    supplementary: bool = False  # its name says that it is not the paper: a supplement, slides, a protocol, reviews


@dataclass(frozen=True)
class Note:
    key: str
    html: str
    tags: frozenset[str]


@dataclass(frozen=True)
class Highlight:
    key: str
    text: str
    comment: str
    color: str
    position: str  # Zotero's JSON string
    tags: frozenset[str]


@dataclass(frozen=True)
class Item:
    key: str
    title: str
    abstract: str
    doi: str
    tags: frozenset[str]
    attachments: tuple[Attachment, ...] = ()  # files that can be read, the likeliest main text first
    notes: tuple[Note, ...] = ()
    replaces: frozenset[str] = frozenset()  # keys of the duplicates that were merged into it
    # Why a write of its tags would damage it (Zotero would rewrite Extra or its type); empty if safe.
    unsafe_to_write: str = ""
    url: str = ""
    surnames: tuple[str, ...] = field(default=(), compare=False)  # at least of its first three authors
    year: str = ""
    journal: str = ""


@dataclass(frozen=True)
class Snapshot:
    """All of a collection at one moment, without what is in the trash."""

    server_id: str  # empty on the Web API and before Zotero 10
    library_version: int
    items: Mapping[str, Item]


@dataclass(frozen=True)
class Server:
    server_id: str  # empty on the Web API and before Zotero 10
    version: str  # the program's; empty on the Web API
    writable: bool  # whether this API takes writes at all; `check_write_access` asks about one key and library
