"""A row for each known name that a paper seems to use as one of its own."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from tagwright_core.engines.base import Example, Row
from tagwright_core.engines.llm.answers import labels_of
from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.engines.quick.index import Index, Indexer, sections
from tagwright_core.engines.quick.mentions import Mention, NameFinder, name_key
from tagwright_core.engines.quick.row_cells import RowCells
from tagwright_core.names import tidy
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at
from tagwright_core.scheme import Field

# The log odds of a name before any paper is checked. Verdicts move each weight by about one.
_DEFAULT_WEIGHTS = {
    "constant": -3.0,
    "passages": 1.0,
    "relevance": 0.7,
    "beside other names": 0.8,
    "explained": 0.5,
    "past uptake": 1.0,
}
_LIKELY = 0.35  # removing a row is less work than typing one
_USUAL_UPTAKE = 0.3  # the share of the papers using a known name that have a row for it
_MOST_EXAMPLES = 200  # that are searched for names at each refit
_MOST_ROWS = 20
_EXPLAINS = re.compile(
    r"""["”’]?(?:\s?\([^()]{1,40}\))?(?:\s?:\s+(?:[^\W\d_]|["“])|,?\s(?:(?:which|that)\s)?"""
    r"(?:measures|refers to|means|assesses|evaluates|computes|is (?:defined|measured|computed|the)|i\.e\.))"
)


@dataclass(frozen=True)
class _Candidate:
    key: str
    mentions: list[Mention]  # the most relevant first
    explained: Mention | None
    signals: list[float]  # for all the weights but the last


class NamedRows:
    """For a records field with a column that holds names."""

    def __init__(
        self,
        field: Field,
        names: Field,
        examples: Sequence[Example],
        encoder: Encoder,
        indexer: Indexer,
        appendices: bool,
    ) -> None:
        self._field, self._names = field, names
        checked = [
            (each.paper, [(name_key(name), row) for row in judgement.rows for name in labels_of(row.get(names.name))])
            for each in examples
            if (judgement := each.fields.get(field.name)) and judgement.settled
        ]
        self._cells = RowCells(field, names.labels, (rows for _, rows in checked))
        listed = {name_key(name) for label in names.labels for name in (label.name, *label.formerly)}
        uses = Counter(key for _, rows in checked for key in {key for key, _ in rows} if len(key) > 1)
        self._finder = NameFinder(listed | uses.keys())
        questions = [each.question or each.name for each in (field, *field.fields) if each is field or each.closed]
        self._query = unit(unit(encoder.embed(questions).mean(axis=0)) + encoder.embed(questions[:1])[0])
        seen = [
            (candidate, any(key == candidate.key for key, _ in rows), self._has_variant(candidate, rows))
            for paper, rows in checked[-_MOST_EXAMPLES:]
            if (index := indexer.index(paper, appendices))
            for candidate in self._candidates(_texts(paper, index), index)
        ]
        self._used = Counter(each.key for each, _, _ in seen)
        self._taken = Counter(each.key for each, exact, variant in seen if exact or variant)
        # A name learnt from one paper would not have been looked for, had that paper been unseen.
        fair = [
            (each, exact or variant) for each, exact, variant in seen if each.key in listed or uses[each.key] > exact
        ]
        features = [[*each.signals, self._uptake(each.key, taken, 1)] for each, taken in fair]
        self._weights = _fit(np.array(features), np.array([taken for _, taken in fair]))

    def find(self, paper: Paper, index: Index, likeliest: Row) -> list[tuple[Row, Evidence]]:
        """The likeliest rows first, each with its passage. `likeliest` is the paper's likeliest kind of row."""
        texts, parts = _texts(paper, index), sections(paper)
        scored = [
            (float(expit(self._weights @ [*each.signals, self._uptake(each.key)])), each)
            for each in self._candidates(texts, index)
        ]
        found = []
        for probability, candidate in sorted(scored, key=lambda pair: -pair[0]):
            for name, mention in _spellings(candidate, texts).items() if probability >= _LIKELY else ():
                section, start, end = index.spans[(candidate.explained or mention).passage].tolist()
                evidence = evidence_at(paper, parts[section], start, end)
                row = self._cells.row(candidate.key, likeliest) | {self._names.name: name}
                if location := self._field.holding("location"):
                    row[location.name] = evidence.section or None
                if candidate.explained and (definition := self._field.holding("definition")):
                    row[definition.name] = tidy(evidence.quote)
                found.append((row, evidence))
        return found[:_MOST_ROWS]

    def _candidates(self, texts: Sequence[str], index: Index) -> list[_Candidate]:
        relevance = index.vectors @ self._query + 0.5 * (index.headings @ self._query)[index.spans[:, 0]]
        relevance = (relevance - relevance.mean()) / (relevance.std() + 1e-6)
        found = self._finder.find(texts)
        crowd = Counter(passage for mentions in found.values() for passage in {each.passage for each in mentions})
        candidates = []
        for key, mentions in found.items():
            mentions.sort(key=lambda each: -relevance[each.passage])
            passages = {each.passage for each in mentions}
            explained = next((each for each in mentions if _EXPLAINS.match(texts[each.passage], each.end)), None)
            beside_others = any(crowd[passage] > 1 for passage in passages)
            signals = [1, np.log(len(passages)), relevance[mentions[0].passage], beside_others, explained is not None]
            candidates.append(_Candidate(key, mentions, explained, list(map(float, signals))))
        return candidates

    @staticmethod
    def _has_variant(candidate: _Candidate, rows: Sequence[tuple[str, Row]]) -> bool:
        varied = any(each.is_variant for each in candidate.mentions)
        return varied and any(key.startswith(candidate.key) for key, _ in rows)

    def _uptake(self, key: str, own_taken: int = 0, own_used: int = 0) -> float:
        """How much more often than usual this name is a row of the other checked papers that use it, in log odds."""
        share = (self._taken[key] - own_taken + 2 * _USUAL_UPTAKE) / (self._used[key] - own_used + 2)
        return float(np.log(share / (1 - share) * (1 - _USUAL_UPTAKE) / _USUAL_UPTAKE))


def _texts(paper: Paper, index: Index) -> list[str]:
    parts = sections(paper)
    return [parts[section].text[start:end] for section, start, end in index.spans.tolist()]


def _spellings(candidate: _Candidate, texts: Sequence[str]) -> dict[str, Mention]:
    """Each variant that the paper uses; the bare name if there is none."""
    found: dict[str, tuple[str, Mention]] = {}
    for mention in [each for each in candidate.mentions if each.is_variant] or candidate.mentions:
        name = tidy(texts[mention.passage][mention.start : mention.end])
        found.setdefault(name_key(name), (name, mention))
    return dict(found.values())


def _fit(features: Floats, truth: Floats) -> Floats:
    """A logistic regression that is drawn towards the default weights."""
    default = np.array(list(_DEFAULT_WEIGHTS.values()))
    if not len(truth):
        return default

    def loss(weights: Floats) -> tuple[float, Floats]:
        logits, moved = features @ weights, weights - default
        value = np.logaddexp(0, logits).sum() - logits @ truth + moved @ moved / 2
        return float(value), features.T @ (expit(logits) - truth) + moved

    fitted: Floats = minimize(loss, default, jac=True, method="L-BFGS-B").x
    return fitted
