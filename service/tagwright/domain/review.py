"""A review: a set of papers, a scheme, and the spelling of its tags."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from tagwright.errors import Conflict
from tagwright_connector.former_names import RememberingConvention
from tagwright_connector.items import Library
from tagwright_connector.signatures import Owner
from tagwright_connector.tags import Marks
from tagwright_core.scheme import Scheme


class CollectionSource(BaseModel, frozen=True):
    kind: Literal["zotero"] = "zotero"
    library: Library
    collection_key: str
    path: str
    subcollections: bool = True
    screened_by: int | None = None  # a screening review; only the items that it has included count


class FolderSource(BaseModel, frozen=True):
    kind: Literal["folder"] = "folder"
    path: Path
    screened_by: int | None = None  # a screening review of imported records; the folder has their full texts


class RecordsSource(BaseModel, frozen=True):
    """Files of search results, whose records are kept in the store."""

    kind: Literal["records"] = "records"
    path: str = "imported records"
    screened_by: None = None


Location = CollectionSource | FolderSource | RecordsSource
# Shared between passes, since a convention remembers the tags that it has parsed.
_convention = lru_cache(maxsize=64)(RememberingConvention)
_NO_OWNER = Owner(0, 0)


@dataclass(frozen=True)
class Review:
    id: int
    name: str
    source: Location
    scheme: Scheme
    prefix: str
    # Kept from the day it began: with other marks, every suggestion would seem to have been deleted.
    marks: Marks
    paused: bool = False
    server_id: str | None = None
    library_version: int | None = None
    passed_at: float | None = None
    refreshed_at: float | None = None
    problem: str = ""
    engine_problem: str = ""
    owner: Owner = _NO_OWNER
    taking_over: bool = False
    screening: bool = False  # its papers are records to be screened: no file is read, and no engine codes them

    @cached_property
    def convention(self) -> RememberingConvention:
        return _convention(self.scheme, self.name, self.prefix, self.marks)

    @property
    def library(self) -> Library | None:
        """The Zotero library that holds its tags and notes. A folder has none, and its tags are only in the store."""
        return self.source.library if isinstance(self.source, CollectionSource) else None

    @property
    def in_group(self) -> bool:
        return self.library is not None and self.library.kind == "group"


def check_no_clash(review: Review, other: Review) -> None:
    """Raises if the two would write the same tags in one library."""
    ours, theirs = review.library, other.library
    same_library = ours and theirs and (ours.kind, ours.id) == (theirs.kind, theirs.id)
    if same_library and (shared := review.convention.field_names & other.convention.field_names):
        raise Conflict(
            f"The review '{other.name}' already uses the field '{min(shared)}' in this library; "
            "keep their tags apart with --prefix."
        )
