"""Recording one coder's whole value for a field, and the value that coders agreed on."""

from collections.abc import Iterable

from tagwright.domain import decisions
from tagwright.domain.field_state import field_state
from tagwright.domain.opinions import CONSENSUS, first_consensus, latest_opinions
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.domain.seen import require_seen
from tagwright.domain.values import WholeValue, taken_back, whole_value
from tagwright.domain.verdicts import IMPORT, Origin
from tagwright.errors import NotFound
from tagwright.store import holds, opinions
from tagwright.store.database import Database
from tagwright.store.states import editing, load
from tagwright_core.engines.base import Row
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import Field


def record_opinion(
    db: Database,
    review: Review,
    paper_id: int,
    coder: str,
    field: Field | str,
    labels: Iterable[str] = (),
    rows: Iterable[Row] = (),
    none_applies: bool = False,
) -> bool:
    """Records a value given with no suggestion in view. False if that coder had already said the same.

    It becomes the paper's tags only where that overrules nobody else; otherwise it stands beside them.
    """
    coder, value = tidy(coder), whole_value(review, _field(review, field), labels, rows, none_applies)
    with db.transaction():
        paper = load(db, review, paper_id)
        own = latest_opinions(paper.opinions, value.field).get(fold(coder))
        in_tags = holds.holding(db, paper_id) is None and _may_fill_tags(db, paper, value, coder)
        if own and value.is_that_of(own):
            if own.in_tags or not in_tags:
                return False
        elif not own and value.is_on(paper) and fold(coder) in (fold(v.coder) for v in paper.verdicts_on(value.field)):
            return False
        _record(db, review, paper_id, value, Origin(IMPORT, coder, in_view=False), in_tags)
    return True


def record_consensus(
    db: Database,
    review: Review,
    paper_id: int,
    field: Field | str,
    labels: Iterable[str] = (),
    rows: Iterable[Row] = (),
    none_applies: bool = False,
    coder: str = "",
    in_view: bool = True,
    seen: str = "",
) -> bool:
    """Makes the agreed value the field's value and its tags. False if it was the consensus already."""
    value = whole_value(review, _field(review, field), labels, rows, none_applies)
    with db.transaction():
        holds.require_free(db, paper_id)
        paper = load(db, review, paper_id)
        if first_consensus(paper.opinions, value.field) and value.is_on(paper):
            return False
        require_seen(paper, value.field, seen)
        _record(db, review, paper_id, value, Origin(CONSENSUS, tidy(coder), in_view=in_view), in_tags=True)
    return True


def _field(review: Review, field: Field | str) -> Field:
    name = field if isinstance(field, str) else field.name
    if found := review.scheme.field(name):
        return found
    raise NotFound(f"The scheme has no field '{name}'.")


def _may_fill_tags(db: Database, paper: PaperState, value: WholeValue, coder: str) -> bool:
    field = value.field
    if first_consensus(paper.opinions, field) or taken_back(paper, field).keys() & value.tag_values.keys():
        return False
    if verdicts := paper.verdicts_on(field):
        # Without a name, only the same route shows that it is the same person.
        return all(fold(each.coder) == fold(coder) and (coder or each.route == IMPORT) for each in verdicts)
    if not paper.labels(field).keys() <= value.tag_values.keys():
        return False
    if fold(coder) not in map(fold, opinions.second_coders(db, paper.paper.id)):
        return True
    # The lead is to code the paper without seeing a second coder's answer, unless two coders have agreed on it.
    others = [each for name, each in field_state(paper, field).others.items() if fold(name) != fold(coder)]
    members = paper.vocabulary.members
    return bool(others) and all(members(field, each) == members(field, value.judgement) for each in others)


def _record(db: Database, review: Review, paper_id: int, value: WholeValue, origin: Origin, in_tags: bool) -> None:
    with editing(db, review, paper_id) as ledger:
        ledger.origin = origin
        ledger.record_opinion(value.field, value.labels, value.rows, in_tags)
        if in_tags:
            decisions.settle(ledger, value)
