"""Sheets as other programs and people really make them, imported from the command line."""

from pathlib import Path

import openpyxl
import pytest

from support.commands import as_json, error_of, tagwright
from support.pdfs import write_pdf
from tagwright_core.sheets import read_table

LAMPS, NAPS = "Bright break rooms and sleep in night staff", "Short naps and errors on hospital wards"
SCHEME = "field,kind,labels\ndesign,single,RCT; cohort\noutcome,multi,sleep; errors\ncountry,open,\ndropout,open,\n"
DESIGNS = {("Ash", "design"): ["RCT"], ("Elm", "design"): ["cohort"]}
COVIDENCE = "Covidence #,Study ID,Title,Reviewer Name,design,country\n"


@pytest.fixture(autouse=True)
def review(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pdf("papers/Ash et al. - 2019 - Bright.pdf", LAMPS, "doi:10.5555/lamps.1 Short.", [])
    write_pdf("papers/Elm_2021.pdf", NAPS, "doi:10.5555/naps.2 Short.", [])
    Path("scheme.csv").write_text(SCHEME)
    tagwright("init", "--folder", "papers", "--scheme", "scheme.csv", "--yes")


def bring(content, *options):
    if isinstance(content, openpyxl.Workbook):
        content.save("sheet")
    else:
        Path("sheet").write_bytes(content.encode() if isinstance(content, str) else content)
    return as_json("import", "sheet", "--yes", *options)


def recorded(statuses=("settled", "consensus", "disputed", "accepted")):
    tagwright("export", "out.csv", "--force")
    found = {}
    for row in read_table(Path("out.csv")).records():
        if row["status"] in statuses:
            found.setdefault((row["key"][:3], row["field"]), []).append(row["value"])
    return found


@pytest.mark.parametrize(
    "sheet",
    [
        "Study,design\nAsh et al. (2019),RCT\nElm 2021,cohort\n",
        "ID,Article ID,design\n1,Ash et al. - 2019 - Bright.pdf,RCT\n2,Elm_2021,cohort\n",
        f"What was read,design\n{LAMPS},RCT\n{NAPS},cohort\n",
        "Source,design\nhttps://doi.org/10.5555%2Flamps.1,RCT\nhttps://example.org/10.5555/naps.2/full,cohort\n",
        "Study,DOI,design\nAsh 2019,10.5555/lamps.1,RCT\nElm 2021,,cohort\n",
        "Study,Year,design\nAsh et al.,2019,RCT\nElm,2021,cohort\n",
        f'Citation,design\n"Ash A, Oak BC. {LAMPS}. Sleep. 2019;3:45.",RCT\nElm D. {NAPS}. Rest. 2021 May;1.,cohort\n',
        "Section,Item,Ash 2019,Elm 2021\nMethods,design,RCT,cohort\n,country,,\n",
        "Study,design\nASH ET AL. 2019,RCT\nElm y Ash (2021),cohort\n",
        'Study,design\nAsh et al.12 (2019),RCT\n"Elm et coll., 2021",cohort\n',
        "Autor;Jahr;design\nAsh;2019;RCT\nElm;2021;cohort\n",
        "Study,RCT,cohort\nAsh 2019,x,\nElm 2021,,x\n",
        "Study,design [RCT],design (choice=cohort)\nAsh 2019,1,Unchecked\nElm 2021,0,Checked\n",
        f"Title,Notes\n{LAMPS},<p>RAYYAN-LABELS: RCT</p>\n{NAPS},<p>RAYYAN-LABELS: cohort</p>\n",
        "First author,Year,design\nAsh,2019,RCT\nElm,2021,cohort\n",
        "Paper,design,See also\nAsh 2019,RCT,Elm 2021\nElm 2021,cohort,Ash 2019\n",
        f"Title,{LAMPS},{NAPS}\ndesign,RCT,cohort\n",
        "Our studies\n\n,Ash 2019,Elm 2021\nsetting,ward,home\ndesign,RCT,cohort\n",
        "Characteristic,Study 1,Study 2\ndesign,RCT,cohort\nDOI,10.5555/lamps.1,10.5555/naps.2\n",
        "doi,design,\n10.5555/lamps.1,RCT,,\n10.5555/naps.2,cohort\n",
        f'key,title,notes\nrayyan-1,{LAMPS},"RAYYAN-INCLUSION: {{""A""=>""Included""}} | RAYYAN-LABELS: to read,RCT | '
        f'RAYYAN-EXCLUSION-REASONS: cohort"\nrayyan-2,{NAPS},RAYYAN-LABELS: design: cohort | USER-NOTES: RCT\n',
    ],
)
def test_each_way_of_naming_and_laying_out_papers(sheet):
    report = bring(sheet)
    assert recorded() == DESIGNS and not report["problems"] + report["warnings"]


@pytest.mark.parametrize("header", ["Link", "Full text"])
def test_links_and_formats_of_a_workbook(header):
    book = openpyxl.Workbook()
    for row in ([header, "dropout"], ["open", 0.12], ["open", 0.5]):
        book.active.append(row)
    book.active["A2"].hyperlink, book.active["A3"].hyperlink = "https://doi.org/10.5555/lamps.1", "papers/Elm_2021.pdf"
    book.active["B2"].number_format = "0%"
    bring(book)
    assert recorded() == {("Ash", "dropout"): ["12%"], ("Elm", "dropout"): ["0.5"]}


def test_a_key_that_finds_papers_is_not_given_up_for_another_column():
    write_pdf("papers/7.pdf", "A third paper", "Short.", [])
    assert [each["key"] for each in bring("ID,Cites,design\n7,Ash 2019,RCT\n")["matched"]] == ["7.pdf"]


def test_a_turned_sheet_names_its_own_cells():
    report = bring("Study,Ash 2019,Elm 2021,Oak 2001\ndesign,RCT,RTC,RCT\ncountry,Kenya, north,Chile,Peru\n")
    assert report["unknown_values"][0]["place"] == "sheet, cell C2"
    assert report["unmatched"][0]["place"] == "sheet, column D"
    assert "row 3 has more cells" in report["problems"][0] and recorded() == {("Ash", "design"): ["RCT"]}


def test_an_exports_dictionary_is_not_taken_for_a_turned_sheet():
    bring("Study,design\nAsh 2019,RCT\n")
    report = as_json("import", *as_json("export", "wide.csv", "--layout", "wide")["files"], "--yes")
    assert report["unchanged"] == 1 and not report["problems"] + report["unmatched"]


def test_none_applies_comes_back_from_the_results_as_it_was():
    bring("Study,outcome,country\nAsh 2019,(none),(none)\n")
    tagwright("export", "results.csv", "--layout", "results")
    assert as_json("import", "results.csv", "--yes")["unchanged"] == 2


def test_a_range_that_became_a_date_is_named():
    report = bring("Study,dropout\nAsh 2019,3-May\nElm 2021,Oct-20\n")
    assert "cell B2: '3-May' is a date" in report["problems"][0] and "cell B3" in report["warnings"][0]
    assert recorded() == {("Elm", "dropout"): ["Oct-20"]}
    Path("mapping.toml").write_text('[values.dropout]\n3-May = "3-5"')
    assert not bring("Study,dropout\nAsh 2019,3-May\n", "--mapping", "mapping.toml")["problems"]
    assert recorded()["Ash", "dropout"] == ["3-5"]


@pytest.mark.parametrize("cells", ["two sites, both urban,Kenya,12", "two sites, both urban,Kenya,", "1,200,Kenya,"])
def test_nothing_is_recorded_from_a_row_with_too_many_cells(cells):
    (problem,) = bring(f"Study,notes,country,dropout\nAsh 2019,{cells}\nElm 2021,,Chile,\n")["problems"]
    assert "row 2 has more cells than the header" in problem and recorded() == {("Elm", "country"): ["Chile"]}


def test_the_other_rows_of_a_spoilt_entry_do_not_pass_for_the_whole():
    report = bring("Study,field,value\nAsh 2019,country,Chile\nAsh 2019,country,Korea, South\n")
    assert len(report["problems"]) == 2 and not recorded()


def test_a_row_with_a_blank_cell_too_many_is_named():
    (warning,) = bring("Study;notes;country;dropout\nAsh 2019;two;urban;Kenya;\nElm 2021;;Chile;7\n")["warnings"]
    assert "row 2: more cells than the header" in warning


def test_columns_of_numbers_that_are_named_like_labels_are_no_ticks():
    bring("Study,design,sleep,errors\nAsh 2019,RCT,402,3\nElm 2021,cohort,371,0\n")
    assert recorded() == DESIGNS


@pytest.mark.parametrize("cell", ["03. Mai", "05-mars", "Oct-20", "2023-05-03"])
def test_a_date_among_ranges_is_left_out(cell):
    assert "is a date" in bring(f"Study;dropout\nAsh 2019;{cell}\nElm 2021;20-40\n")["problems"][0]
    assert recorded() == {("Elm", "dropout"): ["20-40"]}


def test_a_web_page_under_a_workbooks_name_is_refused():
    Path("sheet.xls").write_text("<html><table><tr><td>Study</td><td>design</td></tr></table></html>")
    assert "is a web page" in error_of("import", "sheet.xls")


@pytest.mark.parametrize(
    ("header", "name"), [("Extracted by", "Final decision"), ("Rater", "Konsens"), ("Who", "Consensus")]
)
def test_a_consensus_in_other_words(header, name):
    bring(f"Study,{header},design\nAsh 2019,One,cohort\nAsh 2019,{name},RCT\n")
    assert recorded() == recorded(["consensus"]) == {("Ash", "design"): ["RCT"]}


def test_cells_under_no_header_are_pointed_out():
    (warning,) = bring("Study,country,\nAsh 2019,Korea,South\n")["warnings"]
    assert "row 2: cells beyond the last header" in warning


@pytest.mark.parametrize(
    ("yes", "no"), [("●", ""), ("✔️", "✗"), ("■", "□"), ("●", "○"), ("+", "–"), ("Oui", "Non"), ("🟢", "⭕")]
)
def test_marks_in_label_columns(yes, no):
    bring(f"Study,outcome: sleep,outcome: errors\nAsh 2019,{yes},{no}\nElm 2021,{no},{yes}\n")
    assert recorded(["settled"]) == {("Ash", "outcome"): ["sleep"], ("Elm", "outcome"): ["errors"]}


def test_crosses_that_may_mean_either():
    head = "Study,outcome: sleep,outcome: errors\nAsh 2019,"
    assert "neither a yes nor a no" in bring(f"{head}✗,\n")["problems"][0]
    assert "both ticks and x" in bring(f"{head}✓,x\n", "--dry-run")["warnings"][0]
    Path("mapping.toml").write_text('[values."*"]\nx = "no"')
    assert not bring(f"{head}✓,x\n", "--mapping", "mapping.toml")["warnings"]
    assert recorded() == {("Ash", "outcome"): ["sleep"]}


def test_a_guessed_encoding_is_shown_and_can_be_overridden():
    sheet = f"title;country\n{LAMPS};Česko\n".encode("cp1250")
    report = bring(sheet, "--dry-run")
    assert report["sheets"][0]["encoding"] == "cp1252"
    assert "encoding cp1252, which gives “Èesko”" in tagwright("import", "sheet", "--dry-run").stdout
    assert "not the name of an encoding" in error_of("import", "sheet", "--encoding", "czech")
    assert "nor text in the encoding utf-8" in error_of("import", "sheet", "--encoding", "utf-8")
    bring(sheet, "--encoding", "windows-1250")
    assert recorded() == {("Ash", "country"): ["Česko"]}


def test_another_alphabet_asks_for_its_encoding():
    Path("sheet").write_bytes(f"title;country\n{LAMPS};Россия и Казахстан\n".encode("cp1251"))
    assert "--encoding" in error_of("import", "sheet", "--yes")


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (2,)])
def test_the_consensus_is_the_papers_value(order):
    said = ["One,cohort,", "Two,RCT,", "Consensus,RCT,"]
    sheet = COVIDENCE + "".join(f"11,Ash 2019,{LAMPS},{said[at]}\n" for at in order)
    assert not bring(sheet)["conflicts"]
    assert recorded() == recorded(["consensus"]) == {("Ash", "design"): ["RCT"]}
    assert bring(sheet)["recorded"] == 0


