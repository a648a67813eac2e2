"""How a table stands in a paper's text: one paragraph of Markdown rows, which models and people both read."""

import re
from collections.abc import Sequence

_WORD = re.compile(r"[^\W\d_]{2}")
_DIVIDER = re.compile(r"\n\|(?:---\|)+(?=\n|\Z)")


def write_table(rows: Sequence[Sequence[str]], header_rows: int) -> tuple[str, list[list[int]]]:
    """The text, and the offset at which each cell begins. A bar inside a cell becomes a broken one."""
    lines: list[str] = []
    offsets: list[list[int]] = []
    length = 0
    for index, row in enumerate(rows):
        line = "|"
        offsets.append([])
        for cell in row:
            offsets[-1].append(length + len(line) + 1)
            line += f" {cell.replace('|', '¦')} |" if cell else " |"
        if index + 1 == header_rows < len(rows):
            line += "\n|" + "---|" * len(row)
        lines.append(line)
        length += len(line) + 1
    return "\n".join(lines), offsets


def is_table(paragraph: str) -> bool:
    return paragraph.startswith("| ") and paragraph.rstrip().endswith("|")


def header_above(text: str, offset: int) -> str:
    """The header rows of the table whose body holds `offset`; empty anywhere else."""
    before = text.rfind("\n\n", 0, offset)
    start = before + 2 if before >= 0 else 0
    divider = _DIVIDER.search(text, start, offset) if text.startswith("| ", start) else None
    return text[start : divider.start()] if divider else ""


def whole_rows(text: str, start: int, end: int) -> tuple[int, int]:
    """Widens a stretch of bare numbers in a table to its rows, since they mean little without their labels."""
    if _WORD.search(text, start, end):
        return start, end
    first = text.rfind("\n", 0, start) + 1
    last = found if (found := text.find("\n", end)) >= 0 else len(text)
    return (first, last) if is_table(text[first:last]) else (start, end)
