"""Text that an earlier version of the reader gave, placed on the pages again.

A paper keeps the text that it was coded from, so that its quotes stay and a model is not paid for it twice. That text
is stored without word boxes, which a fresh reading of the same file supplies.
"""

import re
from dataclasses import replace

import numpy as np

from tagwright_core.paper import Paper, Section, WordBoxes
from tagwright_core.passages import section_passages
from tagwright_core.quotes import skeleton

_FEWEST_LETTERS = 8  # a shorter stretch occurs by chance, unless it comes next


def placed_as_in(stored: Paper, fresh: Paper) -> Paper:
    """`stored`, with the boxes of the same words in `fresh`. Words that are no longer read get none."""
    places = _Places(fresh)
    return replace(
        stored,
        abstract_boxes=places.boxes_for(Section("", stored.abstract)),
        sections=tuple(replace(section, boxes=places.boxes_for(section)) for section in stored.sections),
        page_heights=fresh.page_heights,
    )


class _Places:
    def __init__(self, paper: Paper) -> None:
        words = [
            (skeleton(part.text[start:end])[0], page, rect)
            for part in paper.parts(appendices=True)
            if part.boxes
            for (start, end), page, rect in zip(part.boxes.spans, part.boxes.pages, part.boxes.rects, strict=True)
        ]
        self._letters = "".join(letters for letters, _, _ in words)
        self._owners = (
            np.repeat(np.arange(len(words)), [len(letters) for letters, _, _ in words]) if words else np.zeros(0, int)
        )
        self._pages = np.array([page for _, page, _ in words], np.int32)
        self._rects = np.array([rect for _, _, rect in words], np.float32)
        self._next = 0  # where the last match ended

    def boxes_for(self, section: Section) -> WordBoxes | None:
        found: list[tuple[int, int, int]] = []
        for passage in section_passages(section):
            words = re.compile(r"\S+").finditer(section.text, passage.start, passage.end)
            found += self._match([(*word.span(), letters) for word in words if (letters := skeleton(word[0])[0])])
        if not found:
            return None
        table = np.array(found, np.int32)
        return WordBoxes(table[:, :2], self._pages[table[:, 2]], self._rects[table[:, 2]])

    def _match(self, words: list[tuple[int, int, str]]) -> list[tuple[int, int, int]]:
        """Each word's span and its box. A stretch that now reads otherwise, as a table does, is matched by halves."""
        wanted = "".join(letters for _, _, letters in words)
        at = self._next if self._letters.startswith(wanted, self._next) else -1
        if at < 0 and len(wanted) >= _FEWEST_LETTERS and (at := self._letters.find(wanted, self._next)) < 0:
            at = self._letters.rfind(wanted)
        if at < 0:
            half = len(words) // 2
            return self._match(words[:half]) + self._match(words[half:]) if half else []
        found = []
        for start, end, letters in words:
            found += [(start, end, owner) for owner in dict.fromkeys(self._owners[at : at + len(letters)].tolist())]
            at += len(letters)
        self._next = at
        return found
