"""Trains on one split of a pack, and scores the base model against each mode of training.

Every stage is kept in --work, so the same command goes on from where it stopped, and a larger --papers adds to it.
"""

import argparse
import gzip
import json
import os
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from packs import Pack, load_pack

from tagwright_core.engines.llm.prompt import (
    Answer,
    answer_schema,
    build_messages,
    labels_of,
    parse_completion,
)
from tagwright_core.engines.llm.relevance import shorten
from tagwright_core.errors import TagwrightError
from tagwright_core.files import save_atomically
from tagwright_core.gate import gain
from tagwright_core.metrics import compare_answer, measure, totals
from tagwright_core.paper import Paper
from tagwright_training.adapters import AdapterStore
from tagwright_training.candidates import candidate_folder, stage_scores
from tagwright_training.cards import by_step, curves
from tagwright_training.host.serving import ModelServer
from tagwright_training.host.settings import HostSettings
from tagwright_training.recipe import PRESETS, Recipe, resolve_recipe
from tagwright_training.run import Run
from tagwright_training.snapshot import Entry, Snapshot
from tagwright_training.teachers import EngineTeacher

# "sft+rl" is the night's candidate, which may be the SFT adapter; "last" is that of RL's last step.
MODELS = ("base", "sft", "rl", "sft+rl", "last")


