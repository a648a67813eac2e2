import random

import pytest
from openpyxl import load_workbook
from playwright.sync_api import expect

from support.browser import go_to
from support.commands import as_json, error_of, tagwright
from support.lab import CHECKED, WAITING, scheme_with
from tagwright.errors import Conflict
from tagwright.exports.exporting import export_results, export_review
from tagwright.exports.methods_report import methods_text
from tagwright.reviews.auditing import running, starting
from tagwright.reviews.views.listing import next_paper
from tagwright.store import queue
from tagwright.upkeep import backups

SURE = {"design": {"RCT": 0.99}, "outcome": {"pain": 0.99, "sleep": 0.52}}
WISH = starting.Wish(precision=0.85, confidence=0.5)
MARKS = {"unchecked in trials: design", "unchecked in trials: outcome"}


@pytest.fixture
def lab(stand_in, make_lab, monkeypatch):
    monkeypatch.setattr(starting, "_draw", random.Random(0))
    lab = make_lab(stand_in, scheme=scheme_with(country=None, arms=None))
    lab.engine.scores = SURE
    lab.keys = [lab.add_paper() for _ in range(12)]
    lab.sync()
    return lab


def audit(lab):
    return running.overview(lab.workspace, lab.review)


def answer(lab, kind="accept"):
    """Answers what is due until the bound holds or fails, and returns what was answered."""
    answered = []
    while (found := audit(lab).open).state == "checking":
        lab.act(found.due[0].key, kind, field=found.due[0].field, label=found.due[0].label)
        answered.append(found.due[0])
    return answered


def accepted(lab):
    """Passes an audit. Returns the sample, and a paper that was not in it."""
    starting.start(lab.workspace, lab.review, WISH)
    sample = answer(lab)
    running.accept(lab.workspace, lab.review)
    lab.sync()
    return sample, next(key for key in lab.keys if key not in {due.key for due in sample})


def test_what_is_accepted_stays_unchecked_everywhere_until_it_is_taken_back(lab, tmp_path):
    sample, key = accepted(lab)
    left = 24 - len(sample)
    assert lab.zotero.tags(key) == {"design: RCT", "outcome: pain", "? outcome: sleep", WAITING, *MARKS}
    assert "Accepted by an audit" in lab.note(key)
    assert sum(row["status"] == "unchecked" for row in lab.export()) == left
    assert lab.examples().keys() == {due.key for due in sample}
    assert lab.counts("design")["RCT"][0] == sum(due.field == "design" for due in sample)
    text = methods_text(lab.facts())
    assert f"{len(sample)} were drawn at random" in text and f"of the {left} accepted are right" in text

    export_results(lab.workspace.db, lab.review, lab.workspace.source(lab.review), tmp_path / "results.xlsx")
    book = load_workbook(tmp_path / "results.xlsx")
    row = next(row for row in book["results"].values if row[-1] == key)
    assert row[4:7] == ("RCT", "pain", "design: unchecked; outcome: unchecked")
    assert dict(zip(*book["audits"].values, strict=True))["accepted"] == left
    assert [row[5] for row in book["audit draws"].values].count("yes") == len(sample)

    lab.act(key, "check")  # says nothing of the labels that the audit accepted
    assert lab.examples()[key]["outcome"].yes == {"sleep"} and "design" not in lab.examples()[key]
    assert (lab.status().in_bulk, lab.view(key).checked) == (1, False)
    lab.act(key, "accept", field="design", label="RCT")
    assert lab.examples()[key]["design"].settled

    assert running.take_back(lab.workspace.db, lab.review) == left - 1
    assert running.take_back(lab.workspace.db, lab.review) == 0
    lab.sync()
    assert lab.zotero.tags(key) == {"design: RCT", "? outcome: pain", "outcome: sleep", WAITING}
    assert "audit" not in methods_text(lab.facts())
    assert "attempt 2" in starting.forecast(lab.workspace, lab.review, WISH).message


def test_a_paper_with_nothing_left_leaves_the_queue(lab):
    lab.apply(scheme_with(country=None, arms=None, outcome=None))
    lab.keys += [lab.add_paper() for _ in range(8)]
    lab.sync()
    _, key = accepted(lab)
    assert lab.zotero.tags(key) == {"design: RCT", "unchecked in trials: design", CHECKED}
    assert next_paper(lab.workspace.db, lab.review, []) is None
    assert not lab.view(key).checked and "no person has checked" in lab.note(key)


def test_the_export_can_be_imported_again(lab, tmp_path):
    accepted(lab)
    before = lab.export()
    export_review(lab.workspace.db, lab.review, tmp_path / "out.xlsx")
    lab.bring(name="out.xlsx")
    assert lab.export() == before


