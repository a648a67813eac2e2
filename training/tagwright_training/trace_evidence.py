"""Which passages a trace should quote: people's own first, and none that a person rejected."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from tagwright_core.engines.base import LabelScore, Marked
from tagwright_core.engines.llm.prompt import Answer, Citation, evidence_line, labels_of
from tagwright_core.extracts import span_in, traced
from tagwright_core.names import fold
from tagwright_core.quotes import find_quote, skeleton
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_training.key_words import KeyWords
from tagwright_training.snapshot import Entry

_SHARED_LETTERS = 30  # two quotes with a common run this long are from one passage


def peoples_quotes(entry: Entry, field: Field, label: str | None = None) -> list[str]:
    """Those that bear on the label, or on any part of the checked value, and are in the text that the model sees."""
    labels = entry.example.fields[field.name].yes if label is None else [label]
    supporting = entry.example.marked.get(field.name, Marked()).supporting
    wanted = {"", *map(fold, labels)}
    ranked = sorted((each for each in supporting if fold(each[0]) in wanted), key=lambda each: not each[0])
    return [found.quote for _, quote in ranked if (found := find_quote(entry.example.paper, quote))]


def against_people(entry: Entry, fields: Sequence[Field], citations: Sequence[Citation]) -> str:
    """How a trace's quotes go against the passages that people chose or rejected; empty if they do not."""
    for field in fields:
        quotes = [quote for each in citations if each.field in ("", field.name) for quote in each.quotes]
        if any(_is_rejected(entry, field, quote) for quote in quotes):
            return "it quotes a passage that a person rejected"
        if (own := peoples_quotes(entry, field)) and not any(_overlaps(quote, own) for quote in quotes):
            return "it leaves out a person's evidence"
    return ""


def reasoning_from_evidence(
    entry: Entry, fields: Sequence[Field], answer: Answer, most_words: int, key_words: KeyWords | None = None
) -> str:
    """A line for each label, value or row, with the best part of its passage if it has one."""
    lines = []
    for field in fields:
        if not (value := answer[field.name]):
            quote = next(iter(peoples_quotes(entry, field, NONE_APPLIES)), "")
            lines.append(evidence_line(field.name, NONE_APPLIES, _excerpt(quote, field.question, most_words)))
        elif field.type.has_rows:
            quotes = _excerpts(entry, field, "", most_words)[: len(value)]
            lines += [evidence_line(field.name, None, quote) for quote in quotes or [""]]
        elif field.type.extracted:
            # A text would be written three times over if its mark held it too.
            mark = str(value) if field.type.numeric else None
            lines.append(evidence_line(field.name, mark, _quote_of_value(entry, field, str(value), most_words)))
        elif key_words:
            lines += _lines_from_key_words(entry, field, labels_of(value), most_words, key_words)
        else:
            for label in labels_of(value):
                lines.append(
                    evidence_line(field.name, label, next(iter(_excerpts(entry, field, label, most_words)), ""))
                )
    return "\n".join(lines)


def _lines_from_key_words(
    entry: Entry, field: Field, labels: Sequence[str], most_words: int, key_words: KeyWords
) -> list[str]:
    """The best told label comes first, since a small model often stops after one."""
    told = []
    for label in labels:
        strength, quote = key_words.best_quote(field.name, label, passages_for(entry, field, label), most_words)
        found = find_quote(entry.example.paper, quote)
        told.append((strength, key_word_line(field.name, label, found.quote if found else "")))
    return [line for _, line in sorted(told, key=lambda each: -each[0])]


def key_word_line(field: str, label: str, quote: str) -> str:
    """After the ellipsis the first word is the same token as in the paper, which it is not after a quotation mark."""
    return evidence_line(field, label, quote and f"… {quote}")


def passages_for(entry: Entry, field: Field, label: str) -> list[str]:
    """People's own, or else the suggested ones."""
    return peoples_quotes(entry, field, label) or _passages(entry, field, label)


def _passages(entry: Entry, field: Field, label: str) -> list[str]:
    by_label = entry.evidence.get(field.name, {})
    suggested = (each for each in by_label.get(label) or by_label.get("", ()) if not _is_rejected(entry, field, each))
    return list(dict.fromkeys([*peoples_quotes(entry, field, label), *suggested]))


def _excerpts(entry: Entry, field: Field, name: str, most_words: int) -> list[str]:
    topic = f"{name} {label.definition}" if (label := field.label(name)) else name or field.question
    cut = (_excerpt(passage, topic, most_words) for passage in _passages(entry, field, name))
    return [found.quote for quote in cut if (found := find_quote(entry.example.paper, quote))]


def _quote_of_value(entry: Entry, field: Field, value: str, most_words: int) -> str:
    """The words around the value. A suggested passage that lacks it was evidence for another, and is left out."""
    paper, own = entry.example.paper, peoples_quotes(entry, field, value)
    offered = tuple(found for each in own or _passages(entry, field, value) if (found := find_quote(paper, each)))
    score = LabelScore(value, 1, offered)
    for quote in (each.quote for each in (offered if own else traced(paper, field, score).evidence)):
        if (span := span_in(field, value, quote)) and not _is_rejected(entry, field, quote):
            words = list(re.finditer(r"\S+", quote))
            held = [at for at, word in enumerate(words) if word.end() > span[0] and word.start() < span[1]]
            spare = max(0, most_words - len(held))
            first = max(0, min(held[0] - spare // 2, len(words) - len(held) - spare))
            return " ".join(word[0] for word in words[first : first + len(held) + spare])
    return _excerpt(own[0], field.question, most_words) if own else ""  # the person worked the value out from it


def _is_rejected(entry: Entry, field: Field, quote: str) -> bool:
    marked = entry.example.marked.get(field.name, Marked())
    return _overlaps(quote, marked.rejected) and not _overlaps(quote, (own for _, own in marked.supporting))


def _overlaps(quote: str, passages: Iterable[str]) -> bool:
    letters = skeleton(quote)[0]
    for other in (skeleton(passage)[0] for passage in passages):
        shared = SequenceMatcher(None, letters, other, autojunk=False).find_longest_match().size
        if 0 < min(_SHARED_LETTERS, len(letters), len(other)) <= shared:
            return True
    return False


def _excerpt(passage: str, topic: str, most_words: int) -> str:
    """The run of words that shares most with the topic; of equals, the one in the middle."""
    stems = {word[:5] for word in re.findall(r"\w{4,}", topic.casefold())}
    words = passage.split()
    shared = [word.casefold()[:5] in stems for word in words]
    counts = [sum(shared[start : start + most_words]) for start in range(max(1, len(words) - most_words + 1))]
    most = max(counts)
    best = [start for start, count in enumerate(counts) if count == most]
    start = best[len(best) // 2] if most else 0
    return " ".join(words[start : start + most_words])
