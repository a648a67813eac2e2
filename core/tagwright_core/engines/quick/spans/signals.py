"""How a candidate stands to the question and to the rest of the paper, with what that is worth before any check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.spans.candidates import CUES, Candidate, Offer
from tagwright_core.engines.quick.spans.questions import Question
from tagwright_core.engines.quick.spans.ranker import Options, diagonal
from tagwright_core.engines.quick.spans.sentences import Sentence
from tagwright_core.kinds import NONE_APPLIES

# Log odds. A signal that is not listed starts at nought, and counts only once checked papers show that it does.
_ANY = {"relevance": 4.0, "opening": 1.5, "place": -1.0, "heading": 1.5}
_COUNT = {"none": 2.0, "count": 4.0, "size": 1.0, "tiny": -2.5, "sum": 1.0, "largest": 1.0}
_COUNT |= {"about": 2.0, "named": 1.5, "named rather than twin": 1.5, "announced": 0.5}
_MEASURE = {"none": 7.0, "unit": 2.5, "percent": -1.0, "about": 1.0, "name": 3.0, "announced": 5.0}
_PHRASE = {"none": 3.5, "whole": -4.0, "opens": 1.0, "closes": 1.0, "words": 0.5, "participle": -1.5, "joined": -0.7}
_PHRASE |= {"about": 1.0, "echo": -3.0, "before": 2.5, "announced": 3.0, "early in title": 2.0, "repeated": 0.2}
_STATEMENT = {"none": 6.0, "whole": 9.0, "sentence": 4.0, "name": 2.0, "title": -2.0, "place": 0.0, "opening": 2.5}
_ANNOUNCING = 6  # tokens
_UNRELATED = 0.35  # the similarity of two words that have nothing to do with each other


@dataclass(frozen=True)
class Shortlist:
    """The sentences of one paper that may answer one question, in reading order."""

    passages: list[int]
    offers: list[Offer]
    signals: dict[str, Floats]  # of each sentence
    title: Sentence

    @cached_property
    def candidates(self) -> list[tuple[int, Candidate]]:
        """Each with its sentence's place in the list."""
        return [(at, each) for at, offer in enumerate(self.offers) for each in offer.candidates]

    @cached_property
    def values(self) -> list[str]:
        """Those of the options: every candidate, and last "not reported"."""
        return [*(each.value for _, each in self.candidates), NONE_APPLIES]

    def naming(self, option: int) -> set[str]:
        at, candidate = self.candidates[option]
        return {self.offers[at].sentence.stems[place] for place in candidate.naming}

    @cached_property
    def twins(self) -> dict[int, int]:
        """For a count, the one nearby that it seems to be listed with, as in "24 by post and 26 by phone"."""
        counts = [(option, *each) for option, each in enumerate(self.candidates) if each[1].count]
        twins = {}
        for option, at, one in counts:
            fits = {
                other_option: fit
                for other_option, other_at, other in counts
                if other_option != option and abs(self.passages[at] - self.passages[other_at]) <= 1
                if (fit := _ratio(one, other) + 0.3 * (one.size == other.size) + 0.3 * (at == other_at)) > 1.05
            }
            if fits:
                twins[option] = max(fits, key=fits.__getitem__)
        return twins


def default_weights(question: Question, asks_a_sentence: bool) -> dict[str, float]:
    if question.numeric:
        return _ANY | (_COUNT if question.asks_a_count else _MEASURE)
    return _ANY | (_STATEMENT if asks_a_sentence else _PHRASE)


def options_of(shortlist: Shortlist, question: Question, asked: Sentence) -> tuple[list[str], Options]:
    """The names of the signals, and the options. `asked` is the question's wording."""
    offers, candidates = shortlist.offers, shortlist.candidates
    vectors = np.vstack([each.sentence.vectors for each in offers])
    about = diagonal([each.about for each in offers])
    cosines = vectors.astype(np.float32) @ asked.vectors[asked.content].astype(np.float32).T
    matches = np.maximum(cosines - _UNRELATED, 0) / (1 - _UNRELATED)  # tokens by the question's words
    closeness = matches.max(axis=1, initial=0)
    starts = np.cumsum([0, *(len(each.sentence.tokens) for each in offers)])
    near = [each.tolist() for each in np.split(closeness, starts[1:-1])]
    places = np.array([at for at, _ in candidates], int)
    # The field's name comes first, and says most: "the mean age was" and "our aim was" announce their values.
    of_name = matches[:, : max(1, len(asked.content_in(0, [*asked.tokens, ":"].index(":"))))]
    by_sentence = np.split(of_name, starts[1:-1])
    announced = np.concatenate([_announced(each) for each in by_sentence])
    signals: dict[str, Sequence[float] | Floats] = {
        "name": np.array([_mean(each.max(axis=0, initial=0)) for each in by_sentence])[places],
        "announced": announced[starts[places] + np.array([each.first for _, each in candidates], int)],
        **{name: values[places] for name, values in shortlist.signals.items()},
        "sentence": np.array([max(each, default=0) for each in near])[places],
        "before": [max(near[at][max(each.first - 4, 0) : each.first], default=0) for at, each in candidates],
        "after": [max(near[at][each.end : each.end + 3], default=0) for at, each in candidates],
        "about": about @ closeness,
    }
    if question.numeric:
        signals["named"] = named = [max((near[at][x] for x in each.naming), default=0) for at, each in candidates]
        signals["named rather than twin"] = [own - named[shortlist.twins.get(at, at)] for at, own in enumerate(named)]
        signals |= _number_signals(shortlist, question)
    else:
        signals |= _phrase_signals(shortlist, asked, about)
    table = np.zeros((len(candidates) + 1, len(signals) + 1), np.float32)
    table[:-1, :-1], table[-1, -1] = np.array(list(signals.values()), np.float32).T, 1
    cues = sparse.vstack([*(each.cues for each in offers), sparse.csr_array((1, CUES), dtype=np.float32)], "csr")
    about.resize((len(table), len(vectors)))
    words = np.unique(about.indices)
    return [*signals, "none"], Options(table, cues, about[:, words], vectors[words])


