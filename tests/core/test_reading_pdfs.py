"""What the rules make of PDFs, in this process."""

import json
import re
import shutil
from contextlib import closing

import pypdfium2 as pdfium
import pytest
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from support.pdfs import AFFILIATION, AUTHORS, RUNNING_HEAD, write_pdf
from tagwright_core.errors import ReadError
from tagwright_core.quotes import find_quote, skeleton
from tagwright_core.reading import ReadingSettings, scans
from tagwright_core.reading.convert import Converter
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.spelling import is_garbled, tidy

TITLE = "Counting sparrows in town gardens"
ABSTRACT = "Sparrows are fewer than they were. We counted them in twelve gardens over two winters."
QUOTE = (
    "Two observers who did not know which gardens had feeders counted every bird for ten minutes, "
    "and a third settled the cases on which those two could not agree"
)
CITED = "Smith, J. and Jones, K. 2019. Urban birds. Ibis 12:3-9."
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")


def prose(topic, sentences=12):
    return " ".join(
        f"The {topic} of garden {number} was much like that of the one before." for number in range(sentences)
    )


def read(path, **settings):
    return Converter(ReadingSettings(**{"pipeline": "rules", **settings})).convert(path)[0]


def outline(paper):
    return [(section.heading, section.appendix) for section in paper.sections]


def short_paper(path):
    return write_pdf(path, TITLE, ABSTRACT, [("1 Methods", f"{prose('size', 3)} {QUOTE}. {prose('soil', 3)}")])


def drawn(path, *pages):
    """A PDF from (x, y, text, font, size) for each string, under a title."""
    canvas = Canvas(str(path))
    canvas.setFont("Times-Bold", 18)
    canvas.drawString(150, 760, TITLE)
    for page in pages:
        for x, y, text, *style in page:
            canvas.setFont(*(style or ("Times-Roman", 10)))
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    return path


def column(x, top, lines):
    return [(x, top - 12 * index, line) for index, line in enumerate(lines)]


def heading(x, y, text):
    return (x, y, text, "Times-Bold", 12)


def under(path, evidence):
    found = ""
    with closing(pdfium.PdfDocument(path)) as document:
        for place in evidence.places:
            text = document[place.page - 1].get_textpage()
            found += "".join(text.get_text_bounded(a + 1, b + 1, c - 1, d - 1) for a, b, c, d in place.rects)
    return skeleton(found)[0]


def scan_of(source, path):
    with closing(pdfium.PdfDocument(source)) as document:
        size, image = document[0].get_size(), document[0].render(scale=200 / 72, grayscale=True).to_pil()
    canvas = Canvas(str(path), size)
    canvas.drawImage(ImageReader(image), 0, 0, *size)
    canvas.save()
    return path


@pytest.mark.parametrize("columns", [1, 2])
def test_a_paper_is_cleaned_and_its_paragraphs_stay_whole(tmp_path, columns):
    kept = [
        ("1 Introduction", f"{prose('age', 50)}\n\n{prose('shade', 60)}"),
        ("2 Counting", ""),
        ("2.1 The observers", prose("hedge", 70)),
        ("3 Conclusion", prose("future")),
        ("Limitations", prose("weakness")),
        ("Ethics Statement", prose("owner")),
    ]
    appendix = ("A Further counts", prose("winter"))
    checklist = [("NeurIPS Paper Checklist", prose("claim")), ("1. Claims", prose("answer"))]
    dropped = [("Acknowledgements", "We thank the gardeners."), ("References", "\n\n".join([CITED] * 5))]
    paper = read(
        write_pdf(tmp_path / "p.pdf", TITLE, ABSTRACT, [*kept, *dropped, appendix, *checklist], columns=columns)
    )
    assert (paper.title, paper.abstract, paper.source, paper.warnings) == (TITLE, ABSTRACT, "rules", ())
    assert [(section.heading, section.text) for section in paper.sections] == [*kept, appendix]
    assert [section.appendix for section in paper.sections] == [False] * 4 + [True] * 3
    assert not any(find_quote(paper, text) for text in (AUTHORS, AFFILIATION, RUNNING_HEAD))


