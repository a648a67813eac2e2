"""Scores the reader against PDFs whose structure is known from their publishers' own markup.

python benchmarks/reading.py ../shared/data/pdf-structure [--xml FOLDER]
"""

import argparse
import json
import random
import re
import tempfile
import time
import unicodedata
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import psutil
import pypdfium2 as pdfium

from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper
from tagwright_core.quotes import find_quote
from tagwright_core.reading import Reader, ReadingSettings
from tagwright_core.tables import is_table

QUOTES_PER_PAPER = 20
NUMBER = re.compile(r"^(\d+(\.\d+)*\.?|[IVX]+\.|[A-Z](\.\d+)+\.?)\s+")
# The markup lists these for some papers and not for others, so they count neither for nor against.
UNSCORED = re.compile(r"abstract|references|bibliography|acknowledge?ments?")


def letters(text: str) -> str:
    return re.sub(r"[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower())


def similar(one: str, other: str) -> bool:
    return SequenceMatcher(None, letters(one), letters(other), autojunk=False).ratio() >= 0.95


def heading_names(headings: list[str]) -> Counter[str]:
    names = (letters(NUMBER.sub("", heading)) for heading in headings)
    return Counter(name for name in names if name and not UNSCORED.fullmatch(name))


def score_structure(truth: dict[str, Any], paper: Paper) -> Counter[str]:
    def comparable(text: str) -> str:
        return letters(re.sub(r"(?<!\S)\d{1,3}(?!\S)", "", text) if "line-numbered" in truth.get("kind", "") else text)

    tally: Counter[str] = Counter()
    if truth.get("title"):
        tally.update(titles=1, titles_right=similar(truth["title"], paper.title))
    if truth.get("abstract"):
        wanted, found = (set(map(letters, text.split())) for text in (truth["abstract"], paper.abstract))
        tally.update(abstracts=1, abstracts_right=2 * len(wanted & found) >= 0.85 * (len(wanted) + len(found)))
    if "headings" in truth:
        true = heading_names([each["text"] for each in truth["headings"] if each.get("in_text_layer", True)])
        body = heading_names([section.heading for section in paper.sections if not section.appendix])
        every = heading_names([section.heading for section in paper.sections])
        # The markup mostly leaves out back matter, so an appendix's heading counts only where it is listed.
        tally.update(true=true.total(), matched=(true & every).total(), found=(body | (true & every)).total())
        tally.update(found_with_appendices=every.total())
    text = comparable(" ".join(f"{part.heading} {part.text}" for part in paper.parts(appendices=True)))
    for kind in ("body", "reference"):
        for probe in truth.get(f"{kind}_probes", []):
            tally.update({kind: 1, f"{kind}_present": comparable(probe) in text})
    return tally


def score_rectangles(path: Path, paper: Paper) -> Counter[str]:
    """Looks up random sentences, and has PDFium say which letters lie under their rectangles."""
    sentences = [each for part in paper.parts(appendices=True) for each in re.split(r"(?<=\.) |\n\n", part.text)]
    sentences = [sentence for sentence in sentences if 8 <= len(sentence.split()) <= 60 and len(letters(sentence)) > 20]
    tally: Counter[str] = Counter()
    document = pdfium.PdfDocument(path)
    for sentence in random.Random(0).sample(sentences, min(QUOTES_PER_PAPER, len(sentences))):
        evidence = find_quote(paper, sentence)
        under = ""
        for place in evidence.places if evidence else ():
            text = document[place.page - 1].get_textpage()
            for left, bottom, right, top in place.rects:
                # PDFium takes every letter that a box touches, so the box is shrunk to the middle of its line.
                inset = 0.3 * min(top - bottom, right - left)
                dx, dy = (0.5, inset) if right - left > top - bottom else (inset, 0.5)
                under += text.get_text_bounded(left + dx, bottom + dy, right - dx, top - dy)
        tally.update(quotes=1, quotes_right=similar(sentence, under))
    document.close()
    return tally


def score_rows(marked_up: Paper, paper: Paper) -> Counter[str]:
    """A row is right if it has the same cells in the same order. A label that spans rows may be on the first alone."""

    def rows(paper: Paper) -> list[list[str]]:
        lines = (line for section in paper.sections for line in section.text.split("\n") if is_table(line))
        return [[cell for cell in map(letters, line.split("|")) if cell] for line in lines]

    found, wanted = rows(paper), rows(marked_up)
    return Counter(rows=len(wanted), rows_right=sum(row in found or row[1:] in found for row in wanted))


def report(name: str, tally: Counter[str]) -> None:
    shares = {
        "titles right": (tally["titles_right"], tally["titles"]),
        "abstracts right": (tally["abstracts_right"], tally["abstracts"]),
        "body probes kept": (tally["body_present"], tally["body"]),
        "reference probes gone": (tally["reference"] - tally["reference_present"], tally["reference"]),
        "quotes placed": (tally["quotes_right"], tally["quotes"]),
        "table rows right": (tally["rows_right"], tally["rows"]),
    }
    print(f"{name}: {tally['files']} files, {tally['unread']} unread")
    for label, (part, whole) in shares.items():
        if whole:
            print(f"  {label}: {part}/{whole} ({part / whole:.1%})")
    if tally["true"]:
        for label, found in (("heading F1", "found"), ("with unlisted back matter as errors", "found_with_appendices")):
            print(f"  {label}: {2 * tally['matched'] / (tally['true'] + tally[found]):.3f}")


def measure(folder: Path, truths: list[dict[str, Any]], xml: Path | None) -> list[Counter[str]]:
    paths = [folder / truth["pdf"] for truth in truths]
    tallies = []
    with tempfile.TemporaryDirectory() as cache, Reader(Path(cache), ReadingSettings(pipeline="rules")) as reader:
        pages = memory = 0
        for truth, (path, paper) in zip(truths, reader.read_many(paths), strict=True):
            if isinstance(paper, ReadError):
                print(paper)
                tallies.append(Counter(files=1, unread=1) + score_structure(truth, Paper(path.stem, "")))
                continue
            tallies.append(Counter(files=1) + score_structure(truth, paper))
            if paper.source != "ocr":  # a scan has no letters to compare with
                tallies[-1] += score_rectangles(path, paper)
            pages += len(paper.page_heights)
            memory = max([memory, *(worker.memory_info().rss for worker in psutil.Process().children())])
        seconds = sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process().children())
        started = time.process_time()
        again = [reader.read(path) for path, tally in zip(paths, tallies, strict=True) if not tally["unread"]]
        cached = (time.process_time() - started) / len(again)
        for path, tally in zip(paths, tallies, strict=True):
            if xml and (twin := xml / f"{path.stem}.xml").is_file() and not tally["unread"]:
                tally += score_rows(reader.read(twin), reader.read(path))
    print(f"{folder.name}: {seconds / len(paths):.2f} CPU s a file and {seconds / pages:.3f} a page, without tesseract")
    print(f"  {1000 * cached:.1f} CPU ms a file from the cache; the worker held up to {memory / 2**20:.0f} MB")
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds structure.jsonl and the PDFs that it names")
    parser.add_argument("--xml", type=Path, help="holds the JATS of some of the PDFs, under the same names")
    arguments = parser.parse_args()
    lines = (arguments.folder / "structure.jsonl").read_text(encoding="utf-8").splitlines()
    tallies = measure(arguments.folder, [json.loads(line) for line in lines], arguments.xml)
    for name, part in (("odd lines", tallies[::2]), ("even lines", tallies[1::2]), ("all", tallies)):
        report(name, sum(part, Counter[str]()))


if __name__ == "__main__":
    main()
