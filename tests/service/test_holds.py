"""Changes that are not one person's judgement of one paper."""

import pytest

from support.lab import CHECKED, SUGGESTED, WAITING
from tagwright.reviews import manage
from tagwright.reviews.views.status import review_status
from tagwright.sync import learn
from tagwright_core.engines.base import Judgement


def many(lab, count, add=(), remove=()):
    keys = [lab.add_paper() for _ in range(count)]
    lab.sync()
    for key in keys:
        for tag in remove:
            lab.zotero.remove_tag(key, tag)
        for tag in add:
            lab.zotero.add_tag(key, tag)
    lab.sync()
    return keys


@pytest.fixture
def strict(zotero, make_lab):
    return make_lab(zotero, bulk_limit=2)


@pytest.mark.parametrize(("count", "held"), [(10, False), (11, True)])
def test_the_same_change_on_more_than_ten_papers_is_held(stand_in_lab, count, held):
    many(stand_in_lab, count, add=[CHECKED])
    assert len(stand_in_lab.examples()) == (0 if held else count)
    shown = review_status(stand_in_lab.workspace, stand_in_lab.review).held
    assert [(each.papers, f"“{CHECKED}” added on 11" in each.summary) for each in shown] == [(11, True)] * held


def test_held_papers_are_not_written_to_and_others_go_on(strict):
    keys = many(strict, 3, add=[CHECKED])
    other = strict.coded_paper()
    strict.edit(other, add=["design: survey"])
    assert strict.zotero.tags(keys[0]) == SUGGESTED | {WAITING, CHECKED}
    assert list(strict.examples()) == [other]


def test_confirmed_as_checked_it_is_learnt_from(strict):
    keys = many(strict, 3, add=[CHECKED])
    strict.decide("checked")
    assert set(strict.examples()) == set(keys)
    assert strict.holds() == []


def test_accepted_without_checking_it_never_teaches_until_really_checked(strict):
    keys = many(strict, 3, add=[CHECKED])
    strict.zotero.add_tag(keys[0], "country: Peru")
    strict.decide("unchecked")
    assert strict.zotero.tags(keys[1]) == {"design: RCT", "outcome: pain", "outcome: sleep", CHECKED}
    assert strict.examples() == {keys[0]: {"country": Judgement(yes={"Peru"})}}
    strict.edit(keys[1], remove=[CHECKED])
    strict.edit(keys[1], add=[CHECKED])
    assert strict.examples()[keys[1]]["outcome"].settled


def test_a_dismissed_deletion_records_nothing_and_is_put_back(strict):
    keys = many(strict, 3, remove=["? design: RCT"])
    strict.decide("dismissed")
    assert [strict.verdicts(key) for key in keys] == [[], [], []]
    assert strict.zotero.tags(keys[0]) == SUGGESTED | {WAITING}


def test_a_library_wide_rename_is_seen_though_no_version_changes(stand_in, make_lab):
    lab = make_lab(stand_in, bulk_limit=2)
    keys = many(lab, 3)
    stand_in.rename_tag_everywhere("? design: RCT", "design: RCT")
    assert lab.sync().held == 3
    lab.decide("checked")
    assert lab.verdicts(keys[0]) == [("design", "RCT", "yes")]


def test_a_change_that_the_person_undoes_is_no_longer_held(strict):
    keys = many(strict, 3, remove=["? design: RCT"])
    for key in keys:
        strict.zotero.add_tag(key, "? design: RCT")
    strict.sync()
    assert strict.holds() == []
    assert strict.verdicts(keys[0]) == []


def test_a_merge_is_held_and_neither_revives_a_rejection_nor_doubles_the_note(lab):
    keep, duplicate = lab.add_paper(), lab.coded_paper()
    lab.edit(keep, remove=["? outcome: pain"])
    lab.edit(duplicate, add=["country: Peru"])
    lab.zotero.merge(keep, [duplicate])
    lab.sync()
    assert [hold.kind for hold in lab.holds()] == ["merge"]
    lab.decide("checked")
    assert lab.examples() == {keep: {"outcome": Judgement(no={"pain"}), "country": Judgement(yes={"Peru"})}}
    assert lab.zotero.tags(keep) == SUGGESTED - {"? outcome: pain"} | {"country: Peru", WAITING}
    assert len(lab.zotero.notes(keep)) == 1


def test_a_paper_merged_into_an_item_from_outside_keeps_its_history(lab):
    inside = lab.coded_paper()
    lab.edit(inside, add=["design: survey"])
    outside = lab.zotero.add_paper(lab.zotero.create_collection("Elsewhere"), "The same paper")
    lab.zotero.merge(outside, [inside])
    lab.sync()
    assert lab.verdicts(outside) == [("design", "survey", "yes")]
    assert WAITING in lab.zotero.tags(outside)
    assert len(lab.zotero.notes(outside)) == 1


