"""From a file to a paper. Runs in the worker."""

from contextlib import closing
from pathlib import Path

import numpy as np

from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper, Section, WordBoxes
from tagwright_core.reading.pages import Word
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.settings import ReadingSettings


class Converter:
    def __init__(self, settings: ReadingSettings) -> None:
        self._settings = settings

    def convert(self, path: Path) -> tuple[Paper, bool]:
        with closing(Pdf(path)) as pdf:
            read = [pdf.read_page(number) for number in range(1, len(pdf) + 1)]
        words = [word for _, pages in read for page in pages for word in page.words]
        if not words:
            raise ReadError("it holds no text.")
        largest = max(word.style.size for word in words[:60])
        title = " ".join(word.text for word in words[:60] if word.style.size == largest)
        sizes = sorted(word.style.size for word in words)
        groups: list[tuple[list[Word], list[Word]]] = [([], [])]
        for word in words:
            if word.style.size > sizes[len(sizes) // 2] + 0.5 and word.style.bold:
                if groups[-1][1]:
                    groups.append(([], []))
                groups[-1][0].append(word)
            else:
                groups[-1][1].append(word)
        sections = [_section(*group) for group in groups if group[1]]
        abstract = next((each for each in sections if each.heading.endswith("Abstract")), Section("", ""))
        body = [s for s in sections if s is not abstract and s.heading != title and "References" not in s.heading]
        heights = tuple(frame.crop[3] for frame, _ in read)
        return Paper("", title, abstract.text, tuple(body), "rules", (), abstract.boxes, heights), False


def _section(heading: list[Word], words: list[Word]) -> Section:
    lengths = np.array([len(word.text) for word in words], np.int32)
    ends = np.cumsum(lengths + 1, dtype=np.int32) - 1
    pages, rects = np.array([w.page for w in words], np.int32), np.array([w.rect for w in words], np.float32)
    boxes = WordBoxes(np.stack([ends - lengths, ends], axis=1), pages, rects)
    return Section(" ".join(w.text for w in heading), " ".join(w.text for w in words), boxes=boxes)
