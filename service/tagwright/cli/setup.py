"""`init` and `connect`."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from tagwright.cli.common import ask, go_ahead, json_option, open_workspace, print_json, say, warn, yes_option
from tagwright.cli.llm import connect_step
from tagwright.cli.scheme import taxonomy_option
from tagwright.wording import counted
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, nearest

if TYPE_CHECKING:
    from tagwright.domain.review import CollectionSource, Review
    from tagwright.reviews.manage import Preview
    from tagwright.workspace import Workspace
    from tagwright_connector.client import ZoteroClient
    from tagwright_connector.items import Library
    from tagwright_connector.settings import ZoteroSettings

T = TypeVar("T")


def _zotero_options(command: Callable[..., Any]) -> Callable[..., Any]:
    web = click.option("--web/--local", default=None, help="Use Zotero's Web API, or the running Zotero (default).")
    return web(click.option("--url", help="The API's address, if it is not the usual one.")(command))


@click.command()
@click.option("--collection", metavar="NAME", help="The collection's name, path or key.")
@click.option("--library", metavar="NAME", help="A group's name or number; by default your own library.")
@click.option("--subcollections/--no-subcollections", default=True, help="Whether sub-collections are included.")
@click.option("--folder", type=click.Path(path_type=Path), help="Review a folder of PDFs instead of a collection.")
@click.option("--scheme", "scheme_name", metavar="NAME_OR_FILE", help="A shipped scheme, or your own file.")
@taxonomy_option
@click.option("--name", help="The review's name, used in its status tags; by default the collection's.")
@click.option("--prefix", default="", help="Put before field names, to keep two reviews' tags apart.")
@click.option("--blind-share", type=click.FloatRange(0, 1), help="The share of papers to code without suggestions.")
@_zotero_options
@yes_option
@json_option
def init(
    collection: str | None,
    library: str | None,
    subcollections: bool,
    folder: Path | None,
    scheme_name: str | None,
    taxonomy: str | None,
    name: str | None,
    prefix: str,
    blind_share: float | None,
    web: bool | None,
    url: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Start a review. Asks for what the options leave open, and writes nothing to your papers."""
    from tagwright.domain.review import FolderSource, Location
    from tagwright.reviews import manage
    from tagwright.reviews.starting import default_name, has_addon, start_review
    from tagwright_core.scheme_files import load_scheme, shipped_schemes

    if blind_share is not None and math.isnan(blind_share):
        raise TagwrightError("The share must be a number from 0 to 1.")
    if folder and collection:
        raise TagwrightError("Give either --collection or --folder.")
    scheme = load_scheme(scheme_name, taxonomy, warn) if scheme_name else None
    workspace = open_workspace()
    source: Location
    if folder:
        source = FolderSource(path=folder.expanduser().resolve())
    else:
        source = _choose_collection(workspace, _settings(workspace, web, url), library, collection, subcollections)
    question = f"Scheme ({', '.join(shipped_schemes())}, or the path of your own)"
    scheme = scheme or load_scheme(ask(question, "--scheme").strip("\"' "), taxonomy, warn)
    draft = manage.draft_review(workspace, name or default_name(source), source, scheme, prefix)
    preview = manage.preview_review(workspace, draft)
    _show_preview(preview, str(source.path), scheme.name)
    go_ahead("Start this review?", yes)
    review = start_review(workspace, draft, blind_share or 0)
    if as_json:
        print_json({"id": review.id, **vars(preview)})
    else:
        _offer_language_model(workspace, review, yes)
        if blind_share is None:
            _offer_blind_sample(workspace, review, yes)
        say(f"Started '{review.name}'. `tagwright dashboard` or `tagwright serve` codes it and keeps watching.")
        say("`tagwright sync --dry-run` first shows every tag that would be written.")
        if not folder and not has_addon(workspace, workspace.config.zotero):
            say(
                f"The add-on shows each quote beside the PDF and lets you check by keyboard:\n{_offer_addon(workspace)}"
            )


