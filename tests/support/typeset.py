"""Papers with one awkward thing in them, set in type for the reader's tests."""

from functools import cache

from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph

from tagwright_core.reading import ReadingSettings
from tagwright_core.reading.convert import Converter

TITLE = "Counting sparrows in the gardens of a small town"
ABSTRACT = (
    "Sparrows are fewer than they were, and nobody knows why. We counted them in twelve gardens over two winters, "
    "and found that hedges mattered more than feeders did, whatever the weather and however many cats there were."
)
PROSE = " ".join(f"The hedge of garden {number} was much like that of the one before it." for number in range(7))


def para(markup, size=10, font="Times-Roman", after=6, **style):
    return Paragraph(
        markup, ParagraphStyle("", fontName=font, fontSize=size, leading=1.2 * size, spaceAfter=after, **style)
    )


def head(text, size=12):
    return para(text, size, "Times-Bold", spaceBefore=10)


def front():
    return [head(TITLE, 17), head("Abstract"), para(ABSTRACT)]


def around(*results, opening=None, closing=()):
    """A paper's story, with `results` as its Results section."""
    before = [*(front() if opening is None else opening), head("Introduction"), para(PROSE), head("Methods")]
    return [*before, para(PROSE), head("Results"), *results, head("Discussion"), para(PROSE), *closing]


def typeset(path, story, columns=1, under=None, over=None):
    """`under` and `over` draw on each page's canvas, before and after its text."""
    width = (A4[0] - 120) / columns
    frames = [Frame(60 + index * width, 60, width, A4[1] - 120) for index in range(columns)]

    def drawing(draw):
        def on_page(canvas, _):
            canvas.saveState()
            if draw:
                draw(canvas)
            canvas.restoreState()

        return on_page

    template = PageTemplate("", frames, onPage=drawing(under), onPageEnd=drawing(over))
    BaseDocTemplate(str(path), pagesize=A4, pageTemplates=[template], invariant=True).build(story)
    return path


def read(path):
    return Converter(ReadingSettings(pipeline="rules")).convert(path)[0]


def results_of(paper):
    return next(section.text for section in paper.sections if section.heading == "Results")


def texts_of(paper):
    return [paper.title, paper.abstract, *((section.heading, section.text) for section in paper.sections)]


@cache
def font_named(name, coded="", shown=""):
    """An ordinary font under a publisher's name. The page shows the `shown` signs for its `coded` characters."""
    font = TTFont(name, "Vera.ttf")
    for table in (font.face.charToGlyph, font.face.charWidths):
        table.update({ord(code): table[ord(sign)] for code, sign in zip(coded, shown, strict=True)})
    font.face.name = name.encode()
    pdfmetrics.registerFont(font)
    return name
