"""Beginning a review through the start page's routes, and the demo's place apart from real reviews."""

import io
import json
import zipfile
from types import SimpleNamespace

import pytest

from support.api import Api
from support.commands import as_json, error_of, tagwright
from support.lab import FIELDS, SCHEME
from tagwright.config import save_table
from tagwright.demo.keeping import DemoWorkspace, demo_folder
from tagwright.errors import Conflict
from tagwright.home import Home
from tagwright.sources.zotero import pairing_file
from tagwright.store import blind, reviews
from tagwright.sync import run
from tagwright.workspace import Workspace
from tagwright_connector.settings import ZoteroSettings

CODEBOOK = {"name": "trials", "fields": FIELDS}


@pytest.fixture
def workspace(home, stand_in):
    Home(home).create()
    save_table(Home(home).config, "zotero", ZoteroSettings(url=stand_in.api_url))
    with Workspace(Home(home)) as workspace:
        yield workspace


@pytest.fixture
def api(workspace):
    return Api(SimpleNamespace(workspace=workspace))


def test_a_collection_is_previewed_and_started_with_its_blind_sample(api, workspace, stand_in):
    collection = stand_in.create_collection("Included", stand_in.create_collection("Sleep"))
    for number in range(8):
        stand_in.add_paper(collection, f"Paper {number}")
    stand_in.set_api_enabled(False)
    assert "Advanced" in api.post("/zotero/access")["problem"]
    stand_in.set_api_enabled(True)
    workspace.home.save_secret("zotero_key", "revoked")
    assert api.post("/zotero/access").items() >= {"addon": False, "can_ask": True, "ready": False}.items()
    stand_in.answer_authorize("once")
    assert "Always Allow" in api.post("/zotero/key", 502)["error"]
    stand_in.answer_authorize("always")
    listed = {each["path"]: each["id"] for each in api.post("/zotero/key")["collections"]}
    wanted = {"collection": listed["Sleep/Included"], "scheme": CODEBOOK, "blind_share": 0.25}
    preview = api.post("/reviews/preview", **wanted)["preview"]
    assert (preview["name"], preview["papers"], preview["example_tags"][0]) == ("Included", 8, "? design: RCT")
    assert not reviews.every(workspace.db)
    assert api.post("/reviews", **wanted) == {"id": 1, "name": "Included"}
    run.exchange(workspace, 1, run.Report(""), write=False)
    assert len(blind.sample(workspace.db, 1)) == 2
    twice = api.post("/reviews", 409, **wanted)["error"]
    assert "already a review named 'Included'" in twice and "--" not in twice
    assert reviews.get(workspace.db, api.post("/reviews", **wanted, name="Again")["id"]).prefix == "Again"


def test_the_add_on_is_handed_over_with_an_offer_to_pair(api, workspace):
    with zipfile.ZipFile(io.BytesIO(api.send("POST", "/zotero/addon").data)) as xpi:
        assert "manifest.json" in xpi.namelist()
    assert json.loads(pairing_file(workspace.home).read_text())["token"] == workspace.home.token()


def test_folders_are_listed_and_a_pasted_path_is_understood(api, tmp_path):
    folder = tmp_path / "My papers"
    for name in ("b", "A", ".hidden"):
        (folder / name).mkdir(parents=True)
    for name in ("one.PDF", "._one.pdf", "notes.txt"):
        (folder / name).touch()
    found = api.post("/folders", folder=f' "{folder}" ')
    assert ([each["name"] for each in found["folders"]], found["pdfs"], found["parent"]) == (
        ["A", "b"],
        1,
        str(tmp_path),
    )
    for path, message in [("papers", "whole path"), (folder / "one.PDF", "no folder"), ("/a\0b", "no folder")]:
        assert message in api.post("/folders", 400, folder=str(path))["error"]
    assert "either a collection or a folder" in api.post("/reviews", 400, scheme=CODEBOOK)["error"]
    assert "whole path" in api.post("/reviews", 400, scheme=CODEBOOK, folder="")["error"]


def test_with_no_review_the_dashboard_opens_on_the_start_page(api, tmp_path):
    assert 'data-destination="/"' in api.client.get(api.post("/dashboard")["url"]).text
    assert api.client.get("/").location == "/start"
    api.post("/reviews", folder=str(tmp_path), scheme=CODEBOOK)
    assert api.client.get("/").location == "/reviews/1/"


def test_init_offers_a_blind_sample(tmp_path):
    init = ("init", "--folder", tmp_path, "--scheme", "ctg", "--name")
    tagwright(*init, "asked", answers="y\nn\ny\n")
    tagwright(*init, "given", "--blind-share", 0.3, "--yes")
    tagwright(*init, "none", "--yes")
    assert [as_json("blind", "--review", name)["share"] for name in ("asked", "given", "none")] == [0.1, 0.3, 0]
    assert "0 to 1" in error_of(*init, "odd", "--blind-share", "nan")


@pytest.mark.parametrize("kept", [False, True])
def test_the_demo_says_what_it_is_and_lasts_only_if_kept(home, tmp_path, kept):
    own = Home(home)
    with demo_folder(own, None, SCHEME) as folder, DemoWorkspace(folder, own, invented=True) as demo:
        api = Api(SimpleNamespace(workspace=demo))
        assert "deleted when it stops" in api.client.get("/start").text
        api.post("/reviews", 409, folder=str(tmp_path), scheme=CODEBOOK)
        api.post("/zotero/access", 409)
        for each in (True, kept):
            api.post("/demo", kept=each)
        assert ("It is kept" in api.client.get("/start").text) == kept
        with pytest.raises(Conflict, match="another terminal"), demo_folder(own, None, SCHEME):
            pass
    with demo_folder(own, None, SCHEME) as again:
        assert (again / "state" / "tagwright.sqlite").exists() == kept
    with demo_folder(own, tmp_path, SCHEME) as other:
        assert not other.exists()
    assert not own.database.exists()