def test_a_failed_audit_accepts_nothing(lab):
    starting.start(lab.workspace, lab.review, WISH)
    assert next_paper(lab.workspace.db, lab.review, []) == audit(lab).open.due[0].paper_id
    with pytest.raises(Conflict, match="under way"):
        starting.start(lab.workspace, lab.review, WISH)
    answer(lab, "reject")
    assert audit(lab).open.state == "failed"
    with pytest.raises(Conflict, match="does not hold"):
        running.accept(lab.workspace, lab.review)


def test_learning_leaves_the_audited_suggestions_alone_and_a_new_model_voids_them(lab):
    starting.start(lab.workspace, lab.review, WISH)
    untouched = min(set(lab.keys) - {due.key for due in answer(lab)})
    lab.engine.coded.clear()
    queue.put(lab.workspace.db, lab.paper(untouched).id, "refresh")  # as if queued before the draw
    lab.sync(refresh=True)
    assert not lab.engine.coded and audit(lab).open.state == "holds"
    lab.engine.scores = {"design": {"cohort": 0.99}}
    with pytest.raises(Conflict, match="model has been changed"):
        running.accept(lab.workspace, lab.review)
    lab.sync(refresh=True)
    assert lab.engine.coded
    lab.engine.scores = SURE
    assert audit(lab).open.state == "void"


def test_a_new_definition_voids_the_certificate_and_a_new_name_does_not(lab):
    _, key = accepted(lab)
    design = {"kind": "single", "labels": ["RCT", "cohort", "survey"], "formerly": "design"}
    lab.apply(scheme_with(country=None, arms=None, design=None, method=design))
    assert audit(lab).certificates[0].void == ""
    assert lab.zotero.tags(key) >= {"unchecked in trials: method"} and not lab.zotero.tags(key) >= MARKS
    lab.apply(scheme_with(country=None, arms=None, design=None, method=design | {"question": "As registered?"}))
    assert "no bound is claimed" in methods_text(lab.facts())
    running.take_back(lab.workspace.db, lab.review)
    lab.sync()
    assert "? method: RCT" in lab.zotero.tags(key)


def test_changing_the_samples_answers_voids_the_certificate(lab):
    sample, _ = accepted(lab)
    lab.act(sample[0].key, "reject", field=sample[0].field, label=sample[0].label)
    assert audit(lab).certificates[0].void == "answers"


def test_after_a_restore_the_accepted_labels_are_not_taken_for_a_persons(lab, tmp_path):
    backups.back_up(lab.home, tmp_path / "before.zip")
    sample, key = accepted(lab)
    lab.restore(tmp_path / "before.zip")
    lab.sync()
    if lab.holds():
        lab.decide("checked")
    assert audit(lab).uncertified == 24 - len(sample)
    assert lab.examples().keys() == {due.key for due in sample}
    assert "No bound is claimed" in methods_text(lab.facts())
    running.take_back(lab.workspace.db, lab.review)
    lab.sync()
    assert lab.zotero.tags(key) == {"? design: RCT", "? outcome: pain", "? outcome: sleep", WAITING}


def test_the_command_with_answers_by_tags(lab):
    assert "too few papers" in tagwright("audit").stdout
    assert "too few papers" in error_of("audit", "--precision", "90%")
    assert "not a share" in error_of("audit", "--precision", "100")
    assert "no field" in error_of("audit", "--field", "nothing")
    assert "no audit under way" in error_of("audit", "--accept")
    due = as_json("audit", "--precision", "85", "--confidence", "0.5", "--yes")["open"]["due"]
    for each in due:
        lab.zotero.remove_tag(each["key"], f"? {each['field']}: {each['label']}")
        lab.zotero.add_tag(each["key"], f"{each['field']}: {each['label']}")
    assert f"Accepted {24 - len(due)} suggestions" in tagwright("audit", "--accept", answers="y\n").stdout
    assert any(lab.zotero.tags(key) >= MARKS for key in lab.keys)
    assert "no audit 7" in error_of("audit", "--take-back", "7", "--yes")
    assert f"Took back {24 - len(due)} labels" in tagwright("audit", "--take-back", "--yes").stdout


def test_the_page_leads_through_the_sample(lab, visit):
    page = visit("audit?precision=0.85&confidence=0.5")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Draw the sample").click()
    page.get_by_role("link", name="Check the sample").click()
    needed = len(audit(lab).open.due)
    for done in range(needed):
        expect(page.locator("#notices")).to_contain_text(f"{done} answer")
        expect(page.locator("#check")).to_have_attribute("aria-busy", "false")
        page.keyboard.press("a")
    page.get_by_role("link", name="Go on to accept the others").click()
    page.get_by_role("button", name=f"Accept {24 - needed} unchecked").click()
    expect(page.get_by_role("heading", name=f"{24 - needed} labels accepted unchecked")).to_be_visible()
    go_to(page, "Code", "Audit")
    page.get_by_role("button", name="Take back").click()
    expect(page.get_by_role("button", name="Take back")).to_have_count(0)
