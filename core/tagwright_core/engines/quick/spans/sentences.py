"""A sentence as tokens, with a vector for each word that carries meaning."""

import re
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from tagwright_core.engines.quick.encoder import Encoder, Floats

_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:[-‐‑'’][^\W_]+)*|\S")
# Words of scikit-learn's list that can begin, end or be a value.
_MEANINGFUL = {"alone", "back", "fire", "full", "interest", "no", "only", "side", "system", "without"}
_FUNCTION_WORDS = (ENGLISH_STOP_WORDS - _MEANINGFUL) | {"versus", "vs", "did", "does"}
_STEM = 6  # letters


@dataclass(frozen=True)
class Sentence:
    text: str
    spans: list[tuple[int, int]]
    tokens: list[str]  # in lower case
    stems: list[str]
    content: list[bool]  # whether each token is a word, and no function word
    vectors: Floats  # a row per token, in half precision; zero where it is no content

    def stem(self, place: int) -> str:
        return self.stems[place] if 0 <= place < len(self.stems) else "<edge>"

    def token(self, place: int) -> str:
        return self.tokens[place] if 0 <= place < len(self.tokens) else ""

    def content_in(self, start: int, end: int) -> list[int]:
        return [place for place in range(max(start, 0), min(end, len(self.tokens))) if self.content[place]]


def read_sentence(text: str, encoder: Encoder, width: int) -> Sentence:
    """`width` is the length of the encoder's vectors."""
    found = list(_TOKEN.finditer(text))
    tokens = [each[0].casefold() for each in found]
    content = [each not in _FUNCTION_WORDS and any(map(str.isalpha, each)) for each in tokens]
    vectors = np.zeros((len(tokens), width), np.float16)
    if words := [token for token, meant in zip(tokens, content, strict=True) if meant]:
        vectors[content] = encoder.embed(words)
    return Sentence(text, [each.span() for each in found], tokens, list(map(_stem, tokens)), content, vectors)


def _stem(token: str) -> str:
    if not any(map(str.isalpha, token)):
        return "0" if token[0].isdigit() else token
    return (token.removesuffix("s") if len(token) > 3 else token)[:_STEM]
