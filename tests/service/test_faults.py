"""When Zotero, an engine or the service itself fails."""

from dataclasses import replace

import pytest

from support.lab import ATTENTION, CHECKED, SUGGESTED, WAITING
from tagwright.engines.base import Choice
from tagwright.errors import StorageError
from tagwright.reviews import manage
from tagwright.reviews.views.status import review_status
from tagwright.store import codings, queue
from tagwright.sync import run
from tagwright_core.errors import EngineError


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def failing_sync(lab):
    problem = run.sync(lab.workspace, lab.review).problem
    assert problem and "\n" not in problem
    return problem


def test_a_write_whose_reply_was_lost_is_not_taken_for_a_persons_edit(lab):
    key = lab.coded_paper()
    lab.zotero.add_tag(key, CHECKED)
    lab.zotero.drop_reply()
    failing_sync(lab)
    history = lab.verdicts(key)
    lab.restart()
    lab.sync()
    assert lab.verdicts(key) == history
    assert lab.zotero.tags(key) == {"design: RCT", "outcome: pain", "outcome: sleep", CHECKED}


def test_an_edit_made_after_an_unconfirmed_write_still_counts(lab):
    key = lab.add_paper()
    lab.zotero.drop_reply()
    failing_sync(lab)
    lab.edit(key, remove=["? outcome: pain"])
    assert lab.verdicts(key) == [("outcome", "pain", "no")]


def test_a_write_that_never_arrived_rejects_nothing_and_is_sent_again(lab):
    key = lab.add_paper()
    lab.zotero.fail_next(None, method="PATCH")
    failing_sync(lab)
    lab.sync()
    assert (lab.verdicts(key), lab.zotero.tags(key)) == ([], SUGGESTED | {WAITING})


def test_a_note_whose_reply_was_lost_is_not_made_again(any_zotero, make_lab):
    if not hasattr(any_zotero, "drop_reply"):
        pytest.skip("a real Zotero cannot be made to drop a reply")
    lab = make_lab(any_zotero)
    key = lab.add_paper()
    any_zotero.drop_reply(method="POST")
    failing_sync(lab)
    lab.edit(key, add=[CHECKED])
    assert "Checked." in lab.note(key)


def test_a_tag_added_just_before_a_write_survives_and_counts(lab):
    key = lab.add_paper()
    lab.zotero.before_write(lambda: lab.zotero.add_tag(key, "design: survey"))
    lab.sync()
    lab.sync()
    assert lab.zotero.tags(key) == SUGGESTED - {"? design: RCT"} | {"design: survey", WAITING}
    assert lab.verdicts(key) == [("design", "survey", "yes")]


@pytest.mark.parametrize(
    ("spoil", "mend", "cause"),
    [
        (lambda lab: lab.zotero.stop(), lambda lab: lab.zotero.start(), "Zotero"),
        (lambda lab: lab.zotero.set_api_enabled(False), lambda lab: lab.zotero.set_api_enabled(True), "Advanced"),
        (
            lambda lab: lab.home.save_secret("zotero_key", "wrong"),
            lambda lab: lab.home.save_secret("zotero_key", lab.zotero.key),
            "key",
        ),
    ],
    ids=["closed", "api off", "wrong key"],
)
def test_trouble_with_zotero_is_one_line_and_loses_nothing(lab, spoil, mend, cause):
    key = lab.coded_paper()
    lab.zotero.add_tag(key, "design: survey")
    spoil(lab)
    assert cause in failing_sync(lab)
    assert cause in review_status(lab.workspace, lab.review).problems[0]
    mend(lab)
    lab.sync()
    assert lab.verdicts(key) == [("design", "survey", "yes")]
    assert "? design: RCT" not in lab.zotero.tags(key)
    assert review_status(lab.workspace, lab.review).problems == []


@pytest.mark.parametrize("remove", ["trash_collection", "erase_collection"])
def test_a_deleted_collection_stops_the_review_and_touches_nothing(zotero, make_lab, remove):
    lab = make_lab(zotero)
    key = lab.coded_paper()
    bystander = zotero.add_paper(zotero.create_collection("Other"), "Not in the review")
    getattr(zotero, remove)(lab.collection)
    assert "collection" in failing_sync(lab)
    assert lab.paper(key).present
    assert zotero.tags(bystander) == set()


