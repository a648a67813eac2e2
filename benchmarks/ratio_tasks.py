"""One side of ratios.py, under the packages of either checkout. It uses only what release 2f35f74 has too.

pdfs        From PDFs to suggestions with nothing cached, as in speed.py. Start-up counts.
correction  A folder review has the first split's training papers checked, and COUNT others. One more is checked, and
            one paper is refreshed, as for the page that shows it next. Then another is checked, and all the others get
            fresh suggestions. Both go through a warm service as far as its database, without Zotero.
count       The dashboard's first count, as in dashboard.py.

A correction reads and embeds nothing, so minutes of preparation are saved: the papers are the pack's own text with
invented word boxes, gone round again under new titles if there are too few, and a text's vector is the sum of a random
vector for each word.
"""

import csv
import io
import itertools
import json
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from packs import Pack, load_pack

from tagwright_core.engines.quick import QuickEngine
from tagwright_core.engines.quick.encoder import Encoder, Floats, unit
from tagwright_core.paper import Paper, WordBoxes

WORD_VECTORS = 2**14, 384
WORDS_A_LINE, LINES_A_PAGE = 10, 60


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def stand_in_vectors(table: Floats, texts: Sequence[str]) -> Floats:
    rows = ([0, *(zlib.crc32(word.encode()) % len(table) for word in text.lower().split())] for text in texts)
    return unit(np.stack([table[each].sum(axis=0) for each in rows]))


def boxes(text: str) -> WordBoxes:
    spans = np.array([word.span() for word in re.finditer(r"\S+", text)], np.int32).reshape(-1, 2)
    line, column = np.divmod(np.arange(len(spans), dtype=np.int32), WORDS_A_LINE)
    left, foot = 50.1 + 40 * column, 780.3 - 12 * (line % LINES_A_PAGE)
    return WordBoxes(spans, 1 + line // LINES_A_PAGE, np.column_stack([left, foot, left + 37, foot + 10]).astype("f4"))


def as_read(paper: Paper, number: int) -> Paper:
    own = replace(paper, id=f"paper {number:05}", title=f"{paper.title} ({number})")
    if not paper.sections:
        return own
    sections = tuple(replace(each, boxes=boxes(each.text)) for each in paper.sections)
    return replace(own, sections=sections, abstract_boxes=boxes(paper.abstract), page_heights=(842.0,) * 20)


@contextmanager
def engine_seconds() -> Iterator[list[float]]:
    """Notes the time that the quick engine takes over each batch, its refit included."""
    spent: list[float] = []
    code = QuickEngine.code

    def timed(*arguments: Any) -> Iterator[object]:
        results: list[object] = []
        spent.append(seconds(lambda: results.extend(code(*arguments))))
        return iter(results)

    with patch.object(QuickEngine, "code", timed):
        yield spent


def through_the_service(pack: Pack, checked: list[str], others: list[Paper], folder: Path) -> dict[str, float]:
    from tagwright.cli import cli
    from tagwright.home import Home
    from tagwright.store import papers, queue, reviews
    from tagwright.workspace import Workspace
    from tagwright_core.files import file_hash
    from tagwright_core.reading.cache import Cache, encode
    from tagwright_core.reading.pipelines import reader_name
    from tagwright_core.reading.settings import ReadingSettings

    run = import_module("tagwright.sync.run" if find_spec("tagwright.sync") else "tagwright.loop.run")
    home, files = Home(folder / "state"), folder / "papers"
    files.mkdir()
    for paper in [*(pack.papers[key] for key in checked), *others]:
        (path := files / f"{paper.id}.pdf").write_text(paper.id, encoding="utf-8")
        Cache(home.cache).save(file_hash(path), reader_name(ReadingSettings()), encode(paper))
    home.config.write_text("[reviews]\nheld_out_share = 0\n", encoding="utf-8")
    fields = {
        field.name: field.model_dump(include={"kind", "question", "none_applies"})
        | {"labels": {label.name: label.definition for label in field.labels}}
        for field in pack.scheme.fields
    }
    (folder / "scheme.json").write_text(json.dumps({"appendices": True, "fields": fields}), encoding="utf-8")

    def command(*arguments: object) -> None:
        with patch.dict("os.environ", TAGWRIGHT_HOME=str(home.folder)), redirect_stdout(io.StringIO()):
            cli([*map(str, arguments), "--yes"], standalone_mode=False)

    def check(keys: list[str]) -> None:
        with (folder / "coding.csv").open("w", encoding="utf-8", newline="") as file:
            sheet = csv.writer(file)
            sheet.writerow(["file", *fields])
            for key in keys:
                values = (pack.judgements[key][name].yes if name in pack.judgements[key] else [""] for name in fields)
                sheet.writerow(
                    [f"{pack.papers[key].id}.pdf", *("; ".join(sorted(each or ["(none)"])) for each in values)]
                )
        command("import", folder / "coding.csv")

    command("init", "--folder", files, "--scheme", folder / "scheme.json")
    with Workspace(home) as workspace:
        (review,) = reviews.every(workspace.db)

        def sync(refresh: bool, expected: int) -> None:
            report = run.sync(workspace, review, refresh)
            assert (report.coded, report.problem) == (expected, ""), report

        check(checked[:-2])
        sync(False, len(checked) + len(others))
        check(checked[-2:-1])
        shown = papers.find(workspace.db, review.id, f"{others[0].id}.pdf")
        assert shown is not None
        queue.put(workspace.db, shown.id, "refresh")
        next_paper = seconds(partial(sync, False, 1))
        check(checked[-1:])
        with engine_seconds() as spent:
            whole = seconds(partial(sync, True, len(others)))
        return {"the service": whole, "of which the engine": sum(spent), "the next paper": next_paper}


def correction(pack_folder: Path, count: int, folder: Path) -> dict[str, float]:
    pack = load_pack(pack_folder)
    fields = tuple(field for field in pack.scheme.fields if field.name in pack.scored_fields)
    checked = list(pack.splits[0].train)
    others = [as_read(each, number) for number, each in zip(range(count), itertools.cycle(pack.papers.values()))]
    papers = {key: as_read(pack.papers[key], number) for number, key in enumerate(checked, count)}
    pack = replace(pack, scheme=pack.scheme.model_copy(update={"fields": fields}), papers=papers)
    table = np.random.default_rng(0).standard_normal(WORD_VECTORS, np.float32)
    with patch.object(Encoder, "_run", staticmethod(partial(stand_in_vectors, table))):
        return through_the_service(pack, checked, others, folder)


def pdfs(pack_folder: Path, count: int, folder: Path) -> dict[str, float]:
    import_module("speed").product_pipeline(pack_folder, count, None)
    return {}


def first_count(pack_folder: Path, count: int, folder: Path) -> dict[str, float]:
    with redirect_stdout(io.StringIO()) as printed:
        import_module("dashboard").build(folder, count)
    return {"the first count": json.loads(printed.getvalue())["first_count_cpu_s"]}


if __name__ == "__main__":
    task, pack_name, number, scratch = sys.argv[1:]
    work = {"pdfs": pdfs, "correction": correction, "count": first_count}[task]
    figures = work(Path(pack_name), int(number), Path(scratch))
    (Path(scratch) / "seconds.json").write_text(json.dumps(figures), encoding="utf-8")
