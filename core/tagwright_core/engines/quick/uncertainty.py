"""How unsure a coding is."""

from tagwright_core.engines.base import Coding


def doubt(coding: Coding) -> float:
    """The number of labels that a person can expect to add or remove, by the coding's own scores."""
    return sum(min(each.score, 1 - each.score) for result in coding.fields.values() for each in result.scores)
