"""Which passages bear on a field, by their words: for cutting a paper, for evidence and for examples."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

from tagwright_core.engines.base import Example
from tagwright_core.engines.llm.prompt import Answer, answer_for, labels_of
from tagwright_core.names import fold
from tagwright_core.paper import Evidence, Paper, Section
from tagwright_core.passages import Passage, excerpt, section_passages
from tagwright_core.quotes import evidence_at
from tagwright_core.scheme import Field, Scheme

GAP = " […] "

_TERM = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]{2,}")  # Chinese and Japanese have no spaces
_STEM = 6  # letters; enough to join "randomised" and "randomization"
_OPENING = 5  # passages that are kept first, since they say what the paper is about
_EXCERPT = 600  # characters of an example


class _Bm25:
    def __init__(self, texts: Sequence[str]) -> None:
        import bm25s

        logging.getLogger("bm25s").setLevel(logging.WARNING)  # it sets itself to DEBUG
        terms = list(map(_terms, texts))
        self._index = bm25s.BM25(k1=1.2, b=0.75, method="lucene", dtype="float64") if any(terms) else None
        if self._index:
            self._index.index(terms, show_progress=False)

    def best(self, query: str) -> list[int]:
        """The texts that share a word with the query, best first."""
        if not (self._index and (terms := list(dict.fromkeys(_terms(query))))):
            return []
        scores = self._index.get_scores(terms)
        return [int(at) for at in (-scores).argsort(kind="stable") if scores[at] > 0]


def _terms(text: str) -> list[str]:
    return [word[:_STEM] for word in _TERM.findall(text.casefold())]


def _queries(field: Field, labels: Sequence[str] = ()) -> list[str]:
    """One for each of the labels, if any are given; otherwise one for the question and one for every label."""
    described = {label.name: " ".join([label.name, label.definition, *label.examples]) for label in field.labels}
    if labels:
        return [f"{field.name} {described.get(label, label)}" for label in labels]
    columns = [query for column in field.fields for query in _queries(column)]
    return [f"{field.name} {field.question}", *described.values(), *columns]


def _in_turn(rankings: Sequence[Sequence[int]]) -> list[int]:
    """Each ranking's best, then each one's second best, so that no field or label is crowded out."""
    return list(dict.fromkeys(index for tier in zip_longest(*rankings) for index in tier if index is not None))


class PassageIndex:
    def __init__(self, paper: Paper, scheme: Scheme) -> None:
        self.paper = paper
        self.passages: list[Passage] = [
            each for part in paper.parts(scheme.appendices) for each in section_passages(part)
        ]
        self._index = _Bm25([f"{each.section.heading} {each.text}" for each in self.passages])

    def ranking(self, field: Field, labels: Sequence[str] = ()) -> list[int]:
        return _in_turn([self._index.best(query) for query in _queries(field, labels)])

    def best(self, field: Field, labels: Sequence[str] = (), limit: int = 3) -> tuple[Evidence, ...]:
        """The best passages for the labels, or for the whole field; the opening if no word matches."""
        order = dict.fromkeys([*self.ranking(field, labels), *range(len(self.passages))])
        found = [self.passages[index] for index in list(order)[:limit]]
        return tuple(evidence_at(self.paper, each.section, each.start, each.end) for each in found)


def shorten(
    paper: Paper, scheme: Scheme, fields: Sequence[Field], budget: int, count: Callable[[Paper], int]
) -> tuple[Paper, str]:
    """Keeps the most relevant passages, in reading order, until `count(paper)` is within the budget.

    Gives the paper and a sentence that says how it was cut, which is empty if it was not.
    Raises ValueError if no passage fits. The choice does not depend on any answer, so training can share it.
    """
    if (size := count(paper)) <= budget:
        return paper, ""
    index = PassageIndex(paper, scheme)
    everything = range(len(index.passages))
    relevant = _in_turn([index.ranking(field) for field in fields])
    # The opening takes turns with the matches, so that a tight budget still holds both.
    order = _in_turn([everything[:_OPENING], relevant])
    order = list(dict.fromkeys([*order, *everything]))
    fixed = count(_keeping(index, []))
    kept = order
    while kept and fixed < budget < size:
        characters = sum(len(index.passages[at].text) for at in kept) * 0.98 * (budget - fixed) / (size - fixed)
        kept = _within(index, kept, characters)
        size = count(shorter := _keeping(index, kept))
        if kept and size <= budget:
            share = sum(len(index.passages[at].text) for at in kept) / sum(len(each.text) for each in index.passages)
            return shorter, (
                f"Too long for the model's context: read the {len(kept)} most relevant of {len(everything)} passages "
                f"({max(1, int(100 * share))}% of the text)."
            )
    raise ValueError(f"no passage fits: {fixed} of the {budget} tokens are taken before the paper begins")


def _within(index: PassageIndex, order: Sequence[int], characters: float) -> list[int]:
    kept = []
    for at in order:
        if (length := len(index.passages[at].text)) <= characters:
            kept.append(at)
            characters -= length
    return kept


def _keeping(index: PassageIndex, kept: Sequence[int]) -> Paper:
    sections = []
    for _, group in groupby(sorted(kept), key=lambda at: id(index.passages[at].section)):
        members = [index.passages[at] for at in group]
        sections.append(Section(members[0].section.heading, excerpt(members, GAP)))
    return replace(index.paper, abstract="", abstract_boxes=None, sections=tuple(sections))


class ExamplePicker:
    """Finds the checked papers nearest to a paper, and gives each as an excerpt with its settled answer."""

    def __init__(self, examples: Sequence[Example], scheme: Scheme, fields: Sequence[Field]) -> None:
        self._scheme = scheme
        self._fields = fields
        self._settled = [(each.paper, answer) for each in examples if (answer := answer_for(each.fields, fields))]
        self._index = _Bm25([_gist(paper) for paper, _ in self._settled])
        self._excerpts: dict[int, str] = {}

    def nearest(self, paper: Paper, limit: int) -> list[tuple[str, Answer]]:
        order = dict.fromkeys([*self._index.best(_gist(paper)), *range(len(self._settled))])
        others = [at for at in order if not _same_work(self._settled[at][0], paper)][:limit]
        return [(self._excerpt(at), self._settled[at][1]) for at in others]

    def _excerpt(self, at: int) -> str:
        if at not in self._excerpts:
            paper, answer = self._settled[at]
            index = PassageIndex(paper, self._scheme)
            rankings = [
                index.ranking(each, labels_of(answer[each.name])) for each in self._fields if each.name in answer
            ]
            kept = _within(index, _in_turn([*rankings, range(len(index.passages))])[:6], _EXCERPT)
            self._excerpts[at] = f"# {paper.title[:200]}\n" + GAP.join(
                index.passages[each].text for each in sorted(kept)
            )
        return self._excerpts[at]


def _gist(paper: Paper) -> str:
    return " ".join([paper.title, *(part.text[:2000] for part in paper.parts()[:1])])


def _same_work(one: Paper, other: Paper) -> bool:
    """Duplicates count: a copy under another id would hand the model its own answer."""
    same_title = bool(one.title) and fold(one.title) == fold(other.title)
    return one.id == other.id or same_title or one.text_version == other.text_version
