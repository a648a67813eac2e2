"""Papers as bytes, and the folder that keeps them."""

import contextlib
import json
import zlib
from pathlib import Path

import numpy as np

from tagwright_core.files import save_atomically
from tagwright_core.paper import Paper, Section, WordBoxes

READER_VERSION = 4  # raise it with any change to the text or boxes that a file gives

_BOX = np.dtype([("span", "<i4", 2), ("page", "<i4"), ("rect", "<f4", 4)])


def encode(paper: Paper) -> bytes:
    """A line of JSON and then the word boxes, compressed; zlib's checksum shows any damage."""
    parts = [Section("", paper.abstract, boxes=paper.abstract_boxes), *paper.sections]
    tables = [_table(part.boxes) for part in parts]
    header = {
        "title": paper.title,
        "source": paper.source,
        "warnings": paper.warnings,
        "page_heights": paper.page_heights,
        "references": paper.references,
        "parts": [[p.heading, p.text, p.appendix, len(t) // _BOX.itemsize] for p, t in zip(parts, tables, strict=True)],
    }
    return zlib.compress(b"".join([json.dumps(header).encode(), b"\n", *tables]), level=1)


def decode(content: bytes, paper_id: str) -> Paper:
    line, _, rest = zlib.decompress(content).partition(b"\n")
    header, table = json.loads(line), np.frombuffer(rest, _BOX)
    parts = []
    for heading, text, appendix, words in header["parts"]:
        rows, table = table[:words], table[words:]
        boxes = WordBoxes(rows["span"].copy(), rows["page"].copy(), rows["rect"].copy()) if words else None
        parts.append(Section(heading, text, appendix, boxes))
    return Paper(
        id=paper_id,
        title=header["title"],
        abstract=parts[0].text,
        sections=tuple(parts[1:]),
        source=header["source"],
        warnings=tuple(header["warnings"]),
        abstract_boxes=parts[0].boxes,
        page_heights=tuple(header["page_heights"]),
        references=None if header.get("references") is None else tuple(header["references"]),
    )


def _table(boxes: WordBoxes | None) -> bytes:
    if boxes is None:
        return b""
    table = np.empty(len(boxes.pages), _BOX)
    table["span"], table["page"], table["rect"] = boxes.spans, boxes.pages, boxes.rects
    return table.tobytes()


def _load(path: Path, paper_id: str) -> Paper | None:
    try:
        return decode(path.read_bytes(), paper_id)
    except (OSError, zlib.error, ValueError, LookupError, TypeError):
        return None


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def load(self, digest: str, reader: str, paper_id: str) -> Paper | None:
        return _load(self._path(digest, reader), paper_id)

    def earlier(self, digest: str, reader: str, version: int) -> Paper | None:
        """What an earlier version of the reader made of a file."""
        return _load(self._folder / f"{digest}.{reader}.v{version}.paper", "")

    def save(self, digest: str, reader: str, content: bytes) -> None:
        with contextlib.suppress(OSError):  # a full disk costs speed, not the paper
            save_atomically(self._path(digest, reader), content)

    def _path(self, digest: str, reader: str) -> Path:
        return self._folder / f"{digest}.{reader}.v{READER_VERSION}.paper"
