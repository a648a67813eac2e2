"""Numbers and texts in and out, and the results sheet."""

from pathlib import Path

import openpyxl
import pytest

from support.commands import as_json, tagwright
from support.pdfs import write_pdf
from tagwright.exports.exporting import export_results
from tagwright.imports import importing
from tagwright_core.sheets import read_table

SCHEME = """field,type,values,unit,applies when,part of,Who wrote it
design,one of,RCT; cohort,,,,AB
sample size,integer,,,,
dose,numeric,,mg,design = RCT,
aim,free text,,,,
arm name,text,,,,arms
N (total),integer,,,,arms
"""
CODED = """Study,design,sample size,dose,aim,arm name,N (total)
First 2019,RCT,"1,204","12,5 mg",Sleep; and mood,lamps,twenty-four
,,,,,usual,NA
Second 2021,cohort,NR,n/a,=1+1,,
"""


@pytest.fixture
def review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("First et al. - 2019 - Lamps", "Second_2021", "scan 2020"):
        write_pdf(f"papers/{name}.pdf", f"A paper of {len(name)} letters", "Short.", [])
    Path("scheme.csv").write_text(SCHEME)
    started = tagwright("init", "--folder", "papers", "--scheme", "scheme.csv", "--yes")
    assert "the column 'Who wrote it' is not read" in started.stderr


def bring(text):
    Path("coded.csv").write_text(text)
    return as_json("import", "coded.csv", "--yes")


def cells(path, sheet):
    return [list(row) for row in openpyxl.load_workbook(path)[sheet].values]


def test_from_a_coded_sheet_to_the_results(review):
    assert not bring(CODED)["problems"]
    assert "No author is known for 1 paper" in tagwright("export", "out.xlsx", "--layout", "results").stderr
    head, first, scan, second = cells("out.xlsx", "results")
    assert head == [
        "study",
        "author",
        "year",
        "title",
        "design",
        "sample size",
        "dose",
        "aim",
        "to check",
        "doi",
        "key",
    ]
    assert first[:3] + first[4:9] == [
        "First et al. 2019",
        "First et al.",
        2019,
        "RCT",
        1204,
        12.5,
        "Sleep; and mood",
        None,
    ]
    assert second[4:9] == ["cohort", "Not reported", "Not applicable", "=1+1", "arms: unknown"]
    assert scan[1] is None
    assert [row[4:8] for row in cells("out.xlsx", "arms")] == [
        ["arm_name", "n_total", "design", "sample_size"],
        ["lamps", 24, "RCT", 1204],
        ["usual", None, "RCT", 1204],
    ]


@pytest.mark.parametrize(("name", "layout"), [("a.xlsx", "wide"), ("a.jsonl", "long"), ("a.csv", "results")])
def test_numbers_and_texts_come_back_from_an_export(review, name, layout):
    recorded = bring(CODED)["recorded"] - (layout == "results")  # its records do not come back
    again = as_json("import", *as_json("export", name, "--layout", layout)["files"], "--yes")
    assert (again["recorded"], again["unchanged"], again["conflicts"], again["unknown_values"]) == (0, recorded, [], [])
    if layout == "wide":
        assert {1204, 12.5, "Sleep; and mood"} <= set(cells(name, "papers")[1])
    if layout == "long":
        assert '"value": 1204,' in Path(name).read_text()


def test_a_results_sheet_adds_nothing_to_a_named_coders_values_and_undoes_no_correction(review):
    Path("coded.csv").write_text(CODED)
    tagwright("import", "coded.csv", "--yes", "--coder", "AB")
    tagwright("export", "a.csv", "--layout", "results")
    assert as_json("import", "a.csv", "--yes")["recorded"] == 0
    Path("coded.csv").write_text("Study,sample size\nFirst 2019,1200\n")
    tagwright("import", "coded.csv", "--yes", "--coder", "AB")
    again = as_json("import", "a.csv", "--yes")
    assert (again["recorded"], [each["outcome"] for each in again["conflicts"]]) == (0, ["refused"])


