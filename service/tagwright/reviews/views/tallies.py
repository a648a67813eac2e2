"""Keeping the tables from which pages count in step with the papers."""

from functools import cache, partial

from tagwright.domain.field_state import field_states
from tagwright.domain.paper_state import PaperState
from tagwright.domain.scoring import comparisons
from tagwright.domain.statuses import PEOPLES, ValueStatus
from tagwright.reviews.naming.facets import facets_of
from tagwright.reviews.naming.table import uses_in
from tagwright.store import reviews, states, tallies
from tagwright.store.database import Database
from tagwright.store.tallies import GivenBy, Tally
from tagwright_core.scheme import NONE_APPLIES

_GIVEN_BY: dict[ValueStatus, GivenBy] = {
    **dict.fromkeys(PEOPLES, "person"),
    "unchecked": "unchecked",
    "suggested": "suggested",
    "inherited": "inherited",
}
_AT_ONCE = 200


def catch_up(db: Database, most: int) -> int:
    """Counts the papers that changed last, and returns how many that was."""
    review = cache(partial(reviews.get, db))
    counted = {each: _tally(states.load(db, review(each.review_id), each.paper_id)) for each in tallies.stale(db, most)}
    if counted:
        with db.transaction():
            for paper, tally in counted.items():
                tallies.save(db, paper, tally)
    return len(counted)


def count_all(db: Database) -> None:
    while catch_up(db, _AT_ONCE) == _AT_ONCE:
        pass


def _tally(paper: PaperState) -> Tally:
    tally = Tally([], [], [])
    if not paper.paper.present:
        return tally
    for state in (fields := field_states(paper)):
        facets = facets_of(state.field)
        for value in sorted(state.having(*_GIVEN_BY), key=lambda each: each.status not in PEOPLES):
            by = _GIVEN_BY[value.status]
            for facet in facets:
                for use in uses_in(*facet, value.value):
                    if use.name:
                        tally.labels.append((facet.name, paper.vocabulary.key(*facet, use.name), use.name, by))
                    if not facet.column.closed and use.name != NONE_APPLIES and by != "inherited":
                        tally.names.append((facet.name, *use, by))
    for each in comparisons(paper, fields) if paper.latest else ():
        if each.setting == "blind" and not each.field.type.is_free_text(each.field):
            tally.answers.append((each.field.name, True, each.exact, 1, each.decided_at))
        elif each.shown:
            tally.answers.append((each.field.name, False, each.kept, each.shown, each.decided_at))
    return tally