@pytest.mark.parametrize(
    "names",
    [
        ("Results", "References", "Methods", "Animals and housing"),
        ("Introdução", "Referências", "Material e Métodos", "Área de estudo"),
        ("Introducción", "Bibliografía", "Materiales y métodos", "Zona de estudio"),
    ],
)
def test_methods_after_the_references_are_body(tmp_path, names):
    sections = [(name, CITED if index == 1 else prose("lawn")) for index, name in enumerate(names)]
    paper = read(write_pdf(tmp_path / "p.pdf", TITLE, ABSTRACT, sections))
    assert outline(paper) == [(names[0], False), (names[2], False), (names[3], False)]


def test_references_without_a_heading_and_thanks_without_a_line_of_their_own_are_dropped(tmp_path):
    cited = [f"[{number}] J. Smith and K. Jones, Ibis 12, 3-9 (2019)." for number in range(1, 7)]
    sections = [("Results", "\n\n".join([prose("lawn"), *cited, "Acknowledgements. We thank the gardeners."]))]
    assert [each.text for each in read(write_pdf(tmp_path / "p.pdf", TITLE, ABSTRACT, sections)).sections] == [
        prose("lawn")
    ]


def test_an_abstract_with_headings_of_its_own_stays_one_abstract(tmp_path):
    parts = [(name, prose(name.lower(), 2)) for name in ("Background", "Methods", "Conclusions")]
    paper = read(write_pdf(tmp_path / "p.pdf", TITLE, "", [("Abstract", ""), *parts, ("Introduction", prose("age"))]))
    assert paper.abstract == "\n\n".join(text for part in parts for text in part)
    assert outline(paper) == [("Introduction", False)]


def test_line_numbers_go_and_hyphens_are_judged_by_the_papers_own_spelling(tmp_path):
    lines = [
        "We ran a double-blind study of birds, in which the obser-",
        "vers counted 12 of them. Like every other double-",
        "blind study that we know of, it took the whole of the mid-",
        "January holiday to finish.",
    ]
    numbers = [(40, 680 - 12 * index, str(7 + index)) for index in range(4)]
    page = [
        heading(72, 700, "Methods"),
        *(each for pair in zip(numbers, column(72, 680, lines), strict=True) for each in pair),
    ]
    paper = read(drawn(tmp_path / "p.pdf", page))
    assert paper.sections[0].text == (
        "We ran a double-blind study of birds, in which the observers counted 12 of them. "
        "Like every other double-blind study that we know of, it took the whole of the mid-January holiday to finish."
    )
    assert len(find_quote(paper, "the observers counted").places[0].rects) == 2


def test_columns_that_are_drawn_across_are_read_downwards(tmp_path):
    left, right = ([f"the {side} column goes on with its line {n} and" for n in range(9)] for side in ("left", "right"))
    rows = [each for pair in zip(column(72, 680, left), column(300, 680, right), strict=True) for each in pair]
    assert read(drawn(tmp_path / "p.pdf", [heading(72, 700, "Methods"), *rows])).sections[0].text == " ".join(
        left + right
    )


def test_a_sentence_goes_on_past_a_footnote_and_a_table_and_a_formula_is_dropped(tmp_path):
    first = [heading(72, 700, "Results"), *column(72, 680, ["Most of the birds that we saw in the first winter had"])]
    first.append((72, 200, "1 The second winter was milder.", "Times-Roman", 8))
    table = [(72, 700, "Table 1: Birds by garden."), (72, 680, "North"), (200, 680, "41"), (300, 680, "17")]
    second = [*table, (72, 640, "come back by the second, as we had hoped."), (200, 610, "y = f(x) + a b (1)")]
    assert read(drawn(tmp_path / "p.pdf", first, second)).sections[0].text.split("\n\n") == [
        "Most of the birds that we saw in the first winter had come back by the second, as we had hoped.",
        "1 The second winter was milder.",
        "Table 1: Birds by garden.",
        "North 41 17",
    ]


def test_ligatures_and_loose_accents_become_letters():
    assert tidy("e\ufb03cient Jos´e na¨ıve so\u00adft\x01") == "efficient José naïve soft"


