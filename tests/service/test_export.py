"""Exports, and bringing them back."""

import openpyxl
import pytest

from support.lab import Lab
from tagwright.coders import blind
from tagwright.coders.opinions import record_consensus, record_opinion
from tagwright.coders.workbook import hand_out
from tagwright.exports.exporting import export_review
from tagwright.imports import importing
from tagwright.reviews.actions import Action, act
from tagwright.store import reviews
from tagwright.sync import run
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Scheme
from tagwright_core.scheme_files import scheme_from_data
from tagwright_core.sheets import read_table

TITLES = ["=HYPERLINK(1)", "Checked", "Partly", "Bulk", "Disputed", "Agreed"]
ARMS = [{"name": '"yoga"; daily', "role": "active"}, {"name": "-rest"}, {"name": "-rest"}]


@pytest.fixture
def lab(stand_in_lab):
    lab = stand_in_lab
    keys = [lab.add_paper(title, doi=f"10.1000/{number}") for number, title in enumerate(TITLES)]
    lab.sync()
    _, checked, partly, bulk, disputed, agreed = (lab.paper(key).id for key in keys)
    for paper, action in [
        (checked, Action(kind="accept", field="outcome", label="mood", coder="two")),
        (checked, Action(kind="accept", field="country", label="=Bonaire; Saba", coder="one")),
        (checked, Action(kind="accept", field="country", label="NA", coder="one")),
        (checked, Action(kind="check", coder="one")),
        (checked, Action(kind="rows", field="arms", rows=ARMS, coder="one")),
        (partly, Action(kind="accept", field="outcome", label="pain")),
        (partly, Action(kind="reject", field="outcome", label="sleep")),
        (partly, Action(kind="none", field="arms")),
        (bulk, Action(kind="check", unchecked=True)),
        (disputed, Action(kind="none", field="outcome")),
    ]:
        act(lab.workspace.db, paper, action)
    for paper in (disputed, agreed):
        record_opinion(lab.workspace.db, lab.review, paper, "one", "design", ["RCT"])
        record_opinion(lab.workspace.db, lab.review, paper, "two", "design", ["cohort"])
    record_consensus(lab.workspace.db, lab.review, agreed, "design", ["survey"])
    lab.sync()
    return lab


def values(lab, path, *columns):
    export_review(lab.workspace.db, lab.review, path, "long", replace=True)
    return [tuple(record[column] for column in columns) for record in read_table(path).records()]


def peoples(lab, folder):
    found = values(lab, folder / "compare.csv", "status", "title", "field", "row", "column", "value", "coder")
    return sorted(line for line in found if line[0] not in ("suggested", "unknown"))


def test_every_value_says_what_stands_behind_it(lab, tmp_path):
    found = values(lab, tmp_path / "out.csv", "title", "value", "status", "coder", "model")
    assert {
        ("=HYPERLINK(1)", "RCT", "suggested", "", "scripted"),
        ("=HYPERLINK(1)", "", "unknown", "", ""),
        ("Checked", "RCT", "settled", "one", "scripted"),
        ("Partly", "pain", "accepted", "", "scripted"),
        ("Partly", "sleep", "rejected", "", "scripted"),
        ("Bulk", "RCT", "unchecked", "", "scripted"),
        ("Disputed", "(none)", "settled", "", ""),
        ("Disputed", "RCT", "disputed", "one", "scripted"),
        ("Disputed", "cohort", "opinion", "two", ""),
        ("Agreed", "survey", "consensus", "", ""),
    } <= set(found)
    first = values(lab, tmp_path / "out.csv", "doi", "quote", "scheme_version")[0]
    assert first == ("10.1000/0", "Adults were randomised to exercise or rest.", lab.review.scheme.version)
    explained = {record["name"] for record in read_table(tmp_path / "out-dictionary.csv").records()}
    assert explained >= {*read_table(tmp_path / "out.csv").headers, *(line[2] for line in found), "design", "RCT"}


def test_a_wide_table_keeps_unchecked_labels_out_of_peoples_columns(lab, tmp_path):
    export_review(lab.workspace.db, lab.review, tmp_path / "out.xlsx")
    rows = {row["title"]: row for row in read_table(tmp_path / "out.xlsx").records()}
    outcomes = {title: (row["outcome"], row["outcome_status"], row["outcome_suggested"]) for title, row in rows.items()}
    assert outcomes["=HYPERLINK(1)"] == ("", "suggested", "pain; sleep")
    assert outcomes["Bulk"] == ("", "unchecked", "pain; sleep")
    assert outcomes["Partly"] == ("pain", "accepted", "")
    with pytest.raises(TagwrightError, match="exists already"):
        export_review(lab.workspace.db, lab.review, tmp_path / "out.xlsx")


