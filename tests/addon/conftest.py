import os
from pathlib import Path

import pytest

from support.addon import Rig
from support.real_zotero import RealZotero
from tagwright.web.addon.package import write_xpi


@pytest.fixture(scope="session")
def zotero_with_addon(tmp_path_factory):
    if not os.environ.get("ZOTERO_BIN"):
        pytest.skip("ZOTERO_BIN does not name a Zotero to run the add-on in")
    folder = tmp_path_factory.mktemp("addon")
    with RealZotero(Path(os.environ["ZOTERO_BIN"]), folder / "zotero", [write_xpi(folder)]) as zotero:
        yield zotero


@pytest.fixture
def make_rig(zotero_with_addon, home):
    rigs = []

    def make_rig(**settings):
        rigs.append(Rig(zotero_with_addon, home, **settings))
        return rigs[-1]

    yield make_rig
    for rig in rigs:
        rig.stop_serving()
        rig.close()
        rig.run("Zotero_Tabs.closeAll(); await ZoteroPane.collectionsView.selectLibrary(1)")


@pytest.fixture
def rig(make_rig):
    return make_rig()
