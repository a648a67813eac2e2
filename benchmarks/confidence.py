"""How far the quick engine's scores can be trusted, after 0, 10, 25 and all checked papers.

    python benchmarks/confidence.py PACK            # on the test papers: for reporting only
    python benchmarks/confidence.py PACK --tuning   # on training papers: for trying a change

Precision is the share of the tags that the service writes (score above 0.5, "none applies" included) that are right,
and coverage the share of the true labels that get one. "Runs" are the splits times the draws of the checked papers; a
poor one writes tags of which under 60% are right. Calibration error is over every label's score, in ten bins; "likely"
counts only scores of 0.25 and more, since the many near-zero scores flatter the figure.
"""

import argparse
import csv
import itertools
import json
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from packs import DEFAULT_CACHE, Pack, Split, load_pack, load_scheme, read_pdfs

from tagwright_core.engines.base import Coding, Judgement
from tagwright_core.engines.quick import QuickEngine
from tagwright_core.engines.quick.abstention import TAG_ABOVE, USEFUL_PRECISION
from tagwright_core.errors import TagwrightError

TOPICS = Path(__file__).with_name("trial_topics")
FOLDS = 5


def tuning_papers(pack: Pack) -> list[str]:
    """The papers in no test set. In a cross-validated pack there are none, so the first split's training papers serve.

    Only that split's test papers are then unseen: report them apart, with --split 1.
    """
    tested = {key for split in pack.splits for key in split.test}
    return sorted(set(pack.papers) - tested or pack.splits[0].train)


def tuning_splits(pack: Pack) -> tuple[Split, ...]:
    """Folds over the tuning papers, with no more training papers than the pack's own splits have."""
    free = tuning_papers(pack)
    groups = sorted({pack.groups[key] for key in free})
    if len(groups) < FOLDS:
        raise TagwrightError("This pack has too few training papers to tune on.")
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


class Outcome(NamedTuple):
    """One label of one test paper."""

    run: int
    field: str
    score: float
    true: bool
    answered: bool  # it is in the best answer
    is_label: bool = True  # and not "none applies"


def outcomes(pack: Pack, engine: QuickEngine, checked: int | None, draws: int) -> Iterator[Outcome]:
    fields = [field for field in pack.scheme.fields if field.name in pack.scored_fields]
    for run, (split, draw) in enumerate(itertools.product(pack.splits, range(draws if checked else 1))):
        train = random.Random(draw).sample(split.train, len(split.train))[:checked]
        for coding in engine.code([pack.papers[key] for key in split.test], pack.scheme, fields, pack.examples(train)):
            if not isinstance(coding, Coding):
                continue
            for name, result in coding.fields.items():
                if truth := pack.judgements[coding.paper_id].get(name):
                    for each in result.scores:
                        yield Outcome(run, name, each.score, each.label in truth.yes, each.label in result.answer)
                    yield Outcome(run, name, result.none_score, not truth.yes, False, is_label=False)


def figures(rows: Sequence[Outcome]) -> dict[str, float | None]:
    tags = [row for row in rows if row.score > TAG_ABOVE]
    runs = [[tag.true for tag in tags if tag.run == run] for run in {row.run for row in rows}]
    scores, true, answered = np.array([(row.score, row.true, row.answered) for row in rows if row.is_label]).T
    bins, likely = np.minimum(scores * 10, 9).astype(int), scores >= 0.25
    shares = {
        "micro_f1": (2 * (true * answered).sum(), true.sum() + answered.sum()),
        "precision": (sum(tag.true for tag in tags), len(tags)),
        "coverage": (true[scores > TAG_ABOVE].sum(), true.sum()),
        "calibration_error": (np.abs(np.bincount(bins, scores - true)).sum(), len(scores)),
        "calibration_error_likely": (np.abs(np.bincount(bins, (scores - true) * likely)).sum(), likely.sum()),
    }
    return {name: round(float(part / whole), 3) if whole else None for name, (part, whole) in shares.items()} | {
        "tags": len(tags),
        "runs": len(runs),
        "runs_with_tags": sum(map(bool, runs)),
        "poor_runs": sum(sum(right) < USEFUL_PRECISION * len(right) for right in runs),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--tuning", action="store_true", help="cross-validate on training papers")
    parser.add_argument("--topics", action="store_true", help="use the trial topics scheme; implies --tuning")
    parser.add_argument("--draws", type=int, default=10, help="random choices of the checked papers, per split")
    parser.add_argument("--split", type=int, help="only this split, counted from 1")
    parser.add_argument("--by-field", action="store_true", help="also give each field's figures")
    parser.add_argument("--packed-text", action="store_true", help="use the pack's own text, not its PDFs")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()

    pack = load_pack(args.pack)
    if not pack.splits or (args.split is not None and not 1 <= args.split <= len(pack.splits)):
        raise TagwrightError(f"{args.pack} has {len(pack.splits)} splits.")
    if args.tuning or args.topics:
        pack = replace(pack, splits=tuning_splits(pack))
    elif args.split:
        pack = replace(pack, splits=(pack.splits[args.split - 1],))
    pack = with_topics(pack) if args.topics else pack
    pack = pack if args.packed_text else read_pdfs(pack, args.cache)
    engine = QuickEngine(args.cache)
    for checked in (0, 10, 25, None):
        rows = list(outcomes(pack, engine, checked, args.draws))
        heading = {"checked": "all" if checked is None else checked}
        print(json.dumps({**heading, **figures(rows)}), flush=True)
        for name in pack.scored_fields if args.by_field else ():
            print(json.dumps({**heading, "field": name, **figures([row for row in rows if row.field == name])}))


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
