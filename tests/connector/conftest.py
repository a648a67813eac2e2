from types import SimpleNamespace

import pytest
from reportlab.pdfgen.canvas import Canvas


@pytest.fixture
def pdf(tmp_path):
    def make(name="paper.pdf", text="We randomly assigned 240 nurses."):
        path = tmp_path / name
        canvas = Canvas(str(path), invariant=True)
        canvas.drawString(72, 700, text)
        canvas.save()
        return path

    return make


@pytest.fixture
def scene(any_zotero, connect):
    """A collection that holds one paper, in each kind of Zotero."""
    collection = any_zotero.create_collection("Review")
    paper = any_zotero.add_paper(collection, "Night shifts and sleep", tags=["mine"])
    return SimpleNamespace(zotero=any_zotero, client=connect(any_zotero), collection=collection, paper=paper)


@pytest.fixture(params=["stand_in", "web_stand_in"])
def faulty(request, connect):
    """The same scene where faults can be arranged."""
    zotero = request.getfixturevalue(request.param)
    collection = zotero.create_collection("Review")
    paper = zotero.add_paper(collection, "Night shifts and sleep", tags=["mine"])
    client = connect(zotero)
    client.collections()
    return SimpleNamespace(zotero=zotero, client=client, collection=collection, paper=paper)
