"""The cover sheet that a repository, a library or a publisher puts before a paper."""

import re

from tagwright_core.quotes import skeleton
from tagwright_core.reading.lines import Line
from tagwright_core.reading.vocabulary import is_prose, role_of

_MOST_SHEETS = 2
_MOST_WORDS = 600
_SIGNS = [
    re.compile(sign, re.I)
    for sign in (
        r"repository|research (portal|explorer|online|archive)|e-?prints|open archive|archive ouverte|repositório",
        r"terms (of use|(and|&) conditions)|general rights|usage guidelines|nutzungsbedingungen",
        r"take.?down|removal requests?|(breaches|infringes) (copyright|your)",
        r"(document|published|publisher's|accepted|peer.reviewed|author's) version"
        r"|version of (record|this)|post-?print",
        r"citation for (the )?(published|this)|(recommended|suggested) citation|to cite this (article|version)",
        r"protected by copyright|copyright (law|act)|call number|request (number|id)",
        r"private study|personal (use|research|study)|single copy|one copy|non-commercial (use|research)",
        r"see discussions, stats|uploaded by|researchgate|jstor|stable url|hal id|interlibrary|document delivery",
        r"submit your article|view related articles|article views|to link to this article",
        r"follow this and additional works|brought to you (by|for)|accepted for inclusion",
        r"pdf file of an (article|unedited)|provisional pdf|to appear in:|please cite this article as|copyediting",
    )
]


def cover_pages(pages: dict[int, list[Line]], body_size: float) -> set[int]:
    """Takes each page's lines by its number."""
    numbers = sorted(number for number, lines in pages.items() if lines)
    for count in range(min(_MOST_SHEETS, len(numbers) - 1), 0, -1):
        sheets, first = [pages[number] for number in numbers[:count]], pages[numbers[count]]
        if (count == 1 or _signs(sheets[-1]) > 1) and all(_is_cover(sheet, first, body_size) for sheet in sheets):
            return set(numbers[:count])
    return set()


def _is_cover(sheet: list[Line], first: list[Line], body_size: float) -> bool:
    """It speaks of the file instead of the study, or the paper's title begins again after it."""
    roles, later_roles = ({role_of(line.text.partition(":")[0]) for line in page} for page in (sheet, first))
    if roles & {"introduction", "methods", "results"} or "abstract" in roles - later_roles:
        return False
    if sum(len(line.words) for line in sheet) > _MOST_WORDS:
        return False
    size = max(line.size for line in first if len(line.text) > 3) if any(len(line.text) > 3 for line in first) else 0
    prominent = [line for line in first if line.size > 1.15 * body_size or (line.size == size and line.style.bold)]
    letters = skeleton(" ".join(line.text for line in sheet))[0]
    repeats_title = any(len(own := skeleton(line.text)[0]) > 15 and own in letters for line in prominent)
    signs = _signs(sheet)
    if repeats_title:
        # A manuscript's own title page may hold an abstract with no label.
        return signs > 0 or "abstract" in later_roles or sum(is_prose(line.text, 8) for line in sheet) < 7
    has_title = any(len(line.words) > 3 and line.size > 1.3 * body_size for line in prominent)
    if has_title and "abstract" in later_roles and 1 < sum(is_prose(line.text, 8) for line in sheet) < 12:
        return True  # a notice in any language, before a page that is plainly a paper's first
    return signs > 3 or (signs > 1 and (has_title or "abstract" in later_roles))


def _signs(sheet: list[Line]) -> int:
    text = " ".join(line.text for line in sheet)
    return sum(bool(sign.search(text)) for sign in _SIGNS)