@pytest.mark.parametrize("parser_fails", [False, True])
@pytest.mark.parametrize(("drawn_turns", "shown_turns"), [(0, 0), (0, 1), (0, 2), (1, 1), (2, 0), (3, 3)])
def test_rectangles_cover_the_quote_on_rotated_and_cropped_pages(
    tmp_path, monkeypatch, drawn_turns, shown_turns, parser_fails
):
    document = pdfium.PdfDocument(short_paper(tmp_path / "plain.pdf"))
    page = document[0]
    matrix = pdfium.PdfMatrix().rotate(90 * drawn_turns, ccw=True).translate(900, 900)
    for each in list(page.get_objects()):
        each.transform(matrix)
    page.gen_content()
    left, bottom, right, top = matrix.on_rect(*page.get_mediabox())
    page.set_mediabox(left, bottom, right, top)
    page.set_cropbox(left + 11, bottom + 17, right - 23, top - 29)
    page.set_rotation(90 * shown_turns)
    document.save(path := tmp_path / "turned.pdf")
    if parser_fails:
        monkeypatch.setattr(Pdf, "_cells", lambda *_: [])  # as with a font that docling-parse cannot decode

    paper = read(path)
    assert (paper.title, paper.abstract, paper.source) == (TITLE, ABSTRACT, "rules")
    assert paper.page_heights == pytest.approx((top - 29,))
    for quote in (QUOTE, "We counted them in twelve gardens"):
        evidence = find_quote(paper, quote)
        assert under(path, evidence) == skeleton(quote)[0]
        assert len(evidence.places[0].rects) <= 3


@needs_tesseract
def test_a_scan_is_recognised_and_its_rectangles_match_the_original(tmp_path):
    original = short_paper(tmp_path / "original.pdf")
    paper = read(scan_of(original, tmp_path / "scan.pdf"))
    assert (paper.title, paper.abstract, paper.source) == (TITLE, ABSTRACT, "ocr")
    assert "OCR" in paper.warnings[0]
    assert under(original, find_quote(paper, QUOTE)) == skeleton(QUOTE)[0]
    with pytest.raises(ReadError, match="lacks the language none"):
        read(tmp_path / "scan.pdf", ocr_languages=["none"])


def test_a_scan_or_a_garbled_text_says_how_to_get_tesseract(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "has_tesseract", lambda: False)
    shifted = re.sub("[a-w]", lambda letter: chr(ord(letter[0]) + 3), prose("hedge"))
    garbled = write_pdf(tmp_path / "garbled.pdf", TITLE, "", [("", shifted)])
    for path in (scan_of(short_paper(tmp_path / "p.pdf"), tmp_path / "scan.pdf"), garbled):
        with pytest.raises(ReadError, match="Install tesseract"):
            read(path)


def test_one_garbled_page_without_tesseract_is_reported_and_not_final(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "has_tesseract", lambda: False)
    good = [heading(72, 700, "Methods"), *column(72, 680, [prose("size", 1)] * 9)]
    path = drawn(tmp_path / "p.pdf", good, column(72, 680, ["#$& *+ !@# ^&* ~~= <>? {}| #$&"] * 20))
    paper, complete = Converter(ReadingSettings(pipeline="rules")).convert(path)
    assert not complete and "One page" in paper.warnings[0] and paper.source == "rules"


@pytest.mark.parametrize(
    "text", ["Воробьёв стало меньше. ", "麻雀的数量减少了。", "A população é pequena. ", "North 12.5 (3.1) "]
)
def test_other_scripts_and_tables_are_not_garbled(text):
    assert not is_garbled(text * 100)


@pytest.mark.parametrize("name", ["trials-16-2", "scielo-a3", "manuscript-sze-2019", "arxiv-1606.03568v2"])
def test_published_papers_keep_their_body_and_lose_their_references(shared_data, name):
    folder = shared_data / "pdf-structure"
    truths = map(json.loads, (folder / "structure.jsonl").read_text(encoding="utf-8").splitlines())
    truth = next(each for each in truths if each["id"] == name)
    paper = read(folder / truth["pdf"])
    assert skeleton(paper.title)[0] == skeleton(truth["title"])[0]
    assert 100 < len(paper.abstract.split()) < 400 and len(paper.sections) >= 3
    assert all(find_quote(paper, probe) for probe in truth.get("body_probes", []))
    assert not any(find_quote(paper, probe) for probe in truth.get("reference_probes", []))


def test_a_short_title_does_not_lose_to_a_sentence(tmp_path):
    sentence = "We randomised eighty adults to exercise or rest, and asked them about pain and sleep each week."
    paper = read(write_pdf(tmp_path / "short.pdf", "A trial", "Adults took part.", [("1 Methods", sentence)]))
    assert (paper.title, paper.sections[0].text) == ("A trial", sentence)
