"""Papers per minute through the llm engine, concurrent against one at a time, on a stand-in with fixed latency.

It measures what the engine adds and how many requests it keeps in flight. It says nothing of a GPU's throughput.
"""

import argparse
import importlib
import json
import sys
import time
from pathlib import Path

from tagwright_core.engines.base import Failure
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.prompt import evidence_line, render_completion
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Field, Label, Scheme

TARGET = 10
QUOTE = "Patients were randomly assigned to two groups."
SCHEME = Scheme(
    name="trials", fields=(Field(name="design", kind="single", labels=(Label(name="RCT"), Label(name="cohort"))),)
)
REPLY = render_completion(
    "\n".join([evidence_line("design", "RCT", QUOTE), *["The methods leave little room for doubt."] * 60]),
    {"design": "RCT"},
)


def invented_paper(number: int) -> Paper:
    """About 9,000 tokens, like a conference paper."""
    filler = " ".join(f"Ward {ward} of hospital {number} took part in the study." for ward in range(800))
    return Paper(str(number), f"Trial {number}", sections=(Section("Setting", filler), Section("Methods", QUOTE)))


def papers_per_minute(settings: LlmSettings, count: int) -> float:
    papers = [invented_paper(number) for number in range(count)]
    engine = LlmEngine(settings)
    engine.check()
    start = time.perf_counter()
    results = list(engine.code(papers, SCHEME))
    seconds = time.perf_counter() - start
    engine.release()
    for result in results:
        if isinstance(result, Failure) or not result.fields["design"].scores[0].evidence:
            sys.exit(f"Paper {result.paper_id} was not coded with its evidence.")
    return 60 * len(results) / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=3.0, help="seconds for each reply")
    parser.add_argument("--papers", type=int, default=96)
    parser.add_argument("--serial-papers", type=int, default=8)
    parser.add_argument("--concurrency", type=int, default=LlmSettings().concurrency)
    options = parser.parse_args()

    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    with importlib.import_module("support.mock_vllm").MockVllm(reply=REPLY, latency=options.latency) as server:
        serial = papers_per_minute(LlmSettings(url=server.url, concurrency=1), options.serial_papers)
        together = papers_per_minute(LlmSettings(url=server.url, concurrency=options.concurrency), options.papers)
    figures = {"one_at_a_time": serial, "concurrent": together, "ratio": together / serial}
    print(json.dumps({**vars(options), **{name: round(value, 1) for name, value in figures.items()}}))
    if figures["ratio"] < TARGET:
        sys.exit(f"Below the target of {TARGET} times.")


if __name__ == "__main__":
    main()
