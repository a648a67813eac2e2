"""What a version's card says of its training, the same on the command line and on the Models page."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from tagwright.wording import counted
from tagwright_training.adapters import Card, StageScore

_CURVES = {
    "sft_loss": "SFT loss",
    "validation_loss": "Validation loss",
    "rl_reward": "RL reward",
    "rl_signal": "Groups with a signal",
}
_TRACES = {"accepted": "from accepted suggestions", "teacher": "by {}", "evidence": "built from evidence"}


@dataclass(frozen=True)
class Curve:
    title: str
    first_step: int
    last_step: int
    points: list[tuple[float, float]]  # step and value

    @property
    def low(self) -> float:
        return min(value for _, value in self.points)

    @property
    def high(self) -> float:
        return max(value for _, value in self.points)

    def height(self, value: float) -> float:
        """From 0 at the lowest point to 1 at the highest."""
        return (value - self.low) / (self.high - self.low) if self.high > self.low else 0.5

    @property
    def summary(self) -> str:
        if len(self.points) == 1:
            return f"{self.points[0][1]:.2f} at step {self.first_step}"
        return f"{self.points[0][1]:.2f} to {self.points[-1][1]:.2f} over steps {self.first_step} to {self.last_step}"


def curves(card: Card, most_points: int = 30) -> list[Curve]:
    """Neighbouring steps are averaged, since single steps are noisy."""
    found = []
    for name, steps in card.curves.items():
        count = min(most_points, len(steps))
        spans = [steps[len(steps) * at // count : len(steps) * (at + 1) // count] for at in range(count)]
        points = [(fmean(step for step, _ in span), fmean(value for _, value in span)) for span in spans]
        found.append(Curve(_CURVES.get(name, name), steps[0][0], steps[-1][0], points))
    return found


def learnt_from(card: Card) -> str:
    return counted(card.papers.get("train", 0) + card.papers.get("validation", 0), "paper")


def stage_name(score: StageScore) -> str:
    return "After SFT" if score.stage == "sft" else f"After {counted(score.step, 'step')} of RL"


def stages_basis(card: Card) -> str:
    papers = " and ".join(
        counted(count, f"{name} paper")
        for part, name in (("validation", "validation"), ("train", "training"))
        if (count := card.scored_on.get(part))
    )
    flatters = "Training papers flatter it" if card.scored_on.get("train") else "The best was picked on these"
    return f"Micro-F1 on {papers}. {flatters}, so only the held-out scores say how good it is."


def data_notes(card: Card) -> list[str]:
    kinds = Counter(card.traces.values())
    traces = ", ".join(f"{kinds[kind]} {words.format(card.teacher)}" for kind, words in _TRACES.items() if kinds[kind])
    notes = [f"Reasoning traces: {traces}."] if traces else []
    return notes + [f"{counted(card.shortened_papers, 'paper')} had to be shortened."] * bool(card.shortened_papers)


def warnings(card: Card) -> list[str]:
    return list(filter(None, (card.teacher_warning, *card.memory_notes, card.collapse)))
