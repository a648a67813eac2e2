"""Cutting a reference list into its entries: by their numbers, else by their hanging indent, else by paragraph."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from tagwright_core.reading.blocks import Block

_INDENT = (3, 40)  # the least and the most, in points
_HANGING_SHARE = 0.25  # of the lines
_LOST_NUMBERS = 2  # in a row


class _Line(NamedTuple):
    offset: int  # in the blocks' joined text
    page: int
    left: float


def entries_of(blocks: Sequence[Block]) -> tuple[str, ...]:
    text = " ".join(block.text for block in blocks)
    block_starts = [0, *accumulate(len(block.text) + 1 for block in blocks)][:-1]
    lines = [line for block, offset in zip(blocks, block_starts, strict=True) for line in _lines(block, offset)]
    starts = _numbered(text, sorted({*block_starts, *(line.offset for line in lines)})) or _hanging(lines)
    entries = (text[start:end].strip() for start, end in pairwise([*(starts or block_starts), len(text)]))
    return tuple(filter(None, entries))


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
