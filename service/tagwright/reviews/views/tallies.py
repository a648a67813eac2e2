"""Keeping the tables from which pages count in step with the papers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from tagwright.domain.field_state import FieldState, field_state, field_states
from tagwright.domain.outlines import Fact, Terms
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.scoring import comparisons
from tagwright.domain.statuses import PEOPLES, ValueStatus
from tagwright.reviews.naming.facets import facets_of
from tagwright.reviews.naming.table import uses_in
from tagwright.store import outlines, reviews, states, tallies
from tagwright.store.database import Database
from tagwright.store.tallies import GivenBy, Stale, Tally
from tagwright_core.scheme import NONE_APPLIES, Field, Scheme

_GIVEN_BY: dict[ValueStatus, GivenBy] = {
    **dict.fromkeys(PEOPLES, "person"),
    "unchecked": "unchecked",
    "suggested": "suggested",
    "inherited": "inherited",
}
_AT_ONCE = 500  # a decision waits for no more than the saving of so many


def catch_up(db: Database, most: int = _AT_ONCE) -> int:
    """Counts the papers that changed last, and returns how many that was."""
    counted: dict[Stale, Tally] = {}
    with db.reading():
        stale = tallies.stale(db, most)
        for review_id in {each.review_id for each in stale}:
            review = reviews.get(db, review_id)
            own = [each for each in stale if each.review_id == review_id]
            shared = dict(_from_outlines(db, review, [each.paper_id for each in own]))
            for each in own:
                counted[each] = shared.get(each.paper_id) or of_paper(states.load(db, review, each.paper_id))
    if counted:
        with db.transaction():
            tallies.save(db, counted)
    return len(counted)


def count_all(db: Database) -> None:
    while catch_up(db) == _AT_ONCE:
        pass


def of_paper(paper: PaperState) -> Tally:
    """The plain count, from all that is known about the paper."""
    tally = Tally([], [], [])
    for state in field_states(paper) if paper.paper.present else ():
        _add(tally, paper, state)
    return tally


def _from_outlines(db: Database, review: Review, paper_ids: Sequence[int]) -> Iterator[tuple[int, Tally]]:
    """What `of_paper` gives, for those of the papers that have outlines."""
    terms = outlines.terms(db, review)
    deciding = [(field.id, [each.id for each in _deciding(review.scheme, field)]) for field in review.scheme.fields]
    for paper_id, facts, times in outlines.of_papers(db, review, paper_ids):
        labels, names, answers = tally = Tally([], [], [])
        for field_id, others in deciding:
            outline = facts[field_id]
            for other in others:
                outline = outline + facts[other]
            shared = _shared(terms, field_id, *outline)
            labels += shared.labels
            names += shared.names
            for name, blind, hits, total, place in shared.answers:
                answers.append((name, blind, hits, total, times[field_id][int(place) - 1] if place else 0.0))
        yield paper_id, tally


def _deciding(scheme: Scheme, field: Field) -> Iterator[Field]:
    """The fields on which it depends whether this one applies."""
    while condition := scheme.condition(field):
        yield (field := condition[0])


@lru_cache(maxsize=2**13)
def _shared(terms: Terms, field_id: str, *outline: Fact) -> Tally:
    """The field's rows, with the place of a verdict for each time."""
    tally, paper = Tally([], [], []), terms.state(outline)
    _add(tally, paper, field_state(paper, paper.fields[field_id]))
    return tally


def _add(tally: Tally, paper: PaperState, state: FieldState) -> None:
    facets = facets_of(state.field)
    for value in sorted(state.having(*_GIVEN_BY), key=lambda each: each.status not in PEOPLES):
        by = _GIVEN_BY[value.status]
        for facet in facets:
            for use in uses_in(*facet, value.value):
                if use.name:
                    tally.labels.append((facet.name, paper.vocabulary.key(*facet, use.name), use.name, by))
                if not facet.column.closed and use.name != NONE_APPLIES and by != "inherited":
                    tally.names.append((facet.name, *use, by))
    for each in comparisons(paper, [state]) if paper.latest else ():
        if each.setting == "blind" and not each.field.type.is_free_text(each.field):
            tally.answers.append((each.field.name, True, each.exact, 1, each.decided_at))
        elif each.shown:
            tally.answers.append((each.field.name, False, each.kept, each.shown, each.decided_at))
