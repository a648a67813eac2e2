"""Fixtures that give a test a Zotero. The real one joins in when ZOTERO_BIN names its executable."""

import os
from pathlib import Path

import pytest

from support.stand_in import StandInZotero

_REAL = ["real"] if os.environ.get("ZOTERO_BIN") else []


@pytest.fixture
def stand_in(tmp_path):
    with StandInZotero(tmp_path / "zotero") as zotero:
        yield zotero


@pytest.fixture
def web_stand_in(tmp_path):
    with StandInZotero(tmp_path / "zotero-web", "web") as zotero:
        yield zotero


@pytest.fixture(scope="session")
def _running_zotero(tmp_path_factory):
    from support.real_zotero import RealZotero

    with RealZotero(Path(os.environ["ZOTERO_BIN"]), tmp_path_factory.mktemp("real-zotero")) as zotero:
        yield zotero


@pytest.fixture(params=["stand-in", *_REAL])
def zotero(request):
    """The local API. The real library is shared by the whole run, so each test makes its own collection."""
    return _choose(request)


@pytest.fixture(params=["stand-in", "web", *_REAL])
def any_zotero(request):
    """As `zotero`, and the Web API's stand-in too."""
    return _choose(request)


def _choose(request):
    if request.param != "real":
        return request.getfixturevalue("web_stand_in" if request.param == "web" else "stand_in")
    zotero = request.getfixturevalue("_running_zotero")
    zotero.set_api_enabled(True)
    zotero.answer_authorize("always")
    return zotero


@pytest.fixture
def connect():
    """Makes clients for a Zotero, with its key unless another is given, and closes them afterwards."""
    from tagwright_connector.client import ZoteroClient
    from tagwright_connector.items import Library
    from tagwright_connector.settings import ZoteroSettings

    clients = []

    def connect(zotero, group=None, **key):
        api = "web" if getattr(zotero, "flavour", None) == "web" else "local"
        library = Library("group", group) if group else Library()
        clients.append(ZoteroClient(ZoteroSettings(api=api, url=zotero.api_url), library, key.get("key", zotero.key)))
        return clients[-1]

    yield connect
    for client in clients:
        client.close()
