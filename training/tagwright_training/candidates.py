"""Which of a run's adapters goes to the gate, and when RL is no longer worth going on with."""

from pathlib import Path

from tagwright_training.adapters import StageScore
from tagwright_training.lessons import Lesson
from tagwright_training.run import Log, Run

_FEWEST_PAPERS = 8
_FALLEN = 0.75  # of the best score so far; less of a fall is often noise on so few papers


def scoring_lessons(run: Run) -> list[Lesson]:
    """The validation papers. Too few could not show a collapse, so training papers make up the number."""
    lessons = run.lessons()
    chosen = [lesson for lesson in lessons if lesson.part == "validation"]
    return chosen + [lesson for lesson in lessons if lesson.part == "train"][: max(0, _FEWEST_PAPERS - len(chosen))]


def scored(log: Log) -> Log:
    return [line for line in log if "micro_f1" in line]


def sft_score(run: Run) -> Log:
    """What RL started from, as a log of one line, or of none."""
    return scored(run.log("sft")) if "sft" in run.stages else []


def stage_scores(run: Run) -> list[StageScore]:
    """Of equals the earliest is chosen, so RL's adapter is the candidate only if it beats SFT's."""
    found = [(stage, line) for stage in run.stages for line in scored(run.log(stage))]
    best = max(found, key=lambda each: each[1]["micro_f1"], default=None)
    return [
        StageScore(stage=each[0], step=int(each[1]["after"]), micro_f1=each[1]["micro_f1"], chosen=each is best)
        for each in found
    ]


def checkpoint_folder(run: Run, step: int) -> Path:
    return run.folder / "rl" / f"step-{step}"


def candidate_folder(run: Run) -> Path:
    if not (best := next((each for each in stage_scores(run) if each.chosen), None)):
        return run.folder / run.stages[-1]
    return checkpoint_folder(run, best.step) if best.stage == "rl" else run.folder / "sft"


def collapse(scores: Log) -> str:
    """Why RL should stop after these scores, which begin with SFT's; empty if it should go on.

    One bad score is not enough: a run often swings to one label and comes back.
    """
    earlier, latest = scores[:-2], scores[-2:]
    if not earlier:
        return ""
    best, last = max(earlier, key=lambda line: line["micro_f1"]), latest[-1]
    stopped = f"RL had collapsed when it ended, after step {int(last['after'])}: twice running"
    if all(line["answers"] == 1 < best["answers"] and line["micro_f1"] < best["micro_f1"] for line in latest):
        return f"{stopped} it gave every paper the same answer."
    if all(line["micro_f1"] < _FALLEN * best["micro_f1"] for line in latest):
        return f"{stopped} its micro-F1 was far below the {best['micro_f1']:.2f} that had been reached."
    return ""
