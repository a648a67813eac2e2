"""Running heads, running feet and page numbers."""

import re
import statistics
from collections import defaultdict

from tagwright_core.reading.lines import Line

_PAGE_NUMBER = re.compile(r"\W*(p(age|ágina|\.)? ?)?(\d{1,5}|[ivxl]{1,6})( ?(of|de|/) ?\d+)?\W*", re.I)
_MARGIN = 0.16  # of the page's height
_MOST_ROWS = 4


def without_furniture(pages: list[tuple[float, list[Line]]]) -> list[list[Line]]:
    """Takes each page's height and lines. Furniture stands apart at an edge, and recurs at the same height."""
    outer = [line for height, lines in pages for edge in (0, height) for line in _at_edge(lines, edge, height)]
    alike: dict[str, list[Line]] = defaultdict(list)
    for line in outer:
        alike[re.sub(r"[\W\d]+", "", line.text.lower())].append(line)
    furniture = {line for line in outer if _PAGE_NUMBER.fullmatch(line.text)}
    usual = statistics.median([line.size for _, lines in pages for line in lines for _ in line.words] or [0])
    for lines in alike.values():
        # Two chapters may have a heading in common, at the top of a page.
        small = [line for line in lines if line.size < 1.1 * usual or len(lines) >= len(pages) / 3]
        furniture |= {a for a in small if any(a.page != b.page and abs(a.baseline - b.baseline) < 4 for b in lines)}

    # A head that names the current section may occur only once, but it stands where the others do.
    levels: dict[tuple[int, float], list[Line]] = defaultdict(list)
    for line in outer:
        levels[round(line.baseline), line.size].append(line)
    for lines in levels.values():
        if sum(line in furniture for line in lines) >= max(3, len(lines) / 2):
            furniture.update(lines)
    return [[line for line in lines if line not in furniture] for _, lines in pages]


def _at_edge(lines: list[Line], edge: float, height: float) -> list[Line]:
    inward = sorted(lines, key=lambda line: abs(line.baseline - edge))
    rows = apart = 0
    for index, line in enumerate(inward):
        if abs(line.baseline - edge) > _MARGIN * height or rows >= _MOST_ROWS:
            break
        step = abs(inward[index + 1].baseline - line.baseline) if index + 1 < len(inward) else height
        rows += step > line.size / 2
        if step > 1.6 * line.size or (index == 0 and line.text.isdigit()):
            apart = index + 1
    return inward[:apart]
