"""Earlier coding, a second coder's workbook and downloads, in a browser."""

import openpyxl
import pytest

from support.browser import MARKUP, expect
from tagwright.store import opinions


@pytest.fixture
def lab(stand_in_lab):
    return stand_in_lab


def choose_file(page, text):
    page.get_by_label("Choose spreadsheets").set_input_files({"name": "a.csv", "mimeType": "", "buffer": text.encode()})


def press(page, name):
    page.get_by_role("button", name=name).press("Enter")


def test_columns_rows_and_values_are_settled_and_then_recorded_once(lab, visit):
    yoga, rest = lab.add_paper("Yoga for back pain"), lab.coded_paper(title="Rest for back pain")
    page = visit("earlier-coding")
    choose_file(page, f"id,title,Study type,sleep\nS1,Yoga for back pain,{MARKUP},x\nS1,Pilot,cohort,\n")
    page.get_by_label("What Study type holds").select_option(label="design")
    press(page, "Match them by name")
    page.get_by_label(f"What {MARKUP} means in design").select_option(label="RCT")
    page.get_by_label("The paper of S1").fill(f"Rest for back pain [{rest}]")
    expect(page.get_by_role("button", name="Record")).to_have_count(0)  # the preview does not show these choices
    page.reload()
    record = page.get_by_role("button", name="Record 3 values")
    expect(record).to_be_enabled()
    assert lab.verdicts(yoga) == []
    record.dblclick()
    expect(page.locator("#done")).to_contain_text("Recorded 3 values.")
    found = [lab.judgement(key, field).yes for key, field in ((yoga, "design"), (yoga, "outcome"), (rest, "design"))]
    assert found == [{"RCT"}, {"sleep"}, {"cohort"}]


def test_a_preview_that_has_gone_stale_records_nothing_and_is_renewed(lab, visit):
    key = lab.coded_paper(title="Yoga for back pain")
    page = visit("earlier-coding")
    choose_file(page, "title,design,coder\nYoga for back pain,cohort,CD\n")
    expect(page.get_by_role("button", name="Record 1 value")).to_be_enabled()
    lab.act(key, "accept", field="design", label="RCT")
    press(page, "Record 1 value")
    expect(page.get_by_role("alert").filter(has_text="has changed since this preview")).to_be_visible()
    expect(page.get_by_text("Kept beside it as a second opinion.")).to_be_visible()
    assert opinions.of_paper(lab.workspace.db, lab.paper(key).id) == []


def test_a_second_coders_workbook_goes_out_and_comes_back(lab, visit, tmp_path):
    key = lab.coded_paper()
    lab.act(key, "accept", field="design", label="RCT")
    page = visit("coders")
    page.get_by_label("Second coder's name").fill("Zoë")
    with page.expect_download() as download:
        press(page, "Download the workbook")
    assert download.value.suggested_filename == "trials for Zoë.xlsx"
    download.value.save_as(path := tmp_path / "filled.xlsx")
    book = openpyxl.load_workbook(path)
    book["coding"]["E2"] = "survey"
    book.save(path)
    page.get_by_label("Choose the filled workbook").set_input_files(path)
    press(page, "Record 1 value")
    expect(page.get_by_role("button", name="Agree on this")).to_have_count(2)
    assert lab.judgement(key, "design").yes == {"RCT"}
