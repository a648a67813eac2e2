"""How well a paper's passages match the labels' definitions. This needs no checked paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.targets import Group, fields_of
from tagwright_core.engines.quick.terms import count_terms, is_word, translation
from tagwright_core.scheme import Field, Label

_ITEM_NUMBER = re.compile(r"^\d+[a-z]?[_.)]\s*(?=[^\W\d_])")

# The log odds of a label before any paper is checked. "Lead" is the margin over the field's other labels.
COLD_WEIGHTS = {
    "constant": -5.5,
    "peak": 7.2,
    "peak lead": 5.2,
    "average": -4.0,
    "average lead": -8.0,
    "opening lead": 5.8,
    "heading": 4.0,
    "name use": 2.7,
    "word use lead": 4.4,
    "quote words": 0.5,
    "quote words lead": 0.5,
}


@dataclass(frozen=True)
class Match:
    relevance: Floats  # passages by targets: log odds, up to a constant, of being the evidence
    question_relevance: Floats  # passages by fields
    signals: dict[str, Floats]  # each holds a number per target

    @property
    def cold(self) -> Floats:
        logits: Floats = np.sum([weight * self.signals[name] for name, weight in COLD_WEIGHTS.items()], axis=0)
        return logits


class Matcher:
    """Its queries are the targets, followed by the fields' questions."""

    def __init__(self, groups: Sequence[Group], encoder: Encoder) -> None:
        labels = [(group.field, target.label) for group in groups for target in group.targets]
        questions = [_question(group.field) for group in groups]
        self._count = len(labels)
        self._floor = encoder.floor
        self._queries = np.stack(
            [*(_query(encoder, *each) for each in labels), *(_embed(encoder, each) for each in questions)]
        )
        fields = fields_of(groups)
        siblings = fields[:, None] == fields
        self._field_mean = (siblings / siblings.sum(axis=0)).astype(np.float32)
        self._listed = np.array([not target.learnt for group in groups for target in group.targets], dtype=bool)

        wordings = [" ".join([_wording(label), *label.examples]) for _, label in labels]
        self._terms, holds = count_terms([*wordings, *questions, *(_name(label) for _, label in labels)])
        words = holds.toarray() * is_word(self._terms)
        words, names = words[: len(self._queries)], words[len(self._queries) :]
        # A word that many definitions use tells little about any one of them.
        uses = np.maximum(words[: self._count][self._listed].sum(axis=0), 1)
        self._words = unit(words / np.sqrt(uses)).T
        names /= np.maximum(names[self._listed].sum(axis=0), 1)
        self._names = (names / np.maximum(names.sum(axis=1, keepdims=True), 1e-9)).T

    def match(self, index: Index) -> Match:
        meaning = self._similarity(index.vectors)
        heading = self._similarity(index.headings)[index.spans[:, 0]]
        holds = index.holds @ translation(index.terms, self._terms)
        rarity = 1 - np.log(holds.sum(axis=0) + 1) / np.float32(np.log(len(index) + 20))
        relevance = 8.5 * meaning + 7.8 * heading + 4.5 * (holds @ (rarity[:, None] * self._words))
        relevance += _context(index, meaning) + index.salience[:, None]

        count = self._count
        meaning, relevance, question_relevance = meaning[:, :count], relevance[:, :count], relevance[:, count:]
        relevance += 2 * meaning @ self._field_mean
        if self._listed.sum() > 2:
            # A passage that resembles every label is evidence for none.
            relevance -= 4 * meaning[:, self._listed].mean(axis=1, keepdims=True)
        return Match(relevance, question_relevance, self._signals(index, holds, meaning, heading[:, :count], relevance))

    def _similarity(self, vectors: Floats) -> Floats:
        return (vectors @ self._queries.T - self._floor) / (1 - self._floor + 1e-9)

    def _signals(
        self, index: Index, holds: sparse.csr_array, meaning: Floats, heading: Floats, relevance: Floats
    ) -> dict[str, Floats]:
        attention, weights = softmax(relevance, axis=0), softmax(0.4 * index.salience)
        words = holds @ self._words[:, : self._count]
        use = np.sqrt(weights @ holds)
        signals = {
            "constant": np.ones(self._count),
            "length": np.full(self._count, np.log(len(index)) / 5),
            "peak": np.log(weights @ np.exp(15 * meaning)) / 15,
            "average": meaning.mean(axis=0),
            "opening": meaning[: index.opening].max(axis=0),
            "heading": np.maximum(heading.max(axis=0), 0.25),
            "quote": (attention * meaning).sum(axis=0),
            "quote words": (attention * words).sum(axis=0),
            "title words": words[0].copy(),
            "word use": use @ self._words[:, : self._count],
            "name use": use @ self._names,
        }
        return signals | {f"{name} lead": each - each @ self._field_mean for name, each in signals.items()}


def _context(index: Index, meaning: Floats) -> Floats:
    """What the two sentences either side, and the whole section, add to a passage's relevance."""
    numbers, places = index.spans[:, 0], np.arange(len(index))
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    sizes = np.diff(starts, append=len(index))
    first, end = np.repeat(starts, sizes), np.repeat(starts + sizes, sizes)
    totals = np.vstack([np.zeros_like(meaning[:1]), np.cumsum(meaning, axis=0)])
    context = np.zeros_like(meaning)
    for weight, low, high in ((1.2, np.maximum(first, places - 2), np.minimum(end, places + 3)), (2.9, first, end)):
        context += (totals[high] - totals[low]) * (weight / (high - low))[:, None].astype(np.float32)
    return context


def _question(field: Field) -> str:
    return field.question or field.name.replace("_", " ")


def _name(label: Label) -> str:
    return _ITEM_NUMBER.sub("", label.name).replace("_", " ")


def _wording(label: Label) -> str:
    return f"{_name(label)}: {label.definition}" if label.definition else _name(label)


def _embed(encoder: Encoder, text: str) -> Floats:
    vector: Floats = encoder.embed([text])[0]
    return vector


def _query(encoder: Encoder, field: Field, label: Label) -> Floats:
    definition = label.definition or f"{_question(field)} {_name(label)}"
    parts = (0.3, _wording(label)), (0.55, definition), (0.15, _name(label))
    vector = unit(np.sum([weight * _embed(encoder, text) for weight, text in parts], axis=0))
    if label.examples:
        vector = unit(vector + np.mean([_embed(encoder, example) for example in label.examples], axis=0))
    return vector
