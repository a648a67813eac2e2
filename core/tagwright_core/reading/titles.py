"""Which pieces are the title."""

import re

from tagwright_core.reading.paragraphs import Piece, Typography, same_size
from tagwright_core.reading.vocabulary import AFFILIATION, SECTION_NUMBER, is_imprint, role_of

_BANNER = re.compile(
    r"((original|research|review|regular|short|brief|full|open|case|study|method|artigo|artículo|article|paper|length"
    r"|report|access|protocol|communication|accepted|author|manuscript|journal|pre-?proofs?|preprint|public) ?)+$"
    r"|(the )?((\w+ ){0,2}journal (of|on)|proceedings of|transactions on|revista|arxiv:|www\.|https?:)",
    re.I,
)
_MASTHEAD = re.compile(r"journal homepage|contents lists available", re.I)


def find_title(pieces: list[Piece], typography: Typography, stated: str) -> range:
    """The title in the file's metadata if a first page shows it; otherwise the largest type that reads like a title."""
    pages = sorted({piece.first.page for piece in pieces})[:3]
    count = next((i for i, piece in enumerate(pieces) if piece.first.page not in pages), len(pieces))
    spans = [span for span in _spans(pieces[:count]) if _may_be_title(pieces, span)]

    def text(span: range) -> str:
        return " ".join(pieces[i].text for i in span)

    def score(span: range) -> float:
        first = pieces[span[0]]
        words = sum(len(word) > 1 for word in text(span).split()) if text(span).isascii() else len(text(span)) / 6
        length = (0.45, 0.5, 0.65, 0.85, 0.95)[int(words)] if words < 5 else 1
        emphasis = 1.08 if first.style.bold or first.text.isupper() else 1
        place = 0.7 ** pages.index(first.first.page) * (1 - first.first.baseline / 4000)
        confirmed = len(stated.split()) > 2 and _letters(stated) == _letters(text(span))
        if AFFILIATION.search(text(span)) and ("," in text(span) or words < 7):
            length /= 2
        return first.style.size * length * emphasis * place * (1.5 if confirmed else 1)

    large = [span for span in spans if not typography.is_small(pieces[span[0]].style.size)]
    # A sentence in the body's type is body text, however short the real title is.
    large = [span for span in large if pieces[span[0]].style != typography.body or not text(span).endswith(".")]
    return max(large, key=score, default=range(0))


def _spans(pieces: list[Piece]) -> list[range]:
    """A title's lines may be far apart or change to italics, which makes several pieces of it."""
    spans: list[range] = []
    for index, piece in enumerate(pieces):
        if index and _continues(pieces[index - 1], piece):
            spans[-1] = range(spans[-1].start, index + 1)
        else:
            spans.append(range(index, index + 1))
    return spans


def _continues(above: Piece, below: Piece) -> bool:
    drop = above.last.drop_to(below.first)
    if drop is None or not same_size(above.style.size, below.style.size):
        return False
    if below.text[0].islower() and "@" not in below.text:
        return drop < 2.6 * below.style.size
    if above.style.bold != below.style.bold:
        return False
    if role_of(below.text) or _BANNER.match(above.text):
        return False
    alike = above.style.font == below.style.font
    return drop < (1.75 if alike else 1.4) * below.style.size


def _may_be_title(pieces: list[Piece], span: range) -> bool:
    text = " ".join(pieces[i].text for i in span)
    if len(text) > 400 or sum(letter.isalpha() for letter in text) < max(4, len(text) / 2):
        return False
    if role_of(text) or _BANNER.match(text) or is_imprint(text):
        return False
    if SECTION_NUMBER.match(text) and span.start > 3:
        return False
    return not any(_MASTHEAD.match(piece.text) for piece in pieces[span.stop : span.stop + 1])


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())
