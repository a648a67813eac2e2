"""Moving a review's store to a new scheme, in one transaction. The tags follow with the next write."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from tagwright.domain.ledger import Ledger
from tagwright.errors import Conflict
from tagwright.reviews.manage import check_no_clash
from tagwright.reviews.scheme_changes.compare import Difference, compare
from tagwright.store import changes, holds, papers, queue, reviews
from tagwright.store.changes import Change, FieldChange
from tagwright.store.papers import Owed
from tagwright.store.reviews import Review
from tagwright.sync.editing import editing, load
from tagwright.workspace import Workspace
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


def migrate(workspace: Workspace, review: Review, scheme: Scheme, keep: Collection[str] = ()) -> Outcome:
    """The caller holds the exchange lock, and has harvested what people did under the old scheme."""
    db = workspace.db
    with db.transaction():
        difference = compare(review.scheme, scheme, _removed_fields(workspace, review), keep)
        outcome = Outcome(review.name, difference.scheme.version, difference.steps, difference.hints)
        if not difference.steps:
            return outcome
        changed = replace(review, scheme=difference.scheme)
        changed.convention.check_lengths()
        for other in reviews.every(db):
            if other.id != review.id:
                check_no_clash(changed, other)
        before = [load(workspace, review, paper.id) for paper in papers.of_review(db, review.id)]
        change = changes.add(db, review.id, difference.fields, difference.steps, workspace.now())
        reviews.set_scheme(db, review.id, difference.scheme, workspace.now())
        for old in before:
            with editing(workspace, changed, old.paper.id) as ledger:
                _check_meanings(old, ledger, change)
                _carry_state(old, ledger, change)
                _bring_in_line(old, ledger, difference)
                write = ledger.plan()
                if not old.paper.present:
                    continue
                outcome.retagged += any(ledger.convention.status(tag) is None for tag in write.add | write.remove)
                outcome.reopened += any(
                    old.settled(old.fields[field_id]) and not ledger.settled(ledger.fields[field_id])
                    for field_id in old.fields.keys() & ledger.fields.keys()
                )
            if difference.recode and old.paper.coding_id:
                queue.put(db, old.paper.id, "requested")
                outcome.queued += 1
        # A rename that was on offer is looked at afresh under the new scheme.
        for hold in holds.standing(db, review.id):
            for paper_id in hold.tags if hold.kind == "rename" else ():
                holds.release(db, paper_id)
                db.update("papers", paper_id, item_digest="")
    return outcome


def _removed_fields(workspace: Workspace, review: Review) -> list[Field]:
    rows = workspace.db.execute("SELECT version FROM schemes WHERE review_id = ? ORDER BY rowid", review.id).fetchall()
    schemes = [reviews.scheme_at(workspace.db, review.id, row["version"]) for row in rows]
    last_seen = {field.id: field for scheme in schemes for field in scheme.fields}
    return [field for field in last_seen.values() if all(field.id != each.id for each in review.scheme.fields)]


def _check_meanings(old: Ledger, ledger: Ledger, change: Change) -> None:
    """A name may pass to another label only once no tag uses it in its old sense."""
    for spelling in old.state.seen if old.paper.present else ():
        then, now = old.convention.label(spelling), ledger.convention.label(spelling)
        if then and now and then.known and now.known and change.value(then.value) != now.value:
            raise Conflict(
                f"The tag “{spelling}” on “{old.paper.title}” would come to mean something else. "
                "Apply the rename first, let `tagwright sync` write it, and reuse the name afterwards."
            )


def _carry_state(old: Ledger, ledger: Ledger, change: Change) -> None:
    state = ledger.state
    state.written = set(map(change.value, state.written))
    if check := state.check:
        by_check = check.accepted | check.adopted
        personal = {change.value(value) for value in old.standing if old.affirmed(value) and value not in by_check}
        check.accepted = set(map(change.value, check.accepted)) - personal
        check.adopted = set(map(change.value, check.adopted)) - personal
    labels: dict[Value, str] = {}
    suggestions: dict[Value, str] = {}
    for field in old.fields.values():
        labels |= {change.value(value): name for value, name in old.labels(field).items()}
        suggestions |= {change.value(value): name for value, name in old.suggestions(field).items()}
    owed_before, state.owed = state.owed, []
    for owed in owed_before:
        renames = change.fields.get(owed.value.field_id, FieldChange()).labels
        if owed.value.label_id not in renames:
            state.owed.append(owed)
            continue
        value, name = change.value(owed.value), renames[owed.value.label_id][1]
        # What was owed for one source of a merge must not undo what another source has.
        form = "label" if value in labels else "suggestion" if value in suggestions else owed.form
        ledger.owe(value, name, form, proposed=owed.proposed and form == owed.form)


def _bring_in_line(old: Ledger, ledger: Ledger, difference: Difference) -> None:
    for before in old.fields.values():
        field = ledger.fields.get(before.id)
        ours = {spelling: tag for spelling, tag in old.tags(before).items() if tag.suggested}
        ours = {spelling: tag for spelling, tag in ours.items() if tag.value in old.state.written}
        if field is None:
            ledger.state.owed = [owed for owed in ledger.state.owed if owed.value.field_id != before.id]
            ledger.state.owed += [Owed(value=tag.value, name=name, form="retired") for name, tag in ours.items()]
            continue
        labels = ledger.labels(field)
        for value, name in old.suggestions(before).items():
            if not LabelTag(field, name, suggested=True).known:
                ledger.owe(value, name, "retired")
        for tag in ledger.tags(field).values():
            if tag.suggested and tag.value in labels and tag.value in ledger.state.written:
                ledger.owe(tag.value, tag.name, "label")
    for field in ledger.fields.values():
        if field.kind == "records":
            continue
        labels = ledger.labels(field)
        for verdict in ledger.said(field):
            # Its tag was deleted while the field or label was out of the scheme.
            if verdict.affirms and verdict.value not in labels | ledger.leftovers(field):
                ledger.owe(verdict.value, verdict.label, "label")
        reopened = difference.fields.get(field.id, FieldChange()).reopened
        if ledger.state.check and (reopened or field.id in difference.added):
            ledger.state.check.covers.add(field.id)
        if reopened and ledger.review.in_group:
            ledger.state.changed_at[field.id] = ledger.now  # a colleague's ✅ may still be on its way
