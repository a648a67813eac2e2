"""A table's labels that stand in the middle of the rows that they span."""

from collections.abc import Sequence
from typing import TypeVar

from tagwright_core.reading.lines import Line

_Part = TypeVar("_Part", bound=Line)


def with_labels_repeated(rows: list[list[list[_Part]]]) -> list[list[list[_Part]]]:
    """The body's rows, each with its label, if the first column's labels are centred on groups that take in every row.

    Left as drawn, the first row of each group would seem to belong to the label before.
    """
    labels, filled = [row[0] for row in rows if row[0]], [row for row in rows if any(row[1:])]
    levels = [_middle([part for cell in row[1:] for part in cell]) for row in filled]
    spread: list[list[list[_Part]]] = []
    for label in labels:
        first, level, slack = len(spread), _middle(label), 0.6 * label[0].size
        # A first label beside the first row is as likely to stand at the top of its group.
        ends = range(max(first, 1), len(filled))
        if (last := next((at for at in ends if abs(levels[first] + levels[at] - 2 * level) < slack), None)) is None:
            return rows
        spread += [[label, *row[1:]] for row in filled[first : last + 1]]
    return spread if labels and len(spread) == len(filled) else rows


def _middle(parts: Sequence[Line]) -> float:
    return (min(part.baseline for part in parts) + max(part.baseline for part in parts)) / 2
