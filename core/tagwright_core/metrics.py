"""How well answers agree with what people decided."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import numpy.typing as npt

from tagwright_core.engines.base import Coding, Failure, Judgement, Row
from tagwright_core.engines.llm.answers import Answer, Value, answer_for, labels_of
from tagwright_core.names import SAME_TEXT, fold, word_overlap
from tagwright_core.scheme import Field
from tagwright_core.synonyms import spelling_key
from tagwright_core.trees import at_level

Metric = Literal["accuracy", "exact_match", "jaccard", "micro_f1"]
METRICS: tuple[Metric, ...] = ("accuracy", "exact_match", "jaccard", "micro_f1")
Floats = npt.NDArray[np.float64]
View = Callable[[Value], Counter[Hashable]]
"""What one part of a field's value comes to."""


@dataclass(frozen=True)
class Outcome:
    """One answer to one field of one paper."""

    hits: int
    extra: int
    missed: int
    rightly_left_out: int = 0
    answered: bool = True

    @property
    def exact(self) -> bool:
        return self.answered and not (self.extra or self.missed)

    @property
    def jaccard(self) -> float:
        return self.hits / (self.hits + self.extra + self.missed) if self.hits else float(self.exact)

    @property
    def accuracy(self) -> float:
        """The share of yes-or-no decisions that are right. A single field is one decision."""
        right = self.hits + self.rightly_left_out
        return right / (right + self.extra + self.missed) if right else float(self.exact)


def compare(field: Field, judgement: Judgement, given: Value, *, answered: bool = True) -> Outcome:
    """Counts only the labels judged. No answer is never right, not even where none applies."""
    if field.type.has_rows:
        rows = [row for row in given if isinstance(row, dict)] if isinstance(given, list) else []
        gold, found = _rows(field, judgement.rows), _rows(field, rows)
    else:
        gold, found = Counter(set(map(fold, judgement.yes))), Counter(set(map(fold, labels_of(given))))
        if field.type.extracted and field.type.is_free_text(field):
            found = Counter(_as_judged(str(text), judgement) for text in found)
    refused: set[str] = set()
    if not judgement.settled:
        refused = set(map(fold, judgement.no))
        found = Counter(label for label in found if label in gold or label in refused)
    elif field.closed and not field.type.one_value:
        refused = {fold(label.name) for label in field.labels}.difference(gold)
    left_out = len(refused.difference(found)) if answered else 0
    return Outcome((gold & found).total(), (found - gold).total(), (gold - found).total(), left_out, answered)


def _as_judged(text: str, judgement: Judgement) -> str:
    """The judged phrase that this one amounts to, or else itself. Two people seldom cut a phrase at the same words."""
    for judged in map(fold, (*sorted(judgement.yes), *sorted(judgement.no))):
        if text not in map(fold, judgement.no) and word_overlap(text, judged) >= SAME_TEXT:
            return judged
    return text


def compare_answer(field: Field, judgement: Judgement, answer: Answer) -> Outcome:
    return compare(field, judgement, answer.get(field.name), answered=field.name in answer)


def parts_of(field: Field) -> dict[str, View]:
    """What is scored beside the whole value: the levels of a tree, and the columns of a row."""
    if not field.type.has_rows:
        return {name: partial(_labels_at, field, level) for name, level in _levels(field).items()}
    closed = [column for column in field.fields if column.closed]
    names = field.holding("name")
    parts: dict[str, View] = {names.name: partial(_names, names)} if names else {}
    for column in closed:
        if len(closed) > 1:
            parts[column.name] = partial(_cells, [column], None)
        if not field.level_columns:
            parts |= {f"{column.name}, {name}": partial(_cells, [column], at) for name, at in _levels(column).items()}
    parts |= {column.name: partial(_filled_cells, column) for column in field.fields if column.type.numeric}
    if len(field.level_columns) > 1:
        parts["all levels"] = partial(_cells, field.level_columns, None)
    return parts


def compare_part(field: Field, view: View, judgement: Judgement, answer: Answer) -> Outcome:
    """For a settled field."""
    gold, found = view(answer_for({field.name: judgement}, [field])[field.name]), view(answer.get(field.name))
    return Outcome((gold & found).total(), (found - gold).total(), (gold - found).total(), 0, field.name in answer)


def _levels(field: Field) -> dict[str, int]:
    """The deepest level is the label itself."""
    return {f"level {level}": level for level in range(1, max(map(len, field.paths.values()), default=0))}


def _labels_at(field: Field, level: int | None, value: Value) -> Counter[Hashable]:
    return Counter({fold(at_level(field, name, level) if level else name) for name in labels_of(value)})


def _cells(columns: Sequence[Field], level: int | None, value: Value) -> Counter[Hashable]:
    rows = (row for row in value or () if isinstance(row, dict))
    return Counter(tuple(frozenset(_labels_at(each, level, row.get(each.name))) for each in columns) for row in rows)


def _filled_cells(column: Field, value: Value) -> Counter[Hashable]:
    rows = (row for row in value or () if isinstance(row, dict))
    return Counter(text for row in rows for text in labels_of(row.get(column.name)))


def _names(column: Field, value: Value) -> Counter[Hashable]:
    rows = (row for row in value or () if isinstance(row, dict))
    return Counter(spelling_key(name) for row in rows for name in labels_of(row.get(column.name)))


def _rows(field: Field, rows: Iterable[Row]) -> Counter[Hashable]:
    """Free text is worded differently every time, so it counts only in rows that have nothing else."""
    fixed = [column for column in field.fields if not column.type.is_free_text(column)]
    return _cells(fixed or field.fields, None, list(rows))


def answers_of(results: Iterable[Coding | Failure]) -> dict[str, Answer]:
    """An engine's best answers by paper, however unsure. An empty answer counts only if it means "none applies"."""
    return {
        coding.paper_id: {
            name: list(result.rows) if result.rows else list(result.answer)
            for name, result in coding.fields.items()
            if result.rows or result.answer or result.none_score
        }
        for coding in results
        if isinstance(coding, Coding)
    }


def totals(outcomes: Iterable[Outcome]) -> Floats:
    """Sums from which `measure` gives every metric. They add up over papers, which makes resampling cheap."""
    rows = [(1, o.accuracy, o.exact, o.jaccard, o.hits, o.extra + o.missed) for o in outcomes]
    return np.asarray(np.array(rows, dtype=np.float64).reshape(-1, 6).sum(axis=0))


def measure(sums: Floats, metric: Metric) -> Floats:
    """The metric for each row of `sums`."""
    count, accuracy, exact, jaccard, hits, wrong = np.moveaxis(sums, -1, 0)
    if metric == "micro_f1":
        # With no label on either side, only "none applies" was at stake.
        f1 = 2 * hits / np.maximum(2 * hits + wrong, 1)
        return np.asarray(np.where(hits + wrong > 0, f1, exact / np.maximum(count, 1)))
    return np.asarray({"accuracy": accuracy, "exact_match": exact, "jaccard": jaccard}[metric] / np.maximum(count, 1))


def wilson_interval(hits: float, count: int) -> tuple[float, float]:
    """The 95% Wilson interval of a share. Partial credit is rounded outwards, to the whole hits on either side."""
    from scipy.stats import binomtest

    fewest, most = (
        binomtest(whole(round(hits, 9)), count).proportion_ci(method="wilson") for whole in (math.floor, math.ceil)
    )
    return float(fewest.low), float(most.high)
