"""What the command line, the start page and the add-on share in beginning a review."""

from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, Field

from tagwright.domain.review import CollectionSource, Location, Review
from tagwright.errors import Conflict, NotFound
from tagwright.reviews.manage import draft_review
from tagwright.store import blind, reviews
from tagwright.workspace import Workspace
from tagwright_connector.addon import AddonClient
from tagwright_connector.client import ZoteroClient
from tagwright_connector.errors import ZoteroError, ZoteroRefused
from tagwright_connector.items import Library
from tagwright_connector.settings import ZoteroSettings
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Scheme


class CollectionKey(BaseModel, extra="forbid"):
    group: int | None = Field(None, ge=1, description="The group's number; none for the user's own library.")
    key: str = Field(pattern=r"^[A-Z0-9]{8}$")


class ListedCollection(BaseModel):
    id: CollectionKey
    library: str
    path: str


class ZoteroAccess(BaseModel):
    """How far Tagwright has got with Zotero."""

    problem: str = ""  # why it cannot be read
    addon: bool = False  # installed and paired
    can_ask: bool = False  # Zotero can be asked for a key, which lets Tagwright write without the add-on
    ready: bool = False  # there is a way to write
    collections: list[ListedCollection] = []


def has_addon(workspace: Workspace, settings: ZoteroSettings) -> bool:
    with closing(workspace.new_client(settings, Library(), None)) as client:
        return isinstance(client, AddonClient) and not client.addon_absence()


def zotero_access(workspace: Workspace) -> ZoteroAccess:
    settings, client = workspace.config.zotero, workspace.zotero(Library())
    try:
        can_ask, addon = client.probe().writable and settings.api == "local", has_addon(workspace, settings)
        # A key for the Web API may rightly be one for a group alone.
        ready = addon or settings.api == "web" or (bool(workspace.home.secret("zotero_key")) and _may_write(client))
        listed = [
            ListedCollection(
                id=CollectionKey(group=_group(library), key=each.key), library=library.name, path=each.path
            )
            for library in (client.libraries() if ready else ())
            for each in workspace.zotero(library).collections()
        ]
    except ZoteroError as error:
        return ZoteroAccess(problem=str(error))
    return ZoteroAccess(addon=addon, can_ask=can_ask, ready=ready, collections=listed)


def ask_for_key(workspace: Workspace) -> None:
    """Has the running Zotero ask its user whether Tagwright may write, and keeps the key that it gives."""
    with closing(workspace.new_client(workspace.config.zotero, Library(), None)) as client:
        workspace.home.save_secret("zotero_key", client.authorize())


def collection_source(workspace: Workspace, wanted: CollectionKey, subcollections: bool = True) -> CollectionSource:
    """Raises unless the collection is there and can be written to."""
    library = next((each for each in workspace.zotero(Library()).libraries() if _group(each) == wanted.group), None)
    if library is None:
        raise NotFound("Tagwright cannot see this library.")
    client = workspace.zotero(library)
    collection = next((each for each in client.collections() if each.key == wanted.key), None)
    if collection is None:
        raise NotFound("Tagwright cannot see this collection. If it uses Zotero's Web API, sync first.")
    client.check_write_access()
    return CollectionSource(
        library=library, collection_key=collection.key, path=collection.path, subcollections=subcollections
    )


def default_name(source: Location) -> str:
    return source.path.name if isinstance(source.path, Path) else source.path.rpartition("/")[2]


def draft_apart(workspace: Workspace, name: str, source: Location, scheme: Scheme, screening: bool = False) -> Review:
    """A draft for those who give no options. If another review uses its field names, its name becomes their prefix."""
    try:
        try:
            return draft_review(workspace, name, source, scheme, screening=screening)
        except Conflict:
            return draft_review(workspace, name, source, scheme, name.replace(":", ""), screening)
    except TagwrightError as error:
        raise type(error)(str(error).replace(" with --name", "")) from error


def start_review(workspace: Workspace, draft: Review, blind_share: float = 0) -> Review:
    """Stores the review. Its blind papers are drawn as they enter, so no pass can come before the draw."""
    with workspace.db.transaction():
        # Drafted again, since another may have been started after the preview.
        draft_review(workspace, draft.name, draft.source, draft.scheme, draft.prefix, draft.screening)
        review = reviews.add(workspace.db, draft, workspace.now())
        if blind_share:
            blind.set_share(workspace.db, review.id, blind_share)
    return review


def _may_write(client: ZoteroClient) -> bool:
    try:
        client.check_write_access()
    except ZoteroRefused:
        return False
    return True


def _group(library: Library) -> int | None:
    return library.id if library.kind == "group" else None
