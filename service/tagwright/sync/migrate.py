"""Moving a review's store to a new scheme, in one transaction. The tags follow with the next write."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from tagwright.domain import decisions
from tagwright.domain.changes import Change, FieldChange
from tagwright.domain.conversions import with_conversions
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import PendingTag
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review, check_no_clash
from tagwright.domain.scheme_diff import Difference, compare
from tagwright.domain.tag_plan import plan_tags
from tagwright.errors import Conflict
from tagwright.store import changes, holds, papers, queue, reviews, states
from tagwright.store.database import Database
from tagwright.store.states import editing
from tagwright_connector.tags import LabelTag, Value
from tagwright_core.scheme import Field, Scheme


@dataclass
class Outcome:
    review: str
    version: str
    steps: list[str]  # empty if the scheme is the same
    hints: list[str]
    retagged: int = 0  # papers whose label tags change
    reopened: int = 0  # papers on which a settled field is open again
    queued: int = 0  # papers to be coded again


def migrate(db: Database, review: Review, scheme: Scheme, keep: Collection[str] = ()) -> Outcome:
    """Applies the scheme. The caller holds the exchange lock, and has harvested what people did under the old one."""
    with db.transaction():
        difference = compare(review.scheme, scheme, reviews.schemes(db, review.id), keep)
        before = list(states.of_review(db, review)) if difference.steps else []
        difference = with_conversions(review.scheme, difference, before)
        outcome = Outcome(review.name, difference.scheme.version, difference.steps, difference.hints)
        if not difference.steps:
            return outcome
        changed = replace(review, scheme=difference.scheme)
        changed.convention.check_lengths()
        for other in reviews.every(db):
            if other.id != review.id:
                check_no_clash(changed, other)
        change = changes.add(db, review.id, difference.fields, difference.steps)
        reviews.set_scheme(db, review.id, difference.scheme, db.now())
        for old in before:
            with editing(db, changed, old.paper.id) as ledger:
                _check_meanings(old, ledger, change)
                _carry_state(old, ledger, change)
                _bring_in_line(old, ledger, difference, change)
                write = plan_tags(ledger)
                if not old.paper.present:
                    continue
                outcome.retagged += any(ledger.convention.status(tag) is None for tag in write.add | write.remove)
                outcome.reopened += any(
                    old.has_whole_value(old.fields[field_id]) and not ledger.has_whole_value(ledger.fields[field_id])
                    for field_id in old.fields.keys() & ledger.fields.keys()
                )
            if difference.recode and old.paper.coding_id:
                queue.put(db, old.paper.id, "requested")
                outcome.queued += 1
        # A rename that was on offer is looked at afresh under the new scheme.
        for hold in holds.of_review(db, review.id):
            for paper_id in hold.tags if hold.kind == "rename" else ():
                holds.release(db, paper_id)
                papers.update(db, paper_id, item_digest="")
    return outcome


def _check_meanings(old: PaperState, ledger: Ledger, change: Change) -> None:
    """Raises if a name passes to another label while a tag still uses it in its old sense."""
    for spelling in old.tags.seen if old.paper.present else ():
        then, now = old.convention.label(spelling), ledger.convention.label(spelling)
        if then and now and then.known and now.known and change.value(then.value) != now.value:
            raise Conflict(
                f"The tag “{spelling}” on “{old.paper.title}” would come to mean something else. "
                "Apply the rename first, let `tagwright sync` write it, and reuse the name afterwards."
            )


def _carry_state(old: PaperState, ledger: Ledger, change: Change) -> None:
    state = ledger.tags
    state.written = set(map(change.value, state.written))
    state.deferred = [each.model_copy(update={"value": change.value(each.value)}) for each in state.deferred]
    for at, quote in enumerate(ledger.paper.quotes):
        label_id, name = change.fields.get(quote.value.field_id, FieldChange()).label(quote.value.label_id, quote.label)
        ledger.paper.quotes[at] = quote.model_copy(
            update={"value": Value(quote.value.field_id, label_id), "label": name}
        )
    if check := state.check:
        by_check = check.accepted | check.adopted
        personal = {change.value(value) for value in old.latest if old.affirmed(value) and value not in by_check}
        check.accepted = set(map(change.value, check.accepted)) - personal
        check.adopted = set(map(change.value, check.adopted)) - personal
    labels: dict[Value, str] = {}
    suggestions: dict[Value, str] = {}
    for field in old.fields.values():
        labels |= {change.value(value): name for value, name in old.labels(field).items()}
        suggestions |= {change.value(value): name for value, name in old.suggestions(field).items()}
    pending_before, state.pending = state.pending, []
    for pending in pending_before:
        renames = change.fields.get(pending.value.field_id, FieldChange()).labels
        if pending.value.label_id not in renames:
            state.pending.append(pending)
            continue
        value, name = change.value(pending.value), renames[pending.value.label_id][1]
        # What was pending for one source of a merge must not undo what another source has.
        form = "label" if value in labels else "suggestion" if value in suggestions else pending.form
        ledger.set_tag(value, name, form, proposed=pending.proposed and form == pending.form)


def _bring_in_line(old: PaperState, ledger: Ledger, difference: Difference, change: Change) -> None:
    for before in old.fields.values():
        field = ledger.fields.get(before.id)
        ours = {spelling: tag for spelling, tag in old.tags_of(before).items() if tag.suggested}
        ours = {spelling: tag for spelling, tag in ours.items() if tag.value in old.tags.written}
        if field is None or not field.type.has_tags:
            if field and field.kind != before.kind:  # what an engine guessed as a label is no suggested value
                ledger.tags.written = {value for value in ledger.tags.written if value.field_id != before.id}
            ledger.tags.deferred = [each for each in ledger.tags.deferred if each.value.field_id != before.id]
            ledger.tags.pending = [pending for pending in ledger.tags.pending if pending.value.field_id != before.id]
            ledger.tags.pending += [
                PendingTag(value=tag.value, name=name, form="retired") for name, tag in ours.items()
            ]
            continue
        labels = ledger.labels(field)
        for value, name in old.suggestions(before).items():
            if not LabelTag(field, name, suggested=True).known:
                ledger.set_tag(change.value(value), name, "retired")
        if change.fields.get(field.id, FieldChange()).parted:
            _part_labels(old, ledger, before)
        for tag in ledger.tags_of(field).values():
            if tag.suggested and tag.value in labels and tag.value in ledger.tags.written:
                ledger.set_tag(tag.value, tag.name, "label")
    for field in ledger.fields.values():
        if not field.type.has_tags:
            continue
        labels = ledger.labels(field)
        for verdict in ledger.verdicts_on(field):
            # Its tag was deleted while the field or label was out of the scheme.
            missing = verdict.value not in labels | ledger.removed_labels(field)
            if verdict.affirms and missing and ledger.convention.fits(field, verdict.label):
                ledger.set_tag(verdict.value, verdict.label, "label")
        reopened = difference.fields.get(field.id, FieldChange()).reopened
        if ledger.tags.check and (reopened or field.id in difference.added):
            ledger.tags.check.covers.add(field.id)
        if reopened and ledger.review.in_group:
            ledger.tags.changed_at[field.id] = ledger.now  # a colleague's ✅ may still be on its way
    decisions.retire_needless_suggestions(ledger)


def _part_labels(old: PaperState, ledger: Ledger, before: Field) -> None:
    """Takes the merged label's tag off a paper that has its own label again."""
    now = {verdict.value for verdict in ledger.verdicts_on(before) if verdict.affirms}
    then = {verdict.value for verdict in old.verdicts_on(before) if verdict.affirms}
    for value, name in old.labels(before).items():
        if value in then - now:
            ledger.set_tag(value, name, "absent")
            if ledger.tags.check and value in ledger.tags.check.accepted:
                ledger.tags.check.accepted |= now - then
