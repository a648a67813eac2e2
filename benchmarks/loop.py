"""A simulated reviewer checks a pack's papers one by one, in the product's order and in random order.

    python benchmarks/loop.py PACK --out loop.json
    python benchmarks/loop.py --plot loop.png first.json second.json    # needs matplotlib

The review holds the first split's papers, with the default settings. The reviewer edits the tags of training papers to
the pack's labels and adds the check mark, and the service's harvest turns that into verdicts. Suggestions are refreshed
after every five papers. Test papers are never checked: they give the accuracy of the best answer, and the tags that a
person would have to add or delete, beside those needed from scratch.
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from packs import DEFAULT_CACHE, Pack, load_pack, read_pdfs

from tagwright.domain.harvest import harvest
from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import FolderSource, Review
from tagwright.home import Home
from tagwright.reviews import manage
from tagwright.reviews.views.listing import next_paper
from tagwright.sources.base import Identities, PaperSource, StoredText
from tagwright.store import codings, papers, reviews
from tagwright.store.papers import KnownPaper
from tagwright.store.states import editing, load
from tagwright.sync import run
from tagwright.workspace import Workspace
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.citations.works import Work
from tagwright_core.errors import TagwrightError
from tagwright_core.paper import Paper
from tagwright_core.reading import Reader
from tagwright_core.scheme import NONE_APPLIES

CHECKPOINTS = (0, 10, 25, 50, 100)
REFRESH_EVERY = 5
ORDERS = ("check this next", "random")


class PackReader:
    def __init__(self, pack: Pack) -> None:
        self._papers = pack.papers

    def read_many(self, paths: Iterable[Path]) -> Iterator[tuple[Path, Paper]]:
        return ((path, self._papers[path.as_posix()]) for path in paths)

    def close(self) -> None:
        pass


class PackSource:
    has_catalogue = False

    def __init__(self, pack: Pack) -> None:
        split, file = pack.splits[0], Attachment("", "paper", "paper", "application/pdf", True, "1")
        self._items = {key: Item(key, key, "", "", frozenset(), (file,)) for key in (*split.train, *split.test)}

    def snapshot(self) -> Snapshot:
        return Snapshot("", 0, self._items)

    def item(self, key: str) -> Item:
        return self._items[key]

    def file(self, item: Item, attachment: Attachment) -> Path:
        return Path(item.key)

    def supplements(self, item: Item, main: Attachment) -> list[tuple[str, Path]]:
        return []

    def identify(self, snapshot: Snapshot, known: Sequence[KnownPaper], text_of: StoredText) -> Identities:
        return Identities({paper.key: paper.id for paper in known})

    def works(self, papers: Sequence[PaperRecord]) -> list[Work]:
        return []


class PackWorkspace(Workspace):
    """A folder review whose files are the pack's papers, read already."""

    def __init__(self, folder: Path, pack: Pack, cache: Path) -> None:
        super().__init__(Home(folder))
        self.db.execute("PRAGMA synchronous = OFF")
        self.reader = cast(Reader, PackReader(pack))
        self.home.cache.symlink_to(cache.resolve(), target_is_directory=True)
        self._source = PackSource(pack)

    def source(self, review: Review) -> PaperSource:
        return self._source


class Reviewer:
    def __init__(self, workspace: Workspace, pack: Pack) -> None:
        self._workspace, self._pack = workspace, pack
        fields = tuple(field for field in pack.scheme.fields if field.name in pack.scored_fields)
        scheme = pack.scheme.model_copy(update={"fields": fields})
        draft = manage.draft_review(workspace, "loop", FolderSource(path=workspace.home.folder), scheme)
        self._review = reviews.add(workspace.db, draft, workspace.now())
        self.refresh()
        self._keys = {paper.id: paper.key for paper in papers.of_review(workspace.db, self._review.id)}
        self._tested = [paper_id for paper_id, key in self._keys.items() if key in pack.splits[0].test]
        self.unchecked = sorted(self._keys.keys() - set(self._tested))

    def refresh(self) -> None:
        if problem := run.sync(self._workspace, self._review, refresh=True).problem:
            raise TagwrightError(problem)

    def most_worth_checking(self) -> int:
        paper_id = next_paper(self._workspace.db, self._review, skip=list(self._keys.keys() - set(self.unchecked)))
        assert paper_id is not None
        return paper_id

    def check(self, paper_id: int) -> None:
        convention = self._review.convention
        with editing(self._workspace.db, self._review, paper_id) as ledger:
            kept = self._right_tags(paper_id, suggested=True) & ledger.tags.seen
            added = self._right_tags(paper_id) - {tag.removeprefix(f"{convention.marks.suggested} ") for tag in kept}
            harvest(ledger, frozenset({*kept, *added, convention.status_tag("checked")}), self._workspace.now())
        self.unchecked.remove(paper_id)

    def figures(self) -> dict[str, float]:
        hits = total = 0
        edits, from_scratch = [], []
        for paper_id in self._tested:
            ledger = load(self._workspace.db, self._review, paper_id)
            assert ledger.paper.coding_id is not None
            answers = codings.get(self._workspace.db, self._review, ledger.paper.coding_id).coding.fields
            for name, truth in self._pack.judgements[self._keys[paper_id]].items():
                if name in answers:
                    hits += len(truth.yes & set(answers[name].answer))
                    total += len(truth.yes) + len(answers[name].answer)
            right = self._right_tags(paper_id, suggested=True)
            edits.append(len(right ^ set(filter(self._review.convention.label, ledger.tags.seen))))
            from_scratch.append(len(right))
        figures = {"micro_f1": 2 * hits / total, "edits": fmean(edits), "edits_from_scratch": fmean(from_scratch)}
        return {name: round(value, 3) for name, value in figures.items()}

    def _right_tags(self, paper_id: int, suggested: bool = False) -> set[str]:
        judged = self._pack.judgements[self._keys[paper_id]]
        return {
            self._review.convention.label_tag(field, name, suggested)
            for field in self._review.scheme.fields
            if field.name in judged
            for name in judged[field.name].yes or [NONE_APPLIES] * field.none_applies
        }


