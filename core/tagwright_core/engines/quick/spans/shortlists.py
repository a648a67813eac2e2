"""The few sentences that are searched for a value, so that a full paper takes little longer than its abstract."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from tagwright_core.engines.base import Marked
from tagwright_core.engines.quick.encoder import Encoder, Floats
from tagwright_core.engines.quick.index import Index, sections
from tagwright_core.engines.quick.spans.candidates import Offer, numbers_of, phrases_of
from tagwright_core.engines.quick.spans.questions import Question
from tagwright_core.engines.quick.spans.sentences import Sentence, read_sentence
from tagwright_core.engines.quick.spans.signals import Shortlist
from tagwright_core.engines.quick.terms import columns_in, count_terms
from tagwright_core.names import SAME_TEXT
from tagwright_core.numerals import find_numbers
from tagwright_core.paper import Paper
from tagwright_core.quotes import skeleton

_BY_WORDING, _BY_EXAMPLE = 6, 6  # sentences, besides the title and abstract
_NAME_BONUS = 0.2  # similarity, for a sentence that has the field's very name
_SEARCHED = 60  # sentences nearest to the question, in which a checked value is looked for
_SENTENCES_IN_MEMORY = 5000  # about 200 MB


class Shortlister:
    """Remembers the sentences that it has read, since every refit asks for most of them again."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.sentence = lru_cache(_SENTENCES_IN_MEMORY)(self._sentence)
        self._offer = lru_cache(_SENTENCES_IN_MEMORY)(self._read_offer)

    def shortlist(self, paper: Paper, index: Index, question: Question, query: Floats, usual: Floats) -> Shortlist:
        """`query` is the question's vector, and `usual` that of the sentences that held checked values, or zero."""
        texts, width = _texts(paper, index), len(query)
        relevance, likeness = np.stack([query, usual]) @ index.vectors.T
        chosen = set(range(min(index.opening, len(index))))
        named = columns_in(index.terms, name := count_terms([question.name])[0])
        wording = relevance + _NAME_BONUS * index.term_matrix[:, named[named >= 0]].sum(axis=1) / max(len(name), 1)
        for fit, count in ((wording, _BY_WORDING), (likeness, _BY_EXAMPLE * bool(usual.any()))):
            nearest = np.argsort(-fit, kind="stable")[:_SEARCHED].tolist()
            usable = (at for at in nearest if at >= index.opening and (not question.numeric or _numbers(texts[at])))
            chosen.update(islice(usable, count))
        passages = sorted(chosen)
        rows = np.array(passages)
        signals = {
            "relevance": relevance[rows] - relevance[rows].max(),
            "heading": (index.headings @ query)[index.spans[rows, 0]] * (rows >= index.opening),
            "title": index.spans[rows, 0] == 0,
            "opening": (rows < index.opening) - 1.0,
            "place": np.where(rows < index.opening, rows / index.opening, rows / len(index)),
        }
        offers = [self._offer(texts[at], width, question.numeric) for at in passages]
        return Shortlist(passages, offers, signals, self.sentence(texts[0], width))

    def _sentence(self, text: str, width: int) -> Sentence:
        return read_sentence(text, self.encoder, width)

    def _read_offer(self, text: str, width: int, numeric: bool) -> Offer:
        return (numbers_of if numeric else phrases_of)(self.sentence(text, width))


def sentence_with(
    value: str, marked: Marked, paper: Paper, index: Index, question: Question, query: Floats
) -> int | None:
    """The passage that holds a checked value: one that the person attached, or else the nearest to the question."""
    texts, quotes = _texts(paper, index), [quote for _, quote in marked.supporting]
    ranked = np.argsort(-(index.vectors @ query), kind="stable").tolist()
    attached = [at for at in ranked if is_quoted(texts[at], quotes)]
    others = (at for at in ranked[:_SEARCHED] if not is_quoted(texts[at], marked.rejected))
    return next((at for at in chain(attached, others) if _holds(question, texts[at], value)), None)


def is_quoted(text: str, quotes: Iterable[str]) -> bool:
    """Whether the sentence holds one of the quotes, or lies within one."""
    return any(_letters(each) in _letters(text) or _letters(text) in _letters(each) for each in quotes)


@lru_cache(maxsize=2000)
def _letters(text: str) -> str:
    return skeleton(text)[0] or text


def _holds(question: Question, text: str, value: str) -> bool:
    if question.numeric:
        return value in _numbers(text)
    return value.casefold() in text.casefold() or question.likeness(value, text) >= SAME_TEXT


@lru_cache(maxsize=20_000)
def _numbers(text: str) -> tuple[str, ...]:
    return tuple(each.value for each in find_numbers(text))


def _texts(paper: Paper, index: Index) -> list[str]:
    parts = sections(paper)
    return [parts[section].text[start:end] for section, start, end in index.spans.tolist()]
