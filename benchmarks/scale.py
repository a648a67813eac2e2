"""What a large library costs while nothing happens, and how refitting grows with the checked papers.

    python benchmarks/scale.py idle --papers 1000 10000    # against the stand-in Zotero
    python benchmarks/scale.py rest FOLDER_OF_PDFS         # the service's memory once it has coded them and rested
    python benchmarks/scale.py refit PACK --papers 200 400 800 1600

In `idle` each paper has a file, suggestion tags and a note. The bare fetch is one listing of the collection's papers
and one of its notes, parsed as JSON; no client can see every tag edit with less.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, cast
from unittest.mock import patch

import httpx2
import psutil
from packs import DEFAULT_CACHE, load_pack

from tagwright.home import Home
from tagwright.store.database import Database
from tagwright.sync import run
from tagwright.sync.write import write_back
from tagwright.web.scheduler import REST_AFTER
from tagwright_connector.client import ZoteroClient
from tagwright_connector.items import Note
from tagwright_core.engines.quick import QuickEngine

TAGWRIGHT = [sys.executable, "-m", "tagwright"]


class DirectWrites:
    """Writes into the stand-in without HTTP, to reach the steady state sooner."""

    def __init__(self, zotero: Any) -> None:
        self._zotero = zotero

    def change_tags(self, key: str, add: frozenset[str], *_: object, **__: object) -> None:
        self._zotero.edit(key, tags=[{"tag": tag} for tag in sorted(add)])

    def create_note(self, parent_key: str, html: str, tags: list[str]) -> Note:
        key = self._zotero.add_note(parent_key, html)
        self._zotero.add_tag(key, tags[0])
        return Note(key, self._zotero.data(key)["note"], frozenset(tags))


def fill(lab: Any, count: int) -> None:
    workspace, zotero = lab.workspace, lab.zotero
    workspace.db.execute("PRAGMA synchronous = OFF")
    keys = [lab.add_paper(abstract="Adults were randomised to exercise or rest. " * 30) for _ in range(count)]
    items = workspace.source(lab.review).snapshot().items
    with patch.object(workspace, "item", lambda review, key: items[key]):
        run.exchange(workspace, lab.review_id, run.Report(""), write=False)
        run.code_queue(workspace, lab.review_id, run.Report(""))
    write_back(workspace.db, cast(ZoteroClient, DirectWrites(zotero)), lab.review, items)
    for key in keys:
        zotero.add_attachment(key, b"%PDF", title="Full Text PDF", filename="paper.pdf")
    run.exchange(workspace, lab.review_id, run.Report(""), write=False)
    workspace.db.execute("DELETE FROM jobs")  # the files are there to be listed, not read


def seconds(work: Callable[[], object]) -> float:
    """The median of three, in processor time, which includes the stand-in's and hardly depends on other load."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return round(statistics.median(times), 3)


@contextmanager
def service(home: Home) -> Iterator[psutil.Popen]:
    environment = os.environ | {"TAGWRIGHT_HOME": str(home.folder)}
    process = psutil.Popen([*TAGWRIGHT, "serve", "--port", "0"], env=environment, stdout=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def megabytes(process: psutil.Process) -> int:
    return round(sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 2**20)


def idle(count: int, flavour: str, folder: Path) -> dict[str, object]:
    zotero = import_module("support.stand_in").StandInZotero(folder / "zotero", flavour)
    with zotero, httpx2.Client(timeout=600, trust_env=False) as http:
        lab = import_module("support.lab").Lab(zotero, folder / "home")
        fill(lab, count)

        def idle_pass() -> None:
            run.exchange(lab.workspace, lab.review_id, report := run.Report(""))
            assert not report.summary(), "the pass was not idle"

        def bare_fetch() -> None:
            for listing in ("items/top", "items?itemType=note"):
                url = f"{zotero.api_url}/users/0/collections/{lab.collection}/{listing}"
                http.get(url).raise_for_status().json()

        run.exchange(lab.workspace, lab.review_id, run.Report(""))
        zotero.requests.clear()
        idle_pass()
        figures = {"api": flavour, "papers": count, "requests": len(zotero.requests), "pass": seconds(idle_pass)}
        if flavour == "local":
            figures["bare_fetch"] = seconds(bare_fetch)
        with lab.home.config.open("a", encoding="utf-8") as config:
            config.write("\n[service]\npoll_seconds = 2\nnightly = ''\n")
        with service(lab.home) as process:
            passes: set[float] = set()
            while len(passes) < 5:
                passes.add(lab.review.passed_at)
                time.sleep(0.2)
            figures["service_mb"] = megabytes(process)
        lab.close()
    return figures


def rest(pdfs: Path, folder: Path) -> dict[str, object]:
    home, environment = Home(folder), os.environ | {"TAGWRIGHT_HOME": str(folder)}
    subprocess.run([*TAGWRIGHT, "init", "--folder", pdfs, "--scheme", "ctg", "--yes"], env=environment, check=True)
    with service(home) as process, closing(Database(home.database)) as db:
        peak, sql = 0, "SELECT count(*), count(coding_id) FROM papers"
        while not (counts := db.execute(sql).fetchone())[0] or counts[0] > counts[1]:
            peak = max(peak, megabytes(process))
            time.sleep(0.5)
        time.sleep(REST_AFTER + 40)
        return {"papers": counts[0], "coding_mb": peak, "rested_mb": megabytes(process)}


def refit(folder: Path, count: int, cache: Path) -> dict[str, object]:
    pack, engine = load_pack(folder), QuickEngine(cache)
    examples = pack.examples(sorted(pack.papers)[: count + 3])
    engine.fit(pack.scheme, examples)

    def correct_and_refit() -> None:
        examples.pop()
        engine.fit(pack.scheme, examples)

    return {"seconds": seconds(correct_and_refit), "checked": len(examples)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["idle", "rest", "refit"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--papers", type=int, nargs="+", default=[1000])
    parser.add_argument("--web", action="store_true", help="idle on the Web API")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()
    if args.task != "idle" and not args.folder:
        parser.error(f"{args.task} needs a folder")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    for count in args.papers:
        with tempfile.TemporaryDirectory() as name:
            if args.task == "idle":
                figures = idle(count, "web" if args.web else "local", Path(name))
            else:
                figures = (
                    rest(args.folder, Path(name)) if args.task == "rest" else refit(args.folder, count, args.cache)
                )
        print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
