"""How fast the quick engine goes from PDFs to suggestions, and from a correction to fresh suggestions.

    python benchmarks/speed.py pdfs PACK --papers 150                        # time and peak memory, nothing cached
    python benchmarks/speed.py pdfs PACK --papers 20 --plain peers/bin/python  # and the plain pipeline, in turn
    python benchmarks/speed.py correction PACK --papers 300

The plain pipeline is docling's model-free pipeline, then sentence-transformers' defaults on every sentence; the
interpreter given needs both. Each side runs in a process of its own, and its start-up counts.
"""

import argparse
import contextlib
import itertools
import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import psutil


def plain_pipeline(pdfs: list[Path]) -> None:
    converters, options = (
        import_module("docling.document_converter"),
        import_module("docling.datamodel.pipeline_options"),
    )
    native = options.NativePdfPipelineOptions(generate_page_images=False, generate_picture_images=False)
    pdf_format = import_module("docling.datamodel.base_models").InputFormat.PDF
    converter = converters.DocumentConverter(
        format_options={pdf_format: converters.NativePdfFormatOption(pipeline_options=native)}
    )
    encoder = import_module("sentence_transformers").SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    for pdf in pdfs:
        text = " ".join(item.text for item in converter.convert(pdf).document.texts)
        encoder.encode(re.split(r"(?<=[.!?])\s+(?=[A-Z])", text))


def product_pipeline(folder: Path, count: int, keep: Path | None) -> None:
    """A third of the papers count as checked, so that fitting is part of the cost."""
    from packs import load_pack, read_pdfs

    from tagwright_core.engines.quick import QuickEngine

    pack = load_pack(folder)
    pack = replace(pack, pdfs=dict(sorted(pack.pdfs.items(), key=lambda each: each[1])[:count]))
    with tempfile.TemporaryDirectory() as cache:
        engine = QuickEngine(Path(cache))
        pack = read_pdfs(pack, Path(cache), lambda paper: engine.prepare(paper, pack.scheme.appendices))
        ids = list(pack.pdfs)
        list(engine.code([pack.papers[key] for key in ids], pack.scheme, examples=pack.examples(ids[::3])))
        if keep:
            shutil.copytree(cache, keep, dirs_exist_ok=True)


def measure(command: list[str | Path], environment: dict[str, str] | None = None) -> dict[str, float]:
    """Time, and peak memory summed over the process and its children."""
    began, peak = time.perf_counter(), 0
    cpu: dict[int, float] = {}
    process = psutil.Popen(command, env=environment)
    while process.poll() is None:
        memory = 0
        with contextlib.suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                memory += each.memory_info().rss
                cpu[each.pid] = sum(each.cpu_times()[:2])
        peak = max(peak, memory)
        time.sleep(0.25)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return {"seconds": time.perf_counter() - began, "cpu_seconds": sum(cpu.values()), "peak_mb": peak / 2**20}


def correction(folder: Path, count: int, cache: Path | None, packed_text: bool) -> dict[str, float]:
    """One more paper is checked; `count` papers that had suggestions are then scored again.

    A pack with fewer papers is gone round again.
    """
    from packs import DEFAULT_CACHE, load_pack, read_pdfs

    from tagwright_core.engines.quick import QuickEngine

    pack = load_pack(folder) if packed_text else read_pdfs(load_pack(folder), cache or DEFAULT_CACHE)
    engine, split = QuickEngine(cache or DEFAULT_CACHE), pack.splits[0]
    papers = list(itertools.islice(itertools.cycle(pack.papers.values()), count))
    fields = tuple(field for field in pack.scheme.fields if field.name in pack.scored_fields)
    scheme, examples = pack.scheme.model_copy(update={"fields": fields}), pack.examples(split.train)
    list(engine.code(papers, scheme, examples=examples[:-1]))
    wall, cpu = time.perf_counter(), time.process_time()
    engine.fit(scheme, examples)
    fitting = time.process_time() - cpu
    list(engine.code(papers, scheme, examples=examples))
    times = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    return times | {"fitting_cpu_seconds": fitting, "checked": len(examples), "scored": len(papers)}


def report(name: str, figures: dict[str, float]) -> None:
    print(json.dumps({"name": name, **{key: round(value, 2) for key, value in figures.items()}}), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("task", choices=["pdfs", "correction"])
    parser.add_argument("pack", type=Path)
    parser.add_argument("--papers", type=int, default=20)
    parser.add_argument("--plain", type=Path, help="an interpreter with docling and sentence-transformers")
    parser.add_argument(
        "--cache", type=Path, help="`correction` uses this cache; `pdfs` starts cold and only adds to it"
    )
    parser.add_argument(
        "--packed-text", action="store_true", help="for `correction`: the pack's own text, not its PDFs"
    )
    parser.add_argument("--side", choices=["product", "plain"], help=argparse.SUPPRESS)
    args = parser.parse_args()

    pdfs = sorted(args.pack.rglob("*.pdf"))[: args.papers]
    if args.task == "correction":
        report("correction", correction(args.pack, args.papers, args.cache, args.packed_text))
    elif not pdfs:
        parser.error(f"{args.pack} has no PDFs")
    elif args.side == "plain":
        plain_pipeline(pdfs)
    elif args.side == "product":
        product_pipeline(args.pack, args.papers, args.cache)
    else:
        command = [__file__, "pdfs", args.pack, "--papers", str(args.papers), "--side"]
        keep = ["--cache", args.cache] if args.cache else []
        report("product", product := measure([sys.executable, *command, "product", *keep]))
        if args.plain:
            report("plain", plain := measure([args.plain, *command, "plain"]))
            report("plain / product", {key: plain[key] / product[key] for key in plain})


if __name__ == "__main__":
    main()
