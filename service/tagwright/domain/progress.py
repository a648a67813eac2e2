"""How far a paper has got. This is the one definition of "checked"."""

from typing import NamedTuple

from tagwright.domain.field_state import FieldState, field_states
from tagwright.domain.paper_state import PaperState
from tagwright_connector.tags import Status
from tagwright_core.scheme import Field


class Progress(NamedTuple):
    status: Status | None  # its status tag
    checked: bool = False  # it has ✅, and nothing on it was accepted in bulk
    complete: bool = False  # it is checked, and every field has an undisputed value


def progress(paper: PaperState) -> Progress:
    """Works out the paper's status tag, and whether it counts as checked.

    A paper has ✅ when every field that applies is settled or accepted by an audit, or when a person ticked it and
    it has a value.

    A tick holds only while the fields that it covered stay whole; fields that were empty may stay so.
    """
    if any(map(paper.doubts, paper.fields.values())):
        return Progress("attention")
    fields = [each for each in field_states(paper) if each.applicable]
    if paper.review.screening:
        return _screening_progress(paper, fields[0])
    if paper.tags.check:
        finished = any(each.judgement.settled for each in fields) and not open_after_check(paper)
    else:
        finished = not paper.tags.check_removed and all(
            each.settled or (each.in_bulk and each.audited) for each in fields
        )
    if finished:
        checked = not any(each.in_bulk for each in fields)
        return Progress("checked", checked, checked and all(each.learnt.settled for each in fields))
    if paper.failures():
        return Progress("attention")
    return Progress("waiting" if (paper.paper.coding_id or paper.tags.check) and not paper.exclusion else None)


def _screening_progress(paper: PaperState, decision: FieldState) -> Progress:
    """A record needs only its decision, since a reason is optional. Only the likeliest few are marked as waiting."""
    if decision.judgement.settled:
        return Progress("checked", decision.settled, decision.learnt.settled)
    if paper.failures():
        return Progress("attention")
    # A mark that a colleague's Tagwright gave stays, or the two would take each other's off for ever.
    marked = paper.tags.up_next or any(paper.convention.status(tag) == "waiting" for tag in paper.tags.seen)
    return Progress("waiting" if marked and not paper.exclusion else None)


def open_after_check(paper: PaperState) -> list[Field]:
    """The fields that a person's ✅ covers, and that are not whole now."""
    covered = paper.tags.check.covers if paper.tags.check else set()
    fields = (field for field in paper.fields.values() if field.id in covered and paper.applies(field) is not False)
    return [field for field in fields if not paper.has_whole_value(field)]
