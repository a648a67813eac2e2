"""When two open values count as one: spelling variants always, and synonyms once a person has confirmed them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tagwright_core.names import fold
from tagwright_core.scheme import Field

_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_DASH = re.compile("[\u2010-\u2015\u2212]")
_SEPARATOR = re.compile(r"(?<=[^\W_])[-\s_.'’]+(?=[^\W_])")
_BRITISH = (
    (re.compile(r"(?<=[a-z]{3}[iy])s(?=(?:e|ed|es|er|ers|ing|ation|ations|ability)\b)"), "z"),
    (re.compile(r"(?<=[a-z]{3}o)u(?=r(?:s|al|ed|ful|fulness)?\b)"), ""),
    (re.compile(r"(?<=[a-z]{3}el)l(?=(?:ed|ing)\b)"), ""),
)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_STEM = 7
_SHORTEST_TYPO = 6
_LONGEST_NAME = 60  # anything longer is a sentence


class Ruling(NamedTuple):
    """A person's word that `name` counts as `other`, or that it does not."""

    name: str
    other: str
    same: bool


@lru_cache(maxsize=2**16)
def spelling_key(name: str) -> str:
    """Without case, accents, the marks between words and British endings. Signs, and gaps in numbers, stay."""
    text = _DASH.sub("-", _ACCENT.sub("", unicodedata.normalize("NFKD", fold(name)))).strip("\"'“”‘’ ").rstrip(".")
    for ending, american in _BRITISH:
        text = ending.sub(american, text)

    def gap(found: re.Match[str]) -> str:
        return found[0] if text[found.start() - 1].isdigit() and text[found.end()].isdigit() else ""

    return _SEPARATOR.sub(gap, text).replace(" ", "-") or fold(name)


class Synonyms:
    """Of one open field or column. The scheme's former names come first, then the rulings from the oldest on."""

    def __init__(self, field: Field, rulings: Iterable[Ruling] = ()) -> None:
        self._listed = {
            spelling_key(name): label.name for label in field.labels for name in (*label.formerly, label.name)
        }
        self._preferred = dict(self._listed)
        self._apart: set[frozenset[str]] = set()
        self._in_force: list[Ruling] = []
        for ruling in rulings:
            if ruling.same and self.key(ruling.name) != self.key(ruling.other):
                ruling = ruling._replace(other=self.preferred(ruling.other) or ruling.other)  # as it was counted then
            if ruling.same or not self._take_back_joins(ruling.name, ruling.other):
                self._in_force.append(ruling)
                self._apply(ruling)
            if not ruling.same:
                self._apart.add(frozenset({self.key(ruling.name), self.key(ruling.other)}))

    def preferred(self, name: str) -> str | None:
        """What the scheme or a person calls it, if either does."""
        return self._preferred.get(spelling_key(name))

    def key(self, name: str) -> str:
        return spelling_key(self.preferred(name) or name)

    def candidates(self, names: Sequence[str]) -> list[tuple[str, str]]:
        """Pairs to put to a person, given normalised names from the commonest on. The second name is the commoner."""
        ranks: dict[str, list[int]] = defaultdict(list)
        pairs: set[tuple[int, int]] = set()
        for rank, name in enumerate(names):
            for form in _forms(name) if len(name) <= _LONGEST_NAME else ():
                ranks[form].append(rank)
        for rank, name in enumerate(names):
            for form in _sought(name) if len(name) <= _LONGEST_NAME else ():
                # The commonest match is enough: confirming it brings the others together.
                others = (other for other in ranks.get(form, ()) if self._undecided(name, names[other]))
                if (other := next(others, None)) is not None:
                    pairs.add((min(rank, other), max(rank, other)))
        return [(names[rarer], names[commoner]) for commoner, rarer in sorted(pairs)]

    def _undecided(self, one: str, other: str) -> bool:
        keys = frozenset({self.key(one), self.key(other)})
        return len(keys) == 2 and keys not in self._apart and _numbers(one) == _numbers(other)

    def _apply(self, ruling: Ruling) -> None:
        name, other, same = ruling
        old = self.key(name)
        if same:
            target = other if self.key(other) == old else self.preferred(other) or other
            moved = [key for key, preferred in self._preferred.items() if spelling_key(preferred) == old]
            self._preferred |= dict.fromkeys([*moved, old, spelling_key(target)], target)
        elif old == self.key(other):
            self._preferred.pop(self._leaving(name, other), None)

    def _leaving(self, name: str, other: str) -> str:
        """Of two names that are parted, the one that the group is not called by."""
        return spelling_key(other if spelling_key(name) == self.key(name) else name)

    def _take_back_joins(self, name: str, other: str) -> bool:
        """Undoes the rulings that joined the two, so that each keeps its own synonyms. True if that parts them."""
        if self.key(name) != self.key(other):
            return False
        pair, leaving = {spelling_key(name), spelling_key(other)}, self._leaving(name, other)
        joins = [each for each in self._in_force if each.same]
        direct = [each for each in joins if {spelling_key(each.name), spelling_key(each.other)} == pair]
        wrong = direct or [each for each in joins if spelling_key(each.name) == leaving]
        self._in_force, self._preferred = [each for each in self._in_force if each not in wrong], dict(self._listed)
        for ruling in self._in_force:
            self._apply(ruling)
        return self.key(name) != self.key(other)


def _numbers(name: str) -> list[str]:
    return re.findall(r"\d+|[+#<>]", name)


def _stems(words: Iterable[str]) -> str:
    return " ".join(sorted(word.removesuffix("s")[:_STEM] for word in words))


def _forms(name: str) -> Iterator[str]:
    """What a name is found by: its stems in any order, and its letters with any one left out."""
    key = spelling_key(name)
    yield from (key, _stems(_WORD.findall(fold(name))))
    if len(key) >= _SHORTEST_TYPO:
        yield from (key[:at] + key[at + 1 :] for at in range(1, len(key)))


def _sought(name: str) -> Iterator[str]:
    """Also its initials, and the name without its last word."""
    yield from _forms(name)
    if len(words := _WORD.findall(fold(name))) > 1:
        yield from ("".join(word[0] for word in words), _stems(words[:-1]))
