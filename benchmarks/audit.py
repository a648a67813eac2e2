"""Simulated audits of an engine's suggestions: how often they break their promise, and what they save.

    python benchmarks/audit.py PACK                            # the quick engine, on the test papers
    python benchmarks/audit.py PACK --replay replies.jsonl.gz  # a language model's recorded replies

The pack's labels stand in for the person. In every other run the person is careless: they skip up to three draws,
also accept right suggestions that were not drawn, take the first offer, and try up to three times. A promise is broken
if fewer of the accepted suggestions are right than was asked for, and a bound if fewer are right than it stated.
"Saved" is the share of all suggestions that were accepted unchecked, which leaves out the audit's own checks.
"""

import argparse
import json
import random
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from llm import replaying
from packs import DEFAULT_CACHE, Pack, load_pack
from tabulate import tabulate

from tagwright.config import ReviewSettings
from tagwright.domain.codings import confident_labels
from tagwright_core.audit import Answer, make_plan, standing
from tagwright_core.engines.base import Coding, Failure
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.quick import QuickEngine, QuickSettings
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold
from tagwright_core.scheme import NONE_APPLIES

Suggestion = tuple[float, bool]  # its score, and whether it is right


class Run(NamedTuple):
    checks: int
    accepted: int = 0
    right: float = 1  # the share of those accepted
    bound: float = 0


def suggestions_in(pack: Pack, codings: Iterable[Coding | Failure]) -> list[Suggestion]:
    found = []
    for coding in (each for each in codings if isinstance(each, Coding)):
        for field in (field for field in pack.scheme.fields if field.name in pack.scored_fields):
            result = coding.fields[field.name]
            scores = {fold(each.label): each.score for each in result.scores} | {NONE_APPLIES: result.none_score}
            true = set(map(fold, pack.judgements[coding.paper_id][field.name].yes)) or {NONE_APPLIES}
            names = map(fold, confident_labels(field, result, ReviewSettings().threshold).values())
            found += [(scores[name], name in true) for name in names]
    return sorted(found)


def simulate(suggestions: list[Suggestion], precision: float, confidence: float, seed: int) -> Run:
    chance, careless = random.Random(seed), seed % 2 == 1
    waiting: list[Suggestion] = list(suggestions)
    decided: list[Suggestion] = []
    for attempt in (1, 2, 3) if careless else (1,):
        plan = make_plan([score for score, _ in waiting], decided, precision, confidence, attempt)
        if not plan.thresholds:
            break
        draws = [each for each in waiting if each[0] >= plan.thresholds[0]]
        chance.shuffle(draws)
        scores = [score for score, _ in draws]
        answers: list[Answer] = ["open"] * len(draws)
        skipped: list[int] = []
        while True:
            offer, prospect = standing(plan, scores, answers, skipped)
            if prospect is None or (offer and careless):
                break
            for draw in prospect.due:
                if careless and chance.random() < 0.1 and len(skipped) < 3:
                    skipped.append(draw)
                else:
                    answers[draw] = "right" if draws[draw][1] else "wrong"
                if careless and draws[other := chance.randrange(len(draws))][1] and chance.random() < 0.3:
                    answers[other] = "right"
        decided += [each for each, answer in zip(draws, answers, strict=True) if answer != "open"]
        left = [each for each, answer in zip(draws, answers, strict=True) if answer == "open"]
        if offer:
            accepted = [right for score, right in left if score >= offer.threshold]
            return Run(len(decided), len(accepted), sum(accepted) / len(accepted), offer.precision)
        waiting = left + [each for each in waiting if each[0] < plan.thresholds[0]]
    return Run(len(decided))


def _row(runs: list[Run], precision: float, suggestions: int) -> list[str]:
    checks, accepted, right, bound = np.array(runs).T
    shares = [accepted > 0, right < precision - 1e-9, right < bound - 1e-9]
    saved = [accepted[start::2].mean() / suggestions for start in (0, 1)]
    return [f"{precision:.0%}", f"{checks.mean():.0f}", *(f"{each:.1%}" for each in [*map(np.mean, shares), *saved])]


def _suggestions(args: argparse.Namespace) -> list[Suggestion]:
    pack = load_pack(args.pack)
    if args.abstracts:
        pack = pack.with_papers(replace(paper, sections=(), source="abstract") for paper in pack.papers.values())
    if args.replay:
        with replaying(pack, args.replay) as server:
            settings = LlmSettings(backend="openai", url=server.url, model=server.model, context_size=200_000)
            return suggestions_in(pack, LlmEngine(settings).code(list(pack.papers.values()), pack.scheme))
    engine, found = QuickEngine(args.cache, QuickSettings()), []
    fields = [field for field in pack.scheme.fields if field.name in pack.scored_fields]
    for split in pack.splits:
        papers, examples = [pack.papers[key] for key in split.test], pack.examples(split.train[: args.checked])
        found += suggestions_in(pack, engine.code(papers, pack.scheme, fields, examples))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    parser.add_argument("--replay", type=Path)
    parser.add_argument("--checked", type=int, metavar="N", help="the quick engine learns from only N papers")
    parser.add_argument("--abstracts", action="store_true", help="the engine reads only titles and abstracts")
    parser.add_argument("--precision", type=float, nargs="+", default=[0.8, 0.9, 0.95])
    parser.add_argument("--confidence", type=float, default=0.95)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE, help="where embeddings are kept")
    parser.add_argument("--suggestions", type=Path, help="keeps the engine's suggestions for the next run")
    args = parser.parse_args()
    kept = args.suggestions and args.suggestions.exists()
    found = [tuple(each) for each in json.loads(args.suggestions.read_text())] if kept else _suggestions(args)
    if args.suggestions:
        args.suggestions.write_text(json.dumps(found))
    print(f"{len(found)} suggestions, of which {np.mean([right for _, right in found]):.1%} are right")
    rows = []
    for precision in args.precision:
        runs = [simulate(found, precision, args.confidence, seed) for seed in range(args.runs)]
        rows.append(_row(runs, precision, len(found)))
        print(*rows[-1], file=sys.stderr, flush=True)
    headers = ["Precision", "Checks", "Passed", "Promise broken", "Bound broken", "Saved: careful", "careless"]
    print(tabulate(rows, headers, tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
