"""Tables as different programs draw them."""

from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Flowable

NUMBERS = [
    ["Characteristic", "Hedges (n=84)", "Fences (n=81)", "P value"],
    ["Age of the garden", "41.2 (9.3)", "40.7 (8.8)", "0.71"],
    ["Median number of birds seen in the month before the first count", "11 (8-14)", "12 (9-15)", "<0.001"],
    ["Feeders", "61 (73)", "57 (70)", ""],
    ["Change in the score on the Revised Garden Quality Scale", "-3.1", "0.4", "0.02"],
    ["Cats", "9", "14", "0.30"],
]
WORDS = [
    ["Garden", "Cover", "Timing of counts", "Comparison"],
    ["North", "Beech hedge with a thick base of ivy", "First hour of every morning", "Bare fence as before"],
    ["South", "Low wall", "Only during the dry days of the week", "Lawn with no cover at all on any side"],
    ["Old orchard by the river", "Brambles under the trees", "Last hour before dusk", "No change"],
]


class Drawn(Flowable):
    """`order` is how the pen moves: by "cells", across whole "lines", or down "columns"."""

    def __init__(self, rows, widths, size=8, order="cells", rules="three", rise=0.0, indent=0.0, padding=3):
        super().__init__()
        self.size, self.order, self.rules = size, order, rules
        self.width, self.texts, self.levels = sum(widths), [], [0]
        for row_number, row in enumerate(rows):
            cells = [simpleSplit(text, "Helvetica", size, width - 10) for text, width in zip(row, widths, strict=True)]
            depth = max(map(len, cells))
            for column, lines in enumerate(cells):
                for index, line in enumerate(lines):
                    spare = widths[column] - 10 - stringWidth(line, "Helvetica", size)
                    x = sum(widths[:column]) + 3 + (indent * spare if column else 0)
                    y = self.levels[-1] + padding / 2 + size + 1.2 * size * (index + rise * (depth - len(lines)))
                    self.texts.append((row_number, column, round(y, 2), x, line))
            self.levels.append(self.levels[-1] + 1.2 * size * depth + padding)
        self.height = self.levels[-1] + 8

    def draw(self):
        keys = {"cells": lambda t: t[:3], "lines": lambda t: t[2:4], "columns": lambda t: t[1:3]}
        self.canv.setFont("Helvetica", self.size)
        for _, _, y, x, line in sorted(self.texts, key=keys[self.order]):
            self.canv.drawString(x, self.height - y, line)
        self.canv.setLineWidth(0.4)
        for y in {"none": [], "three": [*self.levels[:2], self.levels[-1]], "all": self.levels}[self.rules]:
            self.canv.line(0, self.height - y, self.width, self.height - y)


def markdown(rows, headers=1):
    lines = ["|" + "".join(f" {cell} |" if cell else " |" for cell in row) for row in rows]
    return "\n".join([*lines[:headers], *(["|" + "---|" * len(rows[0])] if headers else []), *lines[headers:]])
