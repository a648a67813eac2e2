"""The PDF on the Check page: its marks, selections and search, and files that cannot be shown."""

import time

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import PageBreak, Table

from support import typeset
from support.browser import both_browsers, expect
from support.folder_lab import FolderLab, TextReader
from support.lab import scheme_with
from tagwright.errors import NotFound
from tagwright.reviews.views.files import paper_files
from tagwright.store import queue
from tagwright.web.dashboard.pages.pdfs import PDFJS
from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper

needs_pdfjs = pytest.mark.skipif(not PDFJS.is_dir(), reason="pdf.js is fetched when the package is installed")
SCHEME = scheme_with(n={"kind": "number"}, arms=None).model_copy(update={"appendices": True})
CLOSING = "We conclude that hedges shelter sparrows from the worst of the winter."
ROWS = [["Garden", "Winter", "Change"], ["Hedged", "58", "12"], ["Fenced", "58", "-7"], ["Walled", "41", "-3"]]
MARK, CHOSEN = ".overlay.marked > div", ".overlay.selected > div"
LIES_UNDER = """(span, overlay) => {
    const box = document.querySelector(overlay)?.getBoundingClientRect();
    const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [];
    const frames = [span, document.getElementById("pdf")].map((each) => each.getBoundingClientRect());
    return frames.every(({ left, right, top, bottom }) => left < x && x < right && top < y && y < bottom);
}"""


class Reader(TextReader):
    """The real rules, in this process."""

    def read(self, path):
        if b"/Encrypt" in path.read_bytes() or not path.read_bytes().startswith(b"%PDF"):
            raise ReadError(f"Cannot read {path.name}.")
        return typeset.read(path)


@pytest.fixture
def lab(stand_in, make_lab):
    lab = make_lab(stand_in, scheme=SCHEME)
    lab.workspace.reader = Reader()
    return lab


def sparrows(path, filler_pages=0):
    """Its last section, which the scripted engine quotes, has a page to itself. Only the PDF has its references."""
    table = [typeset.para("Table 1. Sparrows in each kind of garden"), Table(ROWS)]
    filler = [each for page in range(filler_pages) for each in (PageBreak(), typeset.para(f"Nest {page} was empty."))]
    references = [typeset.head("References"), typeset.para("Author A (2001) Starlings of the northern moors.")]
    closing = [*filler, PageBreak(), typeset.head("Conclusion"), typeset.para(CLOSING), *references]
    return typeset.typeset(path, typeset.around(*table, closing=closing))


def with_files(lab, *paths, title="Sparrows"):
    key = lab.add_paper(title)
    for path in paths:
        lab.zotero.attach_pdf(key, path, title=path.stem)
    lab.sync()
    return key


def printed(page, words):
    return page.locator(".textLayer span", has_text=words).first


def expect_over(page, overlay, words):
    """That the overlay is in view, and that its middle lies on the words as pdf.js has set them."""
    expect(printed(page, words)).to_be_attached()
    deadline = time.monotonic() + 30
    while not printed(page, words).evaluate(LIES_UNDER, overlay):
        assert time.monotonic() < deadline, f"{overlay} is not in view over '{words}'"
        page.wait_for_timeout(100)


def drag_over(page, words):
    printed(page, words).scroll_into_view_if_needed()
    box = printed(page, words).bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, box["y"] + box["height"] / 2, steps=3)
    page.mouse.up()


def press(page, keys, said):
    page.keyboard.type(keys)
    expect(page.locator("#said")).to_contain_text(said)


@needs_pdfjs
@both_browsers
def test_the_quote_is_marked_and_words_of_the_pdf_become_evidence(lab, visit, tmp_path):
    key = with_files(lab, sparrows(tmp_path / "paper.pdf", filler_pages=30))
    page = visit("check")
    expect_over(page, MARK, "We conclude")
    expect(page.locator("#pages")).to_have_text("of 32")
    assert page.locator("#pdf canvas").count() < 6

    # Words that the text which was read does not have.
    drag_over(page, "Starlings")
    expect(page.locator("#selected")).to_contain_text("Starlings of the northern moors")
    press(page, "q", "Attached a quote to design: RCT")
    quote = lab.view(key, "design").labels[0].evidence[0]
    assert (quote.quote, quote.page, quote.own) == ("Author A (2001) Starlings of the northern moors.", 32, True)
    expect_over(page, MARK, "Starlings")

    page.get_by_role("region", name="n", exact=True).locator(".stop").focus()
    page.get_by_label("Go to a section").select_option(label="Table 1. Sparrows in each kind of garden")
    expect(printed(page, "Fenced")).to_be_in_viewport()
    drag_over(page, "-7")
    expect(page.locator("#selected")).to_have_text("“-7”")
    press(page, "v", "Accepted n: -7")
    assert lab.view(key, "n").labels[0].evidence[0].quote.strip("| ") == "Fenced | 58 | -7"

    # Of two cells with one number, the match keeps to its own row.
    page.keyboard.type("/58\n")
    expect(page.locator("#found")).to_have_text("2 of 2")
    expect(page.locator(CHOSEN)).to_be_in_viewport()
    page.keyboard.press("Escape")
    press(page, "v", "Accepted n: 58")
    assert lab.view(key, "n").labels[0].evidence[0].quote.strip("| ") == "Fenced | 58 | -7"
    page.keyboard.type("t")
    expect(page.locator("#text mark").first).to_have_text("Fenced")
    expect(page.locator("#pdf")).to_be_hidden()


