"""`scheme template`, `scheme draft`, `import` and `export`, as a user runs them."""

import gzip
import json

import pytest

from support.commands import as_json, error_of, tagwright
from support.pdfs import write_pdf
from tagwright_core.sheets import read_table

SHEET = """File;Coder;Design;Outcome: pain;Outcome: sleep;Arm;Notes
a;one;RCT;1;0;yoga;hm
a;;RCT;;;rest;
b;one;cohort;1;1;walking;
c;one;rct;0;1;tea;
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pdfs").mkdir()
    for name in "abc":
        write_pdf(tmp_path / "pdfs" / f"{name}.pdf", f"A long enough title for paper {name}", "Short.", [])
    (tmp_path / "coded.csv").write_text(SHEET)
    return tmp_path


def test_from_a_coding_sheet_to_a_review_and_back_to_a_table(folder):
    assert as_json("scheme", "draft", "coded.csv")["fields"] == {
        "Design": "single",
        "Outcome": "multi",
        "records": "records",
    }
    assert "exists already" in error_of("scheme", "draft", "coded.csv")
    tagwright("init", "--folder", "pdfs", "--scheme", "codebook.xlsx", "--yes")
    assert "Nothing was done" in error_of("import", "coded.csv", answers="n\n")
    assert "Would record 9 values" in tagwright("import", "coded.csv", "--dry-run").stdout
    asked = tagwright("import", "coded.csv", answers="y\n")
    assert "Matched 3 papers" in asked.stderr and "Not used: Notes" in asked.stderr
    assert as_json("import", "coded.csv", "--yes")["unchanged"] == 9
    assert as_json("export", "--out", "table.xlsx")["papers"] == 3
    assert [row["Outcome"] for row in read_table(folder / "table.xlsx").records()] == ["pain", "pain; sleep", "sleep"]
    assert "must end in" in error_of("export", "table.doc")


def test_the_template_is_a_codebook_and_unread_pdfs_match_by_title(folder):
    tagwright("scheme", "template", "book.csv")
    kinds = [field["kind"] for field in as_json("scheme", "check", "book.csv")["fields"].values()]
    assert kinds == ["single", "multi", "number", "text", "open", "records"]
    tagwright("init", "--folder", "pdfs", "--scheme", "book.csv", "--yes")
    (folder / "titles.csv").write_text("title,design\nA long enough title for paper B,cohort\n")
    assert [each["key"] for each in as_json("import", "titles.csv", "--yes")["matched"]] == ["b.pdf"]


def test_a_draft_from_a_collections_tags(stand_in, folder):
    collection = stand_in.create_collection("Included")
    for tags in (["design: RCT", "sleep", "once"], ["Design/cohort", "Sleep", "? design: survey"]):
        stand_in.add_paper(collection, "A paper", tags=tags)
    tagwright("connect", "--url", stand_in.api_url)
    tagwright("scheme", "draft", "--collection", "Included")
    assert as_json("scheme", "check", "codebook.xlsx")["fields"] == {
        "design": {"kind": "single", "labels": ["RCT", "cohort"]},
        "topic": {"kind": "multi", "labels": ["sleep"]},
    }


def test_a_published_coding_sheet_finds_its_papers_and_no_others(shared_data, tmp_path):
    pack, mapping, scheme = shared_data / "nlg-human-eval", tmp_path / "mapping.toml", tmp_path / "scheme.csv"
    scheme.write_text("field,kind\nbyline,open\n")
    mapping.write_text('[fields]\nbyline = "Authors"\n')
    tagwright("init", "--folder", pack / "pdfs", "--scheme", scheme, "--yes")
    report = as_json(
        "import", shared_data / "spreadsheets" / "howcroft-2020-coding.xlsx", "--mapping", mapping, "--yes"
    )
    assert report["papers"] >= 140 and report["doubtful"] and report["unmatched"]
    with gzip.open(pack / "papers.jsonl.gz") as lines:
        authors = {f"{paper['id']}.pdf": paper["authors"].split() for paper in map(json.loads, lines)}
    tagwright("export", tmp_path / "out.csv")
    imported = [row for row in read_table(tmp_path / "out.csv").records() if row["value"]]
    assert len(imported) >= 140 and all(row["value"].split() == authors[row["key"]] for row in imported)
