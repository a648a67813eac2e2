"""Keeping scores too low for a tag where the tags would not be right often enough to save time.

A field with distinct definitions gets tags until checked papers show that under 60% are right. Any other field gets
none until checked papers show that 60% are. benchmarks/confidence.py measures the outcome.
"""

from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc

from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.targets import Group, Mask

TAG_ABOVE = 0.5  # the service's default threshold
USEFUL_PRECISION = 0.6
_MOST_OVERLAP = 0.675  # cosine similarity
FEWEST_PAPERS = 6  # on which tags are tried
# How probable a useful precision must be, given the cross-validated tags.
_DISPROVED, _LIKELY, _PROVED = 0.05, 0.7, 0.99
_ENOUGH_PAPERS = 20  # among fewer, a run of right tags is often one label's luck
_CLEAR_CHOICE = 0.75
_KNOWN_LABEL = 3  # checked papers that have it
_UNTRIED = (
    "the quick engine cannot tell this field's labels by their wording alone. "
    f"It will tag once it proves right on papers that you check, which usually takes {_ENOUGH_PAPERS} or more."
)


class Trust(Enum):
    """How a field's probabilities become scores: each value is what 0, 1/3, 2/3 and 1 become."""

    FULL = (0, 1 / 3, 2 / 3, 1)
    PARTIAL = (0, 1 / 3, TAG_ABOVE, 1)
    NONE = (0, 1 / 3, 5 / 12, TAG_ABOVE)

    def scores(self, probabilities: Floats, exclusive: bool) -> Floats:
        """The scores, in the same order of size. Those of `exclusive` answers still sum to one."""
        if self is Trust.FULL:
            return probabilities
        lowered: Floats = np.interp(probabilities, Trust.FULL.value, self.value)
        return _flattened(probabilities, lowered.max()) if exclusive else lowered


class Wording(Enum):
    """How well a field's labels can be told apart before any paper is checked."""

    DISTINCT = auto()
    OVERLAPPING = auto()
    UNDEFINED = auto()  # not distinct, and without definitions: checked papers are all there is to go by


@dataclass(frozen=True)
class Trial:
    """How a field's tags did on the checked papers, in cross-validation."""

    papers: int
    tags: int
    right: int

    @property
    def useful(self) -> float:
        """The probability that the precision is a useful one, from a uniform prior."""
        return 1 - float(betainc(self.right + 1, self.tags - self.right + 1, USEFUL_PRECISION))


@dataclass(frozen=True)
class Decision:
    trust: Trust
    reason: str = "no label is likelier right than wrong for this paper."  # for a paper that gets no tag


def trial_of(group: Group, held_out: Floats, truth: Floats, settled: Mask) -> Trial:
    """Counts the papers whose whole value is known. People add labels without marking the absent ones."""
    possible, known = truth[:, group.span] != 0, settled[:, group.span].any(axis=1)
    if group.field.type.one_value and not group.field.none_applies and len(group.targets) > 1:
        known = known | (possible.sum(axis=1) == 1)  # all the others were rejected
    tags = held_out[known, group.span] > TAG_ABOVE
    return Trial(int(known.sum()), int(tags.sum()), int((tags & possible[known]).sum()))


def wording_of(group: Group, overlap: Floats) -> Wording:
    """Judges the field's labels by their `overlap` with other labels, from `Matcher.overlap`.

    Where most of a scheme's definitions overlap, it draws finer lines than the encoder can, so that counts too.
    """
    if group.field.labels:
        own = np.nanmean(overlap[group.span])
        if max(own, (own + np.nanmean(overlap)) / 2) <= _MOST_OVERLAP:
            return Wording.DISTINCT
    return Wording.OVERLAPPING if any(label.definition for label in group.field.labels) else Wording.UNDEFINED


def decide_field(trial: Trial, wording: Wording) -> Decision:
    """How far a field's probabilities are trusted, on every paper."""
    tried = trial.papers >= FEWEST_PAPERS
    flawless = tried and trial.right == trial.tags >= trial.papers
    if wording is Wording.DISTINCT:
        if not tried or trial.useful >= _DISPROVED:
            return Decision(Trust.FULL)
    elif trial.papers < _ENOUGH_PAPERS and not (flawless and wording is Wording.UNDEFINED):
        return Decision(Trust.NONE, _UNTRIED)
    elif trial.useful >= _LIKELY:
        return Decision(Trust.FULL if trial.useful >= _PROVED else Trust.PARTIAL)
    outcome = f"was right in {trial.right} of {trial.tags} {'try' if trial.tags == 1 else 'tries'}"
    return Decision(
        Trust.NONE,
        f"on your {trial.papers} checked papers, the quick engine "
        f"{outcome if trial.tags else 'was never sure enough to try'} at this field. "
        f"It will tag once it is clearly right {USEFUL_PRECISION:.0%} of the time.",
    )


def decide_choice(group: Group, labels: Floats, quote_fits: Floats, yeses: Floats, trial: Trial) -> Decision | None:
    """Holds back one paper's choice in a single field, where the choice is only the least bad of the labels.

    `quote_fits` is how well the likeliest label's quote matches each label's wording; `yeses` counts checked papers.
    """
    best, rival = int(labels.argmax()), int(quote_fits.argmax())
    if labels[best] <= TAG_ABOVE:
        return None
    label = group.targets[best].label
    if rival != best and label.definition and yeses[best] < _KNOWN_LABEL:
        other = group.targets[rival].label.name
        return Decision(Trust.NONE, f"the best passage for “{label.name}” reads more like “{other}”.")
    if not trial.papers and len(labels) == 2 and not group.field.none_applies and labels[best] < _CLEAR_CHOICE:
        return Decision(Trust.NONE, "the two labels fit this paper about equally well.")
    return None


def _flattened(distribution: Floats, top: float) -> Floats:
    """The distribution at the temperature that brings its largest probability down to `top`, or as near as can be."""

    def tempered(power: float) -> Floats:
        powers = np.maximum(distribution, 1e-12) ** power
        shares: Floats = powers / powers.sum()
        return shares

    if top <= 1 / len(distribution):
        return tempered(0)
    if tempered(1).max() <= top:
        return distribution
    return np.minimum(tempered(brentq(lambda power: tempered(power).max() - top, 0, 1)), top)
