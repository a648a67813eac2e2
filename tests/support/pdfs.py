"""Small PDFs that look like papers, for tests."""

from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.lib.enums import TA_CENTER
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, FrameBreak, NextPageTemplate, PageTemplate, Paragraph

AUTHORS = "First Author and Second Author"
AFFILIATION = "Department of Examples, Example University"
RUNNING_HEAD = "Journal of Invented Results 12 (2024)"

_TITLE = ParagraphStyle("title", fontName="Times-Bold", fontSize=17, leading=21, alignment=TA_CENTER, spaceAfter=12)
_BYLINE = ParagraphStyle("byline", fontName="Times-Roman", fontSize=11, leading=14, alignment=TA_CENTER)
_HEADING = ParagraphStyle(
    "heading", fontName="Times-Bold", fontSize=12, leading=15, spaceBefore=14, spaceAfter=6, keepWithNext=True
)
_BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=10, leading=12, spaceAfter=7)
_MARGIN = 64


def write_pdf(path, title, abstract, sections, *, columns=1):
    """Writes a paper with a byline, running heads and page numbers. A blank line in a text starts a paragraph.

    The same arguments give the same bytes. Returns the path.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    story = [NextPageTemplate("later"), Paragraph(escape(title), _TITLE)]
    story += [Paragraph(AUTHORS, _BYLINE), Paragraph(AFFILIATION, _BYLINE), FrameBreak()]
    for heading, text in [*([("Abstract", abstract)] if abstract else []), *sections]:
        if heading:
            story.append(Paragraph(escape(heading), _HEADING))
        story += [Paragraph(escape(paragraph), _BODY) for paragraph in text.split("\n\n") if paragraph.strip()]

    width, height = A4[0] - 2 * _MARGIN, A4[1] - 2 * _MARGIN
    opening = 130
    first = [Frame(_MARGIN, _MARGIN + height - opening, width, opening), *_frames(columns, width, height - opening)]
    templates = [
        PageTemplate("first", first, onPage=_draw_margins),
        PageTemplate("later", _frames(columns, width, height), onPage=_draw_margins),
    ]
    BaseDocTemplate(str(path), pagesize=A4, pageTemplates=templates, invariant=True).build(story)
    return path


def _frames(columns, width, height):
    return [Frame(_MARGIN + i * width / columns, _MARGIN, width / columns, height) for i in range(columns)]


def _draw_margins(canvas, document):
    canvas.setFont("Times-Italic", 8)
    if document.page > 1:
        canvas.drawString(_MARGIN, A4[1] - 40, RUNNING_HEAD)
    canvas.drawCentredString(A4[0] / 2, 36, str(document.page))
