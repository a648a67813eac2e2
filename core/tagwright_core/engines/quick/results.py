"""From the model's numbers to labels, quotes and reasons."""

from functools import cache

import numpy as np

from tagwright_core.engines.base import FieldResult, LabelScore
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.index import Index, sections
from tagwright_core.engines.quick.model import Model, Prediction
from tagwright_core.engines.quick.targets import Group
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at

_FIELD_QUOTES = 3
_LABEL_QUOTES = 2
_LIKELY = 0.25  # labels from this score up get quotes and a reason
_REMARKS = {
    "open": "The quick engine offers only values that are in the scheme or on checked papers; it finds no new ones.",
    "records": "The quick engine offers only kinds of row that it has seen on checked papers; it reads no new ones.",
}


def field_results(model: Model, paper: Paper, index: Index, wanted: set[str]) -> dict[str, FieldResult]:
    prediction = model.predict(index)
    parts = sections(paper)

    @cache
    def quote(passage: int) -> Evidence:
        section, start, end = index.spans[passage].tolist()
        return evidence_at(paper, parts[section], start, end)

    best_passages = np.argsort(-prediction.relevance, axis=0, kind="stable")[:_LABEL_QUOTES].T.tolist()
    results = {}
    for number, group in enumerate(model.groups):
        if group.field.name not in wanted:
            continue
        chances = prediction.chances[group.span]
        ranked = np.argsort(-chances, kind="stable").tolist()
        none_score = _none_score(group, chances)
        answer = _answer(group, ranked, chances, none_score, model.threshold)
        scores = []
        for place in ranked if group.field.kind != "records" else ():
            target, name, score = group.span.start + place, group.targets[place].label.name, float(chances[place])
            if score >= _LIKELY or place in answer or place == ranked[0]:
                evidence = tuple(map(quote, best_passages[target]))
                scores.append(LabelScore(name, score, evidence, _reason(model.truth[:, target])))
            else:
                scores.append(LabelScore(name, score))
        chosen = [group.targets[place] for place in answer]
        results[group.field.name] = FieldResult(
            scores=tuple(scores),
            answer=tuple(target.label.name for target in chosen if target.row is None),
            none_score=none_score,
            rows=tuple(dict(target.row) for target in chosen if target.row is not None),
            evidence=tuple(map(quote, _field_passages(prediction, number))),
            remark=_REMARKS.get(group.field.kind, ""),
        )
    return results


def _none_score(group: Group, chances: Floats) -> float:
    if not group.field.none_applies:
        return 0.0
    if group.field.kind == "single":
        return max(0.0, 1 - float(chances.sum()))
    return float(np.prod(1 - chances)) if group.field.closed else 0.0


def _answer(group: Group, ranked: list[int], chances: Floats, none_score: float, threshold: float) -> list[int]:
    if not ranked:
        return []
    if group.field.kind == "single":
        return ranked[:1] if chances[ranked[0]] >= none_score else []
    required = group.field.closed and not group.field.none_applies
    return [place for place in ranked if chances[place] >= threshold] or (ranked[:1] if required else [])


def _field_passages(prediction: Prediction, number: int) -> list[int]:
    best: list[int] = np.argsort(-prediction.field_relevance[:, number], kind="stable")[:_FIELD_QUOTES].tolist()
    return best


def _reason(verdicts: Floats) -> str:
    yes, no = int((verdicts == 1).sum()), int((verdicts == 0).sum())
    if not yes + no:
        return "Rests only on how closely the text matches the label's wording; nobody has judged this label yet."
    return f"Rests on the label's wording and on checked papers ({yes} with this label, {no} without)."
