"""What is written to Zotero, when, and how it is taken back."""

import json

import pytest

from support.lab import ATTENTION, CHECKED, SUGGESTED, WAITING
from support.pdfs import write_pdf
from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.undo import resume, undo
from tagwright.reviews.views.status import review_status
from tagwright.sync import run
from tagwright.sync.refresh import queue_refresh

OTHER_SCORES = {"design": {"cohort": 0.9}, "outcome": {"pain": 0.8, "mood": 0.6}, "country": {"Peru": 0.7}}
OTHER_TAGS = {"? design: cohort", "? outcome: pain", "? outcome: mood", "? country: Peru"}


@pytest.fixture
def pdf(tmp_path):
    methods = "Adults with back pain were followed for a year. They kept a diary of their mood."
    return write_pdf(tmp_path / "paper.pdf", "A study of rest", "We studied rest at length.", [("1 Methods", methods)])


def test_suggestions_hold_still_until_a_refresh_and_then_only_on_untouched_papers(lab):
    untouched, begun = lab.add_paper(), lab.coded_paper()
    lab.edit(begun, remove=["? outcome: sleep"])
    lab.engine.scores = OTHER_SCORES
    assert lab.sync().writes == 0
    lab.sync(refresh=True)
    assert lab.zotero.tags(untouched) == OTHER_TAGS | {WAITING}
    assert lab.zotero.tags(begun) == SUGGESTED - {"? outcome: sleep"} | {WAITING}
    assert lab.verdicts(untouched) == []
    assert len(lab.engine.examples) == 1


def test_a_refresh_writes_only_what_changed(stand_in_lab):
    lab = stand_in_lab
    checked = lab.add_paper()
    lab.coded_paper()
    assert lab.sync(refresh=True).coded == 0
    lab.edit(checked, add=[CHECKED])
    report = lab.sync(refresh=True)
    assert (report.coded, report.writes) == (1, 0)


def test_an_edit_that_beats_a_refresh_to_the_paper_cancels_it(lab):
    key = lab.coded_paper()
    first_coding = lab.paper(key).coding_id
    lab.engine.scores = OTHER_SCORES
    queue_refresh(lab.workspace, lab.review)
    run.code_queue(lab.workspace, lab.review_id, run.Report(""))
    lab.edit(key, remove=["? outcome: sleep"])
    assert lab.verdicts(key) == [("outcome", "sleep", "no")]
    assert lab.zotero.tags(key) == SUGGESTED - {"? outcome: sleep"} | {WAITING}
    assert lab.paper(key).coding_id == first_coding


def test_the_service_waits_while_a_person_is_editing(lab):
    key = lab.coded_paper()
    lab.zotero.add_tag(key, "design: survey")
    for seconds, tidied in ((0, False), (44, False), (2, True)):
        lab.time += seconds
        run.exchange(lab.workspace, lab.review_id, run.Report(""), quiet_seconds=45)
        assert lab.verdicts(key) == [("design", "survey", "yes")]
        assert ("? design: RCT" not in lab.zotero.tags(key)) == tidied


def test_an_arriving_pdf_recodes_what_is_unsettled_and_revives_no_rejection(lab, pdf):
    untouched, begun = lab.add_paper(), lab.coded_paper()
    assert "Title and abstract only" in lab.note(untouched)
    lab.edit(begun, add=["design: survey"], remove=["? outcome: pain"])
    lab.engine.scores = OTHER_SCORES
    attachment = lab.zotero.attach_pdf(untouched, pdf)
    lab.zotero.attach_pdf(begun, pdf)
    lab.sync()
    assert lab.zotero.tags(untouched) == OTHER_TAGS | {WAITING}
    added = {"? outcome: mood", "? country: Peru"}
    assert lab.zotero.tags(begun) == {"design: survey", "? outcome: sleep", WAITING} | added
    note = lab.note(untouched)
    assert f'href="zotero://open-pdf/library/items/{attachment}?page=1"' in note
    assert "Adults with back pain" in note
    assert "Title and abstract only" not in note
    lab.zotero.remove_file(attachment)
    assert lab.sync().coded == 0


def test_the_main_text_is_read_and_not_a_supplement_that_came_first(lab, pdf, tmp_path):
    supplement = write_pdf(
        tmp_path / "supplement.pdf", "Supplementary tables", "", [("1 Tables", "Only numbers here.")]
    )
    key = lab.add_paper()
    lab.zotero.attach_pdf(key, supplement, title="Supplementary material")
    lab.sync()
    assert "Title and abstract only" in lab.note(key)
    lab.zotero.attach_pdf(key, pdf)
    lab.sync()
    assert "paper.pdf" in lab.note(key)


