"""How far the quick engine's scores can be trusted, after 0, 10, 25 and all checked papers.

    python benchmarks/confidence.py PACK            # on the test papers: for reporting only
    python benchmarks/confidence.py PACK --tuning   # on the papers in no test set: for trying a change

Precision and coverage are those of the tags that the service writes (score above 0.5): the share of them that are
right, and the share of the true labels that they reach. Calibration error is over every label's score, in ten bins;
"likely" counts only scores of 0.25 and more, since the many near-zero scores flatter the figure.
"""

import argparse
import csv
import json
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from packs import DEFAULT_CACHE, Pack, Split, load_pack, load_scheme, read_pdfs

from tagwright_core.engines.base import Coding, Judgement
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.errors import TagwrightError

TOPICS = Path(__file__).with_name("trial_topics")
FOLDS = 5


def tuning_splits(pack: Pack) -> tuple[Split, ...]:
    """Folds over the papers in no test set, with no more training papers than the pack's own splits have."""
    tested = {key for split in pack.splits for key in split.test}
    free = sorted(set(pack.papers) - tested)
    groups = sorted({pack.groups[key] for key in free})
    if len(groups) < FOLDS:
        raise TagwrightError("Every paper of this pack is a test paper, so it is for reporting only.")
    shuffler = random.Random(0)
    shuffler.shuffle(groups)
    splits = []
    for fold in range(FOLDS):
        held = set(groups[fold::FOLDS])
        rest = [key for key in free if pack.groups[key] not in held]
        train = shuffler.sample(rest, min(len(rest), len(pack.splits[0].train)))
        splits.append(Split(tuple(train), tuple(key for key in free if pack.groups[key] in held)))
    return tuple(splits)


def with_topics(pack: Pack) -> Pack:
    """The training papers of rct-reporting under a scheme of categories, model-labelled from their titles."""
    scheme = load_scheme("trial topics", json.loads((TOPICS / "fields.json").read_text(encoding="utf-8")))
    names = tuple(field.name for field in scheme.fields)
    rows = csv.DictReader((TOPICS / "labels.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t")
    judgements = {
        row["id"]: {name: Judgement(frozenset(row[name].split(";")), settled=True) for name in names} for row in rows
    }
    if not judgements.keys() <= pack.papers.keys():
        raise TagwrightError("--topics needs the rct-reporting pack.")
    return replace(pack, scheme=scheme, judgements=judgements, scored_fields=names)


def outcomes(pack: Pack, engine: QuickEngine, checked: int | None, draws: int) -> Iterator[tuple[float, bool, bool]]:
    """For each label of each test paper: its score, whether it is true, and whether it is in the best answer."""
    fields = [field for field in pack.scheme.fields if field.name in pack.scored_fields]
    for split in pack.splits:
        for draw in range(draws if checked else 1):
            train = random.Random(draw).sample(split.train, len(split.train))[:checked]
            for coding in engine.code(
                [pack.papers[key] for key in split.test], pack.scheme, fields, pack.examples(train)
            ):
                if not isinstance(coding, Coding):
                    continue
                for name, result in coding.fields.items():
                    if truth := pack.judgements[coding.paper_id].get(name):
                        for each in result.scores:
                            yield each.score, each.label in truth.yes, each.label in result.answer


def figures(rows: list[tuple[float, bool, bool]]) -> dict[str, float | None]:
    scores, true, answered = np.array(rows).T
    written, likely = scores > 0.5, scores >= 0.25
    bins = np.minimum(scores * 10, 9).astype(int)
    shares = {
        "micro_f1": (2 * (true * answered).sum(), true.sum() + answered.sum()),
        "precision": (true[written].sum(), written.sum()),
        "coverage": (true[written].sum(), true.sum()),
        "calibration_error": (np.abs(np.bincount(bins, scores - true)).sum(), len(scores)),
        "calibration_error_likely": (np.abs(np.bincount(bins, (scores - true) * likely)).sum(), likely.sum()),
    }
    return {name: round(float(part / whole), 3) if whole else None for name, (part, whole) in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--tuning", action="store_true", help="cross-validate on the papers in no test set")
    parser.add_argument("--topics", action="store_true", help="use the trial topics scheme; implies --tuning")
    parser.add_argument("--draws", type=int, default=3, help="random choices of the checked papers, per split")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()

    pack = load_pack(args.pack)
    if args.tuning or args.topics:
        pack = replace(pack, splits=tuning_splits(pack))
    pack = read_pdfs(with_topics(pack) if args.topics else pack, args.cache)
    engine = QuickEngine(args.cache)
    for checked in (0, 10, 25, None):
        rows = list(outcomes(pack, engine, checked, args.draws))
        print(json.dumps({"checked": "all" if checked is None else checked, **figures(rows)}), flush=True)


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
