"""Practice in naming the label that goes with a short quote.

In a trace that choice is one token of fifty, after a whole paper. A very small model learns from a hundred traces to
find the right words, and then still gives the commonest label. A drill teaches the same choice in a line.
"""

import random
from collections.abc import Iterable, Sequence

from tagwright_core.scheme import Field
from tagwright_training.key_words import KeyWords
from tagwright_training.snapshot import Entry
from tagwright_training.trace_evidence import key_word_line, passages_for

Drill = tuple[str, str]  # a line of reasoning, as what is given and what is taught


class Drills:
    """Quotes come from the passages of training papers and from the labels' definitions."""

    def __init__(self, fields: Sequence[Field], entries: Iterable[Entry], key_words: KeyWords, most_words: int) -> None:
        passages = {(field.name, label.name): [label.definition] for field in fields for label in field.labels}
        for entry in entries:
            for field in fields:
                for label in entry.example.fields[field.name].yes if field.name in entry.example.fields else ():
                    passages.get((field.name, label), []).extend(passages_for(entry, field, label))
        found = {
            key: [best for text in texts if (best := key_words.best_quote(*key, [text], most_words))[0] > 0]
            for key, texts in passages.items()
        }
        self._quotes = {key: quotes for key, quotes in found.items() if quotes}

    def draw(self, count: int, chance: random.Random) -> list[Drill]:
        """Every label is as likely as any other, and a quote the likelier the better it tells its label."""
        drills = []
        # With replacement, or the last labels could be told by elimination.
        for field, label in chance.choices(list(self._quotes), k=count) if self._quotes else ():
            strengths, quotes = zip(*self._quotes[field, label], strict=True)
            line, taught = key_word_line(field, label, chance.choices(quotes, strengths)[0]), f" {label}]"
            drills.append((line.removesuffix(taught), taught))
        return drills