def _announced(matches: Floats) -> Floats:
    """For each token, how much of the name stands just before it. `matches` is tokens by the name's words."""
    padded = np.pad(matches, ((_ANNOUNCING, 0), (0, 0)))
    return _mean(np.max([padded[step : step + len(matches)] for step in range(_ANNOUNCING)], axis=0))


def _mean(by_word: Floats) -> Floats:
    mean: Floats = by_word.sum(axis=-1) / max(by_word.shape[-1], 1)
    return mean


def _number_signals(shortlist: Shortlist, question: Question) -> dict[str, Sequence[float]]:
    numbers, twins = [each for _, each in shortlist.candidates], shortlist.twins
    sentences = [shortlist.offers[at].sentence for at, _ in shortlist.candidates]
    sizes = [float(each.value) for each in numbers]
    counts = Counter(size for size, each in zip(sizes, numbers, strict=True) if each.count)
    totals = {option: sizes[option] + sizes[twin] for option, twin in twins.items() if sizes[option] > 3}
    sums, largest = set(totals.values()), max(counts, default=0)
    every, unit = range(len(numbers)), question.field.unit.casefold().removesuffix("s")
    title = {shortlist.title.stems[at]: 1 / (1 + at / 8) for at in shortlist.title.content_in(0, 40)[::-1]}
    titled = [max((title.get(stem, 0) for stem in shortlist.naming(at)), default=0) for at in every]
    first = next((at for at in every if numbers[at].count and sizes[at] >= 10), -1)
    return {
        "count": [each.count for each in numbers],
        "size": [each.size for each in numbers],
        "percent": [each.percent and not unit.startswith(("%", "per")) for each in numbers],
        "unit": [
            bool(unit) and (sentences[at].token(each.end).startswith(unit) or (each.percent and unit[:3] in "% per"))
            for at, each in enumerate(numbers)
        ],
        "tiny": [size < 10 for size in sizes],
        "first": [at == first for at in every],
        "largest": [numbers[at].count and sizes[at] == largest for at in every],
        "share of largest": [numbers[at].count * sizes[at] / max(largest, 1) for at in every],
        "repeated": [numbers[at].count and counts[sizes[at]] > 1 for at in every],
        "sum": [numbers[at].count and sizes[at] in sums for at in every],
        "nearly a sum": [
            numbers[at].count and any(0.85 < each / max(sizes[at], 1) <= 1 for each in sums) for at in every
        ],
        "part of a sum": [totals.get(at) in counts for at in every],
        "nearly a part": [any(0.85 < totals.get(at, 0) / max(each, 1) <= 1 for each in counts) for at in every],
        "half": [numbers[at].count and 2 * sizes[at] in counts for at in every],
        "twin": [_ratio(numbers[at], numbers[twins[at]]) if at in totals else 0 for at in every],
        "before twin": [np.sign(twins.get(at, at) - at) for at in every],
        "nearer the title than twin": [np.sign(titled[at] - titled[twins.get(at, at)]) for at in every],
        "in title": titled,
    }


def _phrase_signals(
    shortlist: Shortlist, asked: Sentence, about: sparse.csr_array
) -> dict[str, Sequence[float] | Floats]:
    stems = [stem for offer in shortlist.offers for stem in offer.sentence.stems]
    tokens = [token for offer in shortlist.offers for token in offer.sentence.tokens]
    uses, title, echoed = Counter(stems), shortlist.title.stems, set(asked.stems)
    phrases = [(shortlist.offers[at].sentence, each) for at, each in shortlist.candidates]
    repeats = Counter(each.value.casefold() for _, each in phrases)
    return {
        "whole": [each.whole for _, each in phrases],
        "words": np.log([min(len(each.about), 6) for _, each in phrases]),
        "joined": [each.end - each.first > len(each.about) for _, each in phrases],
        "opens": [not (each.first and sentence.content[each.first - 1]) for sentence, each in phrases],
        "closes": [not any(sentence.content[each.end : each.end + 1]) for sentence, each in phrases],
        "early": [1 / (1 + each.first / 4) for _, each in phrases],
        "repeated": np.log([repeats[each.value.casefold()] for _, each in phrases]),
        "frequent": about @ np.log([uses[stem] for stem in stems]),
        "in title": about @ np.array([stem in title for stem in stems], float),
        "early in title": about @ np.array([1 / (1 + title.index(stem) / 4) if stem in title else 0 for stem in stems]),
        "echo": about @ np.array([stem in echoed for stem in stems], float),
        "participle": about @ np.array([token.endswith(("ed", "ly")) for token in tokens], float),
    }


def _ratio(one: Candidate, other: Candidate) -> float:
    low, high = sorted([float(one.value), float(other.value)])
    return low / max(high, 1)
