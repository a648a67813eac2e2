"""Kills the service at random points while two people edit tags and Zotero misbehaves, then checks the promises.

    python benchmarks/soak.py --kills 200 --seed 1               # against the stand-in; --web for its Web API
    ZOTERO_BIN=/path/to/zotero python benchmarks/soak.py --real --kills 40
    ZOTERO_BIN=/path/to/zotero python benchmarks/soak.py --real --race 300

The seed fixes the choices, but not where the service has got to when each falls. `--race` measures the window in which
the local API can lose a tag: a person adds one at a random moment during each of that many writes to the same item.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

from tagwright_connector.client import ZoteroClient
from tagwright_connector.settings import ZoteroSettings


def race(zotero: Any, writes: int, seed: int) -> dict[str, float]:
    chance, collection, lost, seconds = random.Random(seed), zotero.create_collection("Race"), 0, [0.03]

    def add_later(key: str, delay: float) -> None:
        time.sleep(delay)
        zotero.add_tag(key, "mine")

    with (
        closing(ZoteroClient(ZoteroSettings(url=zotero.api_url), key=zotero.key)) as client,
        ThreadPoolExecutor() as pool,
    ):
        for number in range(writes):
            key = zotero.add_paper(collection, f"Paper {number}")
            person = pool.submit(add_later, key, chance.uniform(0, statistics.median(seconds)))
            began = time.perf_counter()
            client.change_tags(key, ["? design: RCT"], [])
            seconds.append(time.perf_counter() - began)
            person.result()
            lost += "mine" not in zotero.tags(key)
    return {"writes": writes, "tags_lost": lost, "median_write_ms": round(1000 * statistics.median(seconds[1:]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--web", action="store_true")
    parser.add_argument("--real", action="store_true", help="use the Zotero that ZOTERO_BIN names")
    parser.add_argument("--race", type=int, metavar="WRITES")
    args = parser.parse_args()
    if (args.real and not os.environ.get("ZOTERO_BIN")) or (args.race and not args.real):
        parser.error("--real needs ZOTERO_BIN, and --race needs --real")
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        if args.real:
            zotero = import_module("support.real_zotero").RealZotero(os.environ["ZOTERO_BIN"], folder / "zotero")
        else:
            zotero = import_module("support.stand_in").StandInZotero(folder / "zotero", "web" if args.web else "local")
        with zotero:
            if args.race:
                return print(json.dumps(race(zotero, args.race, args.seed)))
            outcome = import_module("support.soak").Soak(zotero, folder / "home", args.seed).run(args.kills)
    print(json.dumps(outcome, ensure_ascii=False))
    sys.exit(bool(outcome["broken"]))


if __name__ == "__main__":
    main()
