"""Pages whose text is missing or garbled, and reading them with tesseract."""

import os
import re
import shutil
import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tagwright_core.errors import ReadError
from tagwright_core.reading.pages import Frame, Page, Style, Word
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.spelling import tidy

HOW_TO_GET = "Install tesseract (apt install tesseract-ocr, brew install tesseract, or winget install tesseract-ocr)."

# Under Windows' pythonw, tesseract would otherwise open a console for each page.
_NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)
_SCALE = 200 / 72
_LONGEST_SIDE = 5000  # pixels
_LEAST_CONFIDENCE = 40  # of 100, for a line; below it is a picture


def find_tesseract() -> str | None:
    """On the PATH, or where its installers put it.

    The one for Windows leaves the PATH alone, and what is started from the Dock does not have Homebrew's.
    """
    roots = (("ProgramFiles", ""), ("LOCALAPPDATA", "Programs"))
    windows = [str(Path(os.environ[name], below, "Tesseract-OCR")) for name, below in roots if name in os.environ]
    folders = [os.environ.get("PATH", os.defpath), *windows, "/opt/homebrew/bin"]
    return shutil.which("tesseract", path=os.pathsep.join(folders))


def has_tesseract() -> bool:
    return find_tesseract() is not None


def recognise(pdf: Pdf, numbers: list[int], languages: tuple[str, ...]) -> list[Page]:
    found = []
    for number in numbers:
        frame = pdf.frame(number)
        scale = min(_SCALE, _LONGEST_SIDE / max(frame.size))
        found.append(
            Page(number, *frame.size, _words(_tesseract(pdf.picture(number, scale), languages), frame, number, scale))
        )
    _even_out_sizes([word for page in found for word in page.words])
    return found


def _tesseract(image: bytes, languages: tuple[str, ...]) -> bytes:
    command = [
        find_tesseract() or "tesseract",
        "stdin",
        "stdout",
        "--dpi",
        "200",
        "-l",
        "+".join(languages),
        "-c",
        "tessedit_create_hocr=1",
    ]
    # Its threads cost more than they gain.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=image, capture_output=True, env=environment, creationflags=_NO_CONSOLE)
    complaint = done.stderr.decode(errors="replace")
    if missing := re.search(r"Failed loading language '(.*?)'", complaint):
        raise ReadError(
            f"tesseract lacks the language {missing[1]}. Install it, or change ocr_languages under [reading]."
        )
    if done.returncode:
        raise ReadError(f"tesseract failed on it ({complaint[-200:]}).")
    return done.stdout


def _words(hocr: bytes, frame: Frame, number: int, scale: float) -> list[Word]:
    words = []
    for paragraph in (each for each in ElementTree.fromstring(hocr).iter() if each.get("class") == "ocr_par"):
        lines = [line for line in paragraph if "x_size" in _facts(line)]
        # A line with no descenders measures too small, so a heading of two lines goes by the taller one.
        sizes = [_facts(line)["x_size"][0] / scale for line in lines] or [0]
        size = max(sizes) if len(lines) == 2 else statistics.median(sizes)
        words += [word for line in lines for word in _line(line, Style("", max(1, size)), frame, number, scale)]
    return words


def _line(line: ElementTree.Element, style: Style, frame: Frame, number: int, scale: float) -> Iterator[Word]:
    facts = _facts(line)
    found = [(text, _facts(word)) for word in line if (text := tidy("".join(word.itertext())))]
    if not found or "textangle" in facts or statistics.mean(f["x_wconf"][0] for _, f in found) < _LEAST_CONFIDENCE:
        return
    start, _, end, bottom = (value / scale for value in facts["bbox"])
    slope, offset = facts.get("baseline", (0, 0))
    level = bottom + offset / scale + slope * (end - start) / 2
    for text, word in found:
        left, right = word["bbox"][0] / scale, word["bbox"][2] / scale
        baseline = bottom + offset / scale + slope * (left - start)
        rect = frame.rect(left, baseline - 0.8 * style.size, right, baseline + 0.25 * style.size)
        # Narrowed, because tesseract's boxes may touch where there is a space.
        inset = min(0.1 * style.size, (right - left) / 2)
        yield Word(text, left + inset, right - inset, level, style, number, rect)


def _facts(element: ElementTree.Element) -> dict[str, list[float]]:
    entries = (entry.split() for entry in element.get("title", "").split(";"))
    return {entry[0]: [float(value) for value in entry[1:]] for entry in entries if entry}


def _even_out_sizes(words: list[Word]) -> None:
    """Tesseract's sizes waver from line to line, which would look like changes of type."""
    usual = statistics.median(word.style.size for word in words) if words else 0
    for word in words:
        size = word.style.size
        word.style = Style("", round(usual if 0.86 < size / usual < 1.16 else size, 1))