def test_a_condition_follows_renames_even_when_its_labels_name_goes_to_another(review):
    bring(CODED)
    for old, new in (("design", "type"), ("type: RCT", "trial"), ("type: cohort", "RCT")):
        tagwright("scheme", "rename", old, new, "--yes")
    tagwright("export", "out.xlsx", "--layout", "results")
    assert [row[6] for row in cells("out.xlsx", "results")] == ["dose", 12.5, None, "Not applicable"]
    assert [row[1] for row in cells("out.xlsx", "dictionary") if row[0] == "condition"] == ["type: trial"]


def test_code_prints_a_number(review):
    write_pdf("trial.pdf", "Lamps for sleep", "The sample size was 1,204 nurses.", [])
    assert "sample size: 1204 (" in tagwright("code", "trial.pdf", "--scheme", "scheme.csv").stdout


def test_a_text_may_be_longer_than_a_tag(review):
    assert bring(f"Study,aim\nFirst 2019,{'Sleep well. ' * 40}\n")["recorded"] == 1


def test_spaces_and_wide_digits_in_a_number(review):
    bring("Study;sample size;dose\nFirst 2019;２４;1\u00a0500,25\n")
    tagwright("export", "out.xlsx", "--layout", "results")
    assert cells("out.xlsx", "results")[1][5:7] == [24, 1500.25]


def test_an_unclear_number_is_asked_about_and_left_out(review):
    report = bring('Study,sample size,dose\nFirst 2019,20-30,"1,204"\nSecond 2021,-,"2,5"\n')
    assert [each.split(", ")[1][:7] for each in report["problems"]] == ["cell B2", "cell C2", "cell B3"]
    assert report["recorded"] == 1


def test_a_number_keeps_the_digits_and_sign_that_its_format_hides(review):
    book = openpyxl.Workbook()
    for row in (["Study", "dose"], ["First 2019", -12.345]):
        book.active.append(row)
    book.active["B2"].number_format = "0.0;(0.0)"
    book.save("coded.xlsx")
    tagwright("import", "coded.xlsx", "--yes")
    tagwright("export", "out.csv")
    assert [row["value"] for row in read_table(Path("out.csv")).records() if row["value"]] == ["-12.345"]


def test_a_draft_knows_numbers_and_texts(review):
    rows = (f"10.1000/{n},{n * 37},{n % 2},We set out to learn whether lamp {n} helps staff sleep" for n in range(1, 9))
    Path("coded.csv").write_text("\n".join(["doi,size,phase,aim", *rows]))
    assert as_json("scheme", "draft", "coded.csv")["fields"] == {"size": "number", "phase": "single", "aim": "text"}


def test_suggestions_stand_in_the_results_only_on_request_and_never_come_back_as_peoples(stand_in_lab, tmp_path):
    lab, path = stand_in_lab, tmp_path / "out.csv"
    creators = [{"creatorType": "author", "lastName": name} for name in ("Ash", "Elm")]
    for title in "BA":
        item = {"itemType": "journalArticle", "title": title, "abstractNote": "Adults were randomised.", "date": "2019"}
        database = lab.zotero.database
        database.add_item(
            database.library_of(lab.collection), item | {"creators": creators, "collections": [lab.collection]}
        )
    lab.sync()
    for suggestions, design in ((False, ""), (True, "RCT")):
        export_results(lab.workspace.db, lab.review, lab.workspace.source(lab.review), path, suggestions, replace=True)
        rows = list(read_table(path).records())
        assert [(row["study"], row["title"], row["design"]) for row in rows] == [
            ("Ash and Elm 2019a", "A", design),
            ("Ash and Elm 2019b", "B", design),
        ]
        assert rows[0]["to check"].startswith("design: suggested; ")
    report = importing.carry_out(lab.workspace, importing.plan_files(lab.workspace, lab.review, [path]))
    assert report.recorded == 0 and "may be a machine's" in report.problems[0]
