"""Small helpers for sentences, and words that imports and exports share."""

from collections.abc import Sequence

TO_CHECK = "to check"  # the column in which a results sheet lists the fields that are not settled


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def percent(score: float) -> str:
    """The score as a percentage of at most 99, since no model is certain."""
    return f"{min(round(100 * score), 99)}%"
