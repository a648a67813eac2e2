"""Cutting a reference list into its entries: by their numbers, else by their hanging indent, else by paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tagwright_core.reading.blocks import Block
from tagwright_core.superscripts import flattened

_INDENT = (3, 40)  # the least and the most, in points
_HANGING_SHARE = 0.25  # of the lines
_LOST_NUMBERS = 2  # in a row
_DATED = re.compile(r"[.,;(，（/] ?(19|20)\d\d[a-z]? ?[.,;:)，）年]|\b(19|20)\d\d ?[;:] ?\d")
_OPENING = re.compile(r"\[?\d{1,3}[.)\]]? ?\D|[^\W\d][\w'’-]+,? [^\W\da-zа-я]{1,2}[.,]")  # a number, or an author
_STOPS = re.compile(r"[.,;:，。．]")


class _Line(NamedTuple):
    offset: int  # in the blocks' joined text
    page: int
    left: float


def entries_of(blocks: Sequence[Block]) -> tuple[str, ...]:
    text = flattened(" ".join(block.text for block in blocks))
    block_starts = [0, *accumulate(len(block.text) + 1 for block in blocks)][:-1]
    lines = [line for block, offset in zip(blocks, block_starts, strict=True) for line in _lines(block, offset)]
    starts = _numbered(text, sorted({*block_starts, *(line.offset for line in lines)})) or _hanging(lines)
    entries = (text[start:end].strip() for start, end in pairwise([*(starts or block_starts), len(text)]))
    return tuple(filter(None, entries))


def is_reference_list(blocks: Sequence[Block]) -> bool:
    """By its form alone, in any language: short entries, nearly all of which give a year as a citation does."""
    entries = entries_of([block for block in blocks if block.kind != "exhibit"])
    cited = list(filter(is_dated_entry, entries))
    led = sum(bool(_OPENING.match(entry)) for entry in cited)  # an organisation's report has no initials
    return len(cited) >= 0.75 * len(entries) and led >= max(2, 0.6 * len(entries))


def is_dated_entry(text: str) -> bool:
    return len(text) < 500 and _DATED.search(text) is not None and len(_STOPS.findall(text)) > 2


def _lines(block: Block, offset: int) -> Iterator[_Line]:
    for before, box in zip([None, *block.boxes], block.boxes, strict=False):
        height = box.rect[3] - box.rect[1]
        if before is None or box.page != before.page or abs(box.rect[1] - before.rect[1]) > 0.7 * height:
            yield _Line(offset + box.start, box.page, box.rect[0])


def _numbered(text: str, line_starts: Sequence[int]) -> list[int]:
    """A volume or page number can begin a line too, so numbers count only in their order."""
    for pattern in (re.compile(r"\[(\d{1,3})\]"), re.compile(r"(\d{1,3})[.)]? ?(?=[^\W\d])")):
        starts, last = [], 0
        for start in line_starts:
            if (match := pattern.match(text, start)) and 0 < int(match[1]) - last <= 1 + _LOST_NUMBERS:
                starts.append(start)
                last = int(match[1])
        if starts and len(starts) >= len(line_starts) / 10 and starts[0] in line_starts[:5]:
            return starts
    return []


def _hanging(lines: Sequence[_Line]) -> list[int]:
    margins: defaultdict[int, set[int]] = defaultdict(set)
    for line in lines:
        margins[line.page].add(round(line.left))
    flush = [
        line.offset
        for line in lines
        if not any(_INDENT[0] <= line.left - margin <= _INDENT[1] for margin in margins[line.page])
    ]
    return flush if len(flush) <= (1 - _HANGING_SHARE) * len(lines) else []