def test_a_read_only_group_says_so(zotero, make_lab):
    lab = make_lab(zotero, group=zotero.create_group("Readers", editable=False))
    key = lab.add_paper()
    assert "read" in failing_sync(lab)
    assert zotero.tags(key) == set()


@pytest.mark.parametrize("failure", ["The reply was cut off.", ZeroDivisionError()])
def test_one_bad_paper_stops_no_other_and_is_retried_ever_less_often(lab, failure):
    before, bad, after = lab.add_paper(), lab.add_paper("Bad"), lab.add_paper()
    lab.engine.by_title["Bad"] = failure
    assert (lab.sync().failed, lab.sync().failed) == (1, 0)
    assert lab.zotero.tags(before) == lab.zotero.tags(after) == SUGGESTED | {WAITING}
    assert lab.zotero.tags(bad) == {ATTENTION}
    lab.restart()
    lab.time += 61
    assert lab.sync().failed == 1
    (trouble,) = review_status(lab.workspace, lab.review).troubles
    assert (trouble.title, trouble.attempts, trouble.retry_at) == ("Bad", 2, lab.time + 120)
    lab.engine.by_title.clear()
    assert manage.retry(lab.workspace, lab.review) == 1
    lab.sync()
    assert lab.zotero.tags(bad) == SUGGESTED | {WAITING}


def test_a_quick_batch_is_stored_whole_or_not_at_all_and_a_bad_paper_stops_no_other(lab, monkeypatch):
    def add(db, review, coding, text, *rest, real=codings.add):
        if text.title in refused:
            raise StorageError("The disk is full.")
        return real(db, review, replace(coding, notice="Half of a pair: \ud83d"), text, *rest)

    before, bad, after = lab.add_paper(), lab.add_paper("Bad"), lab.add_paper("Last")
    lab.engine.by_title["Bad"], refused = ZeroDivisionError(), ["Last"]
    monkeypatch.setattr(lab.workspace.engines, "choices", lambda _: [Choice(lab.engine, "a", "quick")])
    monkeypatch.setattr(codings, "add", add)
    assert failing_sync(lab) == "The disk is full."
    assert [job.attempts for job in queue.of_review(lab.workspace.db, lab.review_id)] == [0, 0, 0]
    assert lab.paper(before).coding_id is None
    refused.clear()
    report = run.sync(lab.workspace, lab.review, write=False)
    assert (report.coded, report.failed, lab.paper(bad).coding_id) == (2, 1, None)
    assert codings.get(lab.workspace.db, lab.review, lab.paper(after).coding_id).coding.notice.endswith("\ud83d")


def test_with_no_engine_papers_stay_queued_and_edits_are_still_harvested(lab):
    old = lab.coded_paper()
    lab.zotero.add_tag(old, "design: survey")
    lab.add_paper("New")
    lab.engine.by_title["New"] = EngineError("The model cannot be downloaded.")
    assert failing_sync(lab) == "The model cannot be downloaded."
    assert lab.verdicts(old) == [("design", "survey", "yes")]
    assert [job.attempts for job in queue.of_review(lab.workspace.db, lab.review_id)] == [0]


def test_the_second_engine_answers_new_papers_while_the_first_is_away(lab, monkeypatch):
    class Away:
        def code(self, *_):
            raise EngineError("The model server is down.")

    old = lab.coded_paper()
    new = lab.add_paper()
    lab.engine.scores = {"design": {"survey": 0.9}}
    monkeypatch.setattr(lab.workspace.engines, "choices", lambda _: [Choice(Away(), "a"), Choice(lab.engine, "b")])
    assert run.sync(lab.workspace, lab.review, refresh=True).problem.startswith("The model server is down.")
    assert lab.zotero.tags(new) == {"? design: survey", WAITING}
    assert lab.zotero.tags(old) == SUGGESTED | {WAITING}
