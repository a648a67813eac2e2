"""Screens a labelled set of records with Tagwright's ranking and stopping rule.

    python benchmarks/screening.py RECORDS.jsonl.gz --criteria TEXT --seed N --out FILE

Each line has `id`, `title`, `abstract` and `included`. It starts from one included and one excluded record, drawn by
the seed, and learns a label only when that record is shown. It writes every id in the order shown, and how many had
been shown when stopping was advised.
"""

import argparse
import gzip
import json
import random
import sys
from pathlib import Path
from typing import Any

from packs import DEFAULT_CACHE

from tagwright_core.engines.quick import QuickSettings
from tagwright_core.engines.quick.encoder import Encoder
from tagwright_core.errors import EngineError, TagwrightError
from tagwright_core.screening.ranking import Ranker
from tagwright_core.screening.stopping import may_stop

Record = dict[str, Any]


def load_records(path: Path) -> list[Record]:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            records = [json.loads(line) for line in lines if line.strip()]
        kinds = {bool(record["included"]) for record in records if record["id"] is not None}
    except (OSError, EOFError, ValueError, KeyError) as error:
        raise TagwrightError(f"{path} is not a set of labelled records: {error!r}") from error
    if len(kinds) < 2:
        raise TagwrightError(f"{path} needs an included and an excluded record.")
    return records


def ranker_of(records: list[Record], criteria: str, cache: Path | None) -> Ranker:
    """Without a cache for embeddings, it reads words alone."""
    ranker = Ranker([(record.get("title") or "", record.get("abstract") or "") for record in records], criteria)
    encoder = cache and Encoder(cache, QuickSettings())
    try:
        while encoder and ranker.embed_more(encoder):
            pass
    except EngineError as error:
        print(f"{error} Ranking by words alone, as the service would.", file=sys.stderr)
    return ranker


def screen(ranker: Ranker, truth: list[bool], seed: int) -> tuple[list[int], int]:
    draw = random.Random(seed)
    shown = {draw.choice([at for at, each in enumerate(truth) if each == kind]): kind for kind in (True, False)}
    stop = 0
    while len(shown) < len(truth):
        if not stop and may_stop(list(shown.values()), len(truth)):
            stop = len(shown)
        ranker.learn(shown)
        (record,) = ranker.next()
        shown[record] = truth[record]
    return list(shown), stop or len(truth)


def add_embedding_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="where embeddings are kept")
    parser.add_argument("--words-only", action="store_true", help="rank as before the embeddings have arrived")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("records", type=Path)
    parser.add_argument("--criteria", required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, required=True)
    add_embedding_options(parser)
    args = parser.parse_args()
    records = load_records(args.records)
    ranker = ranker_of(records, args.criteria, None if args.words_only else args.cache)
    order, stop = screen(ranker, [bool(record["included"]) for record in records], args.seed)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps({"order": [records[at]["id"] for at in order], "stop": stop}), encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
