"""Likely duplicates, and a person's word on them. One that is confirmed is set aside, never merged or deleted."""

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.domain.screening import DUPLICATE, Outcome
from tagwright.errors import Conflict
from tagwright.reviews.actions import Action, act
from tagwright.screening.setting_up import coding_of
from tagwright.store import duplicates, holds, papers, records, standings
from tagwright.store.database import Database
from tagwright_core.search_results.duplicates import likely_duplicates

_A_TRANSACTION = 100  # pairs; so that nobody's decision waits long for the database
_KEPT_FIRST = ("included", "disputed", "deferred", "excluded", "bulk", "unscreened")


class Twin(BaseModel):
    id: int
    key: str
    title: str
    abstract: str
    byline: str
    place: str = Field(description="Its volume, issue and pages.")
    doi: str
    source: str
    outcome: Outcome


class LikelyPair(BaseModel):
    earlier: Twin
    later: Twin
    why: str
    sure: bool


class Duplicates(BaseModel):
    likely: int = Field(description="Records that may repeat an earlier one.")
    sure: int = Field(description="Of those, the ones that share their title and an identifier, citation or abstract.")
    different: int = Field(description="Pairs that a person has called different.")
    pairs: list[LikelyPair]


def listing(db: Database, review: Review, most: int) -> Duplicates:
    def twin(paper_id: int) -> Twin:
        record = records.get(db, paper_id)
        return Twin(
            id=paper_id,
            key=papers.get(db, paper_id).key,
            byline=record.byline,
            place=", ".join(filter(None, (record.volume, record.issue, record.pages))),
            outcome=standings.get(db, paper_id)["state"],
            **{name: getattr(record, name) for name in ("title", "abstract", "doi", "source")},
        )

    find(db, review)
    likely, sure, _ = duplicates.counts(db, review.id)
    pairs = [
        LikelyPair(earlier=twin(pair.earlier), later=twin(pair.later), why=pair.why, sure=pair.sure)
        for pair in duplicates.open_pairs(db, review.id, most)
    ]
    return Duplicates(likely=likely, sure=sure, different=duplicates.count_different(db, review.id), pairs=pairs)


def find(db: Database, review: Review) -> None:
    """Brings the list up to date, if records have come or changed since it was made."""
    now = standings.of_screening(db, review.id)
    if now["compared_version"] != now["records_version"]:
        pairs = list(likely_duplicates(records.of_review(db, review.id)))
        with db.transaction():
            duplicates.replace(db, review.id, pairs)
            standings.update_screening(db, review.id, compared_version=now["records_version"])


def confirm(db: Database, review: Review, later_id: int, earlier_id: int) -> int:
    """Sets one of the two aside, and returns its id.

    The one that stays has been coded, or else included, or else decided, or else has an abstract, or else came first.
    """
    coding = coding_of(db, review)

    def spare(paper_id: int) -> tuple[bool, int, bool, int]:
        coded = coding and papers.find(db, coding.id, papers.get(db, paper_id).key)
        state = standings.get(db, paper_id)["state"]
        return not (coded and coded.begun), _KEPT_FIRST.index(state), not records.get(db, paper_id).abstract, paper_id

    with db.transaction():
        _require_open(db, review, later_id, earlier_id)
        act(db, removed := max(later_id, earlier_id, key=spare), Action(kind="exclude", reason=DUPLICATE))
    return removed


def confirm_sure(db: Database, review: Review) -> int:
    """Confirms the pairs that are sure. Returns the number of records set aside."""
    pairs, removed = [pair[:2] for pair in duplicates.open_pairs(db, review.id) if pair.sure], 0
    for start in range(0, len(pairs), _A_TRANSACTION):
        with db.transaction():
            for pair in pairs[start : start + _A_TRANSACTION]:
                if duplicates.is_open(db, review.id, *pair) and not any(holds.holding(db, each) for each in pair):
                    confirm(db, review, *pair)
                    removed += 1
    return removed


def keep_both(db: Database, review: Review, later_id: int, earlier_id: int) -> None:
    with db.transaction():
        _require_open(db, review, later_id, earlier_id)
        duplicates.set_different(db, review.id, later_id, earlier_id)


def reconsider(db: Database, review: Review) -> None:
    """Lists again the pairs that were called different."""
    duplicates.forget_different(db, review.id)


def _require_open(db: Database, review: Review, later_id: int, earlier_id: int) -> None:
    if not duplicates.is_open(db, review.id, later_id, earlier_id):
        raise Conflict("These two are not on the list of likely duplicates, or have been settled meanwhile.")
