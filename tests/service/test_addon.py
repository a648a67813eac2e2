"""The add-on's routes, its package, and `init` with it."""

import json
import zipfile

import pytest

from support.commands import as_json, tagwright
from support.lab import SUGGESTED, WAITING
from support.pdfs import write_pdf
from support.stand_in import StandInZotero
from tagwright.home import Home
from tagwright.store import codings, queue, reviews
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service
from tagwright_connector.addon_writes import AddonWriter

ACCEPT = {"kind": "accept", "field": "design", "label": "RCT", "route": "addon"}


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def hurried():
    return []


@pytest.fixture
def call(lab, hurried, monkeypatch):
    service = Service(lab.workspace)
    monkeypatch.setattr(service, "hurry", hurried.append)
    monkeypatch.setattr("tagwright.web.api.routes.addon._REFRESH_PATIENCE", 0)
    client = create_app(service, "right").test_client()

    def call(path, body=None, status=200, method="POST"):
        headers = {"Authorization": "Bearer right"}
        response = client.open(f"/api/v1/addon{path}", method=method, json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json

    return call


def test_the_xpi_is_whole_repeatable_and_holds_no_secret(home, tmp_path):
    first, second = (as_json("addon", "--out", tmp_path / name / "new") for name in "ab")
    packed = (tmp_path / "a/new/tagwright.xpi").read_bytes()
    assert packed == (tmp_path / "b/new/tagwright.xpi").read_bytes()
    token = json.loads((home / "pairing.json").read_text())["token"]
    assert token == Home(home).token() and token.encode() not in packed and token not in repr(second)
    with zipfile.ZipFile(first["path"]) as xpi:
        assert {"bootstrap.js", "content/tagwright.js", "locale/en-US/tagwright.ftl"} <= set(xpi.namelist())
        assert (
            json.loads(xpi.read("manifest.json"))["applications"]["zotero"]["update_url"]
            .split("/")[2]
            .endswith(".invalid")
        )


def test_init_on_an_older_zotero_leads_to_the_addon_and_then_needs_no_key(home, tmp_path, monkeypatch):
    with StandInZotero(tmp_path / "old", "local-9") as zotero:
        zotero.create_collection("Included")
        init = ("init", "--url", zotero.api_url, "--collection", "Included", "--scheme", "ctg", "--yes")
        assert "Install Plugin From File" in tagwright(*init, fails=True).stderr
        assert (home / "tagwright.xpi").exists() and (home / "pairing.json").exists()
        monkeypatch.setattr(AddonWriter, "_ask", lambda *_, **__: {})
        assert "Started" in (output := tagwright(*init).stdout) and "Install" not in output
        assert not Home(home).secret("zotero_key")


def test_init_says_how_to_install_the_addon(stand_in):
    stand_in.create_collection("Included")
    result = tagwright("init", "--url", stand_in.api_url, "--collection", "Included", "--scheme", "ctg", "--yes")
    assert "tagwright.xpi" in result.stdout and "Pair" in result.stdout


def test_the_overview_has_a_row_for_every_paper(lab, call):
    done, gone = lab.coded_paper(), lab.coded_paper()
    lab.zotero.trash(gone)
    lab.sync()
    call(f"/papers/{lab.paper(done).id}/actions", {"kind": "rows", "field": "arms", "rows": [{"name": "rest"}]})
    (review,) = call("/overview", method="GET")["reviews"]
    row = {"id": lab.paper(done).id, "key": done, "status": "waiting", "queued": False, "rows": {"arms": 1}}
    assert review["papers"] == [row | {"values": {}, "excluded": False}]
    assert review["source"]["collection_key"] == lab.collection


def test_a_decisions_tags_are_written_without_a_pass_and_are_not_harvested(lab, call, hurried):
    key = lab.coded_paper()
    paper = f"/papers/{lab.paper(key).id}"
    call(f"{paper}/actions", {**ACCEPT, "id": "first-action"})
    lab.zotero.requests.clear()
    assert call(f"{paper}/tags") == {"written": True}
    assert lab.zotero.tags(key) == SUGGESTED - {"? design: RCT"} | {"design: RCT", WAITING}
    assert not hurried and not [path for _, path in lab.zotero.requests if "collections" in path]
    assert lab.sync().verdicts == 0
    call(f"{paper}/actions/first-action/undo")
    call(f"{paper}/tags")
    assert lab.zotero.tags(key) == {*SUGGESTED, WAITING}


def test_an_edit_that_is_not_harvested_yet_leaves_the_tags_to_a_pass(lab, call, hurried):
    key = lab.coded_paper()
    paper = f"/papers/{lab.paper(key).id}"
    lab.zotero.remove_tag(key, "? outcome: pain")
    call(f"{paper}/actions", ACCEPT)
    assert call(f"{paper}/tags") == {"written": False} and hurried == [lab.review_id]
    lab.sync()
    assert lab.verdicts(key) == [("design", "RCT", "yes"), ("outcome", "pain", "no")]
    assert lab.zotero.tags(key) == {"design: RCT", "? outcome: sleep", WAITING}


def test_a_write_whose_answer_was_lost_is_not_sent_again(lab, call):
    key = lab.coded_paper()
    paper = f"/papers/{lab.paper(key).id}"
    call(f"{paper}/actions", ACCEPT)
    lab.zotero.writes.clear()
    lab.zotero.fail_after_write(500)
    assert call(f"{paper}/tags") == call(f"{paper}/tags") == {"written": False}
    assert len(lab.zotero.writes) == 1
    lab.sync()
    assert lab.verdicts(key) == [("design", "RCT", "yes")]


def test_the_next_paper_is_refreshed_only_if_nobody_has_begun_it(lab, call):
    begun, untouched = (lab.paper(lab.coded_paper()).id for _ in range(2))
    lab.time += 60
    call(f"/papers/{begun}/actions", ACCEPT)
    assert not call(f"/reviews/{lab.review_id}/next", {"skip": [untouched]})["paper"]["queued"]
    assert call(f"/reviews/{lab.review_id}/next", {"skip": [begun]})["paper"]["id"] == untouched
    assert [(job.paper_id, job.reason) for job in queue.of_review(lab.workspace.db, lab.review_id)] == [
        (untouched, "refresh")
    ]
    assert call(f"/reviews/{lab.review_id}/next", {"skip": [begun, untouched]}) == {"paper": None}


def test_the_chosen_attachment_is_read_at_the_next_pass(lab, call, tmp_path):
    key = lab.add_paper()
    pdfs = [
        write_pdf(tmp_path / f"{name}.pdf", name, "Words.", [("1 Methods", f"{name} text. " * 30)]) for name in "AB"
    ]
    files = {lab.zotero.attach_pdf(key, pdf) for pdf in pdfs}

    def read():
        lab.sync()
        return codings.reading(lab.workspace.db, lab.paper(key).coding_id).attachment_key

    (other,) = files - {first := read()}
    path = f"/papers/{lab.paper(key).id}/attachment"
    call(path, {"key": "ABCD2345"}, status=404)
    assert call(path, {"key": other}) == {"previous": ""} and read() == other
    assert call(path, {"key": ""}) == {"previous": other} and read() == first


def test_a_review_starts_only_after_its_preview_and_keeps_clear_of_others(lab, call):
    lab.add_paper()
    new = {"collection_key": lab.collection, "scheme": "ctg", "name": "first"}
    assert call("/reviews", new)["papers"] == 1 and len(reviews.every(lab.workspace.db)) == 1
    assert call("/reviews", {**new, "start": True})["id"]
    assert "--name" not in call("/reviews", new, status=409)["error"]
    assert call("/reviews", {**new, "name": "second"})["example_tags"][0].startswith("? second/")
    call("/reviews", {**new, "collection_key": "ABCD2345"}, status=404)
    call("/reviews", {**new, "group": 99}, status=404)
    call("/reviews", {**new, "scheme": "no such scheme"}, status=400)
