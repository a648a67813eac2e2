"""From a prediction to a field's best answer, and to how likely each passage is to be its evidence."""

import numpy as np

from tagwright_core.engines.quick.encoder import Floats, softmax
from tagwright_core.engines.quick.model import FieldPrediction, Prediction
from tagwright_core.engines.quick.targets import Group

_QUESTION_WEIGHT = {True: 0.02, False: 0.5}  # by whether the field is closed


def best_answer(group: Group, field: FieldPrediction, threshold: float) -> list[int]:
    """The places of the labels in the best answer, which abstaining does not change."""
    if not (ranked := field.ranked):
        return []
    if group.field.type.one_value:
        return ranked[:1] if field.probabilities[ranked[0]] >= field.none_probability else []
    required = group.field.closed and not group.field.none_applies
    return ranked[: max(int(np.count_nonzero(field.probabilities >= threshold)), required)]


def field_relevance(prediction: Prediction, group: Group, number: int, answer: list[int]) -> Floats:
    """Each passage's log odds of being evidence for some label of the field, or else of answering its question."""
    weights = prediction.fields[number].probabilities ** 2
    weights[answer] *= 2
    shares = weights @ softmax(np.ascontiguousarray(prediction.relevance[:, group.span].T))
    shares += _QUESTION_WEIGHT[group.field.closed] * softmax(prediction.question_relevance[:, number])
    relevance: Floats = np.log(shares)
    return relevance
