"""Turning the difference between two sets of a paper's tags into verdicts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from tagwright.domain import decisions
from tagwright.domain.ledger import Ledger
from tagwright.domain.paper import TagWrite
from tagwright_connector.tags import LabelTag, TagConvention, Value
from tagwright_core.names import fold


@dataclass(frozen=True)
class Edit:
    """What a person changed. Respelling a tag, or fiddling with ❓ and ⚠️, is no change."""

    added: list[LabelTag]
    removed: list[LabelTag]
    checked: bool
    unchecked: bool
    exclusion: str | None = None  # the reason for which the paper is now excluded; empty if it is let back in

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.checked or self.unchecked) or self.exclusion is not None

    def changes(self, convention: TagConvention) -> list[str]:
        """Each in words, the same for the same change on another paper."""
        tick = convention.status_tag("checked")
        added = [convention.label_tag(tag.field, tag.name, tag.suggested) for tag in self.added]
        removed = [convention.label_tag(tag.field, tag.name, tag.suggested) for tag in self.removed]
        if self.exclusion is not None:
            (added if self.exclusion else removed).append(convention.exclusion_tag(self.exclusion or "…"))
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
        exclusion=_new_exclusion(convention, before, after),
    )


def _new_exclusion(convention: TagConvention, before: frozenset[str], after: frozenset[str]) -> str | None:
    if before == after:
        return None
    old, new = (set(filter(None, map(convention.exclusion, tags))) for tags in (before, after))
    return None if old == new else min(new - old or new, default="")


def has_check(convention: TagConvention, tags: frozenset[str]) -> bool:
    return any(convention.status(tag) == "checked" for tag in tags)


def harvest(ledger: Ledger, tags: frozenset[str], recent_since: float, merged: bool = False) -> None:
    """Records what the step from the tags last seen to `tags` means.

    A ✅ leaves open the fields whose suggestions changed after `recent_since`. After a merge, the
    suggestions and the ✅ that came from the other item say nothing about this one's suggestions.
    """
    edit = _without_echoes(ledger, find_edit(ledger.convention, ledger.tags.seen, tags), tags)
    if edit.unchecked:
        decisions.uncheck(ledger)
    settled = {tag.field.id for tag in edit.removed if ledger.has_whole_value(tag.field)}
    ledger.tags.seen = tags
    added = [tag for tag in edit.added if tag.known]
    removed = [tag for tag in edit.removed if tag.known]
    for tag in edit.removed:
        for value, name in ledger.removed_labels(tag.field).items():
            if not tag.suggested and fold(name) == fold(tag.name):
                ledger.record(value, name, "withdrawn")
    # Adding a suggestion's tag does only half of what is pending: the plain tag that it replaces must still go.
    to_suggest = {
        pending.value for pending in ledger.tags.pending if pending.form == "suggestion" and not pending.proposed
    }
    for tag in [tag for tag in added if not (tag.suggested and tag.value in to_suggest)] + removed:
        ledger.cancel_pending(tag.value)
    for tag in removed:
        if not tag.suggested:
            decisions.withdraw(ledger, tag.field, tag.value, tag.name, tag.field.id in settled)
    for tag in removed:
        if tag.suggested and tag.value in ledger.tags.written and tag.value not in ledger.labels(tag.field):
            decisions.reject(ledger, tag.value, tag.name)
    for tag in added:
        if tag.suggested and merged:
            ledger.set_tag(tag.value, tag.name, "retired")
        elif tag.suggested and tag.value in ledger.tags.written:
            decisions.put_back(ledger, tag.field, tag.value, tag.name)
    for tag in added:
        if not tag.suggested and merged and ledger.affirmed(tag.value):
            decisions.show_as_label(ledger, tag.field, tag.value, tag.name)  # it came with its verdict
        elif not tag.suggested:
            decisions.accept(ledger, tag.field, tag.value, tag.name)
    if edit.checked:
        recent = {field_id for field_id, at in ledger.tags.changed_at.items() if at > recent_since}
        decisions.check(ledger, in_view=True, leave_open=recent, labels_only=merged)
    if edit.exclusion:
        decisions.exclude_paper(ledger, edit.exclusion)
    elif edit.exclusion is not None:
        decisions.readmit_paper(ledger)
    if edit:
        ledger.tags.touched_at = ledger.now


def _without_echoes(ledger: Ledger, edit: Edit, tags: frozenset[str]) -> Edit:
    """The edit without decided tags that came back under an old name, from a device that missed a rename."""
    convention = ledger.convention
    parsed = {spelling: tag for spelling in tags if (tag := convention.label(spelling))}
    current = [tag for spelling, tag in parsed.items() if not convention.is_former(spelling, tag)]
    added = []
    for tag in edit.added:
        if tag in current or not tag.known:
            added.append(tag)
        elif tag.suggested and tag.value in ledger.tags.written:
            if all(pending.value != tag.value for pending in ledger.tags.pending):
                ledger.set_tag(tag.value, tag.name, "retired")
        elif ledger.decision(tag.value) not in ("no", "withdrawn"):
            added.append(tag)
    # Giving such a tag its new name is the person's word that they do mean it.
    for spelling in ledger.tags.seen:
        old = convention.label(spelling)
        if old and old in current and old not in added and ledger.came_back(spelling, old):
            added.append(old)
    return replace(edit, added=added)


def disregard(ledger: Ledger, tags: frozenset[str]) -> None:
    """Takes `tags` as they are without recording anything, and puts back what the verdicts say is missing."""
    edit = find_edit(ledger.convention, ledger.tags.seen, tags)
    suggested = {value for field in ledger.fields.values() for value in ledger.suggestions(field)}
    ledger.tags.seen = tags
    for tag in edit.added:
        if not tag.suggested:
            ledger.cancel_pending(tag.value)
        elif tag.value not in suggested:
            ledger.set_tag(tag.value, tag.name, "retired")
    for tag in edit.added + edit.removed:
        if tag.known and ledger.affirmed(tag.value):
            ledger.set_tag(tag.value, tag.name, "label")
        elif tag.suggested and tag.value in suggested and tag.value not in ledger.labels(tag.field):
            ledger.set_tag(tag.value, tag.name, "suggestion")
    if edit.checked or edit.unchecked:
        ledger.tags.inherited_check = edit.checked and ledger.tags.check is None


def inherit_writes(ledger: Ledger, tags: frozenset[str], their_fields: Collection[str]) -> None:
    """Puts down to another Tagwright the changes that it can have made, so that none of them becomes a verdict.

    These are suggestions that came or went, and a ✅ that gave way to another status tag. `their_fields` are those
    that only its scheme has.
    """
    convention, state = ledger.convention, ledger.tags

    def suggestions(some: frozenset[str]) -> dict[str, LabelTag]:
        return {each: tag for each in some if (tag := convention.label(each)) and tag.suggested}

    theirs = suggestions(tags)
    state.seen = state.seen.difference(suggestions(state.seen)).union(theirs)
    ledger.mark_sent(TagWrite(add=frozenset(theirs)))
    for tag in theirs.values():
        if not tag.known:
            ledger.set_tag(tag.value, tag.name, "retired")
    for each in tags:
        mark, name = convention.marks.suggested, each.partition(":")[0]
        if name.startswith(mark) and (field_name := fold(name.removeprefix(mark))) in their_fields:
            state.seen |= {each}
            ledger.set_tag(Value(f"{field_name}:", each), each, "retired")
    # Had a person removed the ✅, what it accepted would have been turned back into suggestions.
    taken_back = state.check and any(tag.value in state.check.accepted for tag in theirs.values())
    statuses = {each for each in tags if convention.status(each)}
    if statuses and not (has_check(convention, tags) or taken_back):
        state.seen = frozenset(each for each in state.seen if not convention.status(each)) | statuses
        state.inherited_check = False


def recover(ledger: Ledger, pending: Sequence[TagWrite], tags: frozenset[str]) -> bool:
    """Accounts for writes that were sent and never confirmed. True if they are known to have gone through.

    Without proof, whatever one of them could have done is put down to it, so no verdict is invented.
    """
    if len(pending) == 1 and pending[0].witnesses & tags:
        ledger.mark_written(pending[0])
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
        ledger.mark_written(write.model_copy(update={"add": write.add & tags, "remove": frozenset(gone)}))
    return False


def _labels(convention: TagConvention, tags: frozenset[str]) -> dict[tuple[bool, bool, Value], LabelTag]:
    parsed = (convention.label(tag) for tag in sorted(tags))
    return {(tag.suggested, tag.known, tag.value): tag for tag in parsed if tag}
