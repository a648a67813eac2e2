"""Reading many papers' outlines in a few queries, and decoding no more of them than a count needs."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import msgspec

from tagwright.domain.changes import Change
from tagwright.domain.decoding import decode
from tagwright.domain.earlier_results import Renamer, renamers
from tagwright.domain.outlines import (
    OPINION_COLUMNS,
    PRESENT,
    VERDICT_COLUMNS,
    Decided,
    Fact,
    Opined,
    Terms,
    Written,
    answered,
)
from tagwright.domain.paper import TagState
from tagwright.domain.review import RecordsSource, Review
from tagwright.domain.vocabulary import Vocabulary
from tagwright.store import blind, changes, reviews, synonyms
from tagwright.store.database import AMONG, Database
from tagwright_connector.tags import Marks
from tagwright_core.engines.base import FieldResult, LabelScore, Row
from tagwright_core.scheme import Scheme


class Outlined(NamedTuple):
    paper_id: int
    facts: dict[str, list[Fact]]  # by field id
    times: dict[str, list[float]]  # of each field's verdicts


class _Tags(msgspec.Struct):
    seen: list[str] = []
    written: list[Written] = []
    pending: list[Any] = []
    owed: list[Any] = []  # the name of `pending` until format 7


class _Score(msgspec.Struct, gc=False):
    label: str
    score: float


class _Result(msgspec.Struct, gc=False):
    scores: tuple[_Score, ...] = ()
    none_score: float = 0.0
    rows: tuple[Row, ...] = ()

    def whole(self) -> FieldResult:
        scores = tuple([LabelScore(each.label, each.score) for each in self.scores])
        return FieldResult(scores, none_score=self.none_score, rows=self.rows)


class _Coding(msgspec.Struct):
    fields: dict[str, _Result]


def terms(db: Database, review: Review) -> Terms:
    """The same object for as long as the terms are the same, whichever store they come from."""
    since = tuple(changes.of_review(db, review.id))
    return _terms(review.name, review.scheme, review.prefix, review.marks, synonyms.vocabulary(db, review), since)


@lru_cache(maxsize=16)
def _terms(
    name: str, scheme: Scheme, prefix: str, marks: Marks, vocabulary: Vocabulary, since: tuple[Change, ...]
) -> Terms:
    return Terms(Review(0, name, RecordsSource(), scheme, prefix, marks), vocabulary, since)


def of_papers(db: Database, review: Review, paper_ids: Sequence[int]) -> Iterator[Outlined]:
    """Leaves out papers that are not present, or merged, or in the blind sample, whose scoring goes by dates."""
    ids, since = json.dumps(paper_ids), changes.of_review(db, review.id)
    verdicts = _by_paper(db, "verdicts", f"at, coding_id, json_array({VERDICT_COLUMNS})", ids)
    opinions = _by_paper(db, "opinions", f"json_array({OPINION_COLUMNS})", ids)
    last_verdicts, last_opinions = [each.last_verdict for each in since], [each.last_opinion for each in since]
    answers = _Answers(db, review, since)
    untagged = {field.id for field in review.scheme.fields if not field.type.has_tags}

    @cache
    def field_of(spelling: str) -> str:
        return tag.field.id if (tag := review.convention.label(spelling)) else ""

    for paper_id, present, stored_tags in db.tuples(
        f"""SELECT id, coding_id, tags FROM papers WHERE id {AMONG} AND present AND merged_into IS NULL
            AND id NOT IN (SELECT paper_id FROM blind_papers)""",
        ids,
    ):
        facts: dict[str, list[Fact]] = defaultdict(list)
        times: dict[str, list[float]] = defaultdict(list)
        tags = decode(stored_tags, _Tags)
        numbers = {present: PRESENT}  # of its codings, by id
        for spelling in sorted(tags.seen):
            facts[field_of(spelling)].append(spelling)
        for written in sorted(tags.written):
            facts[written.field_id].append(written)
        for pending in TagState.model_validate_json(stored_tags).pending if tags.pending or tags.owed else ():
            facts[pending.value.field_id].append(pending)
        for _, field_id, verdict_id, at, coding_id, cells in verdicts.get(paper_id, ()):
            in_view = coding_id and numbers.setdefault(coding_id, len(numbers) + 1)
            facts[field_id].append(Decided(field_id, bisect_left(last_verdicts, verdict_id), in_view, cells))
            times[field_id].append(at)
        for _, field_id, opinion_id, cells in opinions.get(paper_id, ()):
            facts[field_id].append(Opined(field_id, bisect_left(last_opinions, opinion_id), cells))
        # Where tags hold the suggestions, an answer is needed only to score it.
        if present and (wanted := untagged.union(times)):
            for coding_id, number in numbers.items():
                answers.add(facts, coding_id, number, wanted)
        yield Outlined(paper_id, facts, times)


def _by_paper(db: Database, table: str, columns: str, paper_ids: str) -> dict[int, list[tuple[Any, ...]]]:
    """Oldest first, rows of the paper, the field, the row's own id, and those columns."""
    sql = f"SELECT paper_id, field_id, id, {columns} FROM {table} WHERE paper_id {AMONG} ORDER BY paper_id, id"
    return {paper_id: list(rows) for paper_id, rows in groupby(db.tuples(sql, paper_ids), itemgetter(0))}


class _Answers:
    """What `codings.get` gives, cut down to facts."""

    def __init__(self, db: Database, review: Review, since: Sequence[Change]) -> None:
        self._db, self._review, self._since = db, review, tuple(since)
        self._last_ids = [change.last_coding for change in since]
        self._withheld = {paper_id for (paper_id,) in db.tuples(blind.WITHHELD)}
        self._renamers = cache(self._find_renamers)

    def add(self, facts: dict[str, list[Fact]], coding_id: int, number: int, field_ids: Iterable[str]) -> None:
        sql = "SELECT paper_id, scheme_version, CAST(body AS BLOB) FROM codings WHERE id = ?"
        paper_id, version, body = self._db.execute(sql, coding_id).fetchone()
        results = {} if paper_id in self._withheld else decode(body, _Coding).fields
        by_id = self._renamers(version, bisect_left(self._last_ids, coding_id))
        for field_id in field_ids:
            if (renamer := by_id.get(field_id)) and (stored := results.get(renamer.then.name)):
                result = renamer.renamed(stored.whole()) if renamer.needed else stored
                facts[field_id].append(answered(renamer.now, number, result, result.rows))

    def _find_renamers(self, version: str, era: int) -> dict[str, Renamer]:
        scheme = self._review.scheme
        if version == scheme.version:
            return renamers(scheme, scheme, version, ())
        return renamers(reviews.scheme_at(self._db, self._review.id, version), scheme, version, self._since[era:])
