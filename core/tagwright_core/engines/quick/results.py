"""From the model's numbers to labels, quotes and reasons."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import softmax

from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.index import Index, sections
from tagwright_core.engines.quick.model import Model, Prediction
from tagwright_core.engines.quick.targets import Group
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at

_FIELD_QUOTES = 3
_LABEL_QUOTES = 2
_LIKELY = 0.25  # labels from this score up get quotes and a reason
_QUESTION_WEIGHT = {True: 0.02, False: 0.5}  # by whether the field is closed
_TITLE_HANDICAP = 3.0  # log odds
_NOTABLE = 0.3  # log odds
_GROUNDS = {
    "base rate": "how common the label is",
    "wording": "passages that match the label's wording",
    "likeness": "likeness to checked papers with this label",
    "company": "the paper's other likely labels",
    "length": "the paper's length",
}
_REMARKS = {
    "open": "The quick engine offers only values that are in the scheme or on checked papers; it finds no new ones.",
    "records": "The quick engine offers only kinds of row that it has seen on checked papers; it reads no new ones.",
}
_NAMES_REMARK = (
    "The quick engine finds only names that are in the scheme or on checked papers, and fills in what they usually "
    "mean. Look for rows that it missed."
)


def field_results(model: Model, paper: Paper, index: Index, wanted: set[str]) -> dict[str, FieldResult]:
    prediction = model.predict(index)
    parts = sections(paper)

    @cache
    def quote(passage: int) -> Evidence:
        section, start, end = index.spans[passage].tolist()
        return evidence_at(paper, parts[section], start, end)

    # The title tells a reader nothing new and has no place to link to, so it is quoted only where it stands out.
    handicap = _TITLE_HANDICAP * (index.spans[:, :1] == 0)
    prediction = replace(
        prediction,
        relevance=prediction.relevance - handicap,
        question_relevance=prediction.question_relevance - handicap,
    )
    best_passages = np.argsort(-prediction.relevance, axis=0, kind="stable")[:_LABEL_QUOTES].T.tolist()
    results = {}
    for number, group in enumerate(model.groups):
        if group.field.name not in wanted:
            continue
        chances = prediction.chances[group.span]
        ranked = np.argsort(-chances, kind="stable").tolist()
        none_score = prediction.nones[number]
        answer = _answer(group, ranked, chances, none_score, model.threshold)
        scores = []
        for place in ranked if group.field.kind != "records" else ():
            target, name, score = group.span.start + place, group.targets[place].label.name, float(chances[place])
            if score >= _LIKELY or place in answer or place == ranked[0]:
                evidence = tuple(map(quote, best_passages[target]))
                scores.append(LabelScore(name, score, evidence, _reason(model, prediction, target)))
            else:
                scores.append(LabelScore(name, score))
        chosen = [group.targets[place] for place in answer]
        results[group.field.name] = FieldResult(
            scores=tuple(scores),
            answer=tuple(target.label.name for target in chosen if target.row is None),
            none_score=none_score,
            rows=tuple(dict(target.row) for target in chosen if target.row is not None),
            evidence=tuple(map(quote, _field_passages(prediction, group, number, answer))),
            remark=_REMARKS.get(group.field.kind, ""),
        )
        if finder := model.named_rows.get(group.field.name):
            found = finder.find(paper, index, (group.targets[ranked[0]].row or {}) if ranked else {})
            results[group.field.name] = _with_named_rows(results[group.field.name], found)
    return results


def _with_named_rows(result: FieldResult, found: list[tuple[Row, Evidence]]) -> FieldResult:
    """Where no known name is found, the rows without a name stand."""
    rows = tuple(row for row, _ in found) or result.rows
    evidence = tuple(dict.fromkeys([*(each for _, each in found), *result.evidence]))
    return replace(result, rows=rows, evidence=evidence, remark=_NAMES_REMARK)


def _answer(group: Group, ranked: list[int], chances: Floats, none_score: float, threshold: float) -> list[int]:
    if not ranked:
        return []
    if group.field.kind == "single":
        return ranked[:1] if chances[ranked[0]] >= none_score else []
    required = group.field.closed and not group.field.none_applies
    return [place for place in ranked if chances[place] >= threshold] or (ranked[:1] if required else [])


def _field_passages(prediction: Prediction, group: Group, number: int, answer: list[int]) -> list[int]:
    """The passages likeliest to be evidence for some label of the field, or else to answer its question."""
    weights = prediction.chances[group.span] ** 2
    weights[answer] *= 2
    shares = softmax(prediction.relevance[:, group.span], axis=0) @ weights
    shares += _QUESTION_WEIGHT[group.field.closed] * softmax(prediction.question_relevance[:, number])
    best: list[int] = np.argsort(-shares, kind="stable")[:_FIELD_QUOTES].tolist()
    return best


def _reason(model: Model, prediction: Prediction, target: int) -> str:
    if not (verdicts := int(model.verdicts[target])):
        return "Rests on how closely the text matches the label's wording; nobody has judged this label yet."
    pulls = {ground: float(each[target]) for ground, each in prediction.grounds.items()}
    strong = [ground for ground in sorted(pulls, key=lambda ground: -pulls[ground]) if pulls[ground] >= _NOTABLE]
    record = f"on {model.yeses[target]} of the {verdicts} paper{'s' * (verdicts != 1)} checked for it"
    if not strong:
        return f"Nothing in the text stands out; the score rests on how common the label is ({record})."
    return f"Rests mostly on {' and '.join(_GROUNDS[ground] for ground in strong[:2])} (it is {record})."
