"""Finding a quote in a paper, and on its pages."""

import unicodedata

from tagwright_core.paper import Evidence, Paper, Place, Rect, Section

_SHORTEST_QUOTE = 8  # letters and digits; anything shorter occurs by chance


def evidence_at(paper: Paper, section: Section, start: int, end: int) -> Evidence:
    """The evidence for `section.text[start:end]`."""
    return Evidence(section.text[start:end], section.heading, paper.text_version, _places(paper, section, start, end))


def find_quote(paper: Paper, quote: str) -> Evidence | None:
    """Matches letters and digits only, since models and PDF parsers both alter quotes, hyphens and spacing."""
    wanted, _ = _skeleton(quote)
    if len(wanted) < _SHORTEST_QUOTE:
        return None
    for section in [*paper.parts(appendices=True), Section("Title", paper.title)]:
        letters, offsets = _skeleton(section.text)
        if (found := letters.find(wanted)) >= 0:
            return evidence_at(paper, section, offsets[found], offsets[found + len(wanted) - 1] + 1)
    return None


def _skeleton(text: str) -> tuple[str, list[int]]:
    letters: list[str] = []
    offsets: list[int] = []
    for offset, character in enumerate(text):
        for part in unicodedata.normalize("NFKD", character).casefold():
            if part.isalnum():
                letters.append(part)
                offsets.append(offset)
    return "".join(letters), offsets


def _places(paper: Paper, section: Section, start: int, end: int) -> tuple[Place, ...]:
    if (boxes := section.boxes) is None or not len(boxes.spans):
        return ()
    inside = (boxes.spans[:, 0] < end) & (boxes.spans[:, 1] > start)
    lines: dict[int, list[Rect]] = {}
    for page, (x1, y1, x2, y2) in zip(boxes.pages[inside].tolist(), boxes.rects[inside].tolist(), strict=True):
        rects = lines.setdefault(page, [])
        if rects and _continues(rects[-1], (x1, y1, x2, y2)):
            last = rects.pop()
            x1, y1, x2, y2 = min(last[0], x1), min(last[1], y1), max(last[2], x2), max(last[3], y2)
        rects.append((round(x1, 2), round(y1, 2), round(x2, 2), round(y2, 2)))
    heights = dict(enumerate(paper.page_heights, start=1))
    return tuple(
        Place(page, tuple(rects), max(0.0, heights.get(page, 0.0) - rects[0][3])) for page, rects in lines.items()
    )


def _continues(line: Rect, word: Rect) -> bool:
    height = word[3] - word[1]
    shared = min(line[3], word[3]) - max(line[1], word[1])
    return shared > height / 2 and -height <= word[0] - line[2] <= 2 * height
