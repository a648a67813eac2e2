"""What is said of an audit on the page, in the terminal and in the methods text."""

import math

from tagwright.domain.audits import Void
from tagwright.wording import counted
from tagwright_core.audit import Bound, Plan

CAUSES: dict[Void, str] = {
    "model": "the model has been changed",
    "definition": "the definition of an audited field has been changed",
    "answers": "answers in its sample have been changed",
}


def share(value: float) -> str:
    return f"{100 * value:g}%"


def at_least(value: float) -> str:
    """Rounded down, so that it is still a lower bound."""
    return share(math.floor(1000 * value + 1e-6) / 1000)


def sample(bound: Bound) -> str:
    unanswered = f"; {bound.unanswered} more went unanswered and counted as wrong" * bool(bound.unanswered)
    return (
        f"Of the {counted(bound.suggestions, 'suggestion')} with a score of {at_least(bound.threshold)} or more, "
        f"{bound.sample} were drawn at random, and a person found {bound.wrong or 'none'} of them wrong{unanswered}."
    )


def promise(plan: Plan, bound: Bound, which: str) -> str:
    return (
        f"With {share(plan.confidence)} confidence, at least {at_least(bound.precision)} of the {bound.left} {which} "
        f"are right (the target was {share(plan.precision)})."
    )
