"""Which tags the next write adds and removes."""

from collections.abc import Iterator

from tagwright.domain.paper import TagWrite
from tagwright.domain.paper_state import PaperState
from tagwright.domain.progress import progress
from tagwright_core.names import fold
from tagwright_core.scheme import Field


def plan_tags(paper: PaperState) -> TagWrite:
    """The next write.

    Only pending tags, old spellings, the status tag, and the tags of an exclusion and of unchecked labels are ever
    touched, so no model can reach a person's label.
    """
    tags, convention = paper.tags, paper.convention
    add: set[str] = set()
    remove: set[str] = set()
    witnesses: set[str] = set()
    changes: set[str] = set()
    for pending in tags.pending:
        missing, extra = paper.difference(pending)
        add |= missing
        remove |= extra
        if pending.proposed and (missing or extra):
            changes.add(pending.value.field_id)
            witnesses |= set() if pending.value in tags.written else missing
    for old, new in _respellings(paper, set(remove)):
        remove.add(old)
        add |= new
    reasons = {tag: fold(reason) for tag in tags.seen if (reason := convention.exclusion(tag))}
    if fold(paper.exclusion) not in reasons.values():
        remove |= reasons.keys()
        add |= {convention.exclusion_tag(paper.exclusion)} if paper.exclusion else set()
    marks = {convention.unchecked_tag(field) for field in paper.fields.values() if _has_unchecked_tags(paper, field)}
    add |= marks - tags.seen
    remove |= set(filter(convention.says_unchecked, tags.seen)) - marks
    wanted = "checked" if tags.inherited_check else progress(paper).status
    if paper.review.screening and wanted == "checked" and not (tags.check or tags.inherited_check):
        wanted = None  # the decision's own tag says as much
    present = {tag: status for tag in tags.seen if (status := convention.status(tag))}
    remove |= {tag for tag, status in present.items() if status != wanted}
    if wanted and wanted not in present.values():
        add.add(convention.status_tag(wanted))
        witnesses |= set() if wanted == "checked" else {convention.status_tag(wanted)}
    # In one's own library, first suggestions replace nothing that a ✅ could have been meant for.
    untagged = {field.id for field in paper.fields.values() if not field.type.has_tags}
    sent_before = any(value.field_id not in untagged for value in tags.written)
    first_sight = not present and not sent_before and not paper.review.in_group
    return TagWrite(
        add=frozenset(add),
        remove=frozenset(remove),
        witnesses=frozenset(witnesses),
        changes_suggestions=frozenset(() if first_sight else changes),
    )


def _has_unchecked_tags(paper: PaperState, field: Field) -> bool:
    if any(each.audited for each in paper.verdicts_on(field)):
        return field.type.has_tags
    # A mark that came with the paper stays until its labels are adopted.
    came_marked = paper.convention.unchecked_tag(field) in paper.tags.seen
    return came_marked and not all(map(paper.affirmed, paper.labels(field)))


def _respellings(paper: PaperState, leaving: set[str]) -> Iterator[tuple[str, set[str]]]:
    """Each tag under a former name, and what to add in its place."""
    convention = paper.convention
    for field in filter(convention.has_former_names, paper.fields.values()):
        tags = {spelling: tag for spelling, tag in paper.tags_of(field).items() if spelling not in leaving}
        former = {spelling: tag for spelling, tag in tags.items() if convention.is_former(spelling, tag)}
        present = {(tag.value, tag.suggested) for spelling, tag in tags.items() if spelling not in former}
        for spelling, tag in former.items():
            if paper.is_our_suggestion(tag) if tag.suggested else not paper.came_back(spelling, tag):
                new = convention.label_tag(field, tag.name, tag.suggested)
                yield spelling, set() if (tag.value, tag.suggested) in present else {new}