def training_set(pack: Pack, folder: Path, ids: Sequence[str]) -> Snapshot:
    """Marked evidence is loaded for the training papers alone. A tenth of them validate, as in a review."""
    validation = random.Random(0).sample(sorted(ids), len(ids) // 10)
    with gzip.open(folder / "papers.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = {row["id"]: row for row in map(json.loads, lines) if row["id"] in ids}
    entries = []
    for example in pack.examples(ids):
        row = rows[example.paper.id]
        marked = row.get("evidence", {}).items()
        evidence = {name: {"": quotes, **row.get("evidence_by_label", {})} for name, quotes in marked}
        entries.append(Entry(example, "validation" if example.paper.id in validation else "train", evidence))
    return Snapshot.build(pack.scheme, entries)


@contextmanager
def timed(work: Path, name: str) -> Iterator[None]:
    """Adds the CPU seconds of this process and its children to seconds.json."""
    before = sum(os.times()[:4])
    yield
    path = work / "seconds.json"
    seconds = json.loads(path.read_bytes()) if path.exists() else {}
    seconds[name] = round(seconds.get(name, 0) + sum(os.times()[:4]) - before, 1)
    save_atomically(path, json.dumps(seconds).encode())


def trained(model: str, snapshot: Snapshot, recipe: Recipe, work: Path) -> Path | None:
    """The folder of the model's adapter. The SFT model is the first stage of SFT+RL."""
    if model == "base":
        return None
    recipe = recipe.model_copy(update={"mode": "rl" if model == "rl" else "sft+rl"})
    run = Run(work / recipe.mode)
    if not run.prepared:
        Run.create(run.folder, snapshot, recipe)
        server = ModelServer(work, HostSettings(base_model=recipe.base_model), AdapterStore(work / "adapters"))
        try:
            run.prepare(EngineTeacher(recipe.base_model, server.base_engine), work / "traces")
        finally:
            server.close()
    if run.recipe != recipe or run.snapshot.hash != snapshot.hash:
        raise TagwrightError(f"{work} holds a run with other data or settings: choose another --work.")
    stages = run.stages[:1] if model == "sft" else run.stages
    for stage in stages:
        with timed(work, f"train {stage} of {recipe.mode}"):
            run.train([stage])
    return run.folder / stages[-1] if model in ("sft", "last") else candidate_folder(run)


def predict(pack: Pack, ids: Sequence[str], adapter: Path | None, recipe: Recipe, out: Path, seed: int | None) -> None:
    """Adds the papers that `out` lacks. Greedy without a seed, and otherwise sampled as Qwen3's makers advise."""
    lines = out.read_bytes().splitlines(keepends=True) if out.exists() else []
    if not (left := [key for key in ids if key not in {json.loads(line)["id"] for line in lines}]):
        return
    from training_batches import Coder

    coder = Coder(recipe, adapter, answer_schema(pack.scheme.fields), seed)

    def prompt(paper: Paper) -> list[int]:
        return coder.prompt(build_messages(paper, pack.scheme))

    def fitted(paper: Paper) -> Paper:
        return shorten(paper, pack.scheme, pack.scheme.fields, recipe.max_prompt_tokens, lambda p: len(prompt(p)))[0]

    prompts = {key: prompt(fitted(pack.papers[key])) for key in left}
    left.sort(key=lambda key: len(prompts[key]))
    for start in range(0, len(left), coder.batch_size):
        batch = left[start : start + coder.batch_size]
        for key, text in zip(batch, coder.complete([prompts[key] for key in batch]), strict=True):
            parsed = parse_completion(text, pack.scheme.fields)
            quotes = {
                field.name: [quote for each in parsed.citations if each.field == field.name for quote in each.quotes]
                for field in pack.scheme.fields
            }
            row = {"id": key, "labels": parsed.answer, "evidence": quotes, "completion": text}
            lines.append(json.dumps(row).encode() + b"\n")
        save_atomically(out, b"".join(lines))
        print(f"{time.strftime('%X')} {out.stem}: {len(lines)} papers", file=sys.stderr)


def constant_answer(pack: Pack, train: Sequence[str]) -> Answer:
    """Per field, the run of commonest labels that scores best on the training papers."""
    answer: Answer = {}
    for field in pack.scheme.fields:
        judged = [pack.judgements[key][field.name] for key in train if field.name in pack.judgements[key]]
        common = [label for label, _ in Counter(label for each in judged for label in sorted(each.yes)).most_common()]
        tried: list[Answer] = [{field.name: common[:n]} for n in range(1, 2 if field.kind == "single" else 16)]
        scores = [float(measure(totals(compare_answer(field, j, each) for j in judged), "micro_f1")) for each in tried]
        answer |= tried[scores.index(max(scores))]
    return answer


def report(pack: Pack, args: argparse.Namespace, ids: Sequence[str], files: dict[str, list[Path]]) -> dict[str, Any]:
    """Runs the pack's scorer on a copy of the pack whose test papers are `ids`."""
    subset = args.work / "scored-pack"
    for name in ("fields.json", "papers.jsonl.gz"):
        save_atomically(subset / name, (args.pack / name).read_bytes())
    protocol = {"scored_fields": pack.scored_fields, "splits": [{"train": [], "test": ids}]}
    save_atomically(subset / "splits.json", json.dumps(protocol).encode())
    fields = [field for field in pack.scheme.fields if field.name in pack.scored_fields]

    by_paper: dict[str, dict[str, Answer]] = {
        model: {row["id"]: row["labels"] for row in map(json.loads, paths[0].read_bytes().splitlines())}
        for model, paths in files.items()
    }

    results: dict[str, Any] = {"tuning_papers" if args.tuning else "test_papers": len(ids)}
    for model, paths in files.items():
        command = [sys.executable, str(args.pack.resolve().parent / "score.py"), str(subset)]
        runs = [json.loads(subprocess.check_output([*command, str(path)])) for path in paths]
        results[model] = {"mean_micro_f1": round(fmean(run["micro_f1"] for run in runs), 3), "runs": runs}
        # A model that has learnt only which labels are common shows here.
        given = (labels_of(value) or ["(none)"] for key in ids for value in by_paper[model][key].values())
        results[model]["labels_given"] = dict(Counter(chain.from_iterable(given)).most_common(12))
    for new, old in (("sft", "base"), ("sft", "constant"), ("rl", "base"), ("sft+rl", "sft"), ("last", "sft")):
        if new in files and old in files and (found := gain(fields, pack.examples(ids), by_paper[new], by_paper[old])):
            results[f"{new} minus {old}"] = found.model_dump()
    for mode in {"rl", "sft+rl"} & files.keys():
        run = Run(args.work / mode)
        results[mode]["training"] = curves(run) | {name: each for name, each in by_step(run).items() if "rl" in name}
        results[mode]["stages"] = [each.model_dump() for each in stage_scores(run)]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--preset", choices=PRESETS, default="cpu")
    parser.add_argument("--set", type=json.loads, default={}, metavar="JSON", help="changes to the recipe")
    parser.add_argument("--split", type=int, default=0)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=["base", "sft", "sft+rl"])
    parser.add_argument("--papers", type=int, help="score a seeded subset of this many test papers")
    parser.add_argument(
        "--samples", type=int, default=0, help="average this many sampled runs, in place of a greedy one"
    )
    parser.add_argument("--tuning", action="store_true", help="score papers that are in no split, to try a change")
    args = parser.parse_args()

    pack, recipe = load_pack(args.pack), resolve_recipe(args.preset, args.set)
    split = pack.splits[args.split]
    unused = pack.papers.keys() - {key for each in pack.splits for key in (*each.train, *each.test)}
    if not (scored := sorted(unused if args.tuning else split.test)):
        raise TagwrightError("Every paper of this pack is in a split, so there is none for --tuning.")
    ids = random.Random(0).sample(scored, len(scored))[: args.papers]
    snapshot = training_set(pack, args.pack, split.train)
    adapters = {model: trained(model, snapshot, recipe, args.work) for model in args.models}

    part = "tuning" if args.tuning else "test"
    files = {"constant": [args.work / "constant.jsonl"]}
    constant = constant_answer(pack, split.train)
    save_atomically(
        files["constant"][0], "".join(json.dumps({"id": k, "labels": constant}) + "\n" for k in ids).encode()
    )
    for model, adapter in adapters.items():
        files[model] = []
        name = "-".join(adapter.relative_to(args.work).parts) if adapter else model  # two models may be one adapter
        for seed in range(args.samples) or [None]:
            files[model].append(out := args.work / f"{name}.{part}.{'greedy' if seed is None else seed}.jsonl")
            with timed(args.work, f"score {model}"):
                predict(pack, ids, adapter, recipe, out, seed)
    results = json.dumps(report(pack, args, ids, files), indent=1)
    save_atomically(args.work / f"{part}-{len(ids)}.json", results.encode())
    print(results)


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
