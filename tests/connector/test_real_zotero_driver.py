"""Each of the driver's actions has its effect, as seen through a real Zotero's local API."""

import hashlib
import json
import os
import sys
import zipfile
from pathlib import Path

import httpx2
import pytest
from reportlab.pdfgen.canvas import Canvas

from support.real_zotero import RealZotero, RealZoteroError

pytestmark = pytest.mark.skipif(not os.environ.get("ZOTERO_BIN"), reason="set ZOTERO_BIN to a Zotero 10 executable")


@pytest.fixture(scope="module")
def zotero(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zotero")
    settings = {"id": "extra@tagwright.invalid", "update_url": "https://tagwright.invalid/", "strict_max_version": "*"}
    manifest = {"manifest_version": 2, "name": "Extra", "version": "1", "applications": {"zotero": settings}}
    with zipfile.ZipFile(folder / "extra.xpi", "w") as addon:
        addon.writestr("manifest.json", json.dumps(manifest))
        addon.writestr("bootstrap.js", "function install() {} function startup() { Zotero.extraStarted = true; }")
    with RealZotero(Path(os.environ["ZOTERO_BIN"]), folder, addons=[folder / "extra.xpi"]) as running:
        yield running


@pytest.fixture
def api(zotero):
    with httpx2.Client(base_url=zotero.api_url, trust_env=False, timeout=60) as client:
        client.headers["Zotero-Server-ID"] = client.get("/").headers["Zotero-Server-ID"]
        client.headers["Zotero-API-Key"] = zotero.key
        yield client


@pytest.fixture
def collection(zotero, request):
    return zotero.create_collection(request.node.name)


@pytest.fixture
def paper(zotero, collection):
    return zotero.add_paper(collection, "Sleep and memory")


@pytest.fixture
def pdf(tmp_path):
    canvas = Canvas(str(tmp_path / "paper.pdf"))
    canvas.drawString(72, 720, "Participants were randomised.")
    canvas.save()
    return tmp_path / "paper.pdf"


def read(api, key, library="/users/0"):
    return api.get(f"{library}/items/{key}").raise_for_status().json()["data"]


def keys(api, path):
    return {entry["key"] for entry in api.get(path).raise_for_status().json()}


def write_tag(api, key, name, library="/users/0"):
    change = {"version": read(api, key, library)["version"], "tags": [{"tag": name}]}
    return api.patch(f"{library}/items/{key}", json=change).status_code


def test_paper_is_stored_as_given(zotero, api, collection):
    extra = "type: dataset\nPMID: 123"
    key = zotero.add_paper(collection, 'Ü "x" ❓', abstract="Brief.", tags=["a"], extra=extra, doi="10.1000/x")
    data = read(api, key)
    assert (data["itemType"], data["title"], data["abstractNote"]) == ("journalArticle", 'Ü "x" ❓', "Brief.")
    assert (data["extra"], data["DOI"], data["tags"]) == (extra, "10.1000/x", [{"tag": "a"}])
    assert data["collections"] == [collection]
    assert zotero.data(key) == data


@pytest.mark.parametrize(("choice", "statuses"), [("once", [204, 401]), ("always", [204, 204])])
def test_allowing_gives_a_key_of_that_kind(zotero, api, paper, choice, statuses):
    zotero.answer_authorize(choice)
    api.headers["Zotero-API-Key"] = api.post("/local/authorize", json={"appName": "Test"}).json()["key"]
    assert [write_tag(api, paper, "first"), write_tag(api, paper, "second")] == statuses


def test_denying_gives_no_key(zotero, api):
    zotero.answer_authorize("deny")
    response = api.post("/local/authorize", json={"appName": "Test"})
    zotero.answer_authorize("always")
    assert (response.status_code, response.json()) == (403, {"denied": True})


def test_api_switches_off_and_on(zotero, api):
    zotero.set_api_enabled(False)
    while_off = api.get("/users/0/collections").status_code
    zotero.set_api_enabled(True)
    assert (while_off, api.get("/users/0/collections").status_code) == (403, 200)


@pytest.mark.parametrize(("editable", "status"), [(True, 204), (False, 403)])
def test_group_holds_its_own_items(zotero, api, pdf, editable, status):
    group = zotero.create_group("Lab", editable=editable)
    parent = zotero.create_collection("Shared", group=group)
    child = zotero.create_collection("Inner", parent=parent)
    paper = zotero.add_paper(child, "A group's paper")
    children = {zotero.attach_pdf(paper, pdf), zotero.add_note(paper, "<p>Ours</p>")}
    zotero.add_tag(paper, f"old {group}")
    zotero.rename_tag_everywhere(f"old {group}", "ours")
    library = f"/groups/{group}"
    assert keys(api, f"{library}/collections/{parent}/collections") == {child}
    assert keys(api, f"{library}/items/{paper}/children") == children
    assert read(api, paper, library)["tags"] == [{"tag": "ours"}]
    assert api.get(f"/users/0/items/{paper}").status_code == 404
    assert write_tag(api, paper, "written", library) == status


def test_stored_file_is_attached_and_vanishes(zotero, api, paper, pdf):
    attachment = zotero.attach_pdf(paper, pdf)
    data = read(api, attachment)
    assert (data["parentItem"], data["title"], data["linkMode"]) == (paper, "Full Text PDF", "imported_file")
    assert zotero.data(attachment) == data
    assert data["md5"] == hashlib.md5(pdf.read_bytes()).hexdigest()
    zotero.remove_file(attachment)
    assert read(api, attachment)["md5"] is None
    assert pdf.exists()


def test_linked_file_is_attached_and_vanishes(zotero, api, paper, pdf):
    attachment = zotero.attach_pdf(paper, pdf, title="Supplement", linked=True)
    zotero.remove_file(attachment)
    data = read(api, attachment)
    assert (data["title"], data["linkMode"], data["path"]) == ("Supplement", "linked_file", str(pdf))
    assert not pdf.exists()


def test_tags_are_added_and_removed(zotero, api, paper):
    zotero.add_tag(paper, "by hand")
    zotero.add_tag(paper, "imported", automatic=True)
    assert read(api, paper)["tags"] == [{"tag": "by hand"}, {"tag": "imported", "type": 1}]
    zotero.remove_tag(paper, "by hand")
    assert read(api, paper)["tags"] == [{"tag": "imported", "type": 1}]
    assert zotero.tags(paper) == {"imported"}


def test_tag_is_renamed_and_deleted_everywhere(zotero, api, collection):
    papers = [zotero.add_paper(collection, title, tags=["misspelt"]) for title in ("One", "Two")]
    zotero.rename_tag_everywhere("misspelt", "mended")
    assert [read(api, paper)["tags"] for paper in papers] == [[{"tag": "mended"}]] * 2
    zotero.delete_tag_everywhere("mended")
    assert [read(api, paper)["tags"] for paper in papers] == [[], []]


def test_notes_are_added_edited_and_listed(zotero, api, paper):
    note = zotero.add_note(paper, "<p>First</p>")
    assert (read(api, note)["parentItem"], read(api, note)["note"]) == (paper, "<p>First</p>")
    zotero.edit_note(note, "<p>Second</p>")
    assert read(api, note)["note"] == "<p>Second</p>"
    assert write_tag(api, note, "marker") == 204
    zotero.trash(zotero.add_note(paper, "<p>Gone</p>"))
    assert zotero.notes(paper) == [{"key": note, "html": "<p>Second</p>", "tags": {"marker"}}]


def test_highlights_are_listed_until_trashed(zotero, api, paper, pdf):
    attachment = zotero.attach_pdf(paper, pdf)
    highlight = {
        "itemType": "annotation",
        "parentItem": attachment,
        "annotationType": "highlight",
        "annotationText": "Participants",
        "annotationSortIndex": "00000|000000|00110",
        "annotationPosition": json.dumps({"pageIndex": 0, "rects": [[72, 717, 135, 731]]}),
    }
    key = api.post("/users/0/items", json=[highlight]).json()["successful"]["0"]["key"]
    assert zotero.highlights(attachment) == [read(api, key)]
    zotero.trash(key)
    assert zotero.highlights(attachment) == []


def test_item_is_trashed_restored_and_erased(zotero, api, paper):
    zotero.trash(paper)
    assert paper in keys(api, "/users/0/items/trash")
    zotero.restore(paper)
    assert "deleted" not in read(api, paper)
    zotero.erase(paper)
    assert api.get(f"/users/0/items/{paper}").status_code == 404
    with pytest.raises(RealZoteroError, match=f"No library holds the key {paper}"):
        zotero.data(paper)


def test_merge_moves_tags_and_notes_to_the_survivor(zotero, api, collection, paper):
    duplicate = zotero.add_paper(collection, "Sleep and memory", tags=["from the duplicate"])
    note = zotero.add_note(duplicate, "<p>Moves</p>")
    zotero.merge(paper, [duplicate])
    assert read(api, paper)["tags"] == [{"tag": "from the duplicate"}]
    assert duplicate in str(read(api, paper)["relations"]["dc:replaces"])
    assert read(api, note)["parentItem"] == paper
    assert read(api, duplicate)["deleted"]


def test_item_moves_between_collections(zotero, api, collection, paper):
    other = zotero.create_collection("Other")
    zotero.add_to_collection(paper, other)
    assert set(read(api, paper)["collections"]) == {collection, other}
    zotero.remove_from_collection(paper, collection)
    assert read(api, paper)["collections"] == [other]


def test_collection_is_trashed_and_erased_without_its_papers(zotero, api, collection, paper):
    zotero.trash_collection(collection)
    assert api.get(f"/users/0/collections/{collection}").json()["data"]["deleted"]
    zotero.erase_collection(collection)
    assert api.get(f"/users/0/collections/{collection}").status_code == 404
    assert "deleted" not in read(api, paper)


def test_javascript_runs_inside_zotero(zotero):
    assert zotero.run("return {sum: await Promise.resolve(1 + 2), extra: Zotero.extraStarted}") == {
        "sum": 3,
        "extra": True,
    }
    with pytest.raises(RealZoteroError, match="on purpose"):
        zotero.run("throw new Error('on purpose')")


@pytest.mark.parametrize("headers", [{}, {"Driver-Token": "wrong"}])
def test_driver_refuses_a_caller_without_the_token(zotero, api, paper, headers):
    route = zotero.api_url.removesuffix("/api") + "/tagwright-test-driver"
    assert api.post(route, headers=headers, json={"action": "trash", "arguments": [paper]}).status_code == 403
    assert "deleted" not in read(api, paper)


def test_selection_shows_on_screen(zotero, paper, tmp_path):
    note = zotero.add_note(paper, "<p>Look here</p>")
    for key in (paper, note):
        zotero.select(key)
        assert zotero.run("return Zotero.getActiveZoteroPane().getSelectedItems().map(item => item.key)") == [key]
        zotero.screenshot(tmp_path / f"{key}.png")
    first, second = ((tmp_path / f"{key}.png").read_bytes() for key in (paper, note))
    assert first.startswith(b"\x89PNG")
    assert first != second


def test_restart_keeps_the_library_and_the_key(zotero, api, paper):
    before = zotero.run("return Services.appinfo.processID")
    zotero.restart()
    assert zotero.run("return Services.appinfo.processID") != before
    assert write_tag(api, paper, "after the restart") == 204
    assert zotero.tags(paper) == {"after the restart"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs DISPLAY")
def test_missing_screen_is_explained(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    with pytest.raises(RealZoteroError, match="set DISPLAY"), RealZotero(Path(os.environ["ZOTERO_BIN"]), tmp_path):
        pass


def test_existing_profile_is_left_alone(tmp_path):
    (tmp_path / "profile").mkdir()
    with pytest.raises(RealZoteroError, match="already holds"), RealZotero(Path(os.environ["ZOTERO_BIN"]), tmp_path):
        pass
    assert list(tmp_path.rglob("*")) == [tmp_path / "profile"]
