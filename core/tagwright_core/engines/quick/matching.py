"""How well a paper's passages match the labels' definitions. This needs no checked paper."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.engines.quick.index import Index
from tagwright_core.engines.quick.targets import Group
from tagwright_core.engines.quick.terms import count_terms, is_word, translation
from tagwright_core.scheme import Label

_ITEM_NUMBER = re.compile(r"^\d+[a-z]?[_.)]\s*(?=[^\W\d_])")


@dataclass(frozen=True)
class Match:
    relevance: Floats  # passages by targets
    features: Floats  # targets by features


class Matcher:
    def __init__(self, groups: Sequence[Group], encoder: Encoder) -> None:
        labels = [target.label for group in groups for target in group.targets]
        self.questions = np.stack([_embed(encoder, group.field.question or group.field.name) for group in groups])
        self.queries = np.stack([_query(encoder, label) for label in labels]) if labels else self.questions[:0]
        self._terms, holds = count_terms([" ".join([_wording(label), *label.examples]) for label in labels])
        weights = holds.toarray() * np.where(is_word(self._terms), 1, 0.5)
        weights /= np.maximum(holds.sum(axis=0), 1) ** 0.5
        self._weights = unit(weights).T.astype(np.float32)

    def match(self, index: Index) -> Match:
        meaning = index.vectors @ self.queries.T
        holds = index.holds @ translation(index.terms, self._terms)
        words = holds @ self._weights
        relevance = meaning + 0.1 * words
        best = np.sort(relevance, axis=0)[::-1]
        features = [best[0], best[:3].mean(axis=0), relevance[: index.opening].max(axis=0)]
        return Match(relevance, np.stack(features, axis=1))


def _wording(label: Label) -> str:
    name = _ITEM_NUMBER.sub("", label.name).replace("_", " ")
    return f"{name}: {label.definition}" if label.definition else name


def _embed(encoder: Encoder, text: str) -> Floats:
    vector: Floats = encoder.embed([text])[0]
    return vector


def _query(encoder: Encoder, label: Label) -> Floats:
    vector = _embed(encoder, _wording(label))
    if label.examples:
        vector = vector + unit(np.mean([_embed(encoder, example) for example in label.examples], axis=0))
    return unit(vector)
