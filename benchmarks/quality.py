"""Codes the test papers of a labelled pack with one of Tagwright's engines, and writes predictions for scoring.

    python benchmarks/quality.py PACK --out predictions.jsonl

For each split the engine gets the training papers with their labels, and the test papers' text alone.
"""

import argparse
import json
import sys
import time
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from packs import DEFAULT_CACHE, Pack, load_pack, read_pdfs
from pydantic import ValidationError
from tqdm import tqdm

from tagwright_core.engines.base import Coding, Engine, Failure, FieldResult
from tagwright_core.engines.quick import QuickEngine, QuickSettings
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Field, Scheme


def predictions(pack: Pack, engine: Engine) -> Iterator[dict[str, Any]]:
    for number, split in enumerate(pack.splits, start=1):
        papers = [pack.papers[key] for key in split.test]
        results = engine.code(papers, pack.scheme, examples=pack.examples(split.train))
        for result in tqdm(results, f"Split {number} of {len(pack.splits)}", len(papers), disable=None):
            if isinstance(result, Failure):
                print(f"{result.paper_id}: {result.message}", file=sys.stderr)
                yield {"id": result.paper_id, "error": result.message}
            else:
                yield _prediction(pack.scheme, result)


def _prediction(scheme: Scheme, coding: Coding) -> dict[str, Any]:
    results = [(field, coding.fields[field.name]) for field in scheme.fields if field.name in coding.fields]
    return {
        "id": coding.paper_id,
        "labels": {field.name: _value(field, result) for field, result in results},
        "evidence": {field.name: [each.quote for each in result.evidence] for field, result in results},
    }


def _value(field: Field, result: FieldResult) -> object:
    return field.type.typed(field, field.type.to_json(result.answer, result.rows))


def _engine(name: str, config: Path | None, cache_dir: Path) -> Engine:
    try:
        table = tomllib.loads(config.read_text(encoding="utf-8")).get(name, {}) if config else {}
        if name == "quick":
            return QuickEngine(cache_dir, QuickSettings.model_validate(table))
        from tagwright_core.engines.llm import LlmEngine, LlmSettings

        return LlmEngine(LlmSettings.model_validate(table))
    except (OSError, tomllib.TOMLDecodeError, ValidationError) as error:
        raise TagwrightError(f"Cannot use {config}: {' '.join(str(error).split())}") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--engine", choices=["quick", "llm"], default="quick")
    parser.add_argument("--config", type=Path, help="a TOML file whose [quick] or [llm] table sets up the engine")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="where text and embeddings are kept")
    parser.add_argument("--packed-text", action="store_true", help="use the pack's own text, not its PDFs")
    parser.add_argument("--marked", action="store_true", help="also give the training papers' marked passages")
    parser.add_argument("--checked", type=int, metavar="N", help="learn from the first N training papers only")
    args = parser.parse_args()
    if args.checked is not None and args.checked < 0:
        parser.error("--checked cannot be negative")

    began = time.perf_counter()
    pack = load_pack(args.pack, args.marked)
    if not pack.splits:
        raise TagwrightError(f"{args.pack} has no splits.json, so there are no test papers.")
    pack = replace(pack, splits=tuple(replace(each, train=each.train[: args.checked]) for each in pack.splits))
    engine = _engine(args.engine, args.config, args.cache)
    if not args.packed_text and isinstance(engine, QuickEngine):
        pack = read_pdfs(pack, args.cache, lambda paper: engine.prepare(paper, pack.scheme.appendices))
    elif not args.packed_text:
        pack = read_pdfs(pack, args.cache)
    lines = [json.dumps(each) + "\n" for each in predictions(pack, engine)]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text("".join(lines), encoding="utf-8")
    print(f"{len(lines)} predictions in {args.out}, after {time.perf_counter() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
