"""Small helpers for sentences, and words that imports and exports share."""

TO_CHECK = "to check"  # the column in which a results sheet lists the fields that are not settled


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def percent(score: float) -> str:
    """The score as a percentage of at most 99, since no model is certain."""
    return f"{min(round(100 * score), 99)}%"
