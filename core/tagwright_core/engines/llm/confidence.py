"""How likely each label is: as the model states it, from log-probabilities, or from agreement between answers."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tagwright_core.engines.llm.answers import Value, labels_of, loose
from tagwright_core.engines.llm.backend import Token
from tagwright_core.engines.llm.completion import Citation, answer_start
from tagwright_core.names import fold
from tagwright_core.scheme import Field

NONE = ""
"""The key for "none applies". No label has an empty name."""

Scores = dict[str, float]

_DECODER = json.JSONDecoder(strict=False)


def as_stated(field: Field, value: Value, citations: Sequence[Citation]) -> Scores:
    """The highest probability that the field's lines give each label, whether it was chosen or only weighed."""
    spelling = {loose(label): label for label in labels_of(value)}
    scores: Scores = {}
    for line in citations:
        if line.field != field.name or line.probability is None:
            continue
        # A line about a text often leaves the text out of its mark, or shortens it.
        own = field.type.extracted and isinstance(value, str) and not (field.type.numeric and line.label)
        label = str(value) if own else spelling.get(loose(line.label), line.label)
        if value and not label:
            continue
        if label == NONE or not field.closed or field.label(label):
            scores[label] = max(scores.get(label, 0.0), line.probability)
    return scores


def by_agreement(field: Field, values: Sequence[Value]) -> Scores:
    """The share of the samples that give each label, drawn towards a half since a few samples prove little."""
    spelling: dict[str, str] = {}
    votes = Counter(spelling.setdefault(fold(label), label) for value in values for label in labels_of(value) or [NONE])
    total = len(values) + (max(1, len(votes) / 2) if field.type.one_value else 1)
    return {label: (count + 0.5) / total for label, count in votes.items()}


def _compact(text: bytes) -> str:
    """One character a byte, so that tokens line up with the text, and no white space, which decides nothing."""
    return b"".join(text.split()).decode("latin-1")


def _key(name: str) -> str:
    return loose(name).replace(" ", "")


def _literal(label: str) -> str:
    return _compact(json.dumps(label, ensure_ascii=False).encode())


@dataclass(frozen=True)
class _Step:
    start: int
    text: str
    chances: Sequence[tuple[str, float]]


