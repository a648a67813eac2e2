"""How long bad and huge files take to be refused or read, and with how much memory. Needs the [dev] extra.

    python benchmarks/limits.py

Each case is one command in a process of its own, whose start-up counts. Memory is the peak over it and its workers.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import openpyxl
import psutil

LINE = "Adults with poor sleep were assigned by lot to evening walks or to rest, and kept a diary for {} days."


def pdf(pages: int, password: str | None = None) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        canvas = import_module("reportlab.pdfgen.canvas").Canvas(str(path), encrypt=password)
        for page in range(pages):
            text = canvas.beginText(40, 780)
            text.setFont("Times-Roman", 11)
            text.textLines([LINE.format(page * 40 + line) for line in range(40)])
            canvas.drawText(text)
            canvas.showPage()
        canvas.save()

    return write


def truncated(path: Path) -> None:
    pdf(3)(path)
    path.write_bytes(path.read_bytes()[:300])


def sparse(megabytes: int) -> Callable[[Path], object]:
    def write(path: Path) -> None:
        path.write_bytes(b"%PDF-1.4\n")
        os.truncate(path, megabytes * 2**20)

    return write


def swollen_workbook(path: Path) -> None:
    openpyxl.Workbook().save(path)
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings2.xml", "w") as part,
    ):
        for _ in range(1000):
            part.write(b" " * 2**20)


def labels(count: int) -> Callable[[Path], object]:
    names = ", ".join(f'"label {number}"' for number in range(count))
    return lambda path: path.write_text(f'[fields.topic]\nkind = "multi"\nlabels = [{names}]\n')


READ, CHECK = ["read"], ["scheme", "check"]
CASES: list[tuple[str, list[str], Callable[[Path], object]]] = [
    ("empty.pdf", READ, lambda path: path.write_bytes(b"")),
    ("truncated.pdf", READ, truncated),
    ("encrypted.pdf", READ, pdf(3, "secret")),
    ("a-picture.pdf", READ, lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(5000))),
    ("600-megabytes.pdf", READ, sparse(600)),
    ("2000-pages.pdf", READ, pdf(2000)),
    ("1500-pages.pdf", READ, pdf(1500)),
    ("5000-labels.toml", CHECK, labels(5000)),
    ("100000-labels.toml", CHECK, labels(100_000)),
    ("2000000-rows.csv", CHECK, lambda path: path.write_text("field,label\n" + "design,RCT\n" * 2_000_000)),
    ("a-gigabyte-unpacked.xlsx", CHECK, swollen_workbook),
]


def measure(arguments: list[str], folder: Path) -> str:
    began, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as errors:
        process = psutil.Popen(
            [sys.executable, "-m", "tagwright", *arguments],
            cwd=folder,
            env=os.environ | {"TAGWRIGHT_HOME": str(folder / "home")},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.05)
        errors.seek(0)
        outcome = errors.read().strip() if process.returncode else "accepted"
    return f"{time.perf_counter() - began:.1f} s, {peak / 2**20:.0f} MB: {outcome}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, command, write in CASES:
            if not sys.argv[1:] or name in sys.argv[1:]:
                write(Path(folder) / name)
                print(f"{name}: {measure([*command, name], Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
