"""Numbers, text, fields with a condition, and people's own evidence, from the tags and the API to the export."""

import openpyxl
import pytest

from support.lab import ATTENTION, CHECKED, WAITING
from support.pdfs import write_pdf
from tagwright.coders.agreement import review_agreement
from tagwright.coders.opinions import record_opinion
from tagwright.coders.workbook import hand_out
from tagwright.exports.methods_report import methods_text
from tagwright.reviews.actions import Action, act, undo_action
from tagwright.reviews.change_scheme import change_scheme
from tagwright.sync import learn
from tagwright.web.addon.overview import overview
from tagwright_core.engines.base import Marked
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme_files import scheme_from_data
from tagwright_core.sheets import read_table

FIELDS = {
    "reason": {"kind": "single", "labels": ["no trial", "ranking or preference"], "applies_when": "decision: exclude"},
    "decision": {"kind": "single", "labels": ["include", "exclude"]},
    "n": {"kind": "number", "integer": True, "applies_when": "decision: include"},
    "aim": {"kind": "text"},
}
ABSTRACT = "Twenty-four adults were randomised to exercise or to resting. They kept a diary of pain for a year."
QUOTE, OTHER = ABSTRACT[:60], "They kept a diary of pain"


def scheme(**fields):
    return scheme_from_data({"fields": FIELDS | fields}, "trials")


@pytest.fixture
def lab(stand_in, make_lab):
    lab = make_lab(stand_in, scheme=scheme())
    lab.engine.scores = {
        "decision": {"include": 0.9},
        "reason": {"no trial": 0.8},
        "n": {"24": 0.8},
        "aim": {"rest": 0.3},
    }
    lab.key = lab.coded_paper(abstract=ABSTRACT)
    return lab


def values(lab, field):
    return [(line["value"] and str(line["value"]), line["status"]) for line in lab.export() if line["field"] == field]


def example(lab):
    (found,) = learn.examples(lab.workspace.db, lab.review)
    return found


def undone(lab, **action):
    act(lab.workspace.db, lab.paper(lab.key).id, action := Action(**action))
    lab.sync()
    undo_action(lab.workspace.db, lab.paper(lab.key).id, action.id)
    lab.sync()


def test_a_number_is_suggested_in_its_quote_and_only_a_check_that_showed_it_accepts_it(lab):
    (label,) = lab.view(lab.key, "n").labels
    assert (label.standing, label.evidence[0].quote[slice(*label.span)]) == ("suggested", "Twenty-four")
    assert lab.zotero.tags(lab.key) == {"? decision: include", WAITING} and "24</strong> (suggested" in lab.note(
        lab.key
    )
    assert values(lab, "aim") == [(None, "unknown")]
    lab.edit(lab.key, add=[CHECKED])
    assert values(lab, "n") == [("24", "suggested")] and CHECKED in lab.zotero.tags(lab.key)
    lab.act(lab.key, "check")
    assert values(lab, "n") == [("24", "settled")] and example(lab).fields["n"].yes == {"24"}
    assert overview(lab.workspace.db).reviews[0].papers[0].values["n"].model_dump() == {
        "value": "24",
        "suggested": False,
    }
    lab.act(lab.key, "uncheck")
    assert values(lab, "n") == [("24", "suggested")]


def test_a_typed_value_is_parsed_replaces_the_last_and_never_becomes_a_tag(lab):
    with pytest.raises(TagwrightError, match="Which one"):
        lab.act(lab.key, "accept", field="n", label="20 or 24")
    for text in ("n = 1,204", "twenty"):
        lab.act(lab.key, "accept", field="n", label=text)
    undone(lab, kind="accept", field="n", label="not reported")
    lab.act(lab.key, "accept", field="aim", label=(sentence := "To see: " + "word " * 80))
    assert values(lab, "n") + values(lab, "aim") == [("20", "settled"), (sentence.strip(), "settled")]
    lab.act(lab.key, "withdraw", field="n", label="20")
    lab.act(lab.key, "reject", field="n", label="24")
    assert lab.sync() and values(lab, "n") == [("24", "rejected")]
    assert lab.zotero.tags(lab.key) == {"? decision: include", WAITING}


def test_suggestions_follow_the_condition_and_earlier_verdicts_are_kept(lab):
    assert lab.view(lab.key, "reason").applies is False and "Not applicable" in lab.note(lab.key)
    lab.act(lab.key, "accept", field="n", label="30")
    lab.act(lab.key, "none", field="aim")
    undone(lab, kind="accept", field="decision", label="exclude")
    assert lab.zotero.tags(lab.key) == {"? decision: include", WAITING}
    lab.edit(lab.key, add=["decision: exclude", CHECKED])
    assert lab.zotero.tags(lab.key) == {"decision: exclude", "? reason: no trial", WAITING}
    lab.edit(lab.key, add=[CHECKED])
    assert values(lab, "n") == [("30", "not applicable")] and set(example(lab).fields) == {"decision", "reason", "aim"}
    assert lab.counts("n") == {} and lab.status().complete == 1
    assert "3 values (one for each field of each paper, less 1 not applicable)" in methods_text(lab.facts())
    lab.act(lab.key, "accept", field="decision", label="include")
    assert values(lab, "n") + values(lab, "reason") == [("30", "settled"), ("no trial", "not applicable")]


def test_coders_numbers_are_compared_as_numbers(lab):
    lab.bring(f'key,coder,n\n{lab.key},one,"1,204"\n{lab.key},two,1204\n')
    found = review_agreement(lab.workspace.db, lab.review)
    assert (found.conflicts, found.fields[0].exact_match) == ([], 1)


