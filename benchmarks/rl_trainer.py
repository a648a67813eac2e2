"""Tries RL on a task that only its reward can teach: naming a paper's animal, for a tiny model that guesses.

Every run samples answers to the same number of papers. With shuffled rewards, held-out reward must not beat a guess.
"""

import argparse
import importlib
import json
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from tagwright_training.candidates import scored
from tagwright_training.run import Run
from tagwright_training.worker import train_stage

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
tiny_model = importlib.import_module("support.tiny_model")
guessing = importlib.import_module("support.guessing")

PAPERS = 48
# Papers a step, the learning rate, and whether rewards are shuffled.
CONDITIONS = [(1, 5e-4, False), (4, 5e-4, False), (12, 3e-4, False), (12, 3e-4, True)]


def try_rl(folder: Path, start: Run, papers: int, rate: float, shuffled: bool, seed: int) -> dict[str, float]:
    rl: dict[str, Any] = {"papers_per_step": papers, "max_steps": PAPERS // papers, "dynamic_sampling": 0}
    recipe = tiny_model.recipe(
        start.recipe.base_model, seed=seed, rl={**guessing.RL, **rl, "learning_rate": rate, "validations": 6}
    )
    run = Run.create(folder, tiny_model.snapshot(validation=12), recipe)
    run.prepare()
    shutil.copytree(start.folder / "sft", folder / "sft")
    with guessing.rewards_shuffled(shuffled), guessing.never_stopped():
        train_stage(run, "rl")
    log = run.log("rl")
    return {
        "held-out reward": guessing.mean_reward(run, "rl"),
        "change in preference": guessing.preference(run, "rl") - guessing.preference(run, "sft"),
        "groups with a signal": fmean(line["signal"] for line in log if "signal" in line),
        "validations with one answer for all": fmean(line["answers"] == 1 for line in scored(log)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        start = guessing.guessing_run(folder / "start", tiny_model.make_tiny_model(folder / "model"))
        print(f"At the start {guessing.mean_reward(start, 'sft'):.2f}; a guess earns {guessing.GUESSING_REWARD:.2f}.")
        for condition in CONDITIONS:
            runs = [try_rl(folder / f"{condition} {seed}", start, *condition, seed) for seed in seeds]
            print(condition, json.dumps({key: [round(each[key], 2) for each in runs] for key in runs[0]}), flush=True)


if __name__ == "__main__":
    main()
