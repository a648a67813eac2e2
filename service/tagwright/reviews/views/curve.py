"""The learning curve: how often the answer that a model had given was what a person then settled.

Nothing is fitted again for it. Every answer was stored before the first verdict on its field, so no model
had learnt from what it is scored against.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tagwright.domain import judgements
from tagwright.domain.ledger import Ledger
from tagwright.store import codings
from tagwright.store.database import Database
from tagwright.store.verdicts import RECOVERY, Verdict
from tagwright_core.metrics import answers_of, compare_answer, wilson_interval

SMALLEST_GROUP = 10
_MOST_GROUPS = 10


class ScoredAnswer(NamedTuple):
    field: str
    blind: bool
    exact: bool
    checked_at: float


@dataclass(frozen=True)
class Point:
    """A group of papers that were checked one after another. `first` and `last` count along all scored papers."""

    first: int
    last: int
    papers: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Curve:
    in_view: list[Point]
    blind: list[Point]


def scored_answers(db: Database, ledger: Ledger, history: Sequence[Verdict]) -> list[ScoredAnswer]:
    if ledger.paper.merged_into is not None:
        return []
    row = db.execute("SELECT verdicts_while_blind FROM blind_papers WHERE paper_id = ?", ledger.paper.id).fetchone()
    while_blind = history[: (row[0] or 0) if row else 0]
    scored = []
    answers: dict[int, codings.CodingRecord] = {}
    for field in ledger.fields.values():
        own = [verdict for verdict in history if verdict.field_id == field.id]
        judgement = judgements.judge(field, ledger.standing.values(), for_learning=True)
        if not judgement.settled or ledger.doubts(field) or ledger.disputed(field) or not _comparable(own):
            continue
        # What the person changed once the suggestions were shown is no longer blind.
        unswayed = judgements.judge(field, judgements.standing(while_blind).values(), for_learning=True)
        if unswayed.settled:
            judgement, coding_id = unswayed, _coding_before(db, ledger.paper.id, own[0].at)
        else:
            coding_id = own[0].coding_id
        if coding_id is None:
            continue
        if coding_id not in answers:
            answers[coding_id] = codings.get(db, ledger.review, coding_id)
        coding = answers[coding_id].coding
        if field.name in coding.fields:
            outcome = compare_answer(field, judgement, answers_of([coding])[coding.paper_id])
            checked_at = next((verdict.at for verdict in own if not verdict.unchecked), own[0].at)
            scored.append(ScoredAnswer(field.name, unswayed.settled, outcome.exact, checked_at))
    return scored


def _comparable(own: Sequence[Verdict]) -> bool:
    """Adopted tags are older than the suggestions, and a changed definition asks another question."""
    return own[0].route not in ("adoption", RECOVERY) and not any(verdict.outdated for verdict in own)


def _coding_before(db: Database, paper_id: int, time: float) -> int | None:
    row = db.execute("SELECT max(id) FROM codings WHERE paper_id = ? AND created_at <= ?", paper_id, time).fetchone()
    return None if row[0] is None else int(row[0])


def learning_curve(db: Database, review_id: int, field: str | None = None) -> Curve:
    """Without a field, each paper scores the share of its settled fields that were answered exactly."""
    rows = db.execute(
        """WITH scored AS (
               SELECT paper_id, min(blind) AS blind, avg(exact) AS share, min(checked_at) AS at FROM tallied_answers
               WHERE review_id = ? AND field = coalesce(?, field) GROUP BY paper_id
           )
           SELECT json_group_array(json_array(at, paper_id, blind, share)) FROM scored""",
        review_id,
        field,
    ).fetchone()[0]
    series: tuple[list[tuple[int, float]], ...] = ([], [])
    for place, (_, _, blind, share) in enumerate(sorted(json.loads(rows)), start=1):
        series[blind].append((place, share))
    return Curve(*map(_points, series))


def _points(scores: list[tuple[int, float]]) -> list[Point]:
    count = min(_MOST_GROUPS, len(scores) // SMALLEST_GROUP or len(scores[:1]))
    points = []
    for number in range(count):
        group = scores[number * len(scores) // count : (number + 1) * len(scores) // count]
        share = sum(score for _, score in group) / len(group)
        points.append(Point(group[0][0], group[-1][0], len(group), share, *wilson(share, len(group))))
    return points


def wilson(share: float, papers: int) -> tuple[float, float]:
    """A 95% interval. A paper counts once however many fields it has, since its fields go right or wrong together."""
    return wilson_interval(share * papers, papers)
