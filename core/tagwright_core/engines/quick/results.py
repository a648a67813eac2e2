"""From the model's numbers to labels, quotes and reasons."""

from dataclasses import replace
from functools import cache

import numpy as np

from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.engines.quick.answers import best_answer
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.features import Category
from tagwright_core.engines.quick.index import Index, sections
from tagwright_core.engines.quick.marks import Marks
from tagwright_core.engines.quick.model import Model, Prediction
from tagwright_core.engines.quick.targets import Group
from tagwright_core.paper import Evidence, Paper
from tagwright_core.quotes import evidence_at

_FIELD_QUOTES = 3
_LABEL_QUOTES = 2
_LIKELY = 0.25  # labels from this score up get quotes and a reason
_NOTABLE = 0.3  # log odds
_CATEGORIES: dict[Category, str] = {
    "base rate": "how common the label is",
    "wording": "passages that match the label's wording",
    "similarity": "likeness to checked papers with this label",
    "other labels": "the paper's other likely labels",
    "length": "the paper's length",
}
_VALUES_REMARK = (
    "The quick engine offers only values that are in the scheme or on checked papers; it finds no new ones."
)
_ROWS_REMARK = "The quick engine offers only kinds of row that it has seen on checked papers; it reads no new ones."
_NO_ROWS_REMARK = "The quick engine only points to passages for these rows. Type them in, or use a language model."
_NAMES_REMARK = (
    "The quick engine finds only names that are in the scheme or on checked papers, and fills in what they usually "
    "mean. Look for rows that it missed."
)


def field_results(model: Model, marks: Marks, paper: Paper, index: Index, wanted: set[str]) -> dict[str, FieldResult]:
    prediction = model.predict(index)
    rankings = marks.rankings(index, prediction)
    parts = sections(paper)

    @cache
    def quote(passage: int) -> Evidence:
        section, start, end = index.spans[passage].tolist()
        return evidence_at(paper, parts[section], start, end)

    results = {}
    for number, group in enumerate(model.groups):
        if group.field.name not in wanted:
            continue
        field = prediction.fields[number]
        ranked, answer = field.ranked, best_answer(group, field, model.threshold)
        scores, own_scores = [], field.scores.tolist()
        for place in ranked if group.field.type.has_tags else ():
            target, name, score = group.span.start + place, group.targets[place].label.name, own_scores[place]
            if score >= _LIKELY or place in answer or place == ranked[0]:
                evidence = tuple(map(quote, _highest(rankings[number].labels[:, place], _LABEL_QUOTES)))
                scores.append(LabelScore(name, score, evidence, _reason(model, prediction, target)))
            else:
                scores.append(LabelScore(name, score))
        chosen = [group.targets[place] for place in answer]
        results[group.field.name] = FieldResult(
            scores=tuple(scores),
            answer=tuple(target.label.name for target in chosen if target.row is None),
            none_score=field.none_score,
            rows=tuple(dict(target.row) for target in chosen if target.row is not None),
            evidence=tuple(map(quote, _highest(rankings[number].field, _FIELD_QUOTES))),
            remark=_remark(group, field.why_no_tag if scores else ""),
        )
        if finder := model.named_rows.get(group.field.name):
            found = finder.find(paper, index, (group.targets[ranked[0]].row or {}) if ranked else {})
            results[group.field.name] = _with_named_rows(results[group.field.name], found)
    return results


def _remark(group: Group, why_no_tag: str) -> str:
    if group.field.type.has_rows and all(column.type.extracted for column in group.field.fields):
        return _NO_ROWS_REMARK
    limit = "" if group.field.closed else _ROWS_REMARK if group.field.type.has_rows else _VALUES_REMARK
    return f"Too unsure to tag: {why_no_tag} {limit}".strip() if why_no_tag else limit


def _with_named_rows(result: FieldResult, found: list[tuple[Row, Evidence]]) -> FieldResult:
    """The result with a row for each name found. Where there is none, its rows without a name stand."""
    rows = tuple(row for row, _ in found) or result.rows
    evidence = tuple(dict.fromkeys([*(each for _, each in found), *result.evidence]))
    return replace(result, rows=rows, evidence=evidence, remark=_NAMES_REMARK)


def _highest(values: Floats, count: int) -> list[int]:
    """The places of the largest few values, largest first. For so few, this is quicker than sorting."""
    values, places = values.copy(), []
    for _ in range(min(count, len(values))):
        places.append(int(values.argmax()))
        values[places[-1]] = -np.inf
    return places


def _reason(model: Model, prediction: Prediction, target: int) -> str:
    if not (verdicts := int(model.verdicts[target])):
        return "Rests on how closely the text matches the label's wording; nobody has judged this label yet."
    pulls = {category: float(each[target]) for category, each in prediction.contributions.items()}
    strong = sorted((each for each, pull in pulls.items() if pull >= _NOTABLE), key=lambda each: -pulls[each])
    record = f"on {model.yeses[target]} of the {verdicts} paper{'s' * (verdicts != 1)} checked for it"
    if not strong:
        return f"Nothing in the text stands out; the score rests on how common the label is ({record})."
    return f"Rests mostly on {' and '.join(_CATEGORIES[each] for each in strong[:2])} (it is {record})."
