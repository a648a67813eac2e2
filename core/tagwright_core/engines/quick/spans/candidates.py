"""What a sentence offers as a value, whatever the question: its numbers, its phrases and itself."""

import calendar
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from zlib import crc32

import numpy as np
from scipy import sparse

from tagwright_core.engines.quick.spans.sentences import Sentence
from tagwright_core.names import tidy
from tagwright_core.numerals import Numeral, find_numbers

CUES = 1 << 20  # columns that cues are hashed into
_ANY_PHRASE, _BOUNDED_PHRASE = 4, 14  # tokens; a longer phrase must run from one function word or mark to another
_NAMING = 14  # tokens beside a number that may say what it belongs to
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATES = {"in", "the", "a", "since", "and", "to", "until", *(month.casefold() for month in calendar.month_name)}
_UNIT = re.compile(
    r"(?:second|minute|min|hour|hr|day|week|wk|month|year|yr|time|fold|point|degree)s?|[kmcµμn]?[glm]|[hdy%°/x×]|mo|k?hz"
)


@dataclass(frozen=True, slots=True)
class Candidate:
    value: str
    first: int  # token
    end: int  # the token after its last
    about: Sequence[int]  # the tokens that say what it is: a phrase's own, or those that a number counts
    naming: Sequence[int]  # and those that say whose it is
    whole: bool = False  # the sentence itself
    percent: bool = False
    count: bool = False  # a whole number that is no year, measure, bound or part of a name
    size: bool = False  # written as "n = 24"


@dataclass(frozen=True)
class Offer:
    """Row i of each matrix is candidate i."""

    sentence: Sentence
    candidates: list[Candidate]
    cues: sparse.csr_array  # the words in and around it
    about: sparse.csr_array  # by tokens; a row sums to one


def numbers_of(sentence: Sentence) -> Offer:
    starts = [start for start, _ in sentence.spans]
    places = [
        (each, bisect_right(starts, each.start) - 1, bisect_right(starts, each.end - 1))
        for each in find_numbers(sentence.text)
    ]
    counts = [first for each, first, end in places if _is_count(sentence, each, first, end)]
    candidates = [
        Candidate(
            each.value,
            first,
            end,
            about=sentence.content_in(end, _next_mark(sentence, end))[:3] or sentence.content_in(first - 3, first),
            naming=_naming(sentence, first, end, counts),
            percent=each.percent,
            count=first in counts,
            size=sentence.token(first - 1) == "=" and sentence.token(first - 2) == "n",
        )
        for each, first, end in places
    ]
    return _offer(sentence, candidates, [_number_cues(sentence, each) for each in candidates])


def phrases_of(sentence: Sentence) -> Offer:
    candidates = []
    for first, end in _phrases(sentence):
        words = sentence.content_in(first, end)
        text = sentence.text[sentence.spans[first][0] : sentence.spans[end - 1][1]]
        candidates.append(Candidate(tidy(text), first, end, words, words))
    cues = [_phrase_cues(sentence, each) for each in candidates]
    if words := sentence.content_in(0, len(sentence.tokens)):
        candidates.append(Candidate(tidy(sentence.text), 0, len(sentence.tokens), words, words, whole=True))
        cues.append({f"whole {stem}": 0.5 for stem in sentence.stems})
    return _offer(sentence, candidates, cues)


def _phrases(sentence: Sentence) -> Iterator[tuple[int, int]]:
    content = [False, *sentence.content, False]  # shifted by one
    for first in sentence.content_in(0, len(sentence.tokens)):
        for last in range(first, min(first + _BOUNDED_PHRASE, len(sentence.tokens))):
            if sentence.tokens[last] in "()[];:.,?!|=":
                break
            if content[last + 1] and (last - first < _ANY_PHRASE or not (content[first] or content[last + 2])):
                yield first, last + 1


