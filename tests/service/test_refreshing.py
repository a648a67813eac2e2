"""What a refresh keeps from one batch to the next is never stale."""

from support.lab import CHECKED, scheme_with
from tagwright.store import papers, states, synonyms
from tagwright.sync import learn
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