def test_a_persons_quote_comes_first_everywhere_and_a_rejected_one_nowhere(lab):
    lab.act(
        lab.key, "accept", field="decision", label="include", quote="they kept a diary\nof pain", page=3, coder="AB"
    )
    undone(lab, kind="detach", field="decision", label="include", quote=OTHER)
    assert [(each.quote, each.own) for each in lab.view(lab.key, "decision").labels[0].evidence] == [
        (OTHER, True),
        (QUOTE, False),
    ]
    lab.act(lab.key, "reject_quote", field="decision", label="include", quote=QUOTE)
    assert len(lab.view(lab.key, "decision").labels[0].evidence) == 1
    assert example(lab).marked == {"decision": Marked((("include", OTHER),), (QUOTE,))}
    renamed = {"kind": "single", "labels": [{"name": "in", "formerly": "include"}, "exclude"]}
    lab.apply(scheme(decision=renamed))
    (line,) = (line for line in lab.export() if line["field"] == "decision")
    assert (line["value"], line["quote"], line["page"]) == ("in", OTHER, 3) and OTHER in lab.note(lab.key)
    sheet = read_table(lab.home.folder.with_name("export-evidence.jsonl")).records()
    assert [(row["evidence for"], row["ruling"], row["given by"]) for row in sheet] == [
        ("in", "rejected", ""),
        ("in", "attached", "AB"),
    ]


def test_highlights_that_name_a_field_are_evidence_and_give_numbers(any_zotero, make_lab, tmp_path):
    lab, zotero = make_lab(any_zotero, scheme=scheme(), highlights=True), any_zotero
    lab.engine.scores = {"decision": {"include": 0.9}}
    key = lab.add_paper()
    file = zotero.attach_pdf(
        key, write_pdf(tmp_path / "a.pdf", "A study", "We studied rest.", [("1 Methods", ABSTRACT)])
    )
    lab.sync()
    assert zotero.highlights(file) and not lab.paper(key).begun
    zotero.highlight(file, "something else", comment="Interesting: read later")
    zotero.highlight(file, "Twenty-four adults", comment="N", page=2)
    own = zotero.highlight(file, OTHER, tags=["decision: include"])
    assert lab.sync().verdicts == 1 and lab.sync().verdicts == 0
    (line,) = (line for line in lab.export() if line["field"] == "n")
    assert (line["value"], line["quote"], line["page"], line["confidence"]) == (24, "Twenty-four adults", 2, None)
    assert example(lab).marked["decision"] == Marked((("include", OTHER),))
    lab.act(key, "accept", field="n", label="20")
    zotero.highlight(file, "In all there were 31.", comment="n: 31")
    zotero.erase(own)
    lab.sync()
    assert values(lab, "n") == [("20", "settled")] and "decision" not in example(lab).marked


def test_an_open_field_becomes_a_number_and_nothing_is_lost(stand_in, make_lab):
    rows = {"kind": "records", "fields": {"size": {"kind": "open"}}}
    lab = make_lab(stand_in, scheme=scheme(n={"kind": "open"}, arms=rows))
    lab.engine.scores = {"n": {"10": 0.9}}
    read, unclear, several, untouched = keys = [lab.coded_paper() for _ in range(4)]
    for key, tags in zip(keys, (["n: 20 students"], ["n: many"], ["n: 5", "n: six"]), strict=False):
        lab.edit(key, add=tags, remove=["? n: 10"])
    lab.act(read, "rows", field="arms", rows=[{"size": "twelve"}, {"size": "few"}])
    lab.engine.scores = {}
    new = scheme(n={"kind": "number"}, arms={"kind": "records", "fields": {"size": {"kind": "number"}}})
    steps = " ".join(change_scheme(lab.workspace, lab.review, new, preview=True).steps)
    assert all(
        part in steps for part in ("“20 students” as 20", "correct: “many”", "several values on 1 paper", "“few”")
    )
    lab.apply(new)
    given = [each for each in values(lab, "n") if each[1] != "rejected"]
    assert given == [("20", "settled"), ("many", "outdated"), ("5", "accepted"), ("6", "accepted"), (None, "unknown")]
    assert values(lab, "arms")[:2] == [("12", "settled"), ("few", "settled")]
    assert [lab.zotero.tags(key) for key in (read, untouched)] == [{"n: 20 students", WAITING}, {WAITING}]
    assert ATTENTION in lab.zotero.tags(several)
    for key in (unclear, several):
        lab.act(key, "accept", field="n", label="6")
    assert [each for each in values(lab, "n") if each[0] == "6"] == [("6", "settled")] * 2


def test_a_mistyped_label_is_offered_the_one_that_holds_its_words(stand_in, make_lab):
    lab = make_lab(
        stand_in, scheme=scheme(tool={"kind": "single", "labels": ["rating scale", "ranking or preference"]})
    )
    lab.edit(key := lab.coded_paper(), add=["tool: ranking"])
    assert "Did you mean “ranking or preference”?" in lab.note(key)


def test_a_number_may_be_sent_as_a_json_number(lab):
    lab.act(lab.key, "accept", field="n", label=1204.0)
    assert values(lab, "n") == [("1204", "settled")]


def test_a_second_coders_value_is_not_learnt_where_their_own_label_rules_it_out(lab, tmp_path):
    db = lab.workspace.db
    hand_out(db, lab.review, "Second", path := tmp_path / "second.xlsx", 1)
    assert "decision: include" in [row[-1] for row in openpyxl.load_workbook(path)["definitions"].values]
    for field, label in {"decision": "exclude", "reason": "no trial", "n": "24"}.items():
        record_opinion(db, lab.review, lab.paper(lab.key).id, "Second", field, [label])
    assert example(lab).fields.keys() == {"decision", "reason"}