def test_what_was_typed_beside_covidences_choices_is_the_value():
    bring(f"{COVIDENCE}11,Ash 2019,{LAMPS},One,,Kenya; Other: Chile\n")
    assert sorted(recorded()["Ash", "country"]) == ["Chile", "Kenya"]


def test_an_overruled_value_does_not_stand_in_for_a_consensus_that_is_blank_or_unknown():
    said = ["One,cohort,Kenya", "Two,RCT,", "Consensus,RTC,"]
    report = bring(COVIDENCE + "".join(f"11,Ash 2019,{LAMPS},{each}\n" for each in said))
    assert len(report["problems"]) == 2 and not recorded()


@pytest.mark.parametrize(
    ("sheet", "fields"),
    [
        (f"{COVIDENCE}1,Ash 2019,{LAMPS},Consensus,RCT,Kenya\n2,Ash 2019,{NAPS},Consensus,cohort,Chile\n", None),
        (f"Study ID,Title,design,country\nAsh 2019,{LAMPS},RCT,Kenya\nAsh 2019,{NAPS},cohort,Chile\n", None),
        ("Study,design,country\nAsh 2019,RCT,Kenya\nElm 2021,cohort,Chile\n", None),
        (f"Title,{LAMPS},{NAPS}\ndesign,RCT,cohort\ncountry,Kenya,Chile\n", None),
        ("title,issn,notes\nA,1,RAYYAN-LABELS: RCT\nB,2,RAYYAN-LABELS: RCT\n", ["topic"]),
    ],
)
def test_a_draft_has_the_coded_columns_as_fields(sheet, fields):
    Path("sheet.csv").write_text(sheet)
    assert list(as_json("scheme", "draft", "sheet.csv")["fields"]) == (fields or ["design", "country"])