class AnswerTokens:
    """Follows the answer token by token. A rival token that begins another label gives that label its probability."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        pieces = [_compact(token.text) for token in tokens]
        self._text = "".join(pieces)
        begins = answer_start(self._text)
        self._steps = []
        at = 0
        for piece, token in zip(pieces, tokens, strict=True):
            if at + len(piece) >= begins:
                self._steps.append(_Step(at, piece, [(_compact(text), p) for text, p in token.chances.items()]))
            at += len(piece)
        self._values = self._find_values(self._text.find("{", begins))

    def scores(self, field: Field, value: Value) -> Scores | None:
        """None if the tokens do not spell this value, as when the parser had to mend it."""
        labels = labels_of(value)
        if (at := self._values.get(_key(field.name))) is None:
            return None
        options = {
            name: name if field.type.numeric else _literal(name)
            for name in [*(label.name for label in field.labels), *labels]
        }
        try:
            scores = self._single(field, at, options) if field.type.one_value else self._list(field, at, options)
        except (ValueError, RecursionError):
            return None
        return scores if all(label in scores for label in labels or [NONE]) else None

    def _single(self, field: Field, at: int, options: dict[str, str]) -> Scores:
        chosen, end = self._label_at(at, options)
        none = {NONE: "null"} if field.may_be_none else {}
        return self._choice(at, {**options, **none, chosen: self._text[at:end]}, chosen, closed=field.closed)

    def _list(self, field: Field, at: int, options: dict[str, str]) -> Scores:
        if self._text[at : at + 1] != "[":
            raise ValueError("not a list")
        at += 1
        slots: list[tuple[str, Scores]] = []
        while not slots or slots[-1][0] != NONE:
            comma = "," if slots else ""
            done = self._text[at : at + 1] == "]"
            chosen, end = (NONE, at + 1) if done else self._label_at(at + len(comma), options)
            used = {label for label, _ in slots}
            left = {label: comma + text for label, text in options.items() if label not in used}
            stop = {NONE: "]"} if slots or field.may_be_none else {}
            here = {**left, **stop, chosen: self._text[at:end]}
            slots.append((chosen, self._choice(at, here, chosen, closed=field.closed)))
            at = end
        written = [label for label, _ in slots[:-1]]
        scores = {NONE: slots[0][1].get(NONE, 0.0)}
        going_on = 1.0
        for position, (chosen, slot) in enumerate(slots):
            for label in options.keys() - written:
                scores[label] = 1 - (1 - scores.get(label, 0.0)) * (1 - going_on * slot.get(label, 0.0))
            if chosen != NONE:
                # A label that comes later anyway is no rival: that doubt is about the order.
                scores.setdefault(
                    chosen, going_on * min(1.0, sum(slot.get(each, 0.0) for each in set(written[position:])))
                )
            going_on *= 1 - slot.get(NONE, 0.0)
        return scores

    def _choice(self, start: int, options: dict[str, str], chosen: str, *, closed: bool) -> Scores:
        """The probability of each option being written at `start`."""
        scores = dict.fromkeys(options, 0.0)
        reached = 1.0
        for step in self._steps:
            if step.start + len(step.text) < start or step.start >= start + len(options[chosen]):
                continue
            lead, before = self._text[step.start : start], self._text[start : step.start]
            alive = _spelt_by(before, options)
            on_path = _spelt_by(before + step.text[len(lead) :], options)
            stay = elsewhere = 0.0
            leave: Scores = {}
            for text, chance in step.chances:
                if not text.startswith(lead):
                    continue
                matches = _spelt_by(before + text[len(lead) :], options)
                if not before and text == lead and step.text[len(lead) :].startswith(","):
                    matches = {NONE}  # no comma where one was written: an indented list ends on the next line
                if chosen in matches:
                    stay += chance if matches <= on_path else 0.0  # a vaguer token has not decided yet
                elif matches:
                    leave |= {label: leave.get(label, 0.0) + chance / len(matches) for label in matches}
                elif not closed and text != lead:
                    elsewhere += chance
            # Servers report the likeliest tokens before any constraint. A label missing from them is not impossible.
            if unseen := alive - on_path - leave.keys():
                chances = [chance for _, chance in step.chances]
                leave |= dict.fromkeys(unseen, min(*chances, max(0.0, 1 - sum(chances)) / len(unseen)))
            if total := stay + elsewhere + sum(leave.values()):
                for label, chance in leave.items():
                    scores[label] += reached * chance / total
                reached *= stay / total
        return {**scores, chosen: reached}

    def _label_at(self, at: int, options: dict[str, str]) -> tuple[str, int]:
        value, end = self._json_at(at)
        if value is None:
            return NONE, end
        exact = next((label for label, text in options.items() if text == self._text[at:end]), None)
        return exact or next((label for label in options if _key(label) == _key(str(value))), repr(value)), end

    def _json_at(self, at: int) -> tuple[object, int]:
        end = _DECODER.raw_decode(self._text, at)[1]
        return _DECODER.decode(self._text[at:end].encode("latin-1").decode(errors="replace")), end

    def _find_values(self, at: int) -> dict[str, int]:
        """Where the value of each top-level key begins."""
        values: dict[str, int] = {}
        try:
            while at >= 0 and self._text[at : at + 1] in ("{", ","):
                name, colon = self._json_at(at + 1)
                values[_key(str(name))] = colon + 1
                at = self._json_at(colon + 1)[1]
        except (ValueError, RecursionError):
            pass
        return values


def _spelt_by(written: str, options: dict[str, str]) -> set[str]:
    return {label for label, text in options.items() if text.startswith(written) or written.startswith(text)}
