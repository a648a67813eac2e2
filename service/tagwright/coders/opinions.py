"""Recording one coder's whole value for a field, and the value that coders agreed on."""

from collections.abc import Iterable

from tagwright.domain import decisions
from tagwright.domain.ledger import Ledger, Origin
from tagwright.domain.values import checked_label, same_rows, set_rows, stored_row
from tagwright.errors import Conflict, NotFound
from tagwright.store import holds, opinions, verdicts
from tagwright.store.opinions import CONSENSUS, Opinion
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing, load
from tagwright.workspace import Workspace
from tagwright_connector.tags import LONGEST_TAG, Value, value_of
from tagwright_core.engines.base import Row
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Field


def record_opinion(
    workspace: Workspace,
    review: Review,
    paper_id: int,
    coder: str,
    field: Field | str,
    labels: Iterable[str] = (),
    rows: Iterable[Row] = (),
    none_applies: bool = False,
    route: str = "import",
) -> bool:
    """Records a value given with no suggestion in view. False if that coder had already said the same.

    It becomes the paper's tags only where that overrules nobody else; otherwise it stands beside them.
    """
    db, coder, field = workspace.db, tidy(coder), _field(review, field)
    names, stored = _checked(review, field, labels, rows, none_applies)
    with db.transaction():
        ledger = load(workspace, review, paper_id)
        earlier = [each for each in opinions.of_paper(db, paper_id) if each.field_id == field.id]
        own = [each for each in earlier if each.route != CONSENSUS and fold(each.coder) == fold(coder)]
        if own and own[-1].labels.keys() == names.keys() and same_rows(own[-1].rows, stored):
            return False
        speakers = {(fold(verdict.coder), verdict.route) for verdict in ledger.said(field)}
        if not own and any(name == fold(coder) for name, _ in speakers) and _has_value(ledger, field, names, stored):
            return False
        if speakers:
            # Without a name, only the same route shows that it is the same person.
            free = all(name == fold(coder) and (coder or by == route) for name, by in speakers)
        else:
            # The lead is to code a second coder's paper without seeing these answers.
            free = not (coder and opinions.assigned(db, paper_id))
            free &= all(value.label_id in (names or [NONE_APPLIES]) for value in ledger.labels(field))
        free &= holds.holding(db, paper_id) is None and all(each.route != CONSENSUS for each in earlier)
        _record(workspace, review, paper_id, field, Origin(route, coder, in_view=False), names, stored, free)
    return True


def record_consensus(
    workspace: Workspace,
    review: Review,
    paper_id: int,
    field: Field | str,
    labels: Iterable[str] = (),
    rows: Iterable[Row] = (),
    none_applies: bool = False,
    coder: str = "",
) -> bool:
    """Makes the agreed value the field's value and its tags. False if it was the consensus already."""
    db, field = workspace.db, _field(review, field)
    names, stored = _checked(review, field, labels, rows, none_applies)
    with db.transaction():
        if hold_id := holds.holding(db, paper_id):
            raise Conflict(f"Changes to this paper's tags are held; confirm or dismiss held change {hold_id} first.")
        agreed = any(each.field_id == field.id and each.route == CONSENSUS for each in opinions.of_paper(db, paper_id))
        if agreed and _has_value(load(workspace, review, paper_id), field, names, stored):
            return False
        _record(workspace, review, paper_id, field, Origin(CONSENSUS, tidy(coder)), names, stored, in_tags=True)
    return True


def _field(review: Review, field: Field | str) -> Field:
    name = field if isinstance(field, str) else field.name
    if found := review.scheme.field(name):
        return found
    raise NotFound(f"The scheme has no field '{name}'.")


def _checked(
    review: Review, field: Field, labels: Iterable[str], rows: Iterable[Row], none_applies: bool
) -> tuple[dict[str, str], list[Row]]:
    labels, rows = list(labels), list(rows)
    none_applies |= any(fold(label) == NONE_APPLIES for label in labels)
    labels = [label for label in labels if fold(label) != NONE_APPLIES]
    if labels if field.kind == "records" else rows:
        raise TagwrightError(f"'{field.name}' takes {'rows, not labels' if labels else 'labels, not rows'}.")
    if none_applies and (labels or rows):
        raise TagwrightError(f"'{field.name}' cannot be {NONE_APPLIES} and have a value at once.")
    if not (none_applies or labels or rows):
        raise TagwrightError(f"No value is given for '{field.name}'; write {NONE_APPLIES} if none applies.")
    names = {value_of(field, name).label_id: name for name in (checked_label(field, label) for label in labels)}
    if field.kind == "single" and len(names) > 1:
        raise TagwrightError(f"'{field.name}' takes one label, not {' and '.join(names.values())}.")
    if not all(review.convention.fits(field, name) for name in names.values()):
        raise TagwrightError(f"A label of '{field.name}' is too long: a tag holds {LONGEST_TAG} characters.")
    return names, [stored_row(field, row) for row in rows]


def _has_value(ledger: Ledger, field: Field, names: dict[str, str], rows: list[Row]) -> bool:
    affirmed = [verdict for verdict in ledger.said(field) if verdict.decision == "yes"]
    if not ledger.settled(field):
        return False
    if field.kind == "records":
        return same_rows([verdict.row for verdict in affirmed if verdict.row], rows)
    return {verdict.label_id for verdict in affirmed} == names.keys()


def _record(
    workspace: Workspace,
    review: Review,
    paper_id: int,
    field: Field,
    origin: Origin,
    names: dict[str, str],
    rows: list[Row],
    in_tags: bool,
) -> None:
    before, version = verdicts.count(workspace.db, paper_id), review.scheme.version
    opinion = Opinion(field.id, origin.coder, origin.route, names, rows, in_tags, before, version, workspace.now())
    opinions.append(workspace.db, paper_id, opinion)
    with editing(workspace, review, paper_id) as ledger:
        if not in_tags:
            return
        ledger.origin = origin
        if field.kind == "records":
            set_rows(ledger, field, rows, none_applies=not rows)
        else:
            values = {Value(field.id, key): name for key, name in (names or {NONE_APPLIES: NONE_APPLIES}).items()}
            decisions.replace_labels(ledger, field, values)
        decisions.confirm(ledger, field)
