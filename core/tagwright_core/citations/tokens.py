"""A paragraph as the network reads it, and its labels token by token. Training and tagging share this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from tagwright_core.citations.marks import Mark, find_marks
from tagwright_core.citations.tagging import CITATION_TYPES, Paragraph, Stretch, Tagging

Ints = npt.NDArray[np.int64]

INPUT_VERSION = 1  # raise it with any change that a trained network would misread
OUTSIDE = 0  # then a label for the beginning and one for the inside of each kind of stretch
UNKNOWN = -100
SPAN_LABELS = 3
TYPE_LABELS = 1 + 2 * len(CITATION_TYPES)

_FORMS = ("narrative", "parenthetical", "numeric")
_DISTANCES = (1, 2, 3, 4, 6, 9, 14)  # in tokens
# How many values each hint takes: the place in a mark, capitals, the sentence's marks, the distance to its next one.
HINT_SIZES = (1 + 2 * len(_FORMS), 3, 9, 2 + len(_DISTANCES))


@dataclass(frozen=True)
class Window:
    """Whole sentences that fit the encoder together, each led by a separator."""

    ids: Ints
    hints: Ints  # a row for each token
    sentence_of: Ints  # counted within the window; -1 for the tokens that open and close it
    offsets: Ints  # start and end of each token; both 0 for those that are not text

    @property
    def is_text(self) -> npt.NDArray[np.bool_]:
        return self.offsets[:, 1] > self.offsets[:, 0]

    @property
    def members(self) -> npt.NDArray[np.float32]:
        """A row for each sentence, with 1 at its tokens."""
        return np.equal.outer(np.arange(self.sentence_of.max() + 1), self.sentence_of).astype(np.float32)


class Windower:
    def __init__(self, tokenizer: Any, most_tokens: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a paper about BERT has "[SEP]" as a word
        self.tokenizer = tokenizer
        self.most_tokens = most_tokens
        self._opener, self._separator = tokenizer.encode("").ids

    def windows(self, paragraph: Paragraph) -> list[Window]:
        groups: list[list[Ints]] = [[]]
        for rows in self._sentences(paragraph):
            if sum(map(len, groups[-1])) + len(rows) + 2 > self.most_tokens:
                groups.append([])
            groups[-1].append(rows)
        return [self._window(group) for group in groups]

    def offsets(self, paragraph: Paragraph) -> Ints:
        return np.concatenate([window.offsets[window.is_text] for window in self.windows(paragraph)])

    def _sentences(self, paragraph: Paragraph) -> Iterator[Ints]:
        """A row for each token: its id, its offsets and its hints. What no window could hold is left off."""
        text, marks = paragraph.text.encode(errors="replace").decode(), find_marks(paragraph.text)
        for sentence in paragraph.sentences:
            encoded = self.tokenizer.encode(sentence.of(text), add_special_tokens=False)
            offsets = np.array([(0, 0), *np.add(encoded.offsets, sentence.start)], np.int64)
            hints = _hints(text, offsets, [mark for mark in marks if mark.place.overlaps(sentence)])
            yield np.column_stack([[self._separator, *encoded.ids], offsets, hints])[: self.most_tokens - 2]

    def _window(self, sentences: list[Ints]) -> Window:
        ends = np.zeros((2, sentences[0].shape[1]), np.int64)
        ends[:, 0] = self._opener, self._separator
        rows = np.concatenate([ends[:1], *sentences, ends[1:]])
        sentence_of = np.repeat([-1, *range(len(sentences)), -1], [1, *map(len, sentences), 1])
        return Window(rows[:, 0].copy(), rows[:, 3:].copy(), sentence_of, rows[:, 1:3])


def span_labels(offsets: Ints, tagging: Tagging) -> Ints:
    return _labels(offsets, ((span, 0) for span in tagging.spans))


def type_labels(offsets: Ints, tagging: Tagging) -> Ints:
    labels = _labels(offsets, ((place, CITATION_TYPES.index(kind)) for place, kind in tagging.marks))
    for place in tagging.untyped:
        labels[tokens_in(offsets, place)] = UNKNOWN
    return labels


def tokens_in(offsets: Ints, place: Stretch) -> Ints:
    return np.flatnonzero((offsets[:, 0] < place.end) & (offsets[:, 1] > place.start))


def _labels(offsets: Ints, stretches: Iterable[tuple[Stretch, int]]) -> Ints:
    labels = np.full(len(offsets), OUTSIDE, np.int64)
    for place, kind in stretches:
        inside = tokens_in(offsets, place)
        labels[inside] = 2 + 2 * kind
        labels[inside[:1]] = 1 + 2 * kind
    return labels


def _hints(text: str, offsets: Ints, marks: Sequence[Mark]) -> Ints:
    """What rules can see in one sentence, so that a small or uncased encoder need not learn it."""
    in_mark = _labels(offsets, ((mark.place, _FORMS.index(mark.form)) for mark in marks))
    capitals = [min(2, sum(map(str.isupper, text[start:end]))) for start, end in offsets.tolist()]
    narrative = sum(mark.form == "narrative" for mark in marks)
    company = np.full(len(offsets), 3 * min(2, narrative) + min(2, len(marks) - narrative))
    marked, positions = np.flatnonzero(in_mark), np.arange(len(offsets))
    before = positions[: marked[-1] + 1] if len(marked) else positions[:0]
    distance = np.zeros(len(offsets), np.int64)
    distance[before] = 1 + np.digitize(marked[np.searchsorted(marked, before)] - before, _DISTANCES)
    return np.column_stack([in_mark, capitals, company, distance])
