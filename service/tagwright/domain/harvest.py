"""Turning the difference between two sets of a paper's tags into verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tagwright.domain import decisions
from tagwright.domain.ledger import Ledger
from tagwright.store.journal import TagWrite
from tagwright_connector.tags import LabelTag, TagConvention, Value
from tagwright_core.names import fold


@dataclass(frozen=True)
class Edit:
    """What a person changed. Respelling a tag, or fiddling with ❓ and ⚠️, is no change."""

    added: list[LabelTag]
    removed: list[LabelTag]
    checked: bool
    unchecked: bool

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.checked or self.unchecked)

    def changes(self, convention: TagConvention) -> list[str]:
        """Each in words, the same for the same change on another paper."""
        tick = convention.status_tag("checked")
        added = [convention.label_tag(tag.field, tag.name, tag.suggested) for tag in self.added]
        removed = [convention.label_tag(tag.field, tag.name, tag.suggested) for tag in self.removed]
        return [f"“{tag}” added" for tag in added + [tick] * self.checked] + [
            f"“{tag}” removed" for tag in removed + [tick] * self.unchecked
        ]


def find_edit(convention: TagConvention, before: frozenset[str], after: frozenset[str]) -> Edit:
    old, new = _labels(convention, before), _labels(convention, after)
    was_checked, is_checked = has_check(convention, before), has_check(convention, after)
    return Edit(
        added=[tag for key, tag in new.items() if key not in old],
        removed=[tag for key, tag in old.items() if key not in new],
        checked=is_checked and not was_checked,
        unchecked=was_checked and not is_checked,
    )


def has_check(convention: TagConvention, tags: frozenset[str]) -> bool:
    return any(convention.status(tag) == "checked" for tag in tags)


def harvest(ledger: Ledger, tags: frozenset[str], recent_since: float, merged: bool = False) -> None:
    """Records what the step from the tags last seen to `tags` means.

    A ✅ leaves open the fields whose suggestions changed after `recent_since`. After a merge, the
    suggestions and the ✅ that came from the other item say nothing about this one's suggestions.
    """
    edit = _without_echoes(ledger, find_edit(ledger.convention, ledger.state.seen, tags), tags)
    if edit.unchecked:
        decisions.uncheck(ledger)
    settled = {tag.field.id for tag in edit.removed if ledger.settled(tag.field)}
    ledger.state.seen = tags
    added = [tag for tag in edit.added if tag.known]
    removed = [tag for tag in edit.removed if tag.known]
    for tag in edit.removed:
        for value, name in ledger.leftovers(tag.field).items():
            if not tag.suggested and fold(name) == fold(tag.name):
                ledger.record(value, name, "withdrawn")
    # Adding a suggestion's tag does only half of what is owed: the plain tag that it replaces must still go.
    to_suggest = {owed.value for owed in ledger.state.owed if owed.form == "suggestion" and not owed.proposed}
    for tag in [tag for tag in added if not (tag.suggested and tag.value in to_suggest)] + removed:
        ledger.forgive(tag.value)
    for tag in removed:
        if not tag.suggested:
            decisions.withdraw(ledger, tag.field, tag.value, tag.name, tag.field.id in settled)
    for tag in removed:
        if tag.suggested and tag.value in ledger.state.written and tag.value not in ledger.labels(tag.field):
            decisions.reject(ledger, tag.value, tag.name)
    for tag in added:
        if tag.suggested and merged:
            ledger.owe(tag.value, tag.name, "retired")
        elif tag.suggested and tag.value in ledger.state.written:
            decisions.put_back(ledger, tag.field, tag.value, tag.name)
    for tag in added:
        if not tag.suggested:
            decisions.accept(ledger, tag.field, tag.value, tag.name)
    if edit.checked:
        recent = {field_id for field_id, at in ledger.state.changed_at.items() if at > recent_since}
        decisions.check(ledger, in_view=True, leave_open=recent, labels_only=merged)
    if edit:
        ledger.state.touched_at = ledger.now


def _without_echoes(ledger: Ledger, edit: Edit, tags: frozenset[str]) -> Edit:
    """A device that missed a rename can bring back, under the old name, a tag that has been decided on since."""
    convention = ledger.convention
    parsed = {spelling: tag for spelling in tags if (tag := convention.label(spelling))}
    current = [tag for spelling, tag in parsed.items() if not convention.is_former(spelling, tag)]
    added = []
    for tag in edit.added:
        if tag in current or not tag.known:
            added.append(tag)
        elif tag.suggested and tag.value in ledger.state.written:
            if all(owed.value != tag.value for owed in ledger.state.owed):
                ledger.owe(tag.value, tag.name, "retired")
        elif ledger.decision(tag.value) not in ("no", "withdrawn"):
            added.append(tag)
    # Giving such a tag its new name is the person's word that they do mean it.
    for spelling in ledger.state.seen:
        old = convention.label(spelling)
        if old and old in current and old not in added and ledger.came_back(spelling, old):
            added.append(old)
    return replace(edit, added=added)


def disregard(ledger: Ledger, tags: frozenset[str]) -> None:
    """Takes `tags` as they are without recording anything, and puts back what the verdicts say is missing."""
    edit = find_edit(ledger.convention, ledger.state.seen, tags)
    suggested = {value for field in ledger.fields.values() for value in ledger.suggestions(field)}
    ledger.state.seen = tags
    for tag in edit.added:
        if not tag.suggested:
            ledger.forgive(tag.value)
        elif tag.value not in suggested:
            ledger.owe(tag.value, tag.name, "retired")
    for tag in edit.added + edit.removed:
        if tag.known and ledger.affirmed(tag.value):
            ledger.owe(tag.value, tag.name, "label")
        elif tag.suggested and tag.value in suggested and tag.value not in ledger.labels(tag.field):
            ledger.owe(tag.value, tag.name, "suggestion")
    if edit.checked or edit.unchecked:
        ledger.state.inherited_check = edit.checked and ledger.state.check is None


def recover(ledger: Ledger, pending: Sequence[TagWrite], tags: frozenset[str]) -> bool:
    """Accounts for writes that were sent and never confirmed. True if they are known to have gone through.

    Without proof, whatever one of them could have done is put down to it, so no verdict is invented.
    """
    if len(pending) == 1 and pending[0].witnesses & tags:
        ledger.absorb(pending[0])
        return True
    for write in pending:
        # A tag that was to change form, and is there in neither, was deleted by a person either way.
        still_there = {value for _, _, value in _labels(ledger.convention, tags)}
        deleted = {value for _, _, value in _labels(ledger.convention, write.add)} - still_there
        gone = {
            tag
            for tag in write.remove - tags
            if not (label := ledger.convention.label(tag)) or label.value not in deleted
        }
        ledger.absorb(write.model_copy(update={"add": write.add & tags, "remove": frozenset(gone)}))
    return False


def _labels(convention: TagConvention, tags: frozenset[str]) -> dict[tuple[bool, bool, Value], LabelTag]:
    parsed = (convention.label(tag) for tag in sorted(tags))
    return {(tag.suggested, tag.known, tag.value): tag for tag in parsed if tag}
