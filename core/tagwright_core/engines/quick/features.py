"""The features that decide a label's score, with their default weights."""

from typing import Literal, NamedTuple

Category = Literal["base rate", "wording", "length", "similarity", "other labels"]


class Feature(NamedTuple):
    category: Category  # by which a score is explained
    # The default weight moves from the first to the second as a label gets verdicts.
    zero_shot: float
    trained: float
    # How far verdicts may move the weight from its default, as standard deviations.
    by_scheme: float
    by_field: float
    by_label: float


# benchmarks/fit_defaults.py fits the trained weights.
FEATURES = {
    "constant": Feature("base rate", -3, -3, 1.3, 0.7, 1.2),
    "mean zero shot": Feature("wording", 1, 0.65, 0.3, 0.3, 0),
    "zero shot": Feature("wording", 1, 0.65, 0.3, 0.25, 0.1),
    "quote": Feature("wording", 0, 1.5, 1.4, 1, 0.8),
    "quote words": Feature("wording", 0, 0, 0.7, 0.5, 0.4),
    "opening": Feature("wording", 0, 0, 1.4, 1, 0.8),
    "title words": Feature("wording", 0, 0, 0.7, 0.5, 0.4),
    "length": Feature("length", 0, 0, 0.7, 1, 2),
    "similar opening": Feature("similarity", 0, 1, 1.5, 1, 0.4),
    "similar whole": Feature("similarity", 0, 2, 2, 1.5, 0.6),
    "similar field terms": Feature("similarity", 0, 2, 2, 1.5, 0.6),
    "similar vectors": Feature("similarity", 0, 2.5, 1.5, 1, 0.4),
    "similar terms": Feature("similarity", 0, 4, 1.5, 1, 0.6),
    "key terms": Feature("similarity", 0, 1.5, 1.2, 0.7, 0.4),
    "key field terms": Feature("similarity", 0, 1, 1, 0.7, 0.3),
    "competition": Feature("other labels", 0, 0, 0.5, 0.5, 0.15),
    "co-occurrence": Feature("other labels", 0, 1, 1, 1, 0.3),
}
