"""What a refresh keeps from one batch to the next is never stale."""

from support.lab import CHECKED, scheme_with
from tagwright.store import papers, queue, states, synonyms
from tagwright.sync import learn, run
from tagwright.sync.refresh import queue_refresh
from tagwright.web.api.routes.dashboard import refresh_paper
from tagwright.web.scheduler import Service
from tagwright_core.synonyms import Ruling


def examples(lab):
    """Those that are kept, once they are shown to equal those worked out afresh."""
    kept = learn.examples(lab.workspace.db, lab.review)
    learn.forget(lab.workspace.db)
    assert kept == learn.examples(lab.workspace.db, lab.review)
    return [each.fields for each in kept]


def test_kept_examples_follow_whatever_changes_their_meaning(stand_in_lab):
    lab, db = stand_in_lab, stand_in_lab.workspace.db
    key = lab.coded_paper()
    country = lab.review.scheme.field("country")
    renamed = {"kind": "single", "labels": [{"name": "trial", "formerly": "RCT"}, "cohort", "survey"]}
    steps = (
        lambda: lab.edit(key, add=[CHECKED]),
        lambda: lab.act(key, "accept", field="country", label="Holland"),
        lambda: synonyms.append(db, lab.review_id, country, country, Ruling("Holland", "Netherlands", True)),
        lambda: lab.apply(scheme_with(design=renamed)),
        lambda: lab.edit(key, add=["design: chort"]),
        lambda: papers.update(db, lab.paper(key).id, held_out=True),
    )
    for number, step in enumerate(steps):
        before = examples(lab)
        step()
        assert examples(lab) != before, number


def test_a_long_refresh_is_written_in_few_passes_and_to_its_end(stand_in_lab, monkeypatch):
    lab, passes = stand_in_lab, []
    keys = [lab.add_paper() for _ in range(5)]
    lab.sync()
    monkeypatch.setattr(run, "_QUICK_BATCH", 1)
    monkeypatch.setattr(run, "_QUICK_BATCHES_A_PASS", 3)
    monkeypatch.setattr(run, "exchange", lambda *given, real=run.exchange: passes.append(real(*given)))
    lab.engine.scores = {"design": {"cohort": 0.9}}
    assert lab.sync(refresh=True).coded == 5
    assert len(passes) == 3
    assert all("? design: cohort" in lab.paper(key).tags.seen for key in keys)


def test_the_paper_in_view_is_refreshed_ahead_of_a_backlog(stand_in_lab):
    lab = stand_in_lab
    checked, *others = (lab.coded_paper() for _ in range(3))
    lab.time += 1
    lab.act(checked, "accept", field="design", label="RCT")
    queue_refresh(lab.workspace, lab.review)
    refresh_paper(Service(lab.workspace), shown := lab.paper(others[-1]).id)
    assert queue.of_review(lab.workspace.db, lab.review_id)[0].paper_id == shown


def test_a_correction_works_out_only_its_own_paper_again(stand_in_lab, monkeypatch):
    lab = stand_in_lab
    first, second = lab.coded_paper(), lab.coded_paper()
    lab.act(first, "accept", field="design", label="RCT")
    lab.examples()
    lab.act(second, "accept", field="design", label="RCT")
    loaded = []
    monkeypatch.setattr(states, "load", lambda *given, real=states.load: loaded.append(given[2]) or real(*given))
    assert lab.examples().keys() == {first, second}
    assert loaded == [lab.paper(second).id]