@pytest.mark.parametrize(
    ("name", "layout"), [("out.csv", "long"), ("out.csv", "wide"), ("out.xlsx", "wide"), ("out.jsonl", "long")]
)
def test_export_then_import_loses_and_invents_nothing(lab, tmp_path, name, layout):
    files = export_review(lab.workspace.db, lab.review, tmp_path / name, layout).files
    same = importing.carry_out(lab.workspace, importing.plan_files(lab.workspace, lab.review, files))
    assert (same.recorded, same.conflicts, same.problems) == (0, [], [])
    other = Lab(lab.zotero, tmp_path / "other")
    for number, title in enumerate(TITLES):
        other.add_paper(title, doi=f"10.1000/{number}")
    run.exchange(other.workspace, other.review_id, run.Report(""), write=False)
    report = importing.carry_out(other.workspace, importing.plan_files(other.workspace, other.review, files))
    assert not (report.problems or report.unknown_values or report.unmatched or report.warnings)
    assert peoples(other, tmp_path) == peoples(lab, tmp_path)
    other.close()


def test_fields_may_be_named_like_an_exports_own_columns(stand_in, tmp_path):
    names = ["model", "status", "title", "coder", "annotator", "variable", "value"]
    fields = {name: {"kind": "open"} for name in names}
    scheme = scheme_from_data({"fields": fields | {"a/b?": {"kind": "records", "fields": fields}}}, "clashing")
    labs = [Lab(stand_in, tmp_path / str(number), scheme) for number in range(4)]
    keys = [each.coded_paper(title="T") for each in labs]
    first, paper = labs[0], labs[0].paper(keys[0]).id
    for name in names:
        record_opinion(first.workspace.db, first.review, paper, "one", name, [f"my {name}"])
    record_opinion(first.workspace.db, first.review, paper, "one", "a/b?", rows=[{name: name for name in names}])
    for other, name, layout in zip(labs[1:], ("a.xlsx", "b.csv", "c.csv"), ("wide", "wide", "long"), strict=True):
        files = export_review(first.workspace.db, first.review, tmp_path / name, layout).files
        importing.carry_out(other.workspace, importing.plan_files(other.workspace, other.review, files))
        assert peoples(other, tmp_path) == peoples(first, tmp_path) != []
    for each in labs:
        each.close()


def test_a_second_coders_workbook_comes_back_without_a_mapping(stand_in_lab, tmp_path):
    lab, path = stand_in_lab, tmp_path / "second.xlsx"
    key = lab.coded_paper()
    hand_out(lab.workspace.db, lab.review, "two", path)
    book = openpyxl.load_workbook(path)
    for sheet, answers in {"coding": {"outcome": "pain", "outcome (2)": "mood"}, "arms": {"role": "(none)"}}.items():
        for header in book[sheet][1]:
            book[sheet].cell(2, header.column, answers.get(header.value))
    book.save(path)
    importing.carry_out(lab.workspace, importing.plan_files(lab.workspace, lab.review, [path]))
    said = [line[2:] for line in peoples(lab, tmp_path)]
    assert said == [("arms", "", "", "(none)", "two"), *(("outcome", "", "", each, "two") for each in ("mood", "pain"))]
    assert not lab.verdicts(key)


def test_suggestions_under_an_earlier_scheme_keep_their_quotes(stand_in_lab, tmp_path):
    lab = stand_in_lab
    lab.coded_paper()
    before = values(lab, tmp_path / "out.csv", "value", "confidence", "quote")
    reviews.set_scheme(lab.workspace.db, lab.review_id, Scheme(name="later", fields=lab.review.scheme.fields), lab.time)
    assert values(lab, tmp_path / "out.csv", "value", "confidence", "quote") == before and all(before[0])


def test_a_blind_paper_shows_no_suggestion(stand_in_lab, tmp_path):
    lab = stand_in_lab
    lab.add_paper()
    run.exchange(lab.workspace, lab.review_id, run.Report(""), write=False)
    blind.draw(lab.workspace.db, lab.review, 1)
    assert lab.sync().coded == 1
    assert set(values(lab, tmp_path / "out.csv", "value", "status", "quote")) == {("", "unknown", "")}