def test_a_corrupt_pdf_needs_attention_and_the_abstract_is_coded(lab, tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    key = lab.add_paper()
    lab.zotero.attach_pdf(key, tmp_path / "broken.pdf")
    lab.sync()
    assert lab.zotero.tags(key) == SUGGESTED | {ATTENTION}
    assert "Cannot read broken.pdf" in lab.note(key)
    lab.edit(key, add=[CHECKED])
    assert CHECKED in lab.zotero.tags(key)


def test_a_note_that_a_person_edited_is_theirs(lab):
    key = lab.coded_paper()
    (note,) = lab.zotero.notes(key)
    lab.zotero.edit_note(note["key"], note["html"] + "<p>My own thought.</p>")
    edited = lab.note(key)
    lab.edit(key, add=[CHECKED])
    undo(lab.workspace, lab.review)
    assert lab.note(key) == edited


def test_a_note_that_zotero_saved_anew_is_still_kept_up_to_date(lab):
    """Zotero does this to a note that is open in its editor when an update arrives."""
    key = lab.coded_paper()
    (note,) = lab.zotero.notes(key)
    lab.zotero.edit_note(note["key"], f'<div data-schema-version="9">{note["html"]}\n</div>')
    assert lab.sync().writes == 0
    lab.edit(key, add=[CHECKED])
    assert "Checked." in lab.note(key)


def test_a_deleted_note_stays_deleted_until_there_is_a_problem_to_explain(lab):
    key = lab.coded_paper()
    lab.zotero.trash(lab.zotero.notes(key)[0]["key"])
    lab.edit(key, add=["design: survey"])
    assert lab.zotero.notes(key) == []
    lab.edit(key, add=["design: RCT"])
    assert "Needs attention" in lab.note(key)


def test_text_from_papers_and_people_stays_text_in_the_note(lab):
    key = lab.coded_paper(abstract='<script>alert("paper")</script> was the title of our form.')
    lab.edit(key, add=["country: <img src=x>"])
    note = lab.note(key)
    assert "&lt;script&gt;" in note and "&lt;img src=x&gt;" in note
    assert "<script" not in note and "<img" not in note


def test_an_item_whose_extra_would_be_rewritten_is_held_and_told_why(lab):
    key = lab.coded_paper(extra="type: dataset")
    assert (lab.zotero.tags(key), lab.zotero.data(key)["extra"]) == (set(), "type: dataset")
    assert "Extra" in lab.note(key)
    assert "Extra" in review_status(lab.workspace, lab.review).troubles[0].message
    lab.edit(key, add=[CHECKED])
    assert lab.verdicts(key) == []


def test_a_dry_run_shows_the_writes_and_makes_none(stand_in_lab):
    lab = stand_in_lab
    old = lab.coded_paper()
    lab.zotero.add_tag(old, "design: survey")
    new = lab.add_paper()
    writes = len(lab.zotero.writes)
    planned = {each.key: each for each in run.dry_run(lab.workspace, lab.review).planned}
    assert (len(lab.zotero.writes), lab.verdicts(old), lab.paper(new)) == (writes, [], None)
    assert (planned[old].remove, planned[old].note) == (["? design: RCT"], "update")
    lab.sync()
    assert (set(planned[new].add), planned[new].note) == (lab.zotero.tags(new), "create")


def test_highlights_mark_the_evidence_once_and_stay_deleted(zotero, make_lab, pdf):
    lab = make_lab(zotero, highlights=True)
    key = lab.add_paper()
    attachment = zotero.attach_pdf(key, pdf)
    lab.sync()
    (highlight,) = zotero.highlights(attachment)
    assert highlight["annotationText"].startswith("Adults with back pain")
    assert "design: RCT" in highlight["annotationComment"]
    assert json.loads(highlight["annotationPosition"])["rects"]
    lab.edit(key, remove=["? outcome: pain"])
    (highlight,) = zotero.highlights(attachment)
    zotero.trash(highlight["key"])
    lab.edit(key, remove=["? outcome: sleep"])
    assert zotero.highlights(attachment) == []


def test_undo_leaves_only_what_the_person_did_and_resume_brings_the_rest_back(any_zotero, make_lab, pdf):
    zotero, lab = any_zotero, make_lab(any_zotero, highlights=True)
    untouched, corrected, checked, departed = (lab.add_paper(tags=["mine"]) for _ in range(4))
    attachment = zotero.attach_pdf(untouched, pdf)
    own_note = zotero.add_note(untouched, "<p>My note</p>")
    lab.sync()
    lab.edit(corrected, add=["design: survey", "? country: Peru"], remove=["? outcome: pain"])
    zotero.remove_from_collection(departed, lab.collection)
    before = {key: zotero.tags(key) for key in (untouched, corrected)}
    zotero.add_tag(checked, CHECKED)

    assert undo(lab.workspace, lab.review).skipped == []
    assert zotero.tags(untouched) == zotero.tags(departed) == {"mine"}
    assert zotero.tags(corrected) == {"mine", "design: survey", "? country: Peru"}
    assert zotero.tags(checked) == {"mine", "design: RCT", "outcome: pain", "outcome: sleep", CHECKED}
    assert [note["key"] for key in (untouched, corrected, checked, departed) for note in zotero.notes(key)] == [
        own_note
    ]
    assert zotero.highlights(attachment) == []
    assert "paused" in run.sync(lab.workspace, lab.review).problem

    history = lab.verdicts(corrected)
    resume(lab.workspace, lab.review)
    lab.sync()
    assert {key: zotero.tags(key) for key in before} == before
    assert (lab.verdicts(untouched), lab.verdicts(corrected)) == ([], history)
    assert (len(zotero.notes(checked)), len(zotero.highlights(attachment))) == (1, 1)


def test_a_decision_undone_while_its_tags_are_being_written_gets_its_suggestions_back(stand_in_lab, monkeypatch):
    lab = stand_in_lab
    key, db = lab.coded_paper(), lab.workspace.db
    act(db, paper_id := lab.paper(key).id, action := Action(kind="check"))
    client = lab.workspace.client(lab.review)

    def change_tags(*arguments, send=client.change_tags, **options):
        send(*arguments, **options)
        undo_action(db, paper_id, action.id)

    monkeypatch.setattr(client, "change_tags", change_tags)
    lab.sync()
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING}
