"""How long a real Zotero takes to sort by one of the add-on's columns and then read all their cells.

    ZOTERO_BIN=/path/to/zotero python benchmarks/addon_columns.py --against OLD.xpi

The papers and their tags are invented. Each add-on is timed with its own cells, and with the same cells looked up in a
table. The latter is Zotero's own work, which no add-on can save. Times are processor time of Zotero's main thread.
"""

import argparse
import json
import random
import statistics
import time
from pathlib import Path
from typing import Any

import psutil

from addon import real_rig, script
from tagwright.sync import run
from tagwright.web.addon.package import write_xpi

ADD_PAPERS = """
const collection = findCollection(COLLECTION).id;
await Zotero.DB.executeTransaction(async () => {
  for (const [number, tags] of PAPERS) {
    const item = new Zotero.Item("journalArticle");
    item.setField("title", `Invented trial ${number}`);
    item.setCollections([collection]);
    item.setTags(tags);
    await item.save({ skipSelect: true, skipNotifier: true });
  }
});"""
VIEW = """
const view = ZoteroPane.itemsView, columns = view.tree._columns, manager = Zotero.ItemTreeManager;
const ours = columns.getAsArray().filter((column) => column.pluginID).map((column) => column.dataKey);
const index = (key) => columns.getAsArray().findIndex((column) => column.dataKey === key);
"""
PREPARE = """
for (const key of ours) if (columns.getAsArray()[index(key)].hidden) columns.toggleHidden(index(key));
await columns.toggleSort(index("title"));
manager.realCell ??= manager.getCustomCellData;
const cells = (item) => Object.fromEntries(ours.map((key) => [key, manager.realCell(item, key)]));
const table = LOOK_UP && new Map(view.getSortedItems().map((item) => [item, cells(item)]));
manager.getCustomCellData = LOOK_UP ? (item, key) => table.get(item)[key] : manager.realCell;
await Zotero.Promise.delay(2000);
view._rowCache = {};"""
SORT = "await columns.toggleSort(index(ours[1]));"
READ = """
const cells = [];
for (let row = 0; row < view.rowCount; row++) cells.push(ours.map((key) => view.getCellText(row, key)).join("|"));
return { cells: cells.length * ours.length, digest: Zotero.Utilities.Internal.md5(cells.sort().join()) };"""


def fill_library(rig: Any, count: int) -> None:
    draw = random.Random(1)

    def tags() -> list[str]:
        labels = [f"design: {draw.choice(['RCT', 'cohort', 'survey'])}", f"country: Land {draw.randrange(40)}"]
        labels += [f"outcome: {name}" for name in draw.sample(["pain", "sleep", "mood"], 2)]
        return [*labels, "✅ trials"] if draw.random() < 0.3 else [*(f"? {each}" for each in labels), "❓ trials"]

    for first in range(0, count, 100):
        papers = [(number, tags()) for number in range(first, min(first + 100, count))]
        rig.run(script(ADD_PAPERS, COLLECTION=rig.collection, PAPERS=papers))
    run.exchange(rig.workspace, rig.review_id, run.Report(""), write=False)
    rig.serve(passes=False)
    rig.run(f"await ZoteroPane.collectionsView.selectCollection(findCollection('{rig.collection}').id)")


def timed(rig: Any, source: str) -> tuple[Any, float]:
    zotero = psutil.Process(rig.run("return Services.appinfo.processID"))

    def spent() -> float:
        main = min(zotero.threads(), key=lambda thread: thread.id != zotero.pid)
        return 1000 * (main.user_time + main.system_time)

    before = spent()
    return rig.run(VIEW + source), spent() - before


def measure(rig: Any, xpi: Path, rounds: int) -> dict[str, Any]:
    rig.requests.clear()
    rig.install(xpi)
    while "/addon/overview" not in rig.requests or not rig.run(VIEW + "return ours.length"):
        time.sleep(1)
    time.sleep(5)
    times: dict[str, list[float]] = {}
    for _ in range(rounds):
        for name, look_up in (("zotero_alone", True), ("with_addon", False)):
            rig.run(VIEW + script(PREPARE, LOOK_UP=look_up))
            (_, sort_ms), (cells, read_ms) = timed(rig, SORT), timed(rig, READ)
            for part, spent in (("sort", sort_ms), ("read", read_ms), ("both", sort_ms + read_ms)):
                times.setdefault(f"{name}_{part}_ms", []).append(spent)
    medians = {name: round(statistics.median(each)) for name, each in times.items()}
    return {**cells, **medians, "requests": sorted(set(rig.requests))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--papers", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", type=Path, help="another add-on, such as an older `tagwright addon` wrote")
    options = parser.parse_args()
    with real_rig(parser) as rig:
        fill_library(rig, options.papers)
        found = {"zotero": rig.run("return Zotero.version")}
        if options.against:
            found["against"] = measure(rig, options.against.resolve(), options.rounds)
        found["present"] = measure(rig, write_xpi(rig.home.folder), options.rounds)
        print(json.dumps(found, indent=1))


if __name__ == "__main__":
    main()
