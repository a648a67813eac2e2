"""How many steps a recipe takes on so many training papers. Needs no torch."""

import math

from tagwright_training.recipe import Rl, Sft


def epoch_steps(stage: Sft | Rl, papers: int, processes: int) -> int:
    return math.ceil(papers / (stage.papers_per_step * processes))


def all_steps(stage: Sft | Rl, papers: int, processes: int) -> int:
    """SFT sees every paper at least once, whatever `max_steps` says."""
    epoch = epoch_steps(stage, papers, processes)
    steps = min(epoch * stage.epochs, stage.max_steps or epoch * stage.epochs)
    return max(epoch, steps) if isinstance(stage, Sft) else steps
