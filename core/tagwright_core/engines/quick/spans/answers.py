"""From the chances of options to an answer with its rivals, and a score that checked papers have calibrated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from tagwright_core.engines.quick.abstention import FEWEST_PAPERS, TAG_ABOVE
from tagwright_core.engines.quick.encoder import Floats
from tagwright_core.engines.quick.spans.finalists import Finalists
from tagwright_core.engines.quick.spans.questions import Question
from tagwright_core.kinds import NONE_APPLIES
from tagwright_core.names import SAME_TEXT

_MOST_ANSWERS = 4
_CAUTIOUS = np.array([0.6, -0.8])  # the slope and offset, in log odds, from a chance to a score before any check
_FIRMNESS = np.array([8.0, 1.5])


@dataclass(frozen=True)
class Answer:
    value: str
    chance: float
    passages: tuple[int, ...] = ()  # that hold the value, the likeliest first


def answers_of(question: Question, finalists: Finalists, chances: Floats) -> list[Answer]:
    """The best first, with "not reported" among them. A value pools the chances of its mentions and of its variants."""
    values = finalists.values[:-1]
    alike = question.likenesses(values)
    left, answers = chances[:-1].copy(), [Answer(NONE_APPLIES, float(chances[-1]))]
    while left.any() and len(answers) <= _MOST_ANSWERS:
        best = int(((alike @ left) * (left > 0)).argmax())
        same = alike[best] >= SAME_TEXT
        same[best] = True
        mentions = sorted((at for at, each in enumerate(values) if each == values[best]), key=lambda at: -chances[at])
        passages = tuple(dict.fromkeys(finalists.found[at].place[0] for at in mentions))
        answers.append(Answer(values[best], float(left[same].sum()), passages))
        left[same] = 0
    return sorted(answers, key=lambda each: -each.chance)


class Calibration:
    def __init__(self, tried: Sequence[tuple[float, bool]]) -> None:
        """`tried` has, for each checked paper, the chance of its held-out best answer, and whether that was right."""
        self.papers, self.right = len(tried), sum(right for _, right in tried)
        features = np.array([[_log_odds(chance), 1] for chance, _ in tried]).reshape(-1, 2)
        truth = np.array([right for _, right in tried], float)

        def loss(weights: Floats) -> float:
            logits = features @ weights
            return float(np.logaddexp(0, logits).sum() - logits @ truth + _FIRMNESS @ (weights - _CAUTIOUS) ** 2 / 2)

        self._weights = minimize(loss, _CAUTIOUS, bounds=[(0.05, None), (None, None)]).x

    @property
    def untried(self) -> bool:
        return self.papers < FEWEST_PAPERS

    def scores(self, answers: Sequence[Answer]) -> list[float]:
        """In the answers' order of size, and summing to one at most."""
        best, *rivals = (each.chance for each in answers)
        score = float(expit(self._weights @ [_log_odds(best), 1]))
        score = min(score, TAG_ABOVE) if self.untried else score
        shrink = min(1.0, score / best, (1 - score) / max(1 - best, 1e-9))
        return [score, *(each * shrink for each in rivals)]


def _log_odds(chance: float) -> float:
    return float(logit(np.clip(chance, 0.002, 0.998)))
