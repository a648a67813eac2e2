"""What each tag edit means."""

import pytest

from support.lab import ATTENTION, CHECKED, SUGGESTED, WAITING
from tagwright.sync import run
from tagwright_core.engines.base import Judgement


def test_a_new_paper_gets_its_confident_suggestions_a_status_and_one_note(any_zotero, make_lab):
    lab = make_lab(any_zotero)
    key = lab.coded_paper(tags=["to read"])
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING, "to read"}
    assert "Because of RCT." in lab.note(key)
    assert lab.sync().writes == 0


def test_silence_is_not_agreement(lab):
    key = lab.coded_paper()
    lab.time += 90 * 86400
    lab.edit(key, add=["unrelated"], remove=[WAITING])
    assert lab.verdicts(key) == []
    assert lab.examples() == {}


def test_removing_the_mark_accepts_and_settles_a_single_field(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["design: RCT"], remove=["? design: RCT"])
    assert lab.verdicts(key) == [("design", "RCT", "yes")]
    assert lab.examples() == {key: {"design": Judgement(yes={"RCT"}, settled=True)}}


def test_a_correction_replaces_the_suggestion_of_a_single_field(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["Design :  COHORT"])
    assert lab.verdicts(key) == [("design", "cohort", "yes")]
    assert lab.zotero.tags(key) == SUGGESTED - {"? design: RCT"} | {"Design :  COHORT", WAITING}


def test_lone_verdicts_count_only_for_the_labels_judged(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["outcome: mood"], remove=["? outcome: pain"])
    assert lab.examples()[key] == {"outcome": Judgement(yes={"mood"}, no={"pain"}, settled=False)}
    assert "? outcome: sleep" in lab.zotero.tags(key)


def test_putting_a_suggestion_back_cancels_its_rejection(lab):
    key = lab.coded_paper()
    lab.edit(key, remove=["? outcome: pain"])
    lab.edit(key, add=["? outcome: pain"])
    assert lab.verdicts(key) == [("outcome", "pain", "no"), ("outcome", "pain", "withdrawn")]
    assert lab.examples() == {}
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}


def test_none_applies_is_neither_unknown_nor_a_rejection(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["outcome: (None)"])
    assert lab.verdicts(key) == [("outcome", "(none)", "none")]
    assert lab.examples()[key] == {"outcome": Judgement(settled=True)}
    assert lab.zotero.tags(key) == {"? design: RCT", "outcome: (None)", WAITING}


def test_an_engine_can_suggest_that_none_applies(lab):
    lab.engine.scores = {"outcome": {None: 0.8, "pain": 0.1}}
    key = lab.coded_paper()
    assert lab.zotero.tags(key) == {"? outcome: (none)", WAITING}
    lab.edit(key, add=[CHECKED])
    assert lab.judgement(key, "outcome") == Judgement(settled=True)


def test_an_open_field_takes_any_label_colons_included(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["country: UK: Wales"])
    assert lab.judgement(key, "country").yes == {"UK: Wales"}


def test_a_withdrawn_label_is_unknown_unless_its_multi_field_was_settled(lab):
    lone, checked = lab.add_paper(), lab.coded_paper()
    lab.edit(lone, add=["outcome: mood"])
    lab.edit(lone, remove=["outcome: mood"])
    lab.edit(checked, add=[CHECKED])
    lab.edit(checked, remove=["outcome: pain", "design: RCT"])
    assert lab.examples() == {checked: {"outcome": Judgement(yes={"sleep"}, no={"pain"}, settled=True)}}


def test_withdrawing_the_last_label_does_not_mean_that_none_applies(lab):
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED])
    lab.edit(key, remove=["outcome: pain", "outcome: sleep"])
    assert lab.judgement(key, "outcome") == Judgement(no={"pain", "sleep"}, settled=False)


@pytest.mark.parametrize("tick", [CHECKED, "✅\ufe0f Trials"])
def test_the_check_accepts_what_is_left_as_the_note_announced(lab, tick):
    key = lab.coded_paper()
    lab.edit(key, remove=["? outcome: pain"])
    assert "<li>design: RCT</li><li>outcome: sleep</li></ul>\n<p>It leaves open: country.</p>" in lab.note(key)
    lab.edit(key, add=[tick])
    assert lab.zotero.tags(key) == {"design: RCT", "outcome: sleep", tick}
    assert lab.examples()[key] == {
        "design": Judgement(yes={"RCT"}, settled=True),
        "outcome": Judgement(yes={"sleep"}, no={"pain"}, settled=True),
    }