def _is_count(sentence: Sentence, numeral: Numeral, first: int, end: int) -> bool:
    written = sentence.text[numeral.start : numeral.end]
    return (
        numeral.value.isdigit()
        and not numeral.percent
        and (sentence.spans[first][0], sentence.spans[end - 1][1]) == (numeral.start, numeral.end)
        and "." not in written
        and not (
            _YEAR.fullmatch(written) and (sentence.token(first - 1) in _DATES or not sentence.content_in(end, end + 1))
        )
        and not _UNIT.fullmatch(sentence.token(end))
        and not {sentence.token(first - 1), sentence.token(end)} & set("-–<>≤≥±[")
        and not (sentence.token(end) == "to" and sentence.stem(end + 1) == "0")
    )


def _next_mark(sentence: Sentence, start: int) -> int:
    return next((at for at in range(start, start + 5) if not sentence.token(at)[:1].isalpha()), start + 5)


def _naming(sentence: Sentence, first: int, end: int, counts: list[int]) -> list[int]:
    """The words before a number as in "by post (n = 24)", or else those after it, as far as the next count."""
    closes = ")" in (sentence.token(end), sentence.token(end + 1))
    if sentence.token(first - 1) in ("=", ":", "|") or (closes and sentence.token(first - 1) in "(;"):
        return sentence.content_in(max([first - _NAMING, *(at + 2 for at in counts if at < first)]), first)
    return sentence.content_in(end, min([end + _NAMING, *(at for at in counts if at >= end)]))


def _number_cues(sentence: Sentence, number: Candidate) -> dict[str, float]:
    return {
        **_context_cues(sentence, number),
        **{f"named {sentence.stems[at]}": 0.7 for at in number.naming},
        **{f"counts {sentence.stems[at]}": 1.0 for at in number.about},
        **{f"sentence {stem}": 0.3 for stem in sentence.stems},
        f"digits {len(number.value.partition('.')[0])}": 1.5,
        f"decimals {'.' in number.value}": 1.5,
    }


def _phrase_cues(sentence: Sentence, phrase: Candidate) -> dict[str, float]:
    stems = sentence.stems[phrase.first : phrase.end]
    start = sentence.spans[phrase.first][0]
    return {
        **_context_cues(sentence, phrase),
        **{f"holds {stem}": 1.0 for stem in stems},
        f"begins {stems[0]}": 1.0,
        f"ends {stems[-1]}": 1.0,
        f"ending {sentence.tokens[phrase.end - 1][-3:]}": 0.7,
        f"length {min(len(stems), 7)}": 1.0,
        f"capital {phrase.value[0].isupper()} {phrase.value.isupper()} {start == 0}": 1.0,
    }


def _context_cues(sentence: Sentence, candidate: Candidate) -> dict[str, float]:
    before = [sentence.stem(candidate.first - step) for step in range(1, 7)]
    after = [sentence.stem(candidate.end + step) for step in range(6)]
    return {
        **{f"before {stem}": 0.5 for stem in before},
        **{f"after {stem}": 0.5 for stem in after},
        f"last {before[0]}": 1.0,
        f"last {before[1]} {before[0]}": 1.0,
        f"next {after[0]}": 1.0,
        f"next {after[0]} {after[1]}": 1.0,
    }


def _offer(sentence: Sentence, candidates: list[Candidate], cues: list[dict[str, float]]) -> Offer:
    hashed = [{crc32(name.encode(errors="replace")) % CUES: size for name, size in each.items()} for each in cues]
    about = [{at: 1 / len(each.about) for at in each.about} for each in candidates]
    return Offer(sentence, candidates, _matrix(hashed, CUES), _matrix(about, len(sentence.tokens)))


def _matrix(rows: list[dict[int, float]], width: int) -> sparse.csr_array:
    values = np.array([value for row in rows for value in row.values()], np.float32)
    columns = np.array([column for row in rows for column in row], np.int32)
    starts = np.array([0, *accumulate(map(len, rows))], np.int32)
    return sparse.csr_array((values, columns, starts), shape=(len(rows), width))
