"""How well a paper's passages match the labels' definitions. This needs no checked paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.targets import Group, fields_of
from tagwright_core.engines.quick.terms import columns_in, count_terms, is_word, move_columns
from tagwright_core.scheme import Field, Label

_ITEM_NUMBER = re.compile(r"^\d+[a-z]?[_.)]\s*(?=[^\W\d_])")

# benchmarks/fit_defaults.py fits both tables.
# The log odds, beside its salience, that a passage is the evidence for a label.
RELEVANCE_WEIGHTS = {
    "meaning": 8.5,
    "heading": 7.8,
    "words": 4.5,
    "neighbours": 1.2,
    "section": 2.9,
    "field's labels": 2.0,
    "scheme's labels": -4.0,  # a passage that resembles every label is evidence for none
}
# The log odds of a label before any paper is checked. A margin is the lead over the mean of its field's labels.
ZERO_SHOT_WEIGHTS = {
    "constant": -5.5,
    "peak": 7.2,
    "peak margin": 5.2,
    "average": -4.0,
    "average margin": -8.0,
    "opening margin": 5.8,
    "heading": 4.0,
    "name use": 2.7,
    "word use margin": 4.4,
    "quote words": 0.5,
    "quote words margin": 0.5,
}


@dataclass(frozen=True)
class Match:
    relevance: Floats  # passages by targets: log odds, up to a constant, of being the evidence
    question_relevance: Floats  # passages by fields
    signals: dict[str, Floats]  # each has a number per target

    @cached_property
    def zero_shot(self) -> Floats:
        """The log odds of each target before any paper is checked."""
        logits: Floats = np.sum([weight * self.signals[name] for name, weight in ZERO_SHOT_WEIGHTS.items()], axis=0)
        return logits


class Matcher:
    """Matches passages against queries: the targets, followed by the fields' questions."""

    def __init__(self, groups: Sequence[Group], encoder: Encoder) -> None:
        labels = [(group.field, target.label) for group in groups for target in group.targets]
        questions = [_question(group.field) for group in groups]
        self._count = len(labels)
        self._baseline = encoder.baseline_similarity
        self._queries = np.stack(
            [*(_query(encoder, *each) for each in labels), *(_embed(encoder, each) for each in questions)]
        )
        fields = fields_of(groups)
        siblings = fields[:, None] == fields
        self._field_mean = (siblings / siblings.sum(axis=0)).astype(np.float32)
        self._listed = np.array([not target.learnt for group in groups for target in group.targets], dtype=bool)

        wordings = [" ".join([_wording(label), *label.examples]) for _, label in labels]
        self._terms, term_matrix = count_terms([*wordings, *questions, *(_name(label) for _, label in labels)])
        words = term_matrix.toarray() * is_word(self._terms)
        words, names = words[: len(self._queries)], words[len(self._queries) :]
        # A word that many definitions use tells little about any one of them.
        uses = np.maximum(words[: self._count][self._listed].sum(axis=0), 1)
        self._words = unit(words / np.sqrt(uses)).T
        names /= np.maximum(names[self._listed].sum(axis=0), 1)
        self._names = (names / np.maximum(names.sum(axis=1, keepdims=True), 1e-9)).T

    def overlap(self) -> Floats:
        """For each of the scheme's labels, the similarity of the other label most like it; NaN for learnt values."""
        similarity = self._similarity(self._queries[: self._count])[:, : self._count]
        others = self._listed & ~np.eye(self._count, dtype=bool)
        return np.where(self._listed, similarity.max(axis=1, where=others, initial=0), np.nan)

    def match(self, index: Index) -> Match:
        term_matrix = self._term_matrix(index)
        passage = self._passage_signals(index, term_matrix)
        relevance = sum((weight * passage[name] for name, weight in RELEVANCE_WEIGHTS.items()), index.salience[:, None])
        meaning, heading = passage["meaning"][:, : self._count], passage["heading"][:, : self._count]
        relevance, question_relevance = relevance[:, : self._count], relevance[:, self._count :]
        return Match(relevance, question_relevance, self._signals(index, term_matrix, meaning, heading, relevance))

    def passage_signals(self, index: Index) -> dict[str, Floats]:
        """What RELEVANCE_WEIGHTS weigh, each as passages by queries."""
        return self._passage_signals(index, self._term_matrix(index))

    def _term_matrix(self, index: Index) -> sparse.csr_array:
        return move_columns(index.term_matrix, columns_in(self._terms, index.terms), len(self._terms))

    def _passage_signals(self, index: Index, term_matrix: sparse.csr_array) -> dict[str, Floats]:
        meaning, count = self._similarity(index.vectors), self._count
        rarity = 1 - np.log(term_matrix.sum(axis=0) + 1) / np.float32(np.log(len(index) + 20))
        of_field, of_scheme = np.zeros_like(meaning), np.zeros_like(meaning)
        of_field[:, :count] = meaning[:, :count] @ self._field_mean
        if self._listed.sum() > 2:
            of_scheme[:, :count] = meaning[:, :count][:, self._listed].mean(axis=1, keepdims=True)
        return {
            "meaning": meaning,
            "heading": self._similarity(index.headings)[index.spans[:, 0]],
            "words": term_matrix @ (rarity[:, None] * self._words),
            **_context(index, meaning),
            "field's labels": of_field,
            "scheme's labels": of_scheme,
        }

    def _similarity(self, vectors: Floats) -> Floats:
        return (vectors @ self._queries.T - self._baseline) / (1 - self._baseline + 1e-9)

    def _signals(
        self, index: Index, term_matrix: sparse.csr_array, meaning: Floats, heading: Floats, relevance: Floats
    ) -> dict[str, Floats]:
        attention, weights = softmax(relevance, axis=0), softmax(0.4 * index.salience)
        words = term_matrix @ self._words[:, : self._count]
        use = np.sqrt(weights @ term_matrix)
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
        return signals | {f"{name} margin": each - each @ self._field_mean for name, each in signals.items()}


def _context(index: Index, meaning: Floats) -> dict[str, Floats]:
    """The mean of `meaning` over each passage with the two either side of it, and over its whole section."""
    numbers, places = index.spans[:, 0], np.arange(len(index))
    starts = np.flatnonzero(np.diff(numbers, prepend=-1))
    sizes = np.diff(starts, append=len(index))
    first, end = np.repeat(starts, sizes), np.repeat(starts + sizes, sizes)
    totals = np.vstack([np.zeros_like(meaning[:1]), np.cumsum(meaning, axis=0)])
    spans = {"neighbours": (np.maximum(first, places - 2), np.minimum(end, places + 3)), "section": (first, end)}
    return {
        name: (totals[high] - totals[low]) / (high - low)[:, None].astype(np.float32)
        for name, (low, high) in spans.items()
    }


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
