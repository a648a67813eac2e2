"""The sentence of a cited paper that a span draws on, by ROUGE recall as in section 5.1 of the paper."""

import re
from collections import Counter
from itertools import pairwise
from statistics import fmean

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tagwright_core.citations.marks import without_marks
from tagwright_core.citations.sections import related_sections
from tagwright_core.names import fold
from tagwright_core.paper import Evidence, Paper
from tagwright_core.passages import section_passages
from tagwright_core.quotes import evidence_at

_Grams = tuple[Counter[object], Counter[object]]


class SentenceFinder:
    def __init__(self, paper: Paper) -> None:
        about_others = related_sections(paper)
        self._paper = paper
        self._sentences = [
            (passage, _grams(passage.text))
            for section in paper.parts()
            if section not in about_others
            for passage in section_passages(section)
        ]

    def best(self, span: str) -> tuple[Evidence, float] | None:
        """With the mean of its ROUGE-1 and ROUGE-2 recall. Of equals, the first; None if no word is shared."""
        wanted = _grams(without_marks(span))
        scored = ((passage, _recall(wanted, grams)) for passage, grams in self._sentences)
        passage, recall = max(scored, key=lambda each: each[1], default=(None, 0.0))
        if passage is None or not recall:
            return None
        return evidence_at(self._paper, passage.section, passage.start, passage.end), recall


def _grams(text: str) -> _Grams:
    """Without stop words, by which any long sentence would match."""
    words = [word.removesuffix("s") for word in re.findall(r"\w\w+", fold(text)) if word not in ENGLISH_STOP_WORDS]
    return Counter(words), Counter(pairwise(words))


def _recall(wanted: _Grams, found: _Grams) -> float:
    return fmean((one & other).total() / max(1, one.total()) for one, other in zip(wanted, found, strict=True))