def test_a_restored_backup_is_held_and_dismissing_it_brings_the_labels_back(stand_in_lab):
    lab = stand_in_lab
    key = lab.coded_paper()
    backup = lab.zotero.backup()
    lab.edit(key, add=["design: survey", CHECKED])
    history, tags = lab.verdicts(key), lab.zotero.tags(key)
    lab.zotero.restore_backup(backup)
    lab.sync()
    assert [hold.kind for hold in lab.holds()] == ["restore"]
    lab.decide("dismissed")
    assert (lab.verdicts(key), lab.zotero.tags(key)) == (history, tags)
    assert "Checked." in lab.note(key)


@pytest.mark.parametrize("later_edits", [0, 20])
def test_a_backup_from_before_the_suggestions_rejects_nothing(stand_in_lab, later_edits):
    lab = stand_in_lab
    key = lab.add_paper()
    backup = lab.zotero.backup()
    lab.sync()
    lab.zotero.restore_backup(backup)
    for number in range(later_edits):
        lab.zotero.add_tag(key, f"unrelated {number}")
    lab.sync()
    lab.decide("dismissed")
    assert lab.verdicts(key) == []
    assert lab.zotero.tags(key) >= SUGGESTED
    assert len(lab.zotero.notes(key)) == 1


def test_tags_that_a_paper_came_with_are_offered_and_not_taken(lab):
    key = lab.coded_paper(tags=["design: cohort", "outcome: pain"])
    assert lab.verdicts(key) == []
    assert lab.zotero.tags(key) == {"design: cohort", "outcome: pain", "? outcome: sleep", WAITING}
    assert review_status(lab.workspace, lab.review).adoptable == 1
    assert manage.adopt(lab.workspace.db, lab.review) == 1
    assert lab.examples()[key] == {"design": Judgement({"cohort"}, settled=True), "outcome": Judgement({"pain"})}
    assert manage.adopt(lab.workspace.db, lab.review) == 0


def test_a_check_that_a_paper_came_with_stays_and_counts_once_adopted(lab):
    key = lab.coded_paper(tags=["outcome: mood", CHECKED])
    assert (lab.verdicts(key), lab.zotero.tags(key)) == ([], {"outcome: mood", CHECKED})
    manage.adopt(lab.workspace.db, lab.review)
    lab.sync()
    assert lab.examples()[key] == {"outcome": Judgement({"mood"}, settled=True)}
    assert lab.zotero.tags(key) == {"outcome: mood", CHECKED}


def test_leaving_records_nothing_and_edits_made_outside_are_held_on_return(lab):
    key = lab.coded_paper()
    lab.edit(key, add=["design: survey"])
    lab.zotero.remove_from_collection(key, lab.collection)
    lab.edit(key, remove=["? outcome: pain"])
    assert lab.examples() == {key: {"design": Judgement({"survey"}, settled=True)}}
    lab.zotero.add_to_collection(key, lab.collection)
    lab.sync()
    assert [hold.kind for hold in lab.holds()] == ["return"]
    assert len(lab.verdicts(key)) == 1


def test_trashing_and_restoring_a_paper_changes_nothing(lab):
    key = lab.coded_paper()
    lab.zotero.trash(key)
    assert lab.sync().papers == 0
    lab.zotero.restore(key)
    assert lab.sync().writes == 0
    assert lab.verdicts(key) == []


def test_held_out_papers_are_drawn_once_and_reach_no_engine(stand_in, make_lab):
    lab = make_lab(stand_in, held_out_share=0.5, bulk_limit=100)
    keys = many(lab, 30, add=["design: survey"])
    held_out = {key for key in keys if lab.paper(key).held_out}
    assert 0 < len(held_out) < 30
    lab.restart()
    twins = {key: lab.add_paper(lab.paper(key).title.upper() + ".") for key in keys}
    lab.sync()
    assert {key for key in keys if lab.paper(key).held_out} == held_out
    assert {key for key in keys if lab.paper(twins[key]).held_out} == held_out
    assert {int(each.paper.id) for each in lab.engine.examples} == {lab.paper(k).id for k in set(keys) - held_out}
    assert len(learn.examples(lab.workspace.db, lab.review, held_out=True)) == len(held_out)


def test_an_old_library_uploaded_to_the_server_is_known_by_its_notes(web_stand_in, make_lab):
    lab = make_lab(web_stand_in)
    key = lab.coded_paper()
    backup = lab.zotero.backup()
    lab.edit(key, add=["design: cohort"])
    lab.zotero.restore_backup(backup)
    assert lab.sync().verdicts == 0 and [hold.kind for hold in lab.holds()] == ["restore"]
    lab.decide("dismissed")
    assert "design: cohort" in lab.zotero.tags(key) and lab.verdicts(key) == [("design", "cohort", "yes")]
