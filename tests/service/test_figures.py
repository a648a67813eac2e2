"""The figures that pages, `status` and `report` give, and that they give the same ones."""

from dataclasses import replace

import pytest

from support import lab as scripted
from support.commands import as_json, tagwright
from support.lab import CHECKED, WAITING, scheme_with
from tagwright.coders import blind
from tagwright.coders.agreement import review_agreement
from tagwright.coders.workbook import hand_out
from tagwright.exports.exporting import export_review
from tagwright.exports.methods_report import methods_text
from tagwright.reviews.views.curve import learning_curve
from tagwright.reviews.views.tallies import count_all
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service
from tagwright_core.engines.base import FieldResult
from tagwright_core.sheets import read_table

WITH_NEW_LABEL = scheme_with(design={"kind": "single", "labels": ["RCT", "cohort", "survey", "audit"]})


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def coded(lab, count):
    keys = [lab.add_paper() for _ in range(count)]
    lab.sync()
    return keys


def sheet(lab, coder, field, values):
    return lab.bring(f"key,coder,{field}\n" + "".join(f"{key},{coder},{value}\n" for key, value in values))


def agreement(lab):
    return review_agreement(lab.workspace.db, lab.review)


def curve(lab, field=None):
    count_all(lab.workspace.db)
    return learning_curve(lab.workspace.db, lab.review_id, field)


def statuses(lab, field):
    return [line["status"] for line in lab.export() if line["field"] == field]


@pytest.mark.parametrize("lead_first", [True, False])
def test_agreement_is_frozen_once_the_coders_could_compare(lab, tmp_path, lead_first):
    keys, leads = coded(lab, 5), ["RCT", "RCT", "RCT", "cohort", "cohort"]
    hand_out(lab.workspace.db, lab.review, "two", tmp_path / "two.xlsx", size=5)

    def lead_codes():
        for key, label in zip(keys, leads, strict=True):
            lab.act(key, "accept", field="design", label=label)

    def second_codes():
        sheet(lab, "two", "design", zip(keys, ["RCT", "RCT", "cohort", "cohort", "cohort"], strict=True))

    for step in (lead_codes, second_codes) if lead_first else (second_codes, lead_codes):
        step()
    kappa = pytest.approx(0.32 / 0.52)
    assert agreement(lab).fields[0].kappa == kappa
    lab.act(keys[2], "accept", field="design", label="cohort")
    assert agreement(lab).fields[0].kappa == kappa
    tagwright("consensus", keys[2], "design", "RCT")
    sheet(lab, "two", "design", zip(keys, leads, strict=True))
    assert agreement(lab).fields[0].kappa == kappa and "kappa 0.62" in methods_text(lab.facts())


def test_a_coder_may_correct_a_sheet_that_nobody_could_compare_yet(lab, tmp_path):
    (key,) = coded(lab, 1)
    hand_out(lab.workspace.db, lab.review, "two", tmp_path / "two.xlsx")
    for label in ("cohort", "RCT"):
        sheet(lab, "two", "design", [(key, label)])
    lab.act(key, "accept", field="design", label="RCT")
    assert agreement(lab).fields[0].exact_match == 1


@pytest.mark.parametrize(("ours", "theirs"), [("non-redundancy", "non redundancy"), ("Britain", "UK")])
def test_spellings_and_synonyms_are_one_value_everywhere(lab, ours, theirs):
    lab.engine.scores = {"country": {theirs: 0.9}}
    (key,) = coded(lab, 1)
    lab.act(key, "reject", field="country", label=theirs)
    lab.act(key, "accept", field="country", label=ours)
    lab.act(key, "confirm", field="country")
    sheet(lab, "two", "country", [(key, theirs)])
    if ours == "Britain":
        assert statuses(lab, "country")[0] == "disputed" and not curve(lab).in_view
        tagwright("scheme", "synonym", theirs, ours, "--field", "country")
    assert not agreement(lab).conflicts and agreement(lab).fields[0].exact_match == 1
    assert statuses(lab, "country")[0] == "settled" and lab.examples()[key]["country"].yes == {ours}
    assert curve(lab).in_view[0].share == 1 and lab.facts().accuracy["in_view"].fields[0].exact == 1
    if ours == "Britain":
        assert {line["normalised"] for line in lab.export() if line["field"] == "country"} == {ours}


def test_learning_gives_the_share_of_shown_suggestions_that_were_kept(lab, monkeypatch):
    def with_a_hidden_best_answer(scores, evidence, usual=scripted._result):
        result = usual(scores, evidence)
        return FieldResult(result.scores, tuple(scores), evidence=evidence)

    monkeypatch.setattr(scripted, "_result", with_a_hidden_best_answer)
    *unchanged, corrected = coded(lab, 13)
    for key in unchanged:
        lab.act(key, "check")
    assert [(point.papers, point.share) for point in curve(lab).in_view] == [(12, 1)]
    lab.act(corrected, "accept", field="design", label="survey")
    lab.act(corrected, "reject", field="outcome", label="pain")
    lab.act(corrected, "check")
    assert curve(lab).in_view[0].share == pytest.approx(37 / 39) and not curve(lab).blind
    assert "People kept 37 of the 39 suggestions" in methods_text(lab.facts())