def test_removing_the_check_takes_back_only_what_it_did(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["outcome: pain"], remove=["? outcome: pain"])
    lab.edit(key, add=[CHECKED])
    lab.edit(key, remove=[CHECKED])
    assert lab.zotero.tags(key) == {"? design: RCT", "outcome: pain", "? outcome: sleep", WAITING}
    assert lab.examples()[key] == {"outcome": Judgement(yes={"pain"})}


def test_a_reopened_field_brings_the_question_mark_back_until_it_is_settled_again(lab):
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED])
    lab.edit(key, remove=["design: RCT"])
    assert lab.zotero.tags(key) == {"outcome: pain", "outcome: sleep", WAITING}
    assert lab.judgement(key, "outcome").settled
    lab.edit(key, add=["design: survey"])
    assert lab.zotero.tags(key) == {"design: survey", "outcome: pain", "outcome: sleep", CHECKED}


@pytest.mark.parametrize(("minutes", "settled"), [(9, False), (11, True)])
def test_the_check_leaves_open_a_field_whose_suggestions_just_changed(lab, minutes, settled):
    key = lab.coded_paper()
    lab.engine.scores = {**lab.engine.scores, "design": {"cohort": 0.9}}
    lab.sync(refresh=True)
    lab.time += 60 * minutes
    lab.edit(key, add=[CHECKED])
    assert lab.judgement(key, "outcome").settled
    assert lab.judgement(key, "design").settled == settled
    assert (CHECKED if settled else WAITING) in lab.zotero.tags(key)


def test_in_a_group_the_first_check_within_a_day_is_asked_for_again(zotero, make_lab):
    lab = make_lab(zotero, group=zotero.create_group("Team"))
    key = lab.coded_paper()
    lab.time += 5 * 3600
    lab.edit(key, add=[CHECKED])
    assert lab.verdicts(key) == []
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}
    assert "design, outcome" in lab.note(key)
    lab.edit(key, add=[CHECKED])
    assert lab.judgement(key, "design").settled


@pytest.mark.parametrize(
    ("tags", "explanation"),
    [
        (["design: RCT", "design: cohort"], "cannot be “RCT” and “cohort” at once"),
        (["design: cohorts"], "Did you mean “cohort”?"),
        (["? design: survey"], "Tagwright did not write"),
        (["design: (none)", "design: RCT"], "at once"),
    ],
)
def test_doubt_is_shown_and_not_guessed(lab, tags, explanation):
    key = lab.coded_paper()
    lab.edit(key, add=[*tags, CHECKED])
    assert lab.zotero.tags(key) >= {*tags, ATTENTION}
    assert not lab.zotero.tags(key) & {CHECKED, WAITING}
    assert explanation in lab.note(key)
    assert list(lab.examples()[key]) == ["outcome"]


def test_mending_the_doubt_settles_the_field(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["design: RCT", "design: cohort"])
    lab.edit(key, remove=["design: RCT"])
    assert lab.judgement(key, "design") == Judgement(yes={"cohort"}, settled=True)
    assert WAITING in lab.zotero.tags(key)


def test_a_verdict_names_its_route_time_scheme_and_the_suggestions_shown(lab):
    key = lab.coded_paper()
    lab.time += 5
    lab.edit(key, add=["outcome: mood", CHECKED])
    rows = lab.workspace.db.execute("SELECT * FROM verdicts WHERE decision = 'yes'").fetchall()
    assert {(row["label"], row["route"], row["suggested"]) for row in rows} == {
        ("mood", "tag", False),
        ("RCT", "check", True),
        ("pain", "check", True),
        ("sleep", "check", True),
    }
    stamps = {(row["at"], row["scheme_version"], row["coding_id"]) for row in rows}
    assert stamps == {(lab.time, lab.review.scheme.version, lab.paper(key).coding_id)}


def test_a_tick_put_back_before_the_next_write_accepts_the_labels_again(lab):
    key = lab.coded_paper()
    lab.edit(key, add=[CHECKED])
    tags = lab.zotero.tags(key)
    lab.zotero.remove_tag(key, CHECKED)
    run.exchange(lab.workspace, lab.review_id, run.Report(""), write=False)
    lab.edit(key, add=[CHECKED])
    assert lab.zotero.tags(key) == tags
    assert lab.judgement(key, "outcome") == Judgement(frozenset({"pain", "sleep"}), settled=True)
