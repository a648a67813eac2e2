"""Runs screening.py's simulation on every set in a folder, and ASReview beside it.

    python benchmarks/screening_sets.py ../shared/data/screening --asreview PEERS/bin/python

The folder's index.json gives each set's name and criteria. ASReview is run by the folder's asreview_baseline.py, in a
Python that has asreview and buscarpy. Loss is the area above the recall curve, from 0 (best order) to 1 (worst).
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from screening import add_embedding_options, load_records, ranker_of, screen
from tabulate import tabulate

from tagwright_core.errors import TagwrightError
from tagwright_core.screening.stopping import RECALL


class Run(NamedTuple):
    loss: float
    saved: float
    recall: float


def score(included: list[bool], stop: int) -> Run:
    places, total = np.flatnonzero(included), len(included)
    loss = (places - np.arange(len(places))).mean() / (total - len(places))
    return Run(float(loss), 1 - stop / total, float((places < stop).mean()))


def asreview(python: str, path: Path, seed: int) -> Run:
    command = [python, str(path.with_name("asreview_baseline.py")), str(path), str(seed)]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()[-1])
    return Run(found["loss"], found["buscar_saved"], found["buscar_recall"])


def _cells(runs: list[Run]) -> list[str]:
    loss, saved, _ = np.mean(runs, axis=0)
    return [f"{loss:.3f}", f"{saved:.1%}", f"{sum(run.recall >= RECALL for run in runs)} of {len(runs)}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--asreview", metavar="PYTHON")
    parser.add_argument("--seeds", type=int, default=3)
    add_embedding_options(parser)
    args = parser.parse_args()
    results: dict[str, dict[str, list[Run]]] = {}
    for about in json.loads((args.folder / "index.json").read_text(encoding="utf-8")):
        name, path = about["name"], args.folder / f"{about['name']}.jsonl.gz"
        records = load_records(path)
        truth = [bool(record["included"]) for record in records]
        ranker = ranker_of(records, about["criteria"], None if args.words_only else args.cache)
        screened = (screen(ranker, truth, seed) for seed in range(args.seeds))
        results[name] = {"Tagwright": [score([truth[at] for at in order], stop) for order, stop in screened]}
        if args.asreview:
            results[name]["ASReview"] = [asreview(args.asreview, path, seed) for seed in range(args.seeds)]
        print(name, results[name], file=sys.stderr, flush=True)
    tools = list(results[name])
    results["mean"] = {tool: [run for each in results.values() for run in each[tool]] for tool in tools}
    rows = [[name, *(cell for tool in tools for cell in _cells(each[tool]))] for name, each in results.items()]
    headers = [header for tool in tools for header in (f"{tool}: loss", "saved", f"recall ≥ {RECALL:.0%}")]
    print(tabulate(rows, ["Set", *headers], tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
