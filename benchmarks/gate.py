"""Simulates months of nightly candidates on the same held-out papers, and counts what the gate lets through."""

import argparse
import importlib
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from tagwright_core import gate
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm.prompt import Answer
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
simulation = importlib.import_module("support.gate_months")
Lab, first_promotions = simulation.Lab, simulation.first_promotions

SIZES = (15, 40, 100)
FIELDS = 3
EQUAL: dict[str, dict[str, float]] = {
    "equal, a new one each night": {},
    "equal, and much like each other": {"likeness": 0.8},
    "equal, with a new held-out paper each night": {"new_papers": 1},
}


def coverage(papers: int, accuracy: float, samples: int) -> float:
    """How often the 95% interval of one field's score holds the true one."""
    scheme = Scheme(name="s", fields=[Field(name="f", kind="single", labels=[{"name": "y"}, {"name": "n"}])])
    held_out = [Example(Paper(f"{n:03}", ""), {"f": Judgement(frozenset("y"), settled=True)}) for n in range(papers)]
    chance, lab = np.random.default_rng(0), Lab(papers, 1, accuracy)
    rights, times = np.unique(
        [next(simulation.scores(lab, chance))[:, 2].sum() for _ in range(samples)], return_counts=True
    )
    covered = 0
    for right, count in zip(rights, times, strict=True):
        answers: dict[str, Answer] = {
            each.paper.id: {"f": "y" if n < right else "n"} for n, each in enumerate(held_out)
        }
        pooled = gate.score(scheme, held_out, answers).pooled
        assert pooled
        interval = pooled.metrics["micro_f1"]
        covered += count * (interval.low <= accuracy <= interval.high)
    return covered / samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=200)
    months = parser.parse_args().months
    labs = [Lab(papers, FIELDS) for papers in SIZES]

    def row(name: str, cells: list[str]) -> None:
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    row("Months with a promotion, by held-out papers", list(map(str, SIZES)))
    for name, changes in EQUAL.items():
        found = [[first_promotions(replace(lab, **changes), months, bar) for bar in simulation.BARS] for lab in labs]
        row(name, [f"{np.isfinite(now).mean():.0%} ({np.isfinite(alone).mean():.0%})" for now, alone in found])
    row("Promoted on the first night, within the month, and on one night after 29 refusals", list(map(str, SIZES)))
    for gain in (0.05, 0.1, 0.2):
        cells = []
        for lab in labs:
            firsts, late = (first_promotions(replace(lab, gain=gain, from_try=at), months) for at in (1, 30))
            cells.append(
                f"{(firsts == 1).mean():.0%}, {np.isfinite(firsts).mean():.0%}, {np.isfinite(late).mean():.0%}"
            )
        row(f"better by {gain:.2f}", cells)
    covered = [coverage(papers, true, 1000) for papers in (2, 5, 15, 40, 100) for true in (0.5, 0.7, 0.9, 0.97)]
    print(f"95% intervals on 2 to 100 papers hold the true score {min(covered):.0%} to {max(covered):.0%} of the time.")


if __name__ == "__main__":
    main()
