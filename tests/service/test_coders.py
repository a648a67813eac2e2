"""Blind papers, a second coder, consensus, and the methods text that reports on them."""

import openpyxl
import pytest
from scipy.stats import binomtest

from support.commands import as_json, error_of, tagwright
from support.lab import CHECKED, SUGGESTED, WAITING
from support.pdfs import write_pdf
from tagwright.coders import blind
from tagwright.coders.agreement import review_agreement
from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.exports.methods_report import gather, methods_text
from tagwright.reviews.actions import Action, act
from tagwright.reviews.views.paper import paper_view
from tagwright.store import verdicts
from tagwright.sync import learn
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service
from tagwright_core.errors import TagwrightError
from tagwright_core.metrics import wilson_interval


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def opine(lab, key, coder, field, *labels, **more):
    return record_opinion(lab.workspace.db, lab.review, lab.paper(key).id, coder, field, labels, **more)


def history(lab, key):
    return verdicts.of_paper(lab.workspace.db, lab.paper(key).id)


def agreement(lab):
    return review_agreement(lab.workspace.db, lab.review)


def test_an_opinion_fills_an_undecided_field_and_its_coder_may_revise_it(lab):
    key = lab.coded_paper()
    assert opine(lab, key, "First", "outcome", "pain", "Mood") and not opine(
        lab, key, "first", "outcome", "mood", "pain"
    )
    assert opine(lab, key, "First", "outcome", "mood")
    lab.sync()
    assert lab.zotero.tags(key) == {"? design: RCT", "outcome: mood", WAITING}
    assert lab.examples()[key]["outcome"].settled
    assert {(each.coder, each.coding_id, each.suggested) for each in history(lab, key)} == {("First", None, False)}
    lab.edit(key, add=["outcome: pain"])
    assert not opine(lab, key, "First", "outcome", "mood"), "importing the sheet again undid a correction"
    assert lab.examples()[key]["outcome"].yes == {"mood", "pain"} and not agreement(lab).fields


@pytest.mark.parametrize("coder", ["Second", ""])
def test_no_opinion_changes_a_persons_tags_and_a_dispute_is_not_learnt_from(lab, coder):
    key = lab.coded_paper()
    lab.edit(key, add=["design: RCT"], remove=["? outcome: pain"])
    tags = lab.zotero.tags(key)
    opine(lab, key, coder, "design", "cohort")
    opine(lab, key, coder, "outcome", "pain")
    lab.sync()
    assert lab.zotero.tags(key) == tags and lab.examples() == {} and "Coders disagree" in lab.note(key)
    assert [each.field for each in agreement(lab).conflicts] == ["design", "outcome"]
    opine(lab, key, coder, "design", "RCT")
    assert list(lab.examples()[key]) == ["design"]


def test_a_consensus_overrides_and_leaves_the_agreement_as_it_was(lab):
    agreed, disputed = lab.add_paper(), lab.coded_paper()
    lab.zotero.add_tag(agreed, "design: survey")
    lab.edit(disputed, add=["design: RCT"])
    opine(lab, agreed, "Second", "design", "survey")
    opine(lab, disputed, "Second", "design", "cohort")
    client, token = create_app(Service(lab.workspace), "t").test_client(), {"Authorization": "Bearer t"}
    before = client.get(f"/api/v1/reviews/{lab.review_id}/agreement", headers=token).json
    assert (before["fields"][0]["exact_match"], before["fields"][0]["kappa"]) == (0.5, pytest.approx(1 / 3))
    (conflict,) = before["conflicts"]
    assert {each["coder"]: each["labels"] for each in conflict["positions"]} == {
        "(lead)": ["RCT"],
        "Second": ["cohort"],
    }
    path = f"/api/v1/papers/{conflict['paper_id']}/consensus"
    assert client.post(path, json={"field": "design"}, headers=token).status_code == 400
    assert client.post(path, json={"field": "design", "labels": ["cohort"]}, headers=token).status_code == 200
    assert not record_consensus(lab.workspace.db, lab.review, conflict["paper_id"], "design", ["cohort"])
    opine(lab, disputed, "Third", "design", "survey")
    lab.sync()
    assert lab.zotero.tags(disputed) == SUGGESTED - {"? design: RCT"} | {"design: cohort", WAITING}
    assert lab.examples()[disputed]["design"].yes == {"cohort"}
    after = agreement(lab)
    assert (after.conflicts, after.resolved, after.fields[0].pairs[0].exact_match) == ([], 1, 0.5)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("design", {"labels": ["RCT", "cohort"]}, "takes one label"),
        ("design", {"labels": ["cohrt"]}, "Did you mean 'cohort'"),
        ("outcome", {"labels": ["pain", "(none)"]}, "at once"),
        ("arms", {"labels": ["active"]}, "takes rows"),
        ("country", {"labels": ["x" * 300]}, "too long"),
    ],
)
def test_a_bad_opinion_is_refused_before_the_paper_is_looked_at(lab, field, value, message):
    with pytest.raises(TagwrightError, match=message):
        record_opinion(lab.workspace.db, lab.review, 1, "Second", field, **value)


