"""Cells as a spreadsheet shows them, in each kind of workbook."""

import datetime
import shutil
import zipfile
from pathlib import Path

import openpyxl
import pytest

from tagwright_core.sheets import SheetError, read_table, read_tables
from tagwright_core.sheets.formats import shown

WORKBOOKS = Path(__file__).parent / "workbooks"  # one invented sheet, saved by LibreOffice in three formats
DAY = datetime.datetime(2023, 5, 3)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.125, "0%", "13%"),
        (-0.05, "0.00%", "-5.00%"),
        (12, '0"%"', "12%"),
        (2.675, "0.00", "2.68"),
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (7, "000", "007"),
        (0.00034, "0.00E+00", "3.40E-04"),
        (1.5, "# ?/?", "1 1/2"),
        (0.3, "?/10", "3/10"),
        (12, r"0\ \k\g", "12 kg"),
        (5, 'General" wk"', "5 wk"),
        (1200, "[$€-407]#,##0", "€1,200"),
        (-3, "0;[Red](0)", "(3)"),
        (0, '"yes";;"no"', "no"),
        (1500000, '0.0,,"M"', "1.5M"),
        (1234, r'_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)', "1,234"),
        (3.25, "@", "3.25"),
        (3.25, "[>3]0;0.0", "3"),
        (0.052, "[>=0.1]0%;0.0%", "5.2%"),
        (0.0004, '[<0.001]"<0.001";0.000', "<0.001"),
        (3.25, ";;;", "3.25"),
        (DAY, r"dd\.\ mmm", "3-May"),
        (DAY, "mmm-yy", "May-23"),
        (DAY, "dd/mm/yyyy", "03/05/2023"),
        (DAY, "ddd d mmmm yy", "Wed 3 May 23"),
        (DAY, "mm-dd-yy", "2023-05-03"),
        (datetime.time(13, 5, 9), "h:mm:ss AM/PM", "1:05:09 PM"),
        (datetime.timedelta(hours=30, minutes=15), "[h]:mm", "30:15"),
    ],
)
def test_a_value_under_its_format(value, code, text):
    assert shown(value, code) == text


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_every_kind_of_workbook_reads_the_same_whatever_its_name(tmp_path, suffix):
    (table,) = read_tables(shutil.copy(WORKBOOKS / f"coding.{suffix}", tmp_path / "coding.xlsx"))
    assert (table.name, table.headers) == ("Coding", ("Link", "design", "dropout", "sites", "note"))
    assert table.rows == {
        4: ["open paper", "RCT", "12%", "3", "Café; Россия"],
        5: ["open paper", "cohort", "3-May", "2", "#DIV/0!"],
        6: ["second", "survey", "0.5", "TRUE", "two\nlines"],
    }
    assert table.links[4, 0] == table.links[5, 0] == "https://doi.org/10.5555/a"
    assert suffix == "xls" or table.links[6, 0] == "https://doi.org/10.5555/b"


def test_a_link_formula_that_was_never_calculated_keeps_its_target(tmp_path):
    book = openpyxl.Workbook()
    for row in (["link", "design"], ['=HYPERLINK("https://example.org/?a=1&b=2","here")', "RCT"]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    assert read_table(tmp_path / "book.xlsx").links == {(2, 0): "https://example.org/?a=1&b=2"}


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_a_workbook_that_is_cut_short_is_refused(tmp_path, suffix):
    (tmp_path / "cut").write_bytes((WORKBOOKS / f"coding.{suffix}").read_bytes()[:3000])
    with pytest.raises(SheetError, match="damaged"):
        read_table(tmp_path / "cut")


def test_an_ods_row_repeated_a_million_times_is_refused_unread(tmp_path):
    with zipfile.ZipFile(WORKBOOKS / "coding.ods") as source, zipfile.ZipFile(tmp_path / "big.ods", "w") as big:
        repeated = b'<table:table-row table:number-rows-repeated="20000000" '
        big.writestr("content.xml", source.read("content.xml").replace(b"<table:table-row ", repeated, 1))
    with pytest.raises(SheetError, match="more than 500,000 rows"):
        read_table(tmp_path / "big.ods")
