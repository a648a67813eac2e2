"""The PRISMA 2020 flow diagram as SVG.

Its colours are attributes, black on white, so that a word processor shows it; the dashboard restyles it by its classes.
"""

import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

from tagwright.screening.flow import Flow

_WIDTH, _GAP, _LINE, _PAD, _LEFT, _HEAD = 296, 34, 17, 10, 46, 28
_CHARACTERS = 39  # that fit in a box, even in the widest font that stands in for Arial
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
Box = list[str]
"""Its lines. One that begins with a space is a part of the last that does not."""


def flow_diagram(flow: Flow) -> str:
    rows, boxes = _rows(flow), flow.boxes
    columns = 4 if boxes.other_identified else 2
    parts = [_banner(0, "Identification of studies via databases and registers")]
    parts += [_banner(2, "Identification of studies via other methods")] * (columns == 4)
    top, spans = _HEAD + 16, []
    bottoms: dict[int, float] = {}
    for row in rows:
        wrapped = {column: _wrapped(box) for column, box in enumerate(row[:columns]) if box}
        height = max(2 * _PAD + _LINE * max(map(len, wrapped.values())), 96 if row in (rows[0], rows[-1]) else 0)
        for column, lines in wrapped.items():
            x = _x(column)
            parts += [_rect("box", x, top, _WIDTH, height, "#fff"), *_texts(x, top, height, lines)]
            if column % 2:
                parts.append(_arrow([(x - _GAP, top + height / 2), (x, top + height / 2)]))
            elif column in bottoms:
                parts.append(_arrow([(x + _WIDTH / 2, bottoms[column]), (x + _WIDTH / 2, top)]))
            bottoms[column] = top + height
        spans.append((top, top + height))
        top += height + 26
    if columns == 4:
        middle, y = _x(2) + _WIDTH / 2, sum(spans[-1]) / 2
        parts.append(_arrow([(middle, bottoms[2]), (middle, y), (_x(0) + _WIDTH, y)]))
    stages = {"Identification": spans[0], "Screening": (spans[1][0], spans[-2][1]), "Included": spans[-1]}
    parts += [_stage(name, *span) for name, span in stages.items()]
    width, height = _x(columns) - _GAP + 2, spans[-1][1] + 28
    credit = "After the PRISMA 2020 flow diagram (Page et al., BMJ 2021;372:n71)."
    parts.append(f'<text x="{_LEFT}" y="{height - 8}" font-size="10">{credit}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="flow" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif" font-size="13">\n'
        f'<title>PRISMA 2020 flow diagram</title>\n<rect class="ground" width="100%" height="100%" fill="#fff"/>\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def flow_lines(flow: Flow) -> list[str]:
    """The diagram's boxes as plain text."""
    rows = _rows(flow)
    order = [box for row in rows[:-1] for box in row[:2]]
    if flow.boxes.other_identified:
        order.append(["Other methods:", *(f" {line}" for row in rows for box in row[2:] for line in box)])
    return [line.replace("\u00a0", " ") for box in [*order, rows[-1][0]] for line in box]


def _rows(flow: Flow) -> list[list[Box]]:
    """Each row's boxes: what goes on and what drops out, for databases and then for other methods."""
    boxes, excluded = flow.boxes, sum(flow.reports_excluded.values())
    identified = [
        "Records identified from:",
        _n(" Databases", sum(flow.databases.values())),
        *_parts(flow.databases, "  "),
        _n(" Registers", sum(flow.registers.values())),
        *_parts(flow.registers, "  "),
        *_if_any(" Removed before import", flow.unattributed),
    ]
    removed = [
        "Records removed before screening:",
        _n(" Duplicate records removed", flow.duplicates),
        _n(" Records marked as ineligible by automation tools", flow.automation),
        _n(" Records removed for other reasons", flow.removed),
    ]
    ranked = [
        [_n("Records ranked for screening", flow.screened + flow.not_screened)],
        [_n("Records not screened", flow.not_screened), *_if_any(" Dismissed in bulk, unread", flow.in_bulk)],
    ]
    return [
        [identified, removed, [_n("Records identified", boxes.other_identified)]],
        *[ranked] * bool(flow.not_screened),
        [
            [_n("Records screened", flow.screened)],
            [_n("Records excluded", flow.excluded), *_if_any("Records awaiting a decision", flow.undecided)],
        ],
        [
            [_n("Reports sought for retrieval", flow.sought)],
            [_n("Reports not retrieved", flow.not_retrieved), *_if_any("Reports awaiting assessment", flow.awaiting)],
            [_n("Reports sought for retrieval", boxes.other_sought)],
            [_n("Reports not retrieved", boxes.other_not_retrieved)],
        ],
        [
            [_n("Reports assessed for eligibility", flow.assessed)],
            [_n("Reports excluded", excluded), *_parts(flow.reports_excluded, " ")],
            [_n("Reports assessed for eligibility", boxes.other_assessed)],
            [_n("Reports excluded", boxes.other_excluded)],
        ],
        [[_n("Studies included in review", boxes.studies), _n("Reports of included studies", flow.reports)]],
    ]


def _n(name: str, count: int | None) -> str:
    return f"{name} (n\u00a0=\u00a0{'____' if count is None else format(count, ',')})"


def _if_any(name: str, count: int) -> Box:
    return [_n(name, count)] if count else []


def _parts(counts: Mapping[str, int], indent: str) -> Box:
    return [_n(indent + _NOT_IN_XML.sub(" ", name).strip(), count) for name, count in counts.items()]


def _wrapped(box: Box) -> list[tuple[int, str]]:
    """Each line with its depth."""
    depths = ((len(line) - len(line.lstrip(" ")), line.lstrip(" ")) for line in box)
    return [(depth, part) for depth, line in depths for part in textwrap.wrap(line, _fitting(line) - 2 * depth)]


def _fitting(line: str) -> int:
    """Capitals are wider than other letters, and East Asian characters wider still."""
    width = sum(2.1 if ord(each) > 0x2E7F else 1.45 if each.isupper() else 1 for each in line)
    return round(_CHARACTERS * min(1, 1.05 * len(line) / width))


def _x(column: int) -> int:
    return _LEFT + column * (_WIDTH + _GAP)


def _texts(x: int, top: int, height: int, lines: Sequence[tuple[int, str]]) -> Iterator[str]:
    first = top + (height - _LINE * len(lines)) / 2 + 13
    for number, (depth, line) in enumerate(lines):
        yield f'<text x="{x + _PAD + 12 * depth}" y="{first + _LINE * number:g}">{escape(line)}</text>'


def _rect(kind: str, x: int, y: int, width: int, height: int, fill: str) -> str:
    edge = 'stroke="#000"' if kind == "box" else 'rx="8"'
    return f'<rect class="{kind}" x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}" {edge}/>'


def _banner(column: int, text: str) -> str:
    width, x = 2 * _WIDTH + _GAP, _x(column)
    label = f'<text x="{x + width / 2:g}" y="19" text-anchor="middle" font-weight="bold">{text}</text>'
    return _rect("banner", x, 1, width, _HEAD, "#dcdcdc" if column else "#ffd966") + label


def _stage(name: str, top: int, bottom: int) -> str:
    place = f'transform="translate(20 {(top + bottom) / 2:g}) rotate(-90)"'
    label = f'<text {place} text-anchor="middle" font-weight="bold">{name}</text>'
    return _rect("stage", 1, top, 30, bottom - top, "#bdd7ee") + label


def _arrow(points: Sequence[tuple[float, float]]) -> str:
    """Its head is drawn, since word processors drop markers."""
    (from_x, from_y), (x, y) = points[-2:]
    dx, dy = (x > from_x) - (x < from_x), (y > from_y) - (y < from_y)
    head = [(x, y), (x - 8 * dx + 4 * dy, y - 8 * dy + 4 * dx), (x - 8 * dx - 4 * dy, y - 8 * dy - 4 * dx)]
    line, tip = (" ".join(f"{a:g},{b:g}" for a, b in each) for each in (points, head))
    return f'<polyline points="{line}" fill="none" stroke="#000"/><polygon points="{tip}"/>'
