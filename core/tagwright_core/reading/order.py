"""The order in which a person reads a page's lines."""

from collections import Counter

from tagwright_core.reading.lines import Line
from tagwright_core.reading.vocabulary import role_of

_MOST_RUNS = 400  # more is a chart's labels, which have no order


class _Run:
    """Lines drawn one below the other, which are never parted."""

    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.left, self.right = min(line.left for line in lines), max(line.right for line in lines)
        self.top = min(line.baseline - 0.7 * line.size for line in lines)
        self.bottom = max(line.baseline for line in lines)
        flush = Counter(round(line.left) for line in lines if len(line.words) >= 4)
        self.is_prose = max(flush.values(), default=0) >= 3


def in_reading_order(lines: list[Line]) -> list[Line]:
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _carries_on(groups[-1][-1], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    if len(groups) > _MOST_RUNS:
        return lines
    ordered: list[Line] = []
    for line in (line for run in _arrange([_Run(group) for group in groups]) for line in run.lines):
        last = ordered[-1] if ordered else None
        if (
            last
            and abs(line.baseline - last.baseline) < 0.3 * line.size
            and -1 < line.left - last.right < 3 * line.size
        ):
            ordered[-1] = Line(last.words + line.words)  # such as a heading's number, drawn apart from its words
        else:
            ordered.append(line)
    return ordered


def _carries_on(last: Line, line: Line) -> bool:
    drop = last.drop_to(line)
    return drop is not None and drop < 1.6 * min(last.size, line.size)


def _arrange(runs: list[_Run]) -> list[_Run]:
    """Cuts the page at its white space: into columns where a gutter runs all the way down, otherwise into bands."""
    if len(runs) < 2:
        return runs
    if columns := _columns(runs):
        return [run for column in columns for run in _arrange(column)]
    bands = _bands(runs)
    if len(bands) == 1:
        return runs
    regions = [bands[0]]
    for band in bands[1:]:
        if _share_columns(regions[-1], band):
            regions[-1] = regions[-1] + band
        else:
            regions.append(band)
    return [run for region in (regions if len(regions) > 1 else bands) for run in _arrange(region)]


def _columns(runs: list[_Run]) -> tuple[list[_Run], list[_Run]] | None:
    edge = min(run.right for run in runs)
    for run in sorted(runs, key=lambda run: run.left):
        if run.left > edge + 2:
            left, right = [r for r in runs if r.left < run.left], [r for r in runs if r.left >= run.left]
            top = max(min(r.top for r in side) for side in (left, right))
            if top < min(max(r.bottom for r in side) for side in (left, right)):
                return left, right
        edge = max(edge, run.right)
    return None


def _bands(runs: list[_Run]) -> list[list[_Run]]:
    numbers: dict[_Run, int] = {}
    count, edge = 0, float("-inf")
    for run in sorted(runs, key=lambda run: run.top):
        count += run.top > edge
        numbers[run], edge = count - 1, max(edge, run.bottom)
    return [[run for run in runs if numbers[run] == number] for number in range(count)]


def _share_columns(above: list[_Run], below: list[_Run]) -> bool:
    """White space at one height in both columns is chance, except under a row of authors."""
    gap = min(run.top for run in below) - max(run.bottom for run in above)
    names = [{role_of(run.lines[0].text) for run in band} - {None} for band in (above, below)]
    near = "abstract" not in names[1] and gap < (36 if names[0] else 16)
    return (near or any(run.is_prose for run in above)) and _columns(above + below) is not None