def test_checked_has_one_meaning(lab):
    ticked, by_field, in_bulk = coded(lab, 3)
    lab.engine.scores = {}
    (empty,) = coded(lab, 1)
    lab.zotero.add_tag(empty, CHECKED)
    lab.edit(ticked, add=[CHECKED])
    lab.act(in_bulk, "check", unchecked=True)
    lab.act(by_field, "none", field="arms")
    lab.edit(by_field, add=["design: RCT", "outcome: (none)", "country: (none)"])
    assert lab.zotero.tags(empty) == {WAITING} and CHECKED in lab.zotero.tags(by_field)
    assert [lab.view(key).checked for key in (ticked, by_field, in_bulk, empty)] == [True, True, False, False]
    (status,), facts = as_json("status")["reviews"], as_json("report")
    assert (status["checked"], status["complete"], status["in_bulk"], status["waiting"]) == (2, 1, 1, 1)
    assert (facts["papers_checked"], facts["papers_decided"]) == (2, 1)
    lab.edit(by_field, remove=[CHECKED])
    assert WAITING in lab.zotero.tags(by_field) and lab.judgement(by_field, "design").settled


def test_a_blind_paper_with_no_decision_is_not_checked(lab):
    blind.set_share(lab.workspace.db, lab.review, 1)
    (key,) = coded(lab, 1)
    lab.edit(key, add=[CHECKED])
    assert lab.status().checked == 0 and not as_json("blind")["papers"][0]["coded"]
    lab.edit(key, add=["design: RCT"])
    assert lab.view(key).blind, "the empty tick must not reveal the suggestions at the first label"


def test_the_view_and_the_export_give_a_field_the_same_status(lab, tmp_path, monkeypatch):
    usual = scripted._result
    monkeypatch.setattr(scripted, "_result", lambda *given: replace(usual(*given), rows=({"role": "control"},)))
    in_bulk, reopened = coded(lab, 2)
    lab.act(in_bulk, "check", unchecked=True)
    assert (lab.view(in_bulk, "design").settled, lab.view(in_bulk, "design").status) == (False, "unchecked")
    lab.act(reopened, "rows", field="arms", rows=[{"role": "active"}])
    lab.act(reopened, "reopen", field="arms")
    assert [len(lab.view(key, "arms").suggested_rows) for key in (in_bulk, reopened)] == [1, 0]
    assert statuses(lab, "arms") == ["suggested", "accepted"]
    lab.act(reopened, "accept", field="design", label="cohort")
    lab.apply(WITH_NEW_LABEL)
    export_review(lab.workspace.db, lab.review, tmp_path / "wide.xlsx")
    wide = [row["design_status"] for row in read_table(tmp_path / "wide.xlsx").records()]
    assert wide == statuses(lab, "design") == ["unchecked", "outdated"]


def test_a_paper_that_has_left_is_in_no_figure(lab):
    staying, leaving = coded(lab, 2)
    sheet(lab, "one", "design", [(staying, "RCT"), (leaving, "RCT")])
    sheet(lab, "two", "design", [(staying, "RCT"), (leaving, "cohort")])
    lab.zotero.remove_from_collection(leaving, lab.collection)
    lab.sync()
    assert (agreement(lab).papers, agreement(lab).conflicts, agreement(lab).fields[0].exact_match) == (1, [], 1)


def test_a_workbook_holds_back_only_its_own_coders_values_and_says_so(lab, tmp_path):
    earlier, agreed, alone = coded(lab, 3)
    for coder in ("two", "three"):
        hand_out(lab.workspace.db, lab.review, coder, tmp_path / f"{coder}.xlsx", size=3)
    assert not sheet(lab, "one", "design", [(earlier, "survey")]).warnings
    (warning,) = sheet(lab, "two", "design", [(earlier, "survey"), (agreed, "cohort"), (alone, "cohort")]).warnings
    assert "leave out 2 values" in warning
    sheet(lab, "three", "design", [(agreed, "cohort")])
    assert lab.counts("design") == {"survey": (1, 0), "cohort": (1, 0), "RCT": (0, 1)}
    page = (
        create_app(Service(lab.workspace), "t")
        .test_client()
        .get("/reviews/1/labels", headers={"Authorization": "Bearer t"})
    )
    assert "On 1 paper, a second coder" in page.text and "1 of them a second coder alone" in methods_text(lab.facts())


def test_the_report_scores_free_text_by_its_words_and_says_what_it_leaves_out(lab):
    lab.engine.scores = {**lab.engine.scores, "country": {"rural northern Peru": 0.4, "the north of Peru": 0.9}}
    (key,) = coded(lab, 1)
    lab.act(key, "reject", field="country", label="the north of Peru")
    lab.act(key, "accept", field="country", label="north Peru")
    lab.act(key, "check")
    text = methods_text(lab.facts())
    assert "0.67 for “country”" in text and "“country” in" not in text and "these fields was 1.00" in text
    lab.apply(WITH_NEW_LABEL)
    assert "Accuracy on “design” leaves out the values first given on 1 paper" in methods_text(lab.facts())


def test_the_methods_text_calls_no_paper_checked_that_status_does_not(lab):
    (key,) = coded(lab, 1)
    lab.edit(key, add=[CHECKED])
    lab.apply(WITH_NEW_LABEL)
    text = methods_text(lab.facts())
    assert lab.status().checked == 0 and "No paper has been checked as a whole." in text
    assert "On 1 paper coded with the suggestions in view" in text and "paper checked" not in text
    assert "; this reopened a field" in text
