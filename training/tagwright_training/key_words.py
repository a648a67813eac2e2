"""The words that tell a label, learnt from the training papers, and quotes that begin at one.

A very small model cannot foresee where a sentence starts that will turn out to bear on a label. It can learn to look
for "apoptosis", and then to name the label that goes with it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from tagwright_core.scheme import Field
from tagwright_training.snapshot import Entry

_STEM = 6
_DOUBT = 8  # imagined papers that have the word and not the label, so that a rare word does not win by chance


class KeyWords:
    def __init__(self, fields: Sequence[Field], entries: Iterable[Entry]) -> None:
        self._papers: Counter[str] = Counter()
        self._labelled: Counter[tuple[str, str, str]] = Counter()
        for entry in entries:
            stems = _stems(" ".join(part.text for part in entry.example.paper.parts(appendices=False)))
            self._papers.update(stems)
            for name, judgement in entry.example.fields.items():
                self._labelled.update((name, label, stem) for label in judgement.yes for stem in stems)
        self._defined = {
            (field.name, label.name): _stems(f"{label.name} {label.definition}")
            for field in fields
            for label in field.labels
        }

    def best_quote(self, field: str, label: str, passages: Iterable[str], most_words: int) -> tuple[float, str]:
        """How well the most telling word of these passages tells the label, and the words from there on."""
        found = [
            (self._strength(field, label, stem), " ".join(words[at : at + most_words]))
            for words in map(str.split, passages)
            for at, word in enumerate(words)
            for stem in sorted(_stems(word))
        ]
        return max(found, key=lambda each: each[0], default=(0.0, ""))

    def _strength(self, field: str, label: str, stem: str) -> float:
        """About the share of other papers with the word that have the label. Its definition counts as two."""
        defined = 2 * (stem in self._defined.get((field, label), ()))
        return (max(0, self._labelled[field, label, stem] - 1) + defined) / (self._papers[stem] + defined + _DOUBT)


def _stems(text: str) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # every command imports this module

    return {word[:_STEM] for word in re.findall(r"[^\W\d_]{3,}", text.casefold()) if word not in ENGLISH_STOP_WORDS}
