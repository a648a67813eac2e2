"""The quick engine beside SetFit and Annif, on the first split of a pack, for accuracy and time.

    python -m venv peers && peers/bin/pip install setfit "annif[omikuji]"
    python benchmarks/peers.py PACK --python peers/bin/python

Time runs from the labelled training papers to scores for the test papers: what a correction costs. The quick engine's
embeddings are made beforehand, since a correction does not change them. The peers get the threshold that is best on
the test papers, which flatters them; the quick engine chooses its own from the training papers.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from packs import DEFAULT_CACHE, Pack, load_pack, read_pdfs

from tagwright_core.engines.base import Coding
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.errors import TagwrightError
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field

PEERS = ("annif-omikuji", "annif-tfidf", "setfit")
Answers = Mapping[str, set[tuple[str, str]]]  # per paper, its fields and labels


def micro_f1(pack: Pack, answers: Answers) -> float:
    hits = total = 0
    for key in pack.splits[0].test:
        true, given = _labels(pack, key), answers.get(key, set())
        hits, total = hits + len(true & given), total + len(true) + len(given)
    return round(2 * hits / total, 3)


def run_quick(pack: Pack, cache_dir: Path) -> dict[str, Any]:
    engine, split = QuickEngine(cache_dir), pack.splits[0]
    papers, examples = [pack.papers[key] for key in split.test], pack.examples(split.train)
    list(engine.code(papers, pack.scheme, examples=examples[1:]))
    wall, cpu = time.perf_counter(), time.process_time()
    codings = [each for each in engine.code(papers, pack.scheme, _fields(pack), examples) if isinstance(each, Coding)]
    times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    answers = {
        each.paper_id: {(name, label) for name, result in each.fields.items() for label in result.answer}
        for each in codings
    }
    return {"micro_f1": micro_f1(pack, answers), **times}


def run_peer(pack: Pack, peer: str, python: Path, steps: int) -> dict[str, Any]:
    split = pack.splits[0]
    labels = [(field.name, label.name) for field in _fields(pack) for label in field.labels]
    job = {
        "labels": labels,
        "train": [_text(pack.papers[key]) for key in split.train],
        "truth": [[int(label in _labels(pack, key)) for label in labels] for key in split.train],
        "test": [_text(pack.papers[key]) for key in split.test],
        "steps": steps,
    }
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "job.json").write_text(json.dumps(job))
        worker = Path(__file__).resolve().with_name("peer_worker.py")
        subprocess.run([python.absolute(), worker, peer], cwd=folder, stdout=sys.stderr, check=True)
        result: dict[str, Any] = json.loads((Path(folder) / "result.json").read_text())
    scores = {
        key: dict(zip(labels, row, strict=True)) for key, row in zip(split.test, result.pop("scores"), strict=True)
    }
    best = max(
        micro_f1(pack, {key: _answer(pack, row, threshold) for key, row in scores.items()})
        for threshold in np.quantile([list(row.values()) for row in scores.values()], np.linspace(0, 1, 101))
    )
    return {"micro_f1": best, **result}


def _answer(pack: Pack, scores: Mapping[tuple[str, str], float], threshold: float) -> set[tuple[str, str]]:
    answer = set()
    for field in _fields(pack):
        own = [(field.name, label.name) for label in field.labels]
        single = field.kind == "single"
        answer |= {max(own, key=scores.__getitem__)} if single else {each for each in own if scores[each] >= threshold}
    return answer


def _fields(pack: Pack) -> list[Field]:
    return [field for field in pack.scheme.fields if field.name in pack.scored_fields and field.closed]


def _labels(pack: Pack, key: str) -> set[tuple[str, str]]:
    judged = pack.judgements[key]
    return {(field.name, label) for field in _fields(pack) if field.name in judged for label in judged[field.name].yes}


def _text(paper: Paper) -> str:
    return "\n".join([paper.title, *(section.text for section in paper.parts(appendices=True))]).strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--python", type=Path, required=True, help="an interpreter that has the peers")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--setfit-steps", type=int, default=-1, help="stop SetFit early; its default is one epoch")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()

    pack = read_pdfs(load_pack(args.pack), args.cache)
    for name in (*args.peers, "quick"):
        row = run_quick(pack, args.cache) if name == "quick" else run_peer(pack, name, args.python, args.setfit_steps)
        print(json.dumps({"system": name, **{key: round(value, 3) for key, value in row.items()}}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
