"""Reading CORWA's published files: its BRAT folders, or its JSON Lines, plain or compressed."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from tagwright_core.citations.marks import find_marks
from tagwright_core.citations.tagging import (
    CITATION_TYPES,
    DISCOURSE,
    CitationType,
    Discourse,
    Labelled,
    Paragraph,
    Stretch,
    Tagging,
)
from tagwright_core.errors import TagwrightError
from tagwright_core.textfiles import decode, explain

Split = Literal["train", "test"]

_OPENER = "[BOS]"
_SENTENCE = re.compile(r"\[BOS\]\s*(.*?)\s*(?=\[BOS\]|\Z)", re.S)
_DISCOURSE: dict[str, Discourse] = {name: name for name in DISCOURSE} | {"intro": "transition"}
_TYPES: dict[str, CitationType] = {name: name for name in CITATION_TYPES}


class _Span(BaseModel):
    char_start: int
    char_end: int
    span_citation_mapping: dict[Literal["Dominant", "Reference"], dict[str, object]]


class _Line(BaseModel, coerce_numbers_to_str=True):
    id: str
    paragraph: str
    discourse_tags: list[str]
    span_citation_mapping: list[_Span]


def find_split(data: Path, split: Split) -> Path | None:
    """The BRAT folder comes first, because only it has every citation mark."""
    files = [f"{prefix}{split}.jsonl{suffix}" for prefix in ("CORWA_", "") for suffix in ("", ".gz")]
    paths = (folder / name for folder in (data, data / "data") for name in (f"annotated_{split}", *files))
    return next((path for path in paths if path.exists()), None)


def read_split(data: Path, split: Split) -> list[Labelled]:
    if (path := find_split(data, split)) is None:
        raise TagwrightError(
            f"{data} is not a folder with annotated_{split} or CORWA_{split}.jsonl in it: "
            "get CORWA from https://github.com/jacklxc/CORWA and give its folder."
        )
    if path.is_dir():
        labelled = [each for text in sorted(path.glob("[!.]*.txt")) for each in _read_brat(text)]
    else:
        labelled = read_lines(path)
    if not labelled:
        raise TagwrightError(f"{path} holds no labelled paragraph.")
    return labelled


def read_lines(path: Path) -> list[Labelled]:
    labelled = []
    for number, line in enumerate(_text(path).split("\n"), start=1):
        try:
            if line.strip():
                labelled.append(_from_line(_Line.model_validate_json(line)))
        except ValueError as error:
            cause = explain(error.errors()[0]) if isinstance(error, ValidationError) else str(error)
            raise TagwrightError(f"Line {number} of {path} is not a CORWA paragraph: {cause}.") from None
    return labelled


def _text(path: Path) -> str:
    try:
        content = path.read_bytes()
        return decode(gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content).text
    except (gzip.BadGzipFile, EOFError, zlib.error, UnicodeError):
        raise TagwrightError(f"{path} is damaged or cut short. Download it again.") from None
    except OSError as error:
        raise TagwrightError(f"{path} cannot be read: {error.strerror}.") from None


def _from_line(line: _Line) -> Labelled:
    paragraph = _paragraph(line.paragraph)
    spans: list[Stretch] = []
    marks: list[tuple[Stretch, CitationType]] = []
    for span in line.span_citation_mapping:
        if not 0 <= span.char_start < span.char_end <= len(line.paragraph):
            raise ValueError(f"the span from {span.char_start} to {span.char_end} is not inside the paragraph")
        spans.append(Stretch(span.char_start, span.char_end))
        for kind, listed in span.span_citation_mapping.items():
            for place in (place for mark in listed for place in _occurrences(mark, paragraph.text, spans[-1])):
                if not any(place.overlaps(other) for other, _ in marks):
                    marks.append((place, _TYPES[kind.lower()]))
    # These files list only the marks that S2ORC had recognised, which leaves out about one in nine.
    untyped = tuple(
        mark.place for mark in find_marks(paragraph.text) if not any(mark.place.overlaps(place) for place, _ in marks)
    )
    tagging = Tagging(_discourse(line.discourse_tags, paragraph), tuple(sorted(spans)), tuple(sorted(marks)), untyped)
    return Labelled(line.id.partition("_")[0], paragraph, tagging)


def _occurrences(mark: str, text: str, span: Stretch) -> list[Stretch]:
    """The paragraphs have lost the accented letters that the listed marks still have."""
    for spelling in (mark, mark.encode("ascii", "ignore").decode()):
        if wanted := spelling.strip(" ;,"):
            pattern = re.compile(rf"(?<!\d){re.escape(wanted)}(?!\d)")
            if places := [Stretch(*match.span()) for match in pattern.finditer(text, *span)]:
                return places
    return []


def _read_brat(path: Path) -> Iterator[Labelled]:
    text, annotations = _text(path), path.with_suffix(".ann")
    entries = sorted(
        (Stretch(int(start), int(end)), name.lower())
        for name, start, end in re.findall(r"^T\d+\t(\w+) (\d+) (?:\d+;\d+ )*(\d+)\t", _text(annotations), re.M)
    )
    for block in re.finditer(r"\[BOS\](?:[^\n]|\n(?!\n))*", text):
        offset, paragraph = block.start(), _paragraph(block[0])
        inside = [
            (Stretch(place.start - offset, place.end - offset), name)
            for place, name in entries
            if offset <= place.start < block.end()
        ]
        try:
            spans = _outer_spans(inside, paragraph.text)
            discourse = _discourse([name for _, name in inside if name in _DISCOURSE], paragraph)
        except ValueError as error:
            raise TagwrightError(f"{annotations} does not fit the paragraph at offset {offset}: {error}.") from None
        marks = tuple((_whole(place, paragraph.text), _TYPES[name]) for place, name in inside if name in _TYPES)
        yield Labelled(path.stem, paragraph, Tagging(discourse, spans, marks))


def _outer_spans(entries: Sequence[tuple[Stretch, str]], text: str) -> tuple[Stretch, ...]:
    """A reference span may lie inside a dominant one, and a token has only one label."""
    starts = [place.start for place, name in entries if name == "b_span"]
    ends = [place.end for place, name in entries if name == "e_span"]
    if len(starts) != len(ends):
        raise ValueError(f"{len(starts)} spans begin and {len(ends)} end")
    spans: list[Stretch] = []
    for start, end in zip(starts, ends, strict=True):
        spans.append(Stretch(spans.pop().start if spans and start < spans[-1].end else start, end))
    return tuple(_whole(span, text) for span in spans)


def _whole(place: Stretch, text: str) -> Stretch:
    """The annotators marked any part of a first or last word. The paper counts the word, with its brackets and stop."""
    before = takewhile(lambda letter: letter.isalnum() or letter in "([", reversed(text[: place.start]))
    after = takewhile(lambda letter: letter.isalnum() or letter in ".)]", text[place.end :])
    return Stretch(place.start - len(list(before)), place.end + len(list(after)))


def _paragraph(marked: str) -> Paragraph:
    """Blanks take the openers' place, so that the published offsets still hold."""
    sentences = tuple(Stretch(*match.span(1)) for match in _SENTENCE.finditer(marked))
    if not sentences:
        raise ValueError(f"no sentence begins with {_OPENER}")
    return Paragraph(marked.replace(_OPENER, " " * len(_OPENER)), sentences)


def _discourse(names: Sequence[str], paragraph: Paragraph) -> tuple[Discourse, ...]:
    if len(names) != len(paragraph.sentences):
        raise ValueError(f"it has {len(paragraph.sentences)} sentences and {len(names)} discourse labels")
    if unknown := [name for name in names if name.lower() not in _DISCOURSE]:
        raise ValueError(f"{unknown[0][:40]!r} is not a discourse label")
    return tuple(_DISCOURSE[name.lower()] for name in names)
