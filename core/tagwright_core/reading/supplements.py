"""A paper's supplementary files: knowing them by their names, and reading them as its appendices."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper, Section

ALL_APPENDIX = "Nearly all of the text was taken for an appendix, which most codebooks leave unread."
_KIND = (
    r"(online |electronic |web )?(supp?l?|supplement(s|al|ary)?|suppmat|suppinfo|sapp|e?appendix|appendices|annex"
    r"|supporting|additional files?|moesm|esm|mmc|si|s \d+)"
)
_MORE = (
    r"\d+|[a-z]|materials?|information|info|files?|data|tables?|figures?|figs?|methods|text|appendix|content|esm|and"
)
_SUPPLEMENT = re.compile(rf"(^| ){_KIND}( ({_MORE}))*$")
_STUDY_NUMBER = re.compile(r"s\W?\d+", re.I)  # reviews often number their papers so
_MAIN = re.compile(r" (main( text)?|full ?text|manuscript|article|paper)$")


def is_supplement(name: str) -> bool:
    """Whether a file's name, or an attachment's title, ends as a supplement's does."""
    return _parsed(name)[1]


def papers_of(supplements_among: Iterable[str]) -> dict[str, str]:
    """For each supplement among some relative paths, its paper's.

    Its name is the paper's with "supplement", "S1" or the like added, or only that, in a folder with one paper.
    Without such a paper beside it, it counts as one itself: "Trial of a vitamin supplement.pdf" is.
    """
    named: dict[tuple[str, str], str] = {}
    papers: dict[str, list[str]] = defaultdict(list)
    candidates: dict[str, tuple[str, str]] = {}
    for key in sorted(supplements_among):
        folder, _, name = key.rpartition("/")
        stem, supplementary = _parsed(name)
        if supplementary:
            candidates[key] = folder, stem
        else:
            named.setdefault((folder, stem), key)
            papers[folder].append(key)
    owners = {
        key: named.get((folder, stem)) if stem else (papers[folder][0] if len(papers[folder]) == 1 else None)
        for key, (folder, stem) in candidates.items()
        if not _STUDY_NUMBER.fullmatch(PurePosixPath(key).stem)
    }
    return {key: paper for key, paper in owners.items() if paper}


def with_supplements(paper: Paper, supplements: Iterable[tuple[str, Paper | ReadError]]) -> Paper:
    """Takes each one's file name. Their words get no boxes, since a highlight would land on the paper's own pages."""
    sections, warnings = list(paper.sections), list(paper.warnings)
    for name, supplement in supplements:
        if isinstance(supplement, ReadError):
            warnings.append(f"A supplement was left out. {supplement}")
            continue
        parts = [Section("", supplement.abstract), *supplement.sections]
        sections += [
            Section(f"{name}: {part.heading}" if part.heading else name, part.text, appendix=True)
            for part in parts
            if part.text
        ]
        warnings += [f"{name}: {warning}" for warning in supplement.warnings if warning != ALL_APPENDIX]
    return replace(paper, sections=tuple(sections), warnings=tuple(warnings))


@lru_cache(maxsize=2**15)  # every pass over a folder asks about each file
def _parsed(name: str) -> tuple[str, bool]:
    """The words that a paper and its supplements share, and whether this is a supplement."""
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub(r"\.[a-zA-Z]{3,4}$", "", name).casefold()))
    return (words[: found.start()], True) if (found := _SUPPLEMENT.search(words)) else (_MAIN.sub("", words), False)
