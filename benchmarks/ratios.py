"""How many times as fast this checkout is as an earlier one, in processor seconds on the same inputs.

    mkdir earlier && git archive 2f35f74 | tar -x -C earlier
    python benchmarks/ratios.py earlier DATA/nlg-human-eval DATA/cancer-hallmarks

Each side runs in a process of its own, with its own packages and benchmarks. ratio_tasks.py describes the work.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from speed import measure, report

HERE = Path(__file__).resolve().parent
FOLDERS = ("benchmarks", "core", "service", "connector", "training")


def figures(checkout: Path, task: str, pack: Path, count: int) -> dict[str, float]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(str(checkout.resolve() / each) for each in FOLDERS)}
    with tempfile.TemporaryDirectory() as folder:
        whole = measure([sys.executable, "-P", HERE / "ratio_tasks.py", task, pack, str(count), folder], environment)
        parts: dict[str, float] = json.loads((Path(folder) / "seconds.json").read_text(encoding="utf-8"))
    return (parts or {"from the start": whole["cpu_seconds"]}) | {"peak_mb": whole["peak_mb"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("earlier", type=Path, help="the other checkout")
    parser.add_argument("full_texts", type=Path, help="a pack with PDFs")
    parser.add_argument("short_texts", type=Path, help="a pack of abstracts")
    for name, count in (("pdfs", 20), ("papers", 300), ("abstracts", 1500), ("counted", 10_000)):
        parser.add_argument(f"--{name}", type=int, default=count, metavar="N", help=f"{count} unless given; 0 skips it")
    args = parser.parse_args()

    for name, task, pack in (
        ("pdfs", "pdfs", args.full_texts),
        ("papers", "correction", args.full_texts),
        ("abstracts", "correction", args.short_texts),
        ("counted", "count", Path()),
    ):
        if count := getattr(args, name):
            report(f"{name} ({count}): earlier", before := figures(args.earlier, task, pack, count))
            report(f"{name} ({count}): now", now := figures(HERE.parent, task, pack, count))
            report(f"{name} ({count}): ratio", {key: before[key] / now[key] for key in now})


if __name__ == "__main__":
    main()
