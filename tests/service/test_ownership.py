"""Two Tagwrights on one collection, and a state folder that was lost or copied."""

import shutil

import pytest

from support.commands import as_json, error_of
from support.lab import CHECKED, SUGGESTED, WAITING
from tagwright.retraining import dataset
from tagwright.sync import ownership, run
from tagwright_core.scheme_files import scheme_from_data

OTHER_SCORES = {"design": {"cohort": 0.9}, "outcome": {"pain": 0.8, "mood": 0.7}}
OTHER_SUGGESTED = {"? design: cohort", "? outcome: pain", "? outcome: mood"}


@pytest.fixture
def pair(any_zotero, make_lab, tmp_path):
    def pair(**settings):
        group = any_zotero.create_group("Shared")
        first = make_lab(any_zotero, group=group)
        second = make_lab(any_zotero, folder=tmp_path / "second", group=group, beside=first, **settings)
        second.engine.scores = OTHER_SCORES
        return first, second

    return pair


def stands_by(lab):
    report = run.sync(lab.workspace, lab.review)
    return "Another Tagwright keeps" in report.problem and (report.writes, report.verdicts) == (0, 0)


def take_over(lab):
    ownership.take_over(lab.workspace.db, lab.review_id)
    return lab.sync()


@pytest.mark.parametrize("name", ["trials", "my own name"])
def test_the_later_one_stands_by_and_says_why(pair, name):
    first, second = pair(name=name)
    key = first.coded_paper()
    assert stands_by(second) and "tagwright takeover" in second.review.problem
    first.edit(key, add=["design: RCT", CHECKED], remove=["? design: RCT"])
    assert stands_by(second)
    assert first.sync().writes == 0 and len(first.zotero.notes(key)) == 1


def test_the_earlier_one_wins_even_where_the_later_wrote_first(pair):
    first, second = pair()
    ours = first.coded_paper()
    first.zotero.remove_from_collection(ours, first.collection)
    theirs = second.coded_paper()
    first.zotero.add_to_collection(ours, first.collection)
    assert first.zotero.tags(theirs) == OTHER_SUGGESTED | {WAITING}
    first.sync()
    assert first.zotero.tags(theirs) == SUGGESTED | {WAITING} and "RCT" in first.note(theirs)
    assert stands_by(second) and first.sync().writes == 0
    assert first.verdicts(theirs) == second.verdicts(theirs) == []


def test_a_takeover_turns_the_tables_and_no_write_becomes_a_verdict(pair):
    first, second = pair()
    key = first.coded_paper()
    take_over(second)
    assert first.zotero.tags(key) == OTHER_SUGGESTED | {WAITING}
    assert stands_by(first)
    second.edit(key, add=["design: cohort"], remove=["? design: cohort"])
    take_over(first)
    assert stands_by(second) and len(first.zotero.notes(key)) == 1
    assert first.verdicts(key) == second.verdicts(key) == [("design", "cohort", "yes")]
    first.edit(key, remove=["? outcome: mood"])
    assert first.verdicts(key)[1:] == [("outcome", "mood", "no")]


def test_a_note_that_a_person_edited_is_left_by_a_takeover(pair):
    first, second = pair()
    key = first.coded_paper()
    (note,) = first.zotero.notes(key)
    first.zotero.edit_note(note["key"], note["html"] + "<p>Ask the authors.</p>")
    take_over(second)
    assert "Ask the authors." in second.note(key)


def test_reviews_with_other_tags_are_no_rivals(pair):
    scheme = scheme_from_data({"fields": {"setting": {"kind": "single", "labels": ["home", "ward"]}}}, "places")
    first, second = pair(name="places", scheme=scheme)
    key = first.coded_paper()
    assert second.sync().coded == 1 and first.sync().writes == 0
    assert len(first.zotero.notes(key)) == 2


def test_a_copy_of_the_state_folder_does_not_take_later_writes_for_rejections(stand_in_lab, tmp_path):
    lab = stand_in_lab
    key = lab.coded_paper()
    lab.close()
    shutil.copytree(lab.home.folder, tmp_path / "copy")
    lab.restart()
    lab.engine.scores = OTHER_SCORES
    lab.sync(refresh=True)
    lab.close()
    shutil.rmtree(lab.home.folder)
    shutil.copytree(tmp_path / "copy", lab.home.folder)
    lab.restart()
    assert stands_by(lab)
    take_over(lab)
    assert lab.verdicts(key) == [] and lab.zotero.tags(key) == OTHER_SUGGESTED | {WAITING}


def test_labels_are_rebuilt_from_the_tags_when_the_state_is_lost(zotero, make_lab, tmp_path):
    lost = make_lab(zotero, folder=tmp_path / "lost")
    checked, begun, untouched = (lost.coded_paper() for _ in range(3))
    lost.edit(checked, add=["country: Peru", CHECKED], remove=["? outcome: sleep"])
    lost.edit(begun, add=["design: survey"])
    tags = {key: zotero.tags(key) for key in (checked, begun, untouched)}

    anew = make_lab(zotero, beside=lost)
    assert "tagwright takeover" in error_of("adopt", "--yes")
    assert as_json("takeover", "--yes")["adoptable"] == 2
    assert as_json("adopt", "--yes")["papers"] == 2
    anew.sync()
    assert {key: zotero.tags(key) for key in tags} == tags
    assert all(len(zotero.notes(key)) == 1 for key in tags)

    def values(lab):
        return {key: {f: (j.yes, j.settled) for f, j in fields.items()} for key, fields in lab.examples().items()}

    assert values(anew) == values(lost) and len(values(anew)) == 2


def test_rebuilt_labels_never_count_as_given_blind(stand_in, make_lab, tmp_path):
    lost = make_lab(stand_in, folder=tmp_path / "lost")
    lost.edit(lost.coded_paper(), add=[CHECKED])
    anew = make_lab(stand_in, beside=lost, held_out_share=0.999999)
    take_over(anew)
    assert as_json("adopt", "--yes")["papers"] == 1
    data = dataset.take(anew.workspace, anew.review)
    assert len(data.held_out()) == 1 and not data.blind
