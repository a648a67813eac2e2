"""Reading tables as people save them, and writing them safely."""

import datetime
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tagwright_core.sheets import Sheet, SheetError, read_table, read_tables, workbooks, write_csv, write_workbook

CLEAN = 'key,title,design\nA1,"Sleep, pain; and ""mood""",RCT\nB2,Café society,cohort\n'
RECORDS = [
    {"key": "A1", "title": 'Sleep, pain; and "mood"', "design": "RCT"},
    {"key": "B2", "title": "Café society", "design": "cohort"},
]
SEMICOLONS = 'key;title;design\nA1;"Sleep, pain; and ""mood""";RCT\nB2;Café society;cohort\n'
TABS = 'key\ttitle\tdesign\nA1\tSleep, pain; and "mood"\tRCT\nB2\tCafé society\tcohort\n'


def saved(tmp_path, content, name="sheet.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def workbook(tmp_path, rows, merges=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        f"```csv\n{CLEAN}```\n",
        "sep=;\n" + SEMICOLONS,
        TABS.encode("utf-16"),
        CLEAN.encode("utf-8-sig"),
        SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        "Our review, March\n\n" + SEMICOLONS,
        "Our review,,\n,,\n" + CLEAN.replace("\nB2", "\n,,\n\nB2"),
        "Paper,,Coding\n" + CLEAN,
        CLEAN.replace(",RCT", ",  RCT ").replace("key,", " key , "),
        CLEAN.replace("B2", "key,title,design\nB2"),
    ],
)
def test_every_way_of_saving_reads_the_same(tmp_path, content):
    assert list(read_table(saved(tmp_path, content), expected=["key", "title"]).records()) == RECORDS


def test_a_header_of_two_rows_with_merged_cells(tmp_path):
    rows = [
        ["Coding"],
        ["Title", "Design", "Outcome"],
        [None, None, "pain", "sleep"],
        ["A", "RCT", 1],
        [None, None, 0, 1],
    ]
    table = read_table(workbook(tmp_path, rows, ["A1:D1", "A2:A3", "B2:B3", "C2:D2", "A4:A5"]))
    assert table.headers == ("Title", "Design", "pain", "sleep")
    assert table.columns("outcome / SLEEP") == [3]
    assert table.rows == {4: ["A", "RCT", "1", ""], 5: ["A", "", "0", "1"]}
    assert table.cell(5, 3).endswith("book.xlsx, sheet 'Sheet', cell D5")


def test_known_words_among_the_values_do_not_make_a_header(tmp_path):
    table = read_table(saved(tmp_path, "entry,name,detail\nkey,title,\n"), expected=["key", "title"])
    assert table.headers == ("entry", "name", "detail")


def test_typed_cells_read_as_they_show(tmp_path):
    path = workbook(tmp_path, [list("abcd"), [2.0, 0.1 + 0.2, True, datetime.datetime(2024, 2, 1)]])
    assert read_table(path).rows == {2: ["2", "0.3", "TRUE", "2024-02-01"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7", "is a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1", "old Excel file or has a password"),
        (b"PK\x03\x04 cut short", "is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither a workbook nor text"),
        (b'key,title\nA,fine\nB,"open\nC,swallowed\n', "row 3: a cell opens a quotation mark"),
        (b"a," * 3000, "more than 2,000 columns"),
    ],
)
def test_what_is_no_table_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(SheetError, match=message):
        read_table(saved(tmp_path, content))


def test_a_workbook_that_unpacks_too_large_is_refused_unread(tmp_path, monkeypatch):
    path = workbook(tmp_path, [["a"]])
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("padding", bytes(2**21))
    monkeypatch.setattr(workbooks, "LARGEST_UNPACKED", 2**20)
    with pytest.raises(SheetError, match="unpacks to more than 1 MB"):
        read_table(path)


def test_a_missing_sheet_names_those_there_are(tmp_path):
    with pytest.raises(SheetError, match="no sheet 'coding'; it has: Sheet"):
        read_table(workbook(tmp_path, [["a"]]), "coding")


def test_formulas_stay_text(tmp_path):
    sheet = Sheet("a/b", ["=head", "b", "c", "d", "e"], [["=1+1", "+x", "@y", "-2+3", "-2.5"]])
    write_csv(tmp_path / "out.csv", sheet)
    assert (tmp_path / "out.csv").read_text("utf-8-sig") == "'=head,b,c,d,e\n'=1+1,'+x,'@y,'-2+3,-2.5\n"
    write_workbook(tmp_path / "out.xlsx", [sheet])
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx")["a b"] for cell in row]
    assert {cell.data_type for cell in cells} == {"s"} and cells[5].value == "=1+1"


def test_drop_downs_come_back_and_their_sheet_is_hidden(tmp_path):
    write_workbook(tmp_path / "out.xlsx", [Sheet("lists", ["key", "design"], [["A"]], {1: ["a, b", "c"]})])
    (table,) = read_tables(tmp_path / "out.xlsx", with_choices=True)
    assert table.choices == {1: ("a, b", "c")}


texts = st.text(st.sampled_from("ab é😀א,;\t\n\"'=+-@<&|_x0D\x01"), min_size=1, max_size=12).filter(
    lambda t: t == t.strip()
)


@settings(max_examples=40)
@given(
    st.lists(st.lists(texts, min_size=3, max_size=3), min_size=1, max_size=4), st.sampled_from(["csv", "tsv", "xlsx"])
)
def test_any_text_comes_back(tmp_path_factory, rows, suffix):
    path, sheet = tmp_path_factory.mktemp("out") / f"out.{suffix}", Sheet("s", ["key", "title", "value"], rows)
    write_workbook(path, [sheet]) if suffix == "xlsx" else write_csv(path, sheet)
    assert list(read_table(path).rows.values()) == rows


@given(
    st.binary(max_size=60) | st.text('a,;"\n\r\t {}:[', max_size=40).map(str.encode), st.sampled_from(["csv", "jsonl"])
)
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content, suffix):
    try:
        table = read_table(saved(tmp_path_factory.mktemp("in"), content, f"in.{suffix}"))
    except SheetError as error:
        assert "\n" not in str(error)
    else:
        assert all(len(row) == len(table.headers) and any(row) for row in table.rows.values())
