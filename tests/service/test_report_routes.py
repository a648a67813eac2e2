"""What leaves a review over HTTP: exports, the methods text, workbooks, backups and histories. Also pause and undo."""

import io
import json
import zipfile

import openpyxl
import pytest

from support.commands import as_json, tagwright
from support.lab import SUGGESTED, WAITING
from tagwright.coders import blind
from tagwright.coders.opinions import record_opinion
from tagwright.domain.changes import Rename
from tagwright.domain.renames import renamed
from tagwright.store import opinions
from tagwright.sync import run


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


@pytest.fixture
def key(lab):
    key = lab.coded_paper(title="Yoga")
    lab.act(key, "accept", field="design", label="RCT", coder="AB")
    return key


def history(lab, api, key):
    return [line for event in api.get(f"/papers/{lab.paper(key).id}/history")["events"] for line in event["lines"]]


def test_an_export_is_the_commands_own_with_its_notes(lab, key, api, tmp_path):
    sent = api.send("GET", "/reviews/1/export?format=csv&layout=results")
    assert "Values that no person has checked, left out: 2." in json.loads(sent.headers["Tagwright-Notes"])
    (tmp_path / "out").mkdir()
    tagwright("export", tmp_path / "out" / "trials results.csv", "--layout", "results")
    with zipfile.ZipFile(io.BytesIO(sent.data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {each.name: each.read_bytes() for each in (tmp_path / "out").iterdir()}
    assert "papers" in openpyxl.load_workbook(io.BytesIO(api.send("GET", "/reviews/1/export").data)).sheetnames


def test_the_methods_text_is_the_commands_own(key, api):
    text = api.get("/reviews/1/report")["text"]
    assert text == as_json("report")["text"]
    assert "We coded 1 paper" in api.page("methods")


def test_a_workbook_that_is_asked_for_twice_has_the_same_papers(lab, api):
    for _ in range(5):
        lab.add_paper()
    lab.sync()
    sent = [api.send("POST", "/reviews/1/workbook", json={"coder": "Zoë / CD", "size": 2}).data for _ in range(2)]
    first, second = (list(openpyxl.load_workbook(io.BytesIO(each))["coding"].values) for each in sent)
    assert (len(first), first) == (3, second)
    record_opinion(lab.workspace.db, lab.review, lab.paper(first[1][0]).id, "Zoë / CD", "design", ["RCT"])
    assert [(each.papers, each.returned) for each in opinions.workbooks(lab.workspace.db, 1)] == [(2, 1)]
    assert "needs a name" in api.post("/reviews/1/workbook", 400, coder=" ")["error"]


def test_a_downloaded_backup_restores(lab, key, api, tmp_path):
    (backup := tmp_path / "backup.zip").write_bytes(api.send("GET", "/backup").data)
    lab.act(key, "accept", field="outcome", label="mood")
    lab.restore(backup)
    assert lab.verdicts(key) == [("design", "RCT", "yes")]


def test_a_pause_writes_nothing_and_edits_made_meanwhile_count(lab, api):
    key = lab.coded_paper()
    assert api.post("/reviews/1/pause")["paused"]
    lab.zotero.remove_tag(key, "? outcome: pain")
    new = lab.add_paper()
    run.sync(lab.workspace, lab.review)
    assert (lab.zotero.tags(new), lab.verdicts(key)) == (set(), [])
    assert not api.post("/reviews/1/resume")["paused"]
    lab.sync()
    assert (lab.verdicts(key), "? outcome: pain" in lab.zotero.tags(key)) == ([("outcome", "pain", "no")], False)
    tagwright("pause")
    assert "This review is paused" in api.page("keeping")


def test_undo_clears_zotero_and_resume_writes_again(lab, api):
    key = lab.coded_paper()
    assert api.post("/reviews/1/undo")["undone"]["tags"] == 4
    assert lab.zotero.tags(key) == set()
    api.post("/reviews/1/resume")
    lab.sync()
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}


def test_a_history_keeps_the_names_and_the_decisions_of_their_day(lab, key, api):
    lab.time += 1000
    lab.apply(renamed(lab.review.scheme, Rename("design", "RCT", "trial")))
    lab.time += 1000
    lab.act(key, "withdraw", field="design", label="trial")
    assert history(lab, api, key)[:3] == [
        "design: took back the decision on “trial”",
        "Rename “RCT” to “trial” in “design”.",
        "design: accepted “RCT”",
    ]
    assert "in the dashboard" not in (page := api.page(f"history?paper={lab.paper(key).id}")) and "AB" in page
    assert [api.client.get(f"/reviews/1/history?paper={each}").status_code for each in ("x", 10**30)] == [404, 404]


def test_a_history_shows_neither_a_blind_papers_answers_nor_a_second_coders_before_the_lead(lab, api):
    blind.set_share(lab.workspace.db, lab.review, 1)
    key = lab.coded_paper()
    api.send("POST", "/reviews/1/workbook", json={"coder": "CD"})
    record_opinion(lab.workspace.db, lab.review, lab.paper(key).id, "CD", "design", ["survey"])
    assert not any(label in str(history(lab, api, key)) for label in ("RCT", "pain", "survey"))
    lab.act(key, "accept", field="design", label="cohort")
    assert "design: survey" in history(lab, api, key)
