"""How fast the add-on answers in a real Zotero. addon_columns.py times its columns.

    ZOTERO_BIN=/path/to/zotero python benchmarks/addon.py --papers 2000

The papers are invented and the engine is scripted, so this measures the add-on, Zotero and the service's API.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from tagwright.store import papers
from tagwright.store.states import editing
from tagwright.sync import run
from tagwright.web.addon.package import write_xpi

ADD_PAPERS = """
const collection = findCollection(COLLECTION).id;
await Zotero.DB.executeTransaction(async () => {
  for (let number = FIRST; number < LAST; number++) {
    const item = new Zotero.Item("journalArticle");
    item.setField("title", `Invented trial ${number}`);
    item.setField("abstractNote", "Adults were randomised to exercise or rest.");
    item.setCollections([collection]);
    await item.save({ skipSelect: true });
  }
});"""
ADD_TAGS = """
await Zotero.DB.executeTransaction(async () => {
  for (const [key, tags] of TAGS) {
    findItem(key).setTags(tags);
    await findItem(key).save();
  }
});"""
# From the moment that Zotero hands the section its item. Selecting, before that, is Zotero's own time.
FILL = """
const item = findItem(KEY), section = pane()?.closest("item-pane-custom-section");
const { itemChange } = section._hooks;
let handed;
section._hooks.itemChange = (props) => { handed ??= window.performance.now(); return itemChange(props); };
const filled = new Promise((resolve) => {
  const observer = new window.MutationObserver(() => {
    if (!handed || !pane().querySelector(".tw-stop")) return;
    observer.disconnect();
    resolve(window.performance.now());
  });
  observer.observe(pane(), { childList: true });
});
await ZoteroPane.selectItem(item.id);
const at = await filled;
section._hooks.itemChange = itemChange;
return at - handed;"""
DECIDE = """
const item = findItem(KEY), pressed = window.performance.now();
pane().dispatchEvent(new window.KeyboardEvent("keydown", { key: "a" }));
while (!item.hasTag("design: RCT") || Zotero.DB.inTransaction()) await Zotero.Promise.delay(5);
return window.performance.now() - pressed;"""


def script(source: str, **values: object) -> str:
    return "".join(f"const {name} = {json.dumps(value)};" for name, value in values.items()) + source


def fill_library(rig: Any, count: int) -> list[str]:
    """Tags go in by the hundred and notes are left out, which takes a fraction of a first pass's time."""
    for first in range(0, count, 250):
        rig.run(script(ADD_PAPERS, COLLECTION=rig.collection, FIRST=first, LAST=min(first + 250, count)))
    run.sync(rig.workspace, rig.review, write=False)
    tags = []
    with rig.workspace.db.transaction():
        for paper in papers.of_review(rig.workspace.db, rig.review_id):
            with editing(rig.workspace.db, rig.review, paper.id) as ledger:
                write = ledger.apply_plan()
            tags.append((paper.key, sorted(write.add)))
    for first in range(0, count, 250):
        rig.run(script(ADD_TAGS, TAGS=tags[first : first + 250]))
    run.exchange(rig.workspace, rig.review_id, run.Report(""), write=False)
    return [key for key, _ in tags]


def processor_seconds(zotero: psutil.Process) -> float:
    """Of the service and of Zotero together. Unlike the clock, this hardly depends on what else is running."""
    return time.process_time() + zotero.cpu_times().user + zotero.cpu_times().system


def timed(rig: Any, source: str) -> tuple[Any, float]:
    zotero = psutil.Process(rig.run("return Services.appinfo.processID"))
    time.sleep(2)
    before = processor_seconds(zotero)
    return rig.run(source), 1000 * (processor_seconds(zotero) - before)


def summary(samples: list[tuple[float, float]]) -> dict[str, int]:
    clock, processor = zip(*samples, strict=True)
    return {
        "median_ms": round(statistics.median(clock)),
        "slowest_ms": round(max(clock)),
        "median_processor_ms": round(statistics.median(processor)),
    }


def measure(rig: Any, count: int, samples: int) -> dict[str, object]:
    keys = fill_library(rig, count)
    began = time.perf_counter()
    run.exchange(rig.workspace, rig.review_id, run.Report(""), write=False)
    pass_ms = round(1000 * (time.perf_counter() - began))
    rig.serve(passes=False)
    rig.open(keys[0])
    fills, decisions = [], []
    for key in keys[1 :: max(1, count // samples)]:
        fills.append(timed(rig, script(FILL, KEY=key)))
        decisions.append(timed(rig, script(DECIDE, KEY=key)))
    load = psutil.getloadavg()[0]
    return {
        "zotero": rig.run("return Zotero.version"),
        "papers": count,
        "cores": os.cpu_count(),
        "load": round(load, 1),
        "pane_fills": summary(fills),
        "key_to_tag": summary(decisions),
        "idle_pass_ms": pass_ms,
    }


@contextmanager
def real_rig(parser: argparse.ArgumentParser) -> Iterator[Any]:
    """The add-on in a Zotero with a throwaway profile."""
    if not os.environ.get("ZOTERO_BIN"):
        parser.error("set ZOTERO_BIN to Zotero's executable")
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    real_zotero, addon = (importlib.import_module(f"support.{name}") for name in ("real_zotero", "addon"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with real_zotero.RealZotero(os.environ["ZOTERO_BIN"], folder / "zotero", [write_xpi(folder)]) as zotero:
            rig = addon.Rig(zotero, folder / "home")
            try:
                yield rig
            finally:
                rig.stop_serving()
                rig.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--papers", type=int, default=2000)
    parser.add_argument("--samples", type=int, default=20)
    options = parser.parse_args()
    with real_rig(parser) as rig:
        print(json.dumps(measure(rig, options.papers, options.samples), indent=1))


if __name__ == "__main__":
    main()
