"""Pages whose text is missing or garbled, and reading them with tesseract."""

import os
import re
import shutil
import statistics
import subprocess
from xml.etree import ElementTree

from tagwright_core.errors import ReadError
from tagwright_core.reading.pages import Frame, Page, Style, Word
from tagwright_core.reading.pdf import Pdf
from tagwright_core.reading.spelling import tidy

HOW_TO_GET = "Install tesseract (apt install tesseract-ocr, brew install tesseract, or winget install tesseract-ocr)."

_SCALE = 200 / 72
_LONGEST_SIDE = 5000  # pixels
_LEAST_CONFIDENCE = 40  # of 100, for a line; below it is a picture
_LINE_CLASSES = ("ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat")


def has_tesseract() -> bool:
    return shutil.which("tesseract") is not None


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
        "tesseract",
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
    done = subprocess.run(command, input=image, capture_output=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"})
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
    for line in (each for each in ElementTree.fromstring(hocr).iter() if each.get("class") in _LINE_CLASSES):
        facts = _facts(line)
        found = [(text, _facts(word)) for word in line if (text := tidy("".join(word.itertext())))]
        if not found or "textangle" in facts or statistics.mean(f["x_wconf"][0] for _, f in found) < _LEAST_CONFIDENCE:
            continue
        line_left, line_top, line_right, line_bottom = facts["bbox"]
        slope, offset = facts.get("baseline", (0, 0))
        size = facts.get("x_size", [line_bottom - line_top])[0] / scale
        level = (line_bottom + offset + slope * (line_right - line_left) / 2) / scale
        for text, word in found:
            left, right = word["bbox"][0] / scale, word["bbox"][2] / scale
            baseline = (line_bottom + offset + slope * (word["bbox"][0] - line_left)) / scale
            rect = frame.rect(left, baseline - 0.8 * size, right, baseline + 0.25 * size)
            # Narrowed, because tesseract's boxes may touch where there is a space.
            inset = min(0.1 * size, (right - left) / 2)
            words.append(Word(text, left + inset, right - inset, level, Style("", size), number, rect))
    return words


def _facts(element: ElementTree.Element) -> dict[str, list[float]]:
    entries = (entry.split() for entry in element.get("title", "").split(";"))
    return {entry[0]: [float(value) for value in entry[1:]] for entry in entries if entry}


def _even_out_sizes(words: list[Word]) -> None:
    """Tesseract's sizes waver from line to line, which would look like changes of type."""
    usual = statistics.median(word.style.size for word in words) if words else 0
    for word in words:
        size = word.style.size
        word.style = Style("", round(usual if 0.86 < size / usual < 1.16 else size, 1))