def work_through(pack: Pack, cache: Path, order: str, seed: int) -> Iterator[dict[str, Any]]:
    random.seed(seed)  # the service draws its held-out papers from this generator
    with tempfile.TemporaryDirectory() as folder, PackWorkspace(Path(folder), pack, cache) as workspace:
        reviewer = Reviewer(workspace, pack)
        for checked in range(min(max(CHECKPOINTS), len(reviewer.unchecked)) + 1):
            if checked:
                at_random = random.choice(reviewer.unchecked)
                reviewer.check(at_random if order == "random" else reviewer.most_worth_checking())
            if checked in CHECKPOINTS or (order != "random" and checked % REFRESH_EVERY == 0):
                reviewer.refresh()
            if checked in CHECKPOINTS:
                yield {"order": order, "seed": seed, "checked": checked, **reviewer.figures()}


def mean_curve(rows: list[dict[str, Any]], order: str, figure: str) -> dict[int, float]:
    own = [row for row in rows if row["order"] == order]
    counts = sorted({row["checked"] for row in own})
    return {count: round(fmean(row[figure] for row in own if row["checked"] == count), 3) for count in counts}


def plot(results: list[Path], out: Path) -> None:
    figure = import_module("matplotlib.figure").Figure(figsize=(3.6 * len(results), 5.4), layout="constrained")
    for (top, bottom), path in zip(
        figure.subplots(2, len(results), sharex=True, squeeze=False).T, results, strict=True
    ):
        result = json.loads(path.read_text(encoding="utf-8"))
        for order in ORDERS:
            top.plot(*zip(*mean_curve(result["rows"], order, "micro_f1").items(), strict=True), "o-", label=order)
            bottom.plot(*zip(*mean_curve(result["rows"], order, "edits").items(), strict=True), "o-")
        bottom.axhline(result["rows"][0]["edits_from_scratch"], color="grey", linestyle="--", label="from scratch")
        top.set(title=result["pack"], ylabel="micro-F1")
        bottom.set(xlabel="papers checked", ylabel="tag edits per paper", xticks=CHECKPOINTS, ylim=(0, None))
    figure.legend(handles=[*top.lines, bottom.lines[-1]], loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(out, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", type=Path, nargs="+", help="a pack, or with --plot the results of earlier runs")
    parser.add_argument("--out", type=Path, help="where to write the results")
    parser.add_argument("--plot", type=Path, help="where to draw them")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--packed-text", action="store_true", help="use the pack's own text, not its PDFs")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    args = parser.parse_args()
    if args.plot:
        return plot(args.inputs, args.plot)

    args.cache.mkdir(parents=True, exist_ok=True)
    pack = load_pack(args.inputs[0])
    pack = pack if args.packed_text else read_pdfs(pack, args.cache)
    rows = [
        row for seed in range(args.seeds) for order in ORDERS for row in work_through(pack, args.cache, order, seed)
    ]
    if args.out:
        args.out.write_text(json.dumps({"pack": pack.scheme.name, "rows": rows}, indent=1), encoding="utf-8")
    for figure in ("micro_f1", "edits", "edits_from_scratch"):
        print(json.dumps({figure: {order: mean_curve(rows, order, figure) for order in ORDERS}}))


if __name__ == "__main__":
    try:
        main()
    except TagwrightError as error:
        sys.exit(str(error))
