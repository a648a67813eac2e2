"""A language model's accuracy, calibration and cost on a pack's test papers, with no checked paper in its prompt.

    python benchmarks/llm.py PACK --config config.toml --papers 50   # the model of that file's [llm] table
    python benchmarks/llm.py PACK --replay replies.jsonl.gz          # recorded replies, from a stand-in server

With --answers FILE the answers are kept, and a run that was cut short goes on where it stopped.
"Recalibrated" scores each test paper after learning from the model's answers on its split's training papers,
which a replay has; a live run takes the other half of its own papers instead.
"""

import argparse
import gzip
import importlib
import json
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from packs import Pack, Split, load_pack
from tqdm import tqdm

from tagwright.config import load_config
from tagwright.home import Home
from tagwright.store.llm_log import LlmLog
from tagwright_core.engines.base import Coding
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.memory import RememberingEngine
from tagwright_core.engines.llm.prompt import build_messages
from tagwright_core.errors import TagwrightError


def replaying(pack: Pack, path: Path) -> Any:
    """A server without log-probabilities, which knows a paper by its text and gives its recorded reply."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    replies = {build_messages(pack.papers[row["id"]], pack.scheme)[1]["content"]: row["reply"] for row in rows}
    return importlib.import_module("support.mock_vllm").MockVllm(
        reply=lambda chat: replies[chat["messages"][1]["content"]],
        max_model_len=200_000,
        vllm_routes=False,
        gives_logprobs=False,
    )


def figures(pack: Pack, ids: Sequence[str], codings: Iterable[Coding]) -> dict[str, float | int | None]:
    """A paper without an answer counts as all its labels missed. Tags are the labels that score above 0.5."""
    true = sum(len(pack.judgements[key][name].yes) for key in ids for name in pack.scored_fields)
    rows = [
        (each.score, each.label in pack.judgements[coding.paper_id][name].yes, each.label in result.answer)
        for coding in codings
        for name, result in coding.fields.items()
        if name in pack.scored_fields
        for each in result.scores
    ]
    scores, right, answered = np.array(rows).reshape(-1, 3).T
    tagged, sure = scores > 0.5, scores >= 0.9

    def error(among: Any) -> tuple[float, float]:
        bins = np.minimum(scores * 10, 9).astype(int)
        return np.abs(np.bincount(bins, (scores - right) * among)).sum(), among.sum()

    shares = {
        "micro_f1": (2 * (right * answered).sum(), true + answered.sum()),
        "calibration_error_of_answers": error(answered),
        "calibration_error_of_tags": error(tagged),
        "tags_right": (right[tagged].sum(), tagged.sum()),
        "tags_coverage": (right[tagged].sum(), true),
        "right_from_0.9": (right[sure].sum(), sure.sum()),
    }
    counts = {"labels": int(answered.sum()), "tags": int(tagged.sum())}
    return {name: round(float(part / whole), 3) if whole else None for name, (part, whole) in shares.items()} | counts


def recalibrated(pack: Pack, engine: RememberingEngine, splits: Sequence[Split], most: int | None) -> Iterator[Coding]:
    for split in splits:
        calibration = engine.calibration(pack.scheme, pack.examples(split.train[:most]))
        for key in split.test:
            if coding := engine.recall(pack.papers[key], pack.scheme):
                yield calibration.apply(pack.scheme, coding)


def measure(pack: Pack, settings: LlmSettings, log: LlmLog, most: int | None) -> dict[str, Any]:
    ids = [key for split in pack.splits for key in split.test][:most]
    splits = pack.splits
    if not set(splits[0].train) <= set(ids):
        splits = (Split(tuple(ids[::2]), tuple(ids[1::2])), Split(tuple(ids[1::2]), tuple(ids[::2])))
    model = LlmEngine(settings, Home.find().secret("llm_key"), log=log)
    engine = RememberingEngine(model, settings.identity, log)
    began = time.perf_counter()
    results = list(tqdm(engine.code([pack.papers[key] for key in ids], pack.scheme), "Coding", len(ids), disable=None))
    model.release()
    codings = [each for each in results if isinstance(each, Coding)]
    (usage,) = (each for each in log.usage() if each.model == settings.model)
    return {
        "model": settings.model,
        "papers": len(ids),
        "unanswered": len(ids) - len(codings),
        "with_a_quote": sum(
            any(score.evidence for result in coding.fields.values() for score in result.scores) for coding in codings
        ),
        "replies_a_paper": round(usage.replies / len(ids), 2),
        "tokens": [usage.input_tokens, usage.output_tokens],
        "cost": usage.cost,
        "seconds": round(time.perf_counter() - began),
        "as_given": figures(pack, ids, codings),
        "recalibrated_on_10": figures(pack, ids, recalibrated(pack, engine, splits, 10)),
        "recalibrated": figures(pack, ids, recalibrated(pack, engine, splits, None)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pack", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--config", type=Path)
    source.add_argument("--replay", type=Path)
    parser.add_argument("--papers", type=int, help="only the first so many test papers")
    parser.add_argument("--answers", type=Path)
    args = parser.parse_args()

    pack = load_pack(args.pack)
    with ExitStack() as stack:
        log = LlmLog(args.answers or Path(stack.enter_context(tempfile.TemporaryDirectory())) / "answers.sqlite")
        if args.replay:
            server = stack.enter_context(replaying(pack, args.replay))
            settings = LlmSettings(backend="openai", url=server.url, model=server.model, context_size=200_000)
        elif (configured := load_config(args.config).llm) is None:
            raise TagwrightError(f"{args.config} has no [llm] table.")
        else:
            settings = configured
        print(json.dumps(measure(pack, settings, log, args.papers), indent=1))


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
