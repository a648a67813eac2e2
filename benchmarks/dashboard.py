"""How long the dashboard's pages take on a big review, from a real `tagwright serve` over loopback.

The review is a folder of stub files with invented answers; no PDF is read and no model runs. Drawing in the
browser is not timed. The service's CPU time includes its passes over the folder, which go on meanwhile.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import httpx2
import psutil

from tagwright.coders.opinions import record_opinion
from tagwright.domain import decisions, suggest
from tagwright.domain.codings import Reading
from tagwright.domain.review import FolderSource
from tagwright.domain.verdicts import Origin
from tagwright.home import Home
from tagwright.reviews import manage
from tagwright.reviews.views import tallies
from tagwright.store import codings, papers, queue, reviews
from tagwright.store.states import editing
from tagwright.sync import run
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, FieldResult, LabelScore, Row
from tagwright_core.paper import Evidence, Paper, Section
from tagwright_core.scheme_files import scheme_from_data

TARGET_MS = 300
SECOND_CODED = 100
QUOTE = "Participants were allocated by lot to one of two groups, and followed for a year."
TEXT = Paper("", "An invented paper", QUOTE, tuple(Section(f"Part {n}", f"{QUOTE} " * 60) for n in range(8)))
LABELS = [f"label {number}" for number in range(8)]
SCHEME = scheme_from_data(
    {
        "fields": {
            **{name: {"kind": "single", "labels": LABELS} for name in ("design", "setting")},
            **{name: {"kind": "multi", "labels": LABELS} for name in ("outcome", "method")},
            "topic": {"kind": "open"},
            "arms": {"kind": "records", "fields": {"role": {"kind": "single", "labels": LABELS}}},
        }
    },
    "invented",
)
PAGES = (
    *(
        f"/reviews/1/{page}"
        for page in ("", "check", "papers", "papers?order=title&page=150", "papers?search=paper+77")
    ),
    "/reviews/1/papers?label=outcome:+label+1&label=method:+label+2&by=machine",
    *(f"/reviews/1/{page}" for page in ("labels", "map?rows=outcome&columns=method", "map?rows=topic", "learning")),
    "/reviews/1/coders",
    "/reviews/1/models",
    "/api/v1/papers/1",
    "/api/v1/papers/1/text",
)


def invented_coding(paper_id: int, rng: random.Random) -> Coding:
    evidence = (Evidence(QUOTE, "Part 1", TEXT.text_version),)
    results = {}
    for field in SCHEME.fields[:-1]:
        names = rng.sample(LABELS, len(LABELS)) if field.closed else [f"topic {rng.randrange(2000)}"]
        chosen = names[: 2 if field.kind == "multi" else 1]
        scores = (LabelScore(name, rng.random() / 2 + 0.5 * (name in chosen), evidence) for name in names)
        results[field.name] = FieldResult(tuple(scores), tuple(chosen), evidence=evidence)
    rows: list[Row] = [{"role": name} for name in rng.sample(LABELS, 2)]
    return Coding(str(paper_id), "invented", results | {"arms": FieldResult(rows=tuple(rows))})


def build(folder: Path, count: int) -> None:
    """Every other paper is checked, and some of those are coded by a second person."""
    rng = random.Random(0)
    (folder / "papers").mkdir(parents=True)
    for number in range(count):
        (folder / "papers" / f"Invented paper {number}.pdf").write_bytes(b"%d" % number)
    with Workspace(Home(folder / "state")) as workspace:
        db, source = workspace.db, FolderSource(path=folder / "papers")
        workspace.home.config.write_text("[service]\nnightly = ''\n", encoding="utf-8")
        review = reviews.add(db, manage.draft_review(workspace, "big", source, SCHEME), workspace.now())
        run.exchange(workspace, review.id, run.Report(review.name))
        with db.transaction():
            for number, paper in enumerate(papers.of_review(db, review.id)):
                coding, reading = invented_coding(paper.id, rng), Reading(source="rules")
                queue.finish(db, paper.id)
                with editing(workspace.db, review, paper.id) as ledger:
                    ledger.paper.coding_id = codings.add(db, review, coding, TEXT, reading, "new", "", ledger.now)
                    suggest.propose(ledger, coding, 0.5)
                if number % 2:
                    with editing(workspace.db, review, paper.id) as ledger:
                        ledger.origin = Origin("page")
                        decisions.check(ledger, in_view=False)
                    if number < 2 * SECOND_CODED:
                        record_opinion(workspace.db, review, paper.id, "second", "design", [rng.choice(LABELS)])
        start = time.process_time()
        tallies.count_all(workspace.db)
        print(json.dumps({"first_count_cpu_s": round(time.process_time() - start, 2)}), flush=True)


def timed(name: str, request: Callable[[], httpx2.Response], service: psutil.Process, repeats: int) -> float:
    request().raise_for_status()  # compiles the template
    times, cpu = [], sum(service.cpu_times()[:2])
    for _ in range(repeats):
        start = time.perf_counter()
        request().raise_for_status()
        times.append(1000 * (time.perf_counter() - start))
    figures = {
        "median_ms": statistics.median(times),
        "slowest_ms": max(times),
        "service_cpu_ms": 1000 * (sum(service.cpu_times()[:2]) - cpu) / repeats,
        "load": psutil.getloadavg()[0],
    }
    print(json.dumps({"request": name, **{key: round(value, 1) for key, value in figures.items()}}), flush=True)
    return figures["median_ms"]


def measure(home: Home, repeats: int) -> list[float]:
    command = [sys.executable, "-m", "tagwright", "serve", "--port", "0"]
    environment = {**os.environ, "TAGWRIGHT_HOME": str(home.folder)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as service:
        try:
            assert service.stdout is not None
            address = service.stdout.readline().split(" at ")[1].split(". ")[0]
            headers = {"Authorization": f"Bearer {home.token()}"}
            with httpx2.Client(base_url=address, headers=headers, trust_env=False, timeout=120) as client:
                action = {"kind": "accept", "field": "design", "label": LABELS[0], "route": "page"}
                requests = {path: partial(client.get, path) for path in PAGES}
                requests["next paper"] = partial(client.post, "/api/v1/reviews/1/next")
                requests["a decision"] = partial(client.post, "/api/v1/papers/1/actions", json=action)
                return [timed(*entry, psutil.Process(service.pid), repeats) for entry in requests.items()]
        finally:
            service.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=21)
    parser.add_argument("--keep", type=Path, help="Build the review in this folder, or use the one that is there.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        if not (folder / "state").exists():
            build(folder, arguments.papers)
        slowest = max(measure(Home(folder / "state"), arguments.repeats))
    print(json.dumps({"slowest_median_ms": round(slowest), "target_ms": TARGET_MS, "met": slowest <= TARGET_MS}))
    sys.exit(slowest > TARGET_MS)


if __name__ == "__main__":
    main()
