"""A paper's passages as vectors and terms. Nothing here depends on a scheme."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
from scipy import sparse

from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.terms import Terms, count_terms
from tagwright_core.paper import Paper, Section
from tagwright_core.passages import Passage, passages

_PASSAGES_IN_MEMORY = 150_000  # about 350 MB, or 500 papers; the rest come back from the disk
_CITATION = re.compile(r"\[\d|\b(?:19|20)\d\d[a-z]?\s?[);]|et al")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Index:
    """Row i of each array is passage i."""

    spans: npt.NDArray[np.int32]  # section (by its place in `sections`), start and end
    vectors: Floats
    headings: Floats  # a row per section
    terms: Terms
    holds: sparse.csr_array  # passages by terms
    salience: Floats  # log odds of being evidence, whatever the label
    opening: int  # how many passages are the title and abstract, or stand in for them

    def __len__(self) -> int:
        return len(self.spans)


def sections(paper: Paper) -> list[Section]:
    return [Section("Title", paper.title), *paper.parts(appendices=True)]


class Indexer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._recent: OrderedDict[object, Index] = OrderedDict()
        self._held = 0
        self._lock = threading.Lock()

    def index(self, paper: Paper, appendices: bool) -> Index | None:
        """None for a paper without any text."""
        key = paper.text_version, tuple(appendices or not section.appendix for section in paper.sections)
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        if not (found := passages(paper, appendices)):
            return None
        index = self._build(paper, found)
        with self._lock:
            self._held += 0 if key in self._recent else len(index)
            self._recent[key] = index
            while self._held > _PASSAGES_IN_MEMORY:
                self._held -= len(self._recent.popitem(last=False)[1])
        return index

    def _build(self, paper: Paper, found: list[Passage]) -> Index:
        parts = sections(paper)
        numbers = {section: number for number, section in enumerate(parts)}
        spans = np.array([(numbers[each.section], each.start, each.end) for each in found], dtype=np.int32)
        order: list[int] = []
        vectors: list[Floats] = []
        by_heading: dict[str, Floats] = {}
        for rows, texts, names in _groups(found):
            order += rows
            vectors.append(self._encoder.embed(texts))
            by_heading = dict(zip(names, self._encoder.embed(names), strict=True)) | by_heading
        blank = np.zeros_like(vectors[0][0])
        headings = np.stack([by_heading.get(section.heading, blank) for section in parts])
        terms, holds = count_terms([each.text for each in found])
        opening = int((spans[:, 0] <= 1).sum()) if paper.abstract else 8
        in_order = np.concatenate(vectors)[np.argsort(order)]
        salience = _salience(found, spans[:, 0], bool(paper.abstract))
        return Index(spans, in_order, headings, terms, holds, salience, max(1, min(opening, 25)))


def texts_to_embed(paper: Paper, appendices: bool) -> list[list[str]]:
    """What indexing the paper asks of the encoder, call by call."""
    return [each for _, texts, names in _groups(passages(paper, appendices)) for each in (texts, names)]


def _groups(found: list[Passage]) -> Iterator[tuple[list[int], list[str], list[str]]]:
    """Rows, their texts and their headings. Appendices go apart, so schemes with and without them share the rest."""
    for appendix in (False, True):
        if rows := [row for row, each in enumerate(found) if each.section.appendix == appendix]:
            headings = dict.fromkeys(found[row].section.heading for row in rows)
            yield rows, [found[row].text for row in rows], list(headings)


def _salience(found: list[Passage], numbers: npt.NDArray[np.int32], has_abstract: bool) -> Floats:
    """Evidence tends to be a full sentence on the paper's own work: not background, and not about other papers."""
    abstract = (numbers == 1) & has_abstract
    body = (numbers > 0) & ~abstract
    through_abstract = (np.cumsum(abstract) - 1) / max(abstract.sum() - 1, 1)
    salience: Floats = (
        0.5 * np.log([each.end - each.start for each in found])
        + 0.4 * np.array([bool(_DIGIT.search(each.text)) for each in found])
        - 0.9 * np.array([bool(_CITATION.search(each.text)) for each in found])
        + 1.0 * (numbers == 0)
        + abstract * (1.7 * through_abstract - 2.4 * (through_abstract < 0.3) - 2.2)
        + body * (0.5 * (np.diff(numbers, prepend=-1) != 0) - 1.2 * np.arange(len(found)) / len(found))
    )
    return salience.astype(np.float32)