@click.command()
@_zotero_options
def connect(web: bool | None, url: str | None) -> None:
    """Get a new key for Zotero, or change between its local API and its Web API."""
    from tagwright.reviews.starting import has_addon

    workspace = open_workspace()
    settings = _settings(workspace, web, url)
    with closing(_client(settings, None)) as client:
        only_addon_writes = settings.api == "local" and not client.probe().writable
    key = None if only_addon_writes and has_addon(workspace, settings) else _new_key(workspace, settings)
    with closing(_client(settings, key)) as client:
        client.libraries()
    _remember(workspace, settings, key)
    say("Connected to Zotero.", err=True)


def _offer_language_model(workspace: "Workspace", review: "Review", yes: bool) -> None:
    """The review is stored by now, and stays whatever becomes of this step."""
    from tagwright.language_models.overview import llm_status

    if (status := llm_status(workspace.db, workspace.config, workspace.engines.language.log)).connected:
        say(" ".join(status.summary), err=True)
        return
    say(
        "A strong language model suggests well from the first paper. Without one the quick engine answers, "
        "which needs nothing but has to learn from the papers that you check.",
        err=True,
    )
    try:
        if not yes and click.confirm("Connect a language model now?", default=True, err=True):
            connect_step(workspace, review, {})
            return
    except click.Abort:
        say(err=True)
    except TagwrightError as error:
        say(str(error), err=True)
    say("The quick engine answers for now; `tagwright llm connect` connects a model at any time.", err=True)


def _offer_blind_sample(workspace: "Workspace", review: "Review", yes: bool) -> None:
    from tagwright.coders.blind import set_share

    say("Only papers that you code without suggestions give an unbiased accuracy figure.", err=True)
    with suppress(click.Abort):
        if not yes and click.confirm("Draw a tenth of the papers as a blind sample?", err=True):
            set_share(workspace.db, review, 0.1)
            return
    say("`tagwright blind` draws such a sample, best before the first pass.", err=True)


def _settings(workspace: "Workspace", web: bool | None, url: str | None) -> "ZoteroSettings":
    from pydantic import ValidationError

    from tagwright_connector.settings import ZoteroSettings
    from tagwright_core.textfiles import explain

    stored = workspace.config.zotero
    api = stored.api if web is None else "web" if web else "local"
    try:
        return ZoteroSettings(api=api, url=url or (stored.url if api == stored.api else None))
    except ValidationError as error:
        raise TagwrightError(f"--url {explain(error.errors()[0])}.") from error


def _client(settings: "ZoteroSettings", key: str | None, library: "Library | None" = None) -> "ZoteroClient":
    from tagwright_connector.client import ZoteroClient
    from tagwright_connector.items import Library

    return ZoteroClient(settings, library or Library(), key)


def _new_key(workspace: "Workspace", settings: "ZoteroSettings") -> str:
    if given := os.environ.get("TAGWRIGHT_ZOTERO_KEY", "").strip():
        return given
    if settings.api == "web":
        question = "A key with write access, from zotero.org/settings/keys"
        return ask(question, "the variable TAGWRIGHT_ZOTERO_KEY", hide_input=True).strip()
    with closing(_client(settings, None)) as client:
        if not (server := client.probe()).writable:
            say(f"To install the add-on:\n{_offer_addon(workspace)}", err=True)
            raise TagwrightError(
                f"Zotero {server.version} takes writes only through the add-on. Install and pair it as above and try "
                "again, or update to Zotero 10, or use the Web API (--web)."
            )
        say("Zotero is asking whether Tagwright may write. Press “Always Allow” there.", err=True)
        return client.authorize()


def _offer_addon(workspace: "Workspace") -> str:
    from tagwright.web.addon.package import instructions, offer_pairing, write_xpi

    offer_pairing(workspace.home, workspace.config.service.port)
    return instructions(write_xpi(workspace.home.folder))


def _remember(workspace: "Workspace", settings: "ZoteroSettings", key: str | None) -> None:
    from tagwright.config import save_table

    # With the add-on there may be no key, and one given for another address must not stay.
    if key != (workspace.home.secret("zotero_key") or None):
        workspace.home.save_secret("zotero_key", key or "")
    if settings != workspace.config.zotero:
        save_table(workspace.home.config, "zotero", settings)
        workspace.config = workspace.config.model_copy(update={"zotero": settings})


