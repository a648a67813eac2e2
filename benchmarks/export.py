"""Times `tagwright export` on a large made-up review, as a user runs it: a new process for each format.

    python benchmarks/export.py [--papers 10000]

Every paper has a model's scores and quotes for five fields; a person has coded every second one.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tagwright.coders.opinions import record_opinion
from tagwright.domain import suggest
from tagwright.domain.codings import Reading
from tagwright.domain.review import FolderSource, Review
from tagwright.home import Home
from tagwright.store import codings, reviews
from tagwright.store.states import editing
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, FieldResult, LabelScore, Row
from tagwright_core.paper import Evidence, Paper, Place
from tagwright_core.scheme import Field
from tagwright_core.scheme_files import scheme_from_data

SCHEME = scheme_from_data(
    {
        "fields": {
            "design": {"kind": "single", "labels": [f"design {number}" for number in range(5)]},
            "setting": {"kind": "single", "labels": [f"setting {number}" for number in range(4)]},
            "outcome": {"kind": "multi", "labels": [f"outcome {number}" for number in range(8)]},
            "country": {"kind": "open", "labels": [f"country {number}" for number in range(3)]},
            "arms": {"kind": "records", "fields": {"name": {"kind": "open"}, "size": {"kind": "open"}}},
        }
    },
    "large",
)
ARMS: list[Row] = [{"name": "exercise", "size": "40"}, {"name": "usual care", "size": "38"}]
WORDS = [f"word{number}" for number in range(2000)]
EXPORTS = (
    ("long.csv", "long"),
    ("wide.csv", "wide"),
    ("long.jsonl", "long"),
    ("wide.xlsx", "wide"),
    ("long.xlsx", "long"),
)


def made_up_result(field: Field, chance: random.Random) -> FieldResult:
    def evidence() -> tuple[Evidence, ...]:
        place = Place(chance.randint(1, 12), ((72.0, 300.5, 290.2, 311.0), (72.0, 288.5, 180.7, 299.0)))
        return (Evidence(" ".join(chance.choices(WORDS, k=20)), "Methods", "text", (place,)),)

    if field.fields:
        return FieldResult(rows=tuple(ARMS), evidence=evidence())
    names = chance.sample([label.name for label in field.labels], len(field.labels))
    chosen = 2 if field.kind == "multi" else 1
    scores = [LabelScore(name, 0.9 if rank < chosen else 0.1, evidence()) for rank, name in enumerate(names)]
    return FieldResult(tuple(scores), tuple(names[:chosen]), evidence=evidence())


def fill(folder: Path, papers: int) -> None:
    chance, text = random.Random(0), Paper("", "A paper")
    with Workspace(Home(folder)) as workspace, workspace.db.transaction():
        db = workspace.db
        review = reviews.add(db, Review(0, "large", FolderSource(path=folder), SCHEME, "", workspace.config.marks), 0)
        for number in range(papers):
            about = {"key": f"{number}.pdf", "title": " ".join(chance.choices(WORDS, k=10)), "doi": f"10.1000/{number}"}
            paper_id = db.insert(
                "papers", review_id=review.id, title_key="", held_out=False, entered_at=0, tags="{}", **about
            )
            results = {field.name: made_up_result(field, chance) for field in SCHEME.fields}
            coding = Coding(str(paper_id), "made up", results)
            coding_id = codings.add(db, review, coding, text, Reading(source="text"), "new", "", 0)
            with editing(workspace.db, review, paper_id) as ledger:
                ledger.paper.coding_id = coding_id
                suggest.propose(ledger, coding, threshold=0.5)
            for field in SCHEME.fields if number % 2 else ():
                result = results[field.name]
                record_opinion(workspace.db, review, paper_id, "coder 1", field, result.answer, result.rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the review for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = arguments.keep or Path(temporary) / "home"
        if not home.exists():
            fill(home, arguments.papers)
        for name, layout in EXPORTS:
            path = Path(temporary) / name
            command = [sys.executable, "-m", "tagwright", "export", str(path), "--layout", layout, "--force"]
            start, before = time.perf_counter(), psutil.Process().cpu_times()
            subprocess.run(command, env=os.environ | {"TAGWRIGHT_HOME": str(home)}, check=True, capture_output=True)
            seconds, after = time.perf_counter() - start, psutil.Process().cpu_times()
            processor = after.children_user + after.children_system - before.children_user - before.children_system
            print(f"{name:<12}{seconds:6.1f} s  {processor:5.1f} s of CPU  {path.stat().st_size / 2**20:5.1f} MB")


if __name__ == "__main__":
    main()
