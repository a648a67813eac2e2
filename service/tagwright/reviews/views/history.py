"""What has happened to one paper, as it was recorded at the time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tagwright.domain.field_state import field_states
from tagwright.domain.highlights import HIGHLIGHT
from tagwright.domain.opinions import CONSENSUS, Opinion
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.verdicts import ADOPTION, AUDIT, EXCLUSION, IMPORT, RECOVERY, UNREAD, Verdict, named_row
from tagwright.store import changes, opinions, reviews, verdicts
from tagwright.store.database import Database
from tagwright.store.states import load
from tagwright_core.engines.base import Row
from tagwright_core.kinds import cell_texts
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

_ROUTES = {
    "tag": "by tags in Zotero",
    "check": "by checking the paper",
    "addon": "in Zotero's pane",
    "page": "in the dashboard",
    "api": "through the API",
    HIGHLIGHT: "by a highlight in Zotero",
    IMPORT: "from a spreadsheet",
    ADOPTION: "from tags that were there before",
    RECOVERY: "from the tags of another Tagwright",
    CONSENSUS: "as the coders' consensus",
    UNREAD: "since the file can now be read",
}
_REASONS = {"new": "", "changed": "since the paper changed", "requested": "on request", "refresh": "with more to go by"}
_ONE_SITTING = 600  # seconds


@dataclass(frozen=True)
class Event:
    at: float
    kind: Literal["person", "model", "audit", "codebook"]
    who: str  # a coder or a model; empty if nobody is named
    how: str
    lines: list[str]


def paper_history(db: Database, review: Review, paper_id: int) -> list[Event]:
    """Newest first, under the names that fields and labels had then. What the lead is not to see yet is left out."""
    paper, schemes = load(db, review, paper_id), reviews.schemes(db, review.id)
    events = [*_codings(paper), *_decisions(verdicts.as_given(db, paper_id), schemes)]
    events += _opinions(paper, opinions.as_given(db, paper_id), schemes)
    first = min((each.at for each in events), default=float("inf"))
    since = (each for each in changes.of_review(db, review.id) if each.at >= first)
    events += [Event(each.at, "codebook", "", "", each.summary) for each in since]
    return sorted(events, key=lambda each: each.at)[::-1]


def _codings(paper: PaperState) -> list[Event]:
    events, record = [], paper.coding
    while record:
        reading = record.reading
        read = "the title and abstract" if reading.source == "abstract" else reading.filename or "the paper"
        lines = [
            f"Read {read}.",
            *["Its answers are withheld until you have coded this blind paper."] * paper.paper.withheld,
        ]
        for name, result in record.coding.fields.items():
            if answer := "; ".join([*result.answer, *map(_row_text, result.rows)]):
                lines.append(f"{name}: {answer}")
        events.append(Event(record.created_at, "model", record.coding.model, _REASONS[record.reason], lines))
        record = paper.coding_with(record.replaces) if record.replaces else None
    return events[::-1]


def _decisions(given: list[Verdict], schemes: dict[str, Scheme]) -> Iterator[Event]:
    def sitting(verdict: Verdict) -> tuple[str, str, bool, str, int | None, float]:
        way = (verdict.coder, verdict.route, verdict.unchecked, verdict.scheme_version, verdict.coding_id)
        return *way, verdict.at // _ONE_SITTING

    for (coder, route, unchecked, version, *_), group in groupby(given, sitting):
        own = list(group)
        lines = [_said(each, schemes[version]) for each in own]
        if route.startswith(AUDIT):
            yield Event(own[-1].at, "audit", "", "no person checked these", lines)
        else:
            yield Event(
                own[-1].at, "person", coder, _ROUTES.get(route, route) + ", without checking" * unchecked, lines
            )


def _said(verdict: Verdict, scheme: Scheme) -> str:
    if verdict.value == EXCLUSION:
        return f"Excluded the paper: {verdict.label}" if verdict.in_force else "Took the paper back into the review"
    field = _field(scheme, verdict.field_id)
    name = field.name if field else verdict.field_id
    nothing = field.type.none_name if field and field.type.extracted else "none applies"
    value = nothing if verdict.label_id == NONE_APPLIES else verdict.label
    if verdict.row:
        value = _row_text(named_row(field, verdict.row) if field else verdict.row)
    if verdict.route == UNREAD:
        return f"{name}: reopened “{value}”"
    deeds = {
        "yes": f"{'accepted' if verdict.suggested else 'gave'} “{value}”",
        "none": nothing,
        "no": f"rejected “{value}”",
        "withdrawn": f"took back the decision on “{value}”",
        "confirmed": "complete",
        "reopened": "reopened",
    }
    return f"{name}: {deeds[verdict.decision]}"


def _opinions(paper: PaperState, given: list[Opinion], schemes: dict[str, Scheme]) -> Iterator[Event]:
    """Those that became the paper's value are among its verdicts."""
    awaited = {state.field.id for state in field_states(paper) if state.awaits_lead}
    beside = (each for each in given if not each.in_tags)
    for (coder, route, _), group in groupby(beside, lambda each: (each.coder, each.route, each.at // _ONE_SITTING)):
        own, lines = list(group), []
        for opinion in own:
            if field := _field(schemes[opinion.scheme_version], opinion.field_id):
                rows = (_row_text(named_row(field, row)) for row in opinion.rows)
                value = "; ".join([*opinion.labels.values(), *rows]) or "none applies"
                lines.append(f"{field.name}: {'(hidden until you have coded it)' if field.id in awaited else value}")
        yield Event(own[-1].at, "person", coder, f"{_ROUTES.get(route, route)}, as a second opinion", lines)


def _field(scheme: Scheme, field_id: str) -> Field | None:
    return next((field for field in scheme.fields if field.id == field_id), None)


def _row_text(row: Row) -> str:
    return ", ".join(f"{column} {' and '.join(cell_texts(cell))}" for column, cell in row.items() if cell)
