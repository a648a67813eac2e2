"""Numbers, tables and hidden text in HTML and DOCX files, and JATS XML."""

import docx
import pytest

from support.typeset import ABSTRACT, PROSE, TITLE, read, results_of
from tagwright_core.errors import ReadError

SHOWN = "We saw 165⁹ birds in 4 x 10⁻⁵ km² of (very) dry CO2."
TABLE = "| Garden | Birds | Birds |\n| Garden | Seen | Heard |\n|---|---|---|\n| North | 10³ | |\n| North | 41 | 17 |"
ROWS = """<thead><tr><th rowspan="2">Garden</th><th colspan="2">Birds</th></tr><tr><th>Seen</th><th>Heard</th></tr>
</thead><tbody><tr><td rowspan="2">North</td><td>10<sup>3</sup></td><td></td></tr>
<tr><td>41</td><td>17</td></tr></tbody>"""
JATS = f"""<article xmlns:mml="http://www.w3.org/1998/Math/MathML"><front><article-meta><title-group>
<article-title>Counting <italic><taxon-name>Passer</taxon-name></italic> in town gardens</article-title></title-group>
<contrib-group><contrib contrib-type="author"><name><surname>Author</surname></name></contrib></contrib-group>
<abstract abstract-type="teaser"><p>Birds!</p></abstract><abstract><sec><title>Aims</title><p>To count.</p></sec>
<sec><title>Results</title><p>Few.</p></sec></abstract></article-meta></front><body><p>{PROSE}</p><!-- proof -->
<sec><label>2.</label><title>Results</title><p>We saw 165<xref ref-type="bibr"><sup>9</sup></xref> birds in 4 x
<inline-formula><mml:math><mml:msup><mml:mn>10</mml:mn><mml:mn>−5</mml:mn></mml:msup></mml:math></inline-formula>
km<sup>2</sup> of (<italic>very</italic>) dry CO<sub>2</sub>.</p></sec></body>
<back><ack><p>We thank the gardeners.</p></ack><ref-list><ref><mixed-citation>Ash A. Urban birds. 2019.</mixed-citation>
</ref></ref-list><app-group><app><title>Weather</title><p>It rained.</p></app></app-group></back>
<floats-group><table-wrap><label>Table 1</label><caption><p>Counts.</p></caption><table>{ROWS}</table>
<table-wrap-foot><fn><p>In São Paulo.</p></fn></table-wrap-foot></table-wrap></floats-group>
<sub-article><body><p>The referee liked it.</p></body></sub-article></article>"""


def test_html_keeps_raised_type_and_spanned_cells_and_loses_hidden_words(tmp_path):
    (path := tmp_path / "p.html").write_text(
        f"""<html><meta charset="utf-8"><h1>{TITLE}</h1><h2>Abstract</h2><p>{ABSTRACT}</p><h2>Results</h2>
        <p>We saw 165<a href="#r"><sup>9</sup></a> birds<span style="display: none"> (check this)</span> in 4 x
        <math><msup><mn>10</mn><mn>−5</mn></msup></math> km<span style="vertical-align: super">2</span>
        of (<i>very</i>) dry CO<sub>2</sub>.</p><table>{ROWS}</table></html>""",
        "utf-8",
    )
    assert results_of(read(path)) == f"{SHOWN}\n\n{TABLE}"


@pytest.mark.parametrize("heading", ["Results", "Our work"])
def test_a_page_whose_text_follows_a_panel_of_references_is_read_or_warned_of(tmp_path, heading):
    (path := tmp_path / "p.html").write_text(
        f"<html><h1>{TITLE}</h1><h2>References</h2><p>Show all</p><h2>{heading}</h2>{f'<p>{PROSE}</p>' * 60}</html>"
    )
    paper = read(path)
    assert (
        ("taken for an appendix" in " ".join(paper.warnings)) is paper.sections[-1].appendix is (heading != "Results")
    )