@needs_pdfjs
def test_marks_follow_a_cropped_page_through_turns_and_zooms_and_into_a_supplement(lab, visit, tmp_path):
    document = pypdfium2.PdfDocument(sparrows(tmp_path / "plain.pdf"))
    document[1].set_cropbox(40, 300, 560, 820)
    document[1].set_rotation(90)
    document.save(tmp_path / "paper.pdf")
    key = with_files(lab, tmp_path / "paper.pdf")
    page = visit("check")
    expect_over(page, MARK, "We conclude")
    page.get_by_role("button", name="Rotate").click()
    page.keyboard.type("++/northern moors")
    expect_over(page, CHOSEN, "Starlings")

    story = [typeset.head("Further counts"), typeset.para("Wrens were counted too, on every second morning of March.")]
    lab.zotero.attach_pdf(key, typeset.typeset(tmp_path / "extra.pdf", story), title="Supplementary material")
    queue.put(lab.workspace.db, lab.paper(key).id, "requested")
    lab.sync()
    lab.act(key, "attach", field="design", label="RCT", quote="Wrens were counted too")
    page.reload()
    expect_over(page, MARK, "Wrens were counted")
    page.get_by_label("File", exact=True).select_option(label="The paper")
    expect(printed(page, "Counting sparrows")).to_be_visible()


@needs_pdfjs
def test_the_text_is_shown_with_the_reason_where_the_pdf_cannot_be(lab, visit, tmp_path):
    (tmp_path / "torn.pdf").write_bytes(b"<html>Please sign in</html>")
    locked = Canvas(str(tmp_path / "locked.pdf"), encrypt=StandardEncryption("secret"))
    locked.drawString(50, 50, "Locked")
    locked.save()
    with_files(lab, sparrows(tmp_path / "paper.pdf"), title="A sound one")
    with_files(lab, tmp_path / "torn.pdf", title="B")
    with_files(lab, tmp_path / "locked.pdf", title="C")
    with_files(lab, title="D")
    page = visit("check?order=title&paper=1")
    expect(page.locator(MARK).first).to_be_visible()
    for reason in ("torn.pdf is damaged", "locked.pdf is locked with a password", "This paper has no PDF"):
        page.keyboard.type("n")
        expect(page.locator("#check[aria-busy=false] #remark")).to_contain_text(reason)
        expect(page.locator("#text mark")).to_be_visible()
        assert page.locator("#pdf .page").count() == 0


@needs_pdfjs
def test_a_jpeg_2000_figure_is_drawn_under_the_policy_and_links_and_forms_are_dead(lab, visit, tmp_path):
    Image.new("RGBA", (600, 100), "blue").save(tmp_path / "figure.pdf")
    assert b"JPXDecode" in (tmp_path / "figure.pdf").read_bytes()
    canvas = Canvas(str(tmp_path / "form.pdf"), pagesize=(600, 100))
    canvas.drawString(50, 50, typeset.PROSE)
    canvas.linkURL("http://localhost/", (40, 40, 200, 70))
    canvas.acroForm.textfield(name="size", value="24", x=300, y=10)
    canvas.save()
    document = pypdfium2.PdfDocument(tmp_path / "figure.pdf")
    document.import_pages(pypdfium2.PdfDocument(tmp_path / "form.pdf"))
    document.save(tmp_path / "paper.pdf")
    lab.workspace.reader.read = lambda path: Paper("", "Figure", CLOSING, source="rules")
    with_files(lab, tmp_path / "paper.pdf")
    page = visit("check")
    expect(page.locator("#pdf .linkAnnotation a")).to_have_attribute("href", "")
    expect(page.locator("#pdf .page.loading")).to_have_count(0)
    assert page.locator("#pdf input").count() == 0
    pixel = "canvas => [...canvas.getContext('2d').getImageData(50, 50, 1, 1).data]"
    assert page.locator("#pdf canvas").first.evaluate(pixel) == [0, 0, 255, 255]


def test_without_pdfjs_the_text_is_shown_with_the_reason(lab, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("tagwright.web.dashboard.pages.papers.PDFJS", tmp_path / "absent")
    with_files(lab, sparrows(tmp_path / "paper.pdf"))
    page = visit("check")
    expect(page.locator("#remark")).to_contain_text("could not be downloaded when Tagwright was installed")
    expect(page.locator("#text mark")).to_be_visible()


def test_a_file_that_took_a_paper_s_name_is_not_shown_as_that_paper(home, tmp_path):
    lab = FolderLab(home, tmp_path / "papers")
    lab.write("a.pdf", "Yoga")
    lab.sync()
    lab.act("a.pdf", "check")
    paper_id = lab.paper("a.pdf").id
    assert [(each.name, each.as_read) for each in paper_files(lab.workspace, paper_id)] == [("a.pdf", True)]
    lab.write("a.pdf", "Running")
    lab.sync()
    with pytest.raises(NotFound, match="no longer there"):
        paper_files(lab.workspace, paper_id)
    lab.close()
