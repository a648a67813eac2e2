import pytest

from support.lab import Lab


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
