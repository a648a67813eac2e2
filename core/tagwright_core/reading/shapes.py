"""Telling a mathematical sign by its ink, for fonts whose codes say nothing of what they show."""

import numpy as np
import numpy.typing as npt

PIXELS_AN_EM = 64

_Stroke = tuple[float, float, float, float]  # in a unit square, from the top left
_LESS: dict[str, list[list[_Stroke]]] = {
    "<>": [[(1, 0, 0, 0.5), (0, 0.5, 1, 1)]],
    "≤≥": [
        [(1, 0, 0, 0.37), (0, 0.37, 1, 0.74), (0, 1, 1, 1)],
        [(1, 0, 0, 0.41), (0, 0.41, 1, 0.82), (0, 1, 1, 1)],
        [(1, 0, 0, 0.37), (0, 0.37, 1, 0.74), (0, 0.63, 1, 1)],
    ],
}
_SIGNS: list[tuple[str, list[_Stroke]]] = [
    ("+", [(0, 0.5, 1, 0.5), (0.5, 0, 0.5, 1)]),
    ("÷", [(0, 0.5, 1, 0.5), (0.5, 0, 0.5, 0.1), (0.5, 0.9, 0.5, 1)]),
    ("×", [(0, 0, 1, 1), (0, 1, 1, 0)]),
    *(("±", [(0, bar, 1, bar), (0.5, 0, 0.5, 2 * bar), (0, 1, 1, 1)]) for bar in (0.35, 0.42)),
    *((pair[0], form) for pair, forms in _LESS.items() for form in forms),
    *((pair[1], [(1 - a, b, 1 - c, d) for a, b, c, d in form]) for pair, forms in _LESS.items() for form in forms),
]
_HALF_STROKE, _MOST_ASTRAY, _NARROWEST = 0.03, 0.08, 0.3  # of an em


def sign_of(greys: npt.NDArray[np.uint8]) -> str | None:
    """The sign in a picture of one glyph, if it is plainly one of = - + × ÷ ± < > ≤ ≥."""
    ink = np.abs(greys.astype(int) - int(np.median(greys))) > 70
    points = np.argwhere(ink)[:, ::-1]
    if not len(points):
        return None
    points -= points.min(axis=0)
    width, height = points.max(axis=0) + 1
    if width < _NARROWEST * PIXELS_AN_EM:
        return None
    rows = ink.sum(axis=1)
    if (rows[rows > 0] > 0.85 * width).all():  # level bars, which a wavy ≈ or ∼ is not
        bars = int(np.count_nonzero(np.diff(rows > 0, prepend=False, append=False))) // 2
        thin = np.count_nonzero(rows) < 0.15 * bars * PIXELS_AN_EM
        return {1: "-", 2: "="}.get(bars) if thin else None
    if not 0.7 < width / height < 1.5:
        return None
    inset = _HALF_STROKE * PIXELS_AN_EM
    span = np.array([width, height]) - 1 - 2 * inset

    def astray(strokes: list[_Stroke]) -> float:
        """The furthest that any ink lies from the strokes, or any part of them from ink."""
        drawn = inset + span * np.concatenate([np.linspace(each[:2], each[2:], 20) for each in strokes])
        distances = np.linalg.norm(points[:, None] - drawn, axis=2)
        return float(max(distances.min(axis=1).max(), 1.5 * distances.min(axis=0).max()))

    distance, sign = min((astray(strokes), sign) for sign, strokes in _SIGNS)
    return sign if distance < _MOST_ASTRAY * PIXELS_AN_EM else None
