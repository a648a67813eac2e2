import pytest

from support.connected import ConnectedLab
from support.lab import Lab
from tagwright_core.engines.llm import transport


@pytest.fixture
def make_lab(home):
    labs = []

    def make_lab(zotero, folder=home, **settings):
        labs.append(Lab(zotero, folder, **settings))
        return labs[-1]

    yield make_lab
    for lab in labs:
        lab.close()


@pytest.fixture
def lab(zotero, make_lab):
    """On the stand-in, and on a real Zotero when ZOTERO_BIN is set."""
    return make_lab(zotero)


@pytest.fixture
def stand_in_lab(stand_in, make_lab):
    """For tests that inject faults or count requests."""
    return make_lab(stand_in)


@pytest.fixture
def llm_lab(stand_in, home, monkeypatch):
    """For tests of a connected language model. Nothing waits for a busy one."""
    monkeypatch.setattr(transport, "sleep", lambda seconds: None)
    lab = ConnectedLab(stand_in, home)
    yield lab
    lab.close()