def test_a_blind_paper_shows_nothing_until_it_is_coded(stand_in, make_lab, tmp_path):
    lab = make_lab(stand_in, highlights=True)
    key = lab.add_paper()
    sections = [("1 Methods", "Adults were randomised to exercise or rest for a year. They kept a diary of pain.")]
    attachment = stand_in.attach_pdf(
        key, write_pdf(tmp_path / "paper.pdf", "A study of rest", "We studied rest at length.", sections)
    )
    assert len(as_json("blind", "--size", 1)["papers"]) == 1
    lab.sync()
    lab.edit(key, add=["design: RCT"])
    paper = lab.paper(key)
    view = paper_view(lab.workspace.db, paper.id)
    assert lab.zotero.tags(key) == {"design: RCT", WAITING} and view.blind
    tagwright("export", exported := tmp_path / "blind.jsonl")
    for shown in (lab.note(key), view.model_dump_json(), exported.read_text(encoding="utf-8")):
        assert not any(secret in shown for secret in ("Because of", "randomised to", "0.9", "90%", "80%"))
    assert not stand_in.highlights(attachment)
    lab.edit(key, add=["outcome: mood", CHECKED])
    assert "Because of RCT" in paper_view(lab.workspace.db, paper.id).model_dump_json()
    assert stand_in.highlights(attachment)
    assert {each.coding_id for each in history(lab, key)} == {None}
    assert not lab.examples() and learn.examples(lab.workspace.db, lab.review, held_out=True)
    # Coming round to the suggestions afterwards does not flatter the model.
    lab.edit(key, add=["outcome: pain", "outcome: sleep"], remove=["outcome: mood"])
    (setting, found), *others = gather(
        lab.workspace.db, lab.review, lab.workspace.engines.language.log
    ).accuracy.items()
    assert (setting, others, [each.exact for each in found.fields]) == ("blind", [], [1, 0])


def test_only_papers_that_nobody_has_seen_are_drawn(lab):
    lab.coded_paper(title="Seen")
    assert "only 0 are still without" in error_of("blind", "--size", 1)
    blind.set_share(lab.workspace.db, lab.review, 1)
    lab.zotero.add_tag(lab.add_paper("Labelled"), "design: RCT")
    lab.add_paper("seen")
    fresh = lab.coded_paper(title="Fresh")
    blind.set_share(lab.workspace.db, lab.review, 0)
    copy, later = lab.add_paper("Fresh"), lab.coded_paper()
    assert {each["key"] for each in as_json("blind")["papers"]} == {fresh, copy}
    assert lab.zotero.tags(copy) == {WAITING} and lab.zotero.tags(later) == SUGGESTED | {WAITING}


def test_a_second_coders_workbook_goes_out_empty_and_comes_back(lab, tmp_path):
    untouched, done = lab.add_paper("=1+1"), lab.coded_paper(title="Done")
    lab.edit(done, add=[CHECKED])
    file = tmp_path / "second.xlsx"
    assert as_json("second-coder", file, "--coder", "Second", "--size", 2)["papers"] == 2
    assert "someone's answers" in error_of("second-coder", file, "--coder", "Second")
    book = openpyxl.load_workbook(file)
    headers, *rows = book["coding"].values
    assert headers[:8] == ("key", "title", "doi", "coder", "design", "outcome", "outcome (2)", "outcome (3)")
    assert [row[0] for row in rows] == [untouched, done] and not any(cell for row in rows for cell in row[4:])
    assert book["coding"]["B2"].data_type != "f" and len(book["coding"].data_validations.dataValidation) == 7
    answers = {"E2": "survey", "F2": "(none)", "E3": "cohort", "F3": "sleep", "H3": "pain", "I3": "Peru"}
    for place, text in answers.items():
        book["coding"][place] = text
    for place, text in {"E2": "(none)", "E6": "rest", "F6": "control", "E7": "exercise"}.items():
        book["arms"][place] = text
    book.save(file)
    tags = {key: lab.zotero.tags(key) for key in (untouched, done)}
    tagwright("import", file, "--yes")
    lab.sync()
    assert {key: lab.zotero.tags(key) for key in tags} == tags and "survey" not in lab.note(untouched)
    learnt = lab.examples()
    assert learnt[untouched]["design"].yes == {"survey"} and learnt[untouched]["arms"].settled
    assert list(learnt[done]) == ["outcome", "country", "arms"] and len(learnt[done]["arms"].rows) == 2
    assert [(each["field"], each["exact_match"]) for each in as_json("agreement")["fields"]] == [
        ("design", 0),
        ("outcome", 1),
    ]
    assert "Second: cohort" in tagwright("agreement", "--pairs").stdout
    tagwright("consensus", "done", "design", "--side-with", "second")
    assert "design: cohort" in lab.zotero.tags(done) and not as_json("agreement")["conflicts"]


def test_the_report_states_what_the_log_shows(lab):
    assert "No model has coded" in tagwright("report").stdout
    right, wrong, bulk, imported = lab.add_paper(), lab.add_paper(), lab.add_paper(), lab.coded_paper()
    lab.zotero.add_tag(right, CHECKED)
    lab.edit(wrong, add=["design: cohort"])
    act(lab.workspace.db, lab.paper(bulk).id, Action(kind="check", unchecked=True))
    opine(lab, imported, "", "design", "RCT")
    facts = gather(lab.workspace.db, lab.review, lab.workspace.engines.language.log)
    assert (facts.values_decided, facts.values_in_bulk, list(facts.accuracy)) == (4, 2, ["in_view"])
    text = methods_text(facts)
    for statement in (
        "a person decided 4 (25%)",
        "2 are accepted in bulk without checking and 10 are not settled",
        "for 4 papers on 2027-01-1",
        "“design” in 1 of 2 (50%, 95% CI 9% to 91%)",
        "agreement between coders was not measured",
        "no unbiased estimate",
    ):
        assert statement in text


@pytest.mark.parametrize(("hits", "count"), [(0, 5), (7, 20), (12, 12)])
def test_intervals_are_wilsons(hits, count):
    found, expected = wilson_interval(hits, count), binomtest(hits, count).proportion_ci(method="wilson")
    assert found == pytest.approx(tuple(expected))