def _choose_collection(
    workspace: "Workspace", settings: "ZoteroSettings", library_name: str | None, name: str | None, subcollections: bool
) -> "CollectionSource":
    from tagwright.domain.review import CollectionSource
    from tagwright.reviews.starting import has_addon
    from tagwright.store import reviews

    unchanged = settings == workspace.config.zotero
    if not unchanged and any(review.library for review in reviews.every(workspace.db)):
        raise TagwrightError("All reviews share one connection to Zotero; `tagwright connect` changes it.")
    # A key is never sent to another address than the one it was given for.
    key = workspace.home.secret("zotero_key") if unchanged else None
    if not key and settings.api == "web":
        key = _new_key(workspace, settings)
    with closing(_client(settings, key)) as client:
        libraries = client.libraries()
    if library_name is None and name is not None:
        libraries = libraries[:1]
    library = _choose("library", library_name, [(each, each.name, str(each.id)) for each in libraries])
    with closing(_client(settings, key, library)) as client:
        found = [(each, each.path, each.path.rpartition("/")[2], each.key) for each in client.collections()]
    collection = _choose("collection", name, found)
    if not key and not has_addon(workspace, settings):
        key = _new_key(workspace, settings)
    with closing(workspace.new_client(settings, library, key)) as client:
        client.check_write_access()
    _remember(workspace, settings, key)
    return CollectionSource(
        library=library, collection_key=collection.key, path=collection.path, subcollections=subcollections
    )


def _choose(what: str, wanted: str | None, options: Sequence[tuple[T, str, *tuple[str, ...]]]) -> T:
    """Each option is the thing, the name that is shown, and other names that it answers to."""
    if not options:
        raise TagwrightError(f"Zotero has no {what} to choose from.")
    if wanted is None and len(options) == 1 and what == "library":
        return options[0][0]
    if wanted is None:
        for number, option in enumerate(options, start=1):
            say(f"{number:>3}  {option[1]}", err=True)
        return options[int(ask(f"Which {what}", f"--{what}", type=click.IntRange(1, len(options)))) - 1][0]
    matches = [option for option in options if fold(option[1]) == fold(wanted)]
    matches = matches or [option for option in options if fold(wanted) in map(fold, option[1:])]
    if len(matches) > 1:
        listed = ", ".join(f"'{option[1]}' ({option[-1]})" for option in matches)
        raise TagwrightError(f"'{wanted}' could be {listed}; give the whole path, or what is in brackets.")
    if not matches:
        closest = nearest(wanted, (option[1] for option in options))
        raise TagwrightError(f"Zotero has no {what} '{wanted}'. Did you mean '{closest}'?")
    return matches[0][0]


def _show_preview(preview: "Preview", source: str, scheme_name: str) -> None:
    lines = [
        f"Review '{preview.name}': {counted(preview.papers, 'paper')} in {source}, under the scheme '{scheme_name}'."
    ]
    if without := preview.papers - preview.with_file:
        lines.append(f"  {without} without a file will be coded from title and abstract until one arrives.")
    if preview.example_tags:
        tags = " and ".join(f"“{tag}”" for tag in preview.example_tags)
        lines.append(f"  Each paper gets one note, and tags such as {tags}. `tagwright undo` takes them back.")
    if preview.with_labels:
        lines.append(f"  {preview.with_labels} already carry this scheme's tags; `tagwright adopt` can count those.")
    if preview.kept_by_another:
        lines.append(
            f"  Another Tagwright keeps {preview.kept_by_another} of them, so this one will stand by. "
            "If that one has gone, `tagwright takeover` goes on from what it wrote."
        )
    if preview.unsafe:
        lines.append(f"  {preview.unsafe} get a note but no tags, because Zotero would rewrite their Extra field.")
    say("\n".join(lines), err=True)


COMMANDS = [connect, init]