def test_a_fraction_in_mathml_and_type_raised_by_a_class_join_no_number(tmp_path):
    half = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
    (page := tmp_path / "p.html").write_text(
        f'<html><h1>{TITLE}</h1><h2>Results</h2><p>We saw 10<span class="sup">3</span> in 4{half} days.</p></html>'
    )
    (xml := tmp_path / "p.xml").write_text(
        JATS.replace("4 x\n", f"4<inline-formula>{half}</inline-formula> x "), "utf-8"
    )
    assert results_of(read(page)) == "We saw 10³ in 4 1/2 days."
    assert "birds in 4 1/2 x 10⁻⁵" in read(xml).sections[1].text


def test_a_menu_of_links_gives_no_headings(tmp_path):
    menu = "".join(f'<li><a href="#">{name}</a></li>' for name in ("Abstract", "Results", "Supporting Information"))
    (page := tmp_path / "p.html").write_text(
        f"<html><h1>{TITLE}</h1><h2>Results</h2><ul>{menu}</ul><p>{PROSE}</p></html>"
    )
    assert [(each.heading, each.text) for each in read(page).sections] == [("Results", PROSE)]


def test_docx_keeps_raised_type_and_loses_hidden_words(tmp_path):
    document = docx.Document()
    document.add_heading(TITLE, 0)
    document.add_heading("Results")
    paragraph = document.add_paragraph()
    for index, text in enumerate(
        ["We saw 165", "9", " birds in 4 x 10", "-", "", "5", " km", "2", " of (very) dry CO"]
    ):
        paragraph.add_run(text).font.superscript = bool(index % 2)
    paragraph.add_run("2").font.subscript = True
    paragraph.add_run(" (check this)").font.hidden = True
    paragraph.add_run(".")
    cells = [cell for row in document.add_table(2, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Garden", "Seen", "North", "10"], strict=True):
        cell.text = text
    cells[3].paragraphs[0].add_run("3").font.superscript = True
    document.save(path := tmp_path / "p.docx")
    assert results_of(read(path)) == f"{SHOWN}\n\n| Garden | Seen |\n|---|---|\n| North | 10³ |"


@pytest.mark.parametrize(
    "content",
    [
        JATS.encode(),
        f"<pmc-articleset>{JATS}</pmc-articleset>".encode("utf-8-sig"),
        f'<?xml version="1.0" encoding="UTF-16"?>{JATS}'.encode("utf-16"),
        f'<!DOCTYPE article SYSTEM "journalpublishing3.dtd">{JATS}'.replace("ã", "&atilde;").encode(),
    ],
    ids=["bare", "as PubMed Central sends it", "UTF-16", "named entities"],
)
def test_a_jats_article_is_read_whole(tmp_path, content):
    (path := tmp_path / "p.xml").write_bytes(content)
    paper = read(path)
    assert (paper.title, paper.abstract) == ("Counting Passer in town gardens", "Aims: To count.\n\nResults: Few.")
    assert [(each.heading, each.text, each.appendix) for each in paper.sections] == [
        ("Main text", PROSE, False),
        ("2. Results", SHOWN, False),
        ("Tables and figures", f"Table 1 Counts.\n\n{TABLE}\n\nIn São Paulo.", False),
        ("Appendix", "", True),
        ("Weather", "It rained.", True),
    ]
    assert (paper.references, paper.warnings) == (("Ash A. Urban birds. 2019.",), ())


def test_an_entity_brings_in_no_other_file(tmp_path):
    (other := tmp_path / "other.txt").write_text("Not the paper")
    declared = f'<!DOCTYPE article [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    (path := tmp_path / "p.xml").write_text(declared + JATS.replace("To count.", "To count. &other;"), "utf-8")
    assert "Not the paper" not in read(path).abstract


def test_jats_without_a_body_says_so(tmp_path):
    (path := tmp_path / "p.nxml").write_text(JATS.partition("<body>")[0] + "</article>", "utf-8")
    assert "only the abstract" in read(path).warnings[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(JATS[:900], "cut short"), (f"<pmc-articleset>{JATS * 2}</pmc-articleset>", "2 JATS"), ("<TEI/>", "not a JATS")],
    ids=["cut", "two", "other"],
)
def test_other_xml_is_refused_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "p.xml").write_text(content, "utf-8")
    with pytest.raises(ReadError, match=cause):
        read(path)
