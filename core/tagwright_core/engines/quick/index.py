"""A paper's passages as vectors and terms. Nothing here depends on a scheme."""

import re
import threading
from collections import OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import sparse

from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.gists import gist
from tagwright_core.engines.quick.terms import Terms, count_terms
from tagwright_core.paper import Paper, Section
from tagwright_core.passages import Passage, passages

_PASSAGES_IN_MEMORY = 150_000  # about 230 MB, or 500 papers; the rest come back from the disk
_MOST_WHOLE = 40  # passages; of a longer text, only the opening is embedded word for word
_CITATION = re.compile(r"\[\d|\b(?:19|20)\d\d[a-z]?\s?[);]|et al")
_DIGIT = re.compile(r"\d")

# Evidence tends to be a full sentence on the paper's own work. benchmarks/fit_defaults.py fits these log odds.
SALIENCE_WEIGHTS = {
    "length": 0.5,
    "digit": 0.4,
    "citation": -0.9,
    "title": 1.0,
    "abstract": -2.2,
    "start of abstract": -2.4,
    "place in abstract": 1.7,
    "start of section": 0.5,
    "place in body": -1.2,
}


@dataclass(frozen=True)
class Index:
    """Row i of each array is passage i."""

    key: object  # equal for papers with the same passages
    spans: npt.NDArray[np.int32]  # section (by its place in `sections`), start and end
    stored_vectors: Floats  # in half precision, as the encoder's cache has them
    headings: Floats  # a row per section
    terms: Terms
    term_matrix: sparse.csr_array  # passages by terms, with a 1 where a passage has the term
    salience: Floats  # log odds of being evidence, whatever the label
    opening: int  # how many passages are the title and abstract, or stand in for them

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def vectors(self) -> Floats:
        return self.stored_vectors.astype(np.float32)


def sections(paper: Paper) -> list[Section]:
    return [Section("Title", paper.title), *paper.parts(appendices=True)]


class Indexer:
    """Builds indexes, and keeps the most recent in memory."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._recent: OrderedDict[object, Index] = OrderedDict()
        self._held = 0
        self._lock = threading.Lock()

    def index(self, paper: Paper, appendices: bool) -> Index | None:
        """The paper's index, or None if it has no text."""
        key = paper.text_version, tuple(appendices or not section.appendix for section in paper.sections)
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        if not (found := passages(paper, appendices)):
            return None
        index = self._build(key, paper, found)
        with self._lock:
            self._held += 0 if key in self._recent else len(index)
            self._recent[key] = index
            while self._held > _PASSAGES_IN_MEMORY:
                self._held -= len(self._recent.popitem(last=False)[1])
        return index

    def _build(self, key: object, paper: Paper, found: list[Passage]) -> Index:
        parts = sections(paper)
        numbers = {section: number for number, section in enumerate(parts)}
        spans = np.array([(numbers[each.section], each.start, each.end) for each in found], dtype=np.int32)
        order: list[int] = []
        vectors: list[Floats] = []
        by_heading: dict[str, Floats] = {}
        for rows, texts, names in _groups(paper, found):
            order += rows
            vectors.append(self._encoder.embed(texts))
            by_heading = dict(zip(names, self._encoder.embed(names), strict=True)) | by_heading
        blank = np.zeros_like(vectors[0][0])
        headings = np.stack([by_heading.get(section.heading, blank) for section in parts])
        terms, term_matrix = count_terms([each.text for each in found])
        in_order = np.concatenate(vectors, dtype=np.float16)[np.argsort(order)]
        signals = salience_signals(found, spans[:, 0], bool(paper.abstract))
        salience = np.sum([weight * signals[name] for name, weight in SALIENCE_WEIGHTS.items()], 0).astype(np.float32)
        return Index(key, spans, in_order, headings, terms, term_matrix, salience, _opening(paper, found))


def texts_to_embed(paper: Paper, appendices: bool) -> list[list[str]]:
    """What indexing the paper asks of the encoder, call by call."""
    return [each for _, texts, names in _groups(paper, passages(paper, appendices)) for each in (texts, names)]


def _opening(paper: Paper, found: list[Passage]) -> int:
    own = sections(paper)[:2]
    return max(1, sum(each.section in own for each in found[:25])) if paper.abstract else 8


def _groups(paper: Paper, found: list[Passage]) -> Iterator[tuple[list[int], list[str], list[str]]]:
    """Rows, their texts and their headings. Appendices go apart, so schemes with and without them share the rest."""
    opening = _opening(paper, found)
    for appendix in (False, True):
        if rows := [row for row, each in enumerate(found) if each.section.appendix == appendix]:
            headings = dict.fromkeys(found[row].section.heading for row in rows)
            short = len(rows) <= _MOST_WHOLE
            texts = [found[row].text if short or row < opening else gist(found[row].text) for row in rows]
            yield rows, texts, list(headings)


def salience_signals(found: list[Passage], numbers: npt.NDArray[np.int32], has_abstract: bool) -> dict[str, Any]:
    """What SALIENCE_WEIGHTS weigh, each per passage. `numbers` are the passages' sections."""
    abstract = (numbers == 1) & has_abstract
    body = (numbers > 0) & ~abstract
    through_abstract = (np.cumsum(abstract) - 1) / max(abstract.sum() - 1, 1)
    return {
        "length": np.log([each.end - each.start for each in found]),
        "digit": np.array([bool(_DIGIT.search(each.text)) for each in found]),
        "citation": np.array([bool(_CITATION.search(each.text)) for each in found]),
        "title": numbers == 0,
        "abstract": abstract,
        "start of abstract": abstract & (through_abstract < 0.3),
        "place in abstract": abstract * through_abstract,
        "start of section": body & (np.diff(numbers, prepend=-1) != 0),
        "place in body": body * np.arange(len(found)) / len(found),
    }
