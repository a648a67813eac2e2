"""A blind sample that is drawn after the first pass."""

import pytest

from support.commands import as_json, error_of, tagwright
from support.lab import CHECKED, SUGGESTED, WAITING
from support.pdfs import write_pdf
from tagwright.coders import blind
from tagwright.exports.methods_report import gather
from tagwright.reviews.views.paper import paper_view
from tagwright.store import verdicts
from tagwright.sync import run


@pytest.fixture
def lab(stand_in, make_lab):
    return make_lab(stand_in, highlights=True)


def test_suggestions_are_withdrawn_from_a_paper_that_nobody_has_begun(lab, tmp_path):
    key, begun, db = lab.add_paper("Untouched"), lab.add_paper("Begun"), lab.workspace.db
    sections = [("1 Methods", "Adults were randomised to exercise or rest for a year. They kept a diary of pain.")]
    pdf = lab.zotero.attach_pdf(key, write_pdf(tmp_path / "a.pdf", "Untouched", "We studied rest at length.", sections))
    lab.sync()
    lab.zotero.remove_tag(begun, "? outcome: pain")  # no pass has seen this yet
    assert "only 1 can be drawn" in error_of("blind", "--size", 2, "--yes")
    assert "Nothing was done" in error_of("blind", "--size", 1, answers="n\n")
    assert lab.zotero.tags(key) == SUGGESTED | {WAITING} and lab.zotero.highlights(pdf)
    for _ in range(2):
        (drawn,) = as_json("blind", "--size", 1, "--yes")["papers"]
        assert (drawn["key"], drawn["had_suggestions"]) == (key, True)
        assert lab.zotero.tags(key) == {WAITING} and not lab.zotero.highlights(pdf)
        assert "Because of" not in lab.note(key) + paper_view(db, drawn["id"]).model_dump_json()
        lab.sync()
    assert not verdicts.of_paper(db, drawn["id"])
    lab.edit(key, add=["design: RCT"])
    lab.edit(key, add=["outcome: mood", CHECKED])
    assert not any(each.suggested for each in verdicts.of_paper(db, drawn["id"]))
    assert [
        each.exact for each in gather(db, lab.review, lab.workspace.engines.language.log).accuracy["blind"].fields
    ] == [1, 0]
    assert "had been visible" in tagwright("report").stdout


def test_papers_without_suggestions_are_drawn_first(lab):
    lab.coded_paper(title="Seen")
    fresh = lab.add_paper("Fresh")
    assert [(each["key"], each["had_suggestions"]) for each in as_json("blind", "--size", 1)["papers"]] == [
        (fresh, False)
    ]
    assert "visible" not in tagwright("report").stdout


def test_a_paper_begun_before_its_suggestions_have_gone_leaves_the_sample(lab):
    key = lab.coded_paper()
    blind.draw(lab.workspace.db, lab.review, 1, withdraw=True)
    lab.edit(key, add=["design: RCT"], remove=["? design: RCT"])
    assert not lab.paper(key).blind and "design: RCT" in lab.zotero.tags(key)


def test_a_lost_reply_while_withdrawing_invents_no_rejection(lab):
    key = lab.coded_paper()
    blind.draw(lab.workspace.db, lab.review, 1, withdraw=True)
    lab.zotero.drop_reply()
    for _ in range(2):
        lab.time += 3600
        run.sync(lab.workspace, lab.review)
    paper = lab.paper(key)
    assert paper.withheld and not paper.tags.written and lab.zotero.tags(key) == {WAITING}
    assert not verdicts.of_paper(lab.workspace.db, paper.id)
