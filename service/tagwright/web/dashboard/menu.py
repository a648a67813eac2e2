"""The menu: a link for each stage of a review, and below it the pages of the stage in view."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

from tagwright.domain.review import Review


class Stage(Enum):
    OVERVIEW = "Overview"
    SET_UP = "Set up"
    SCREEN = "Screen"
    CODE = "Code"
    RESULTS = "Results"
    REPORT = "Report"


@dataclass(frozen=True)
class Entry:
    """A page's place. One without a title belongs to its stage, but is reached only from other pages."""

    endpoint: str
    stage: Stage
    title: str
    order: int
    shown: Callable[[Review], object]


ENTRIES: dict[str, Entry] = {}


def menu(review: Review) -> dict[Stage, list[Entry]]:
    """The stages that have a page to show for this review, each with its pages in order."""
    listed = sorted((each for each in ENTRIES.values() if each.title and each.shown(review)), key=lambda e: e.order)
    stages = (stage for stage in Stage if not (review.screening and stage in (Stage.CODE, Stage.RESULTS)))
    return {stage: entries for stage in stages if (entries := [each for each in listed if each.stage is stage])}
