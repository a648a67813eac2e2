"""The counts of the PRISMA 2020 flow diagram. Each record is in exactly one box at each stage, so they add up."""

import re
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from tagwright.domain.field_state import field_states
from tagwright.domain.review import Review
from tagwright.domain.screening import SEEN
from tagwright.screening.full_texts import NOT_RETRIEVED, by_reason
from tagwright.screening.setting_up import coding_of
from tagwright.store import records, standings, states
from tagwright.store.database import Database
from tagwright.wording import counted
from tagwright_core.engines.base import Judgement
from tagwright_core.names import fold

Count = Annotated[int, Field(ge=0, le=10**8)]
_REGISTER = re.compile(r"clinical ?trials\.gov|ictrp|isrctn|eudract|anzctr|prospero|\bregist(ry|er)\b", re.IGNORECASE)


class Boxes(BaseModel, extra="forbid"):
    """The numbers that only the user knows."""

    duplicates: Count = Field(0, description="Duplicates removed before the records came to Tagwright")
    automation: Count = Field(0, description="Records removed before then by automation tools")
    removed: Count = Field(0, description="Records removed before then for other reasons")
    studies: Count | None = Field(None, description="Studies that the included reports describe")
    other_identified: Count = Field(0, description="Records from other methods, such as citation searching")
    other_sought: Count = Field(0, description="Of those, reports sought")
    other_not_retrieved: Count = Field(0, description="Of those sought, reports not retrieved")
    other_excluded: Count = Field(0, description="Of those assessed, reports excluded")
    sources: dict[Annotated[str, Field(min_length=1, max_length=100)], Count] = Field(
        {}, max_length=50, description="What each database gave, if the files do not tell"
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.other_identified >= self.other_sought >= self.other_not_retrieved + self.other_excluded:
            raise ValueError("from other methods, more reports cannot be sought than found, nor dropped than sought")
        return self

    @property
    def other_assessed(self) -> int:
        return self.other_sought - self.other_not_retrieved


class Flow(BaseModel):
    databases: dict[str, int]
    registers: dict[str, int]
    unattributed: int = Field(description="Removed before import, from sources that are not known.")
    identified: int
    duplicates: int
    automation: int
    removed: int = Field(description="Before screening, for other reasons.")
    not_screened: int = Field(description="Never seen by a person.")
    in_bulk: int = Field(description="Of those, the ones that were excluded in bulk.")
    screened: int
    excluded: int
    exclusion_reasons: dict[str, int] = Field(description="Where one was given.")
    undecided: int = Field(description="Deferred, or in conflict.")
    sought: int
    not_retrieved: int
    awaiting: int = Field(description="Reports on which no person has decided anything yet.")
    assessed: int
    reports_excluded: dict[str, int]
    reports: int = Field(description="Included, with those from other methods.")
    boxes: Boxes
    warnings: list[str]


def boxes_of(db: Database, review: Review) -> Boxes:
    return Boxes.model_validate_json(standings.of_screening(db, review.id)["boxes"])


def set_boxes(db: Database, review: Review, boxes: Boxes) -> None:
    standings.update_screening(db, review.id, boxes=boxes.model_dump_json(exclude_defaults=True))


def flow_of(db: Database, review: Review) -> Flow:
    with db.reading():
        counts, boxes, sources = standings.counts(db, review.id), boxes_of(db, review), records.by_source(db, review.id)
        reasons, (given, kept) = standings.reasons(db, review.id, "excluded"), _full_text_stage(db, review)
    before_import, warnings = boxes.duplicates + boxes.automation + boxes.removed, []
    identified = sum(sources.values()) + before_import
    if (stated := sum(boxes.sources.values())) == identified and boxes.sources:
        sources = boxes.sources
    elif boxes.sources:
        warnings.append(
            f"Your numbers by database add up to {stated:,}, but {identified:,} records were identified, so they are "
            "not shown. Give the duplicates and other records that you removed before import, too."
        )
    if counts["left"] and review.library:
        warnings.append(f"{counted(counts['left'], 'record')} left the collection undecided, and no box counts those.")
    excluded = by_reason([reason for reason in given if fold(reason) != NOT_RETRIEVED])
    reports = kept + boxes.other_assessed - boxes.other_excluded
    if boxes.studies is not None and boxes.studies > reports:
        warnings.append(f"You give {boxes.studies:,} studies for {counted(reports, 'report')}; check that number.")
    return Flow(
        databases={name: count for name, count in sources.items() if not _REGISTER.search(name)},
        registers={name: count for name, count in sources.items() if _REGISTER.search(name)},
        unattributed=identified - sum(sources.values()),
        identified=identified,
        duplicates=counts["duplicate"] + boxes.duplicates,
        automation=boxes.automation,
        removed=counts["removed"] + boxes.removed,
        not_screened=counts["unscreened"] + counts["bulk"],
        in_bulk=counts["bulk"],
        screened=sum(counts[each] for each in SEEN),
        excluded=counts["excluded"],
        exclusion_reasons={reason: count for reason, count in reasons.items() if reason},
        undecided=counts["deferred"] + counts["disputed"],
        sought=counts["included"],
        not_retrieved=len(given) - sum(excluded.values()),
        awaiting=counts["included"] - len(given) - kept,
        assessed=kept + sum(excluded.values()),
        reports_excluded=excluded,
        reports=reports,
        boxes=boxes,
        warnings=warnings,
    )


def _full_text_stage(db: Database, review: Review) -> tuple[list[str], int]:
    """The reason for each included record's exclusion at full text, and the number of others that people have coded."""
    if (coding := coding_of(db, review)) is None:
        return [], 0
    included = standings.included_keys(db, review.id)
    papers = [state for state in states.of_review(db, coding, decided_only=True) if state.paper.key in included]
    coded = (
        any(each.judgement != Judgement() or each.others for each in field_states(state))
        for state in papers
        if not state.exclusion
    )
    return [state.exclusion for state in papers if state.exclusion], sum(coded)
