"""HTML, EPUB and DOCX through docling's own backends, and the layout pipeline's output as docling would build it."""

import zipfile

import docx
import pytest
from docling_core.types.doc import BoundingBox, CoordOrigin, DocItemLabel, DoclingDocument, ProvenanceItem

from support.pdfs import AUTHORS, write_pdf
from tagwright_core.quotes import find_quote
from tagwright_core.reading import ReadingSettings, convert, layout, pipelines
from tagwright_core.reading.convert import Converter

TITLE = "Counting sparrows in town gardens"
ABSTRACT = "Sparrows are fewer than they were."
METHODS = "We counted Passer domesticus, twice a day, in São Paulo."
ARTICLE = f"""<h1>{TITLE}</h1><p>{AUTHORS}</p><h2>Abstract</h2><p>{ABSTRACT}</p>
<h2>Methods</h2><p>We counted <i>Passer domesticus</i>, twice a day, in <a href="#map">São Paulo</a>.</p>
<table><tr><th>Garden</th><th>Birds</th></tr>
<tr><td>North</td><td>41</td></tr><tr><td>South</td><td>17</td></tr></table>
<h2>References</h2><ol><li>Smith, J. 2019. Urban birds.</li></ol><h2>Appendix A</h2><p>It rained.</p>"""


def write_html(path):
    site = f"<nav>Home</nav><h2>Our other journals</h2><article>{ARTICLE}</article><footer>Accept cookies.</footer>"
    path.write_text(f'<!DOCTYPE html><html><head><meta charset="cp1252"></head><body>{site}</body></html>', "cp1252")


def write_epub(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr(
            "META-INF/container.xml",
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="book.opf"/></rootfiles></container>',
        )
        book.writestr(
            "book.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><manifest>'
            '<item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
            '<spine><itemref idref="a"/></spine></package>',
        )
        book.writestr("a.xhtml", f"<html><body>{ARTICLE}</body></html>")


def write_docx(path):
    document = docx.Document()
    document.add_heading(TITLE, 0)
    document.add_paragraph(AUTHORS)
    document.add_paragraph().add_run("Abstract").bold = True
    document.add_paragraph(ABSTRACT)
    document.add_heading("Methods")
    paragraph = document.add_paragraph("We counted ")
    paragraph.add_run("Passer domesticus").italic = True
    paragraph.add_run(", twice a day, in São Paulo.")
    cells = [cell for row in document.add_table(3, 2).rows for cell in row.cells]
    for cell, text in zip(cells, ["Garden", "Birds", "North", "41", "South", "17"], strict=True):
        cell.text = text
    for heading, text in [("References", "Smith, J. 2019. Urban birds."), ("Appendix A", "It rained.")]:
        document.add_heading(heading)
        document.add_paragraph(text)
    document.save(path)


@pytest.mark.parametrize(
    ("write", "name"), [(write_html, "p.html"), (write_html, "p"), (write_epub, "p.epub"), (write_docx, "p.bin")]
)
def test_files_without_pages_are_known_by_their_content_and_cleaned_alike(tmp_path, write, name):
    write(tmp_path / name)
    paper, _ = Converter(ReadingSettings()).convert(tmp_path / name)
    assert (paper.title, paper.abstract, paper.source) == (TITLE, ABSTRACT, "document")
    assert [(each.heading, each.text, each.appendix) for each in paper.sections] == [
        ("Methods", f"{METHODS}\n\n| Garden | Birds |\n|---|---|\n| North | 41 |\n| South | 17 |", False),
        ("Appendix A", "It rained.", True),
    ]
    assert find_quote(paper, METHODS).places == ()


@pytest.fixture
def path(tmp_path):
    sections = [("1 Methods", METHODS), ("References", "Smith, J. 2019. Urban birds.")]
    return write_pdf(tmp_path / "p.pdf", TITLE, ABSTRACT, sections)


def test_the_layout_pipelines_document_is_cleaned_and_placed(path, monkeypatch):
    by_rules, _ = Converter(ReadingSettings(pipeline="rules")).convert(path)
    document = DoclingDocument(name="p")

    def place(text):
        evidence = find_quote(by_rules, text)
        left, bottom, right, top = evidence.places[0].rects[0] if evidence and evidence.places else (0, 0, 1, 1)
        box = BoundingBox(l=left, b=bottom, r=right + 9, t=top, coord_origin=CoordOrigin.BOTTOMLEFT)
        return ProvenanceItem(page_no=1, bbox=box, charspan=(0, len(text)))

    for label, text in [
        ("page_header", "A running head that is long enough."),
        ("section_header", TITLE),
        ("text", AUTHORS),
        ("section_header", "Abstract"),
        ("text", ABSTRACT),
        ("section_header", "1 Methods"),
        ("text", METHODS),
        ("formula", "x = y"),
    ]:
        document.add_text(DocItemLabel(label), text, prov=place(text))
    document.texts[-2].text = METHODS.replace("twice", "tw ice ¹")  # docling spells some things its own way
    picture = document.add_picture(caption=document.add_text(DocItemLabel.CAPTION, "Figure 1: A sparrow."))
    document.add_text(DocItemLabel.TEXT, "axis label", parent=picture)
    document.add_heading("References")
    document.add_list_item("Smith, J. 2019. Urban birds.", parent=document.add_list_group())
    monkeypatch.setattr(convert, "layout_installed", lambda: True)
    monkeypatch.setattr(layout, "read_layout", lambda _, pdf, pages: layout.placed_blocks(document, pdf, pages))

    paper, _ = Converter(ReadingSettings(pipeline="layout")).convert(path)
    assert (paper.title, paper.abstract, paper.source, paper.warnings) == (TITLE, ABSTRACT, "layout", ())
    assert [(each.heading, each.text) for each in paper.sections] == [
        ("1 Methods", f"{document.texts[6].text}\n\nFigure 1: A sparrow.")
    ]
    for quote in ("counted Passer domesticus", "a day, in São Paulo", "fewer than they"):
        assert find_quote(paper, quote).places == find_quote(by_rules, quote).places != ()


def test_missing_layout_models_are_asked_for_once_and_each_paper_says_so(path, monkeypatch):
    asked = []

    def refuse(*_):
        asked.append(True)
        raise OSError("no network")

    monkeypatch.setattr(convert, "layout_installed", lambda: True)
    monkeypatch.setattr(layout, "read_layout", refuse)
    converter = Converter(ReadingSettings(pipeline="layout"))
    for paper, _ in (converter.convert(path), converter.convert(path)):
        assert (paper.source, paper.abstract) == ("rules", ABSTRACT) and "no network" in paper.warnings[0]
    assert len(asked) == 1


def test_asking_for_layout_without_the_extra_says_what_to_install(path, monkeypatch):
    monkeypatch.setattr(convert, "layout_installed", lambda: False)
    paper, _ = Converter(ReadingSettings(pipeline="layout")).convert(path)
    assert paper.source == "rules" and "[layout]" in paper.warnings[0]


def test_a_paper_is_read_again_once_the_layout_models_arrive(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCLING_ARTIFACTS_PATH", str(tmp_path))
    monkeypatch.setattr(pipelines, "layout_installed", lambda: True)
    without = pipelines.reader_name(ReadingSettings())
    (tmp_path / "docling-project--docling-layout-heron").mkdir()
    names = {
        without,
        pipelines.reader_name(ReadingSettings()),
        pipelines.reader_name(ReadingSettings(pipeline="rules")),
    }
    assert len(names) == 3
