"""Starting a review, and the decisions that concern many of its papers at once."""

from dataclasses import dataclass

from tagwright.domain import decisions
from tagwright.domain.ledger import Ledger, Origin
from tagwright.errors import Conflict, NotFound
from tagwright.store import codings, freshness, holds, papers, queue, reviews
from tagwright.store.reviews import Review, Source
from tagwright.store.verdicts import RECOVERY
from tagwright.sync.editing import editing, load
from tagwright.sync.keepers import claims
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import Scheme

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Preview:
    """What starting a review would touch."""

    name: str
    papers: int
    with_file: int
    with_labels: int  # already carry tags under the review's names
    unsafe: int  # whose tags cannot be written safely
    example_tags: list[str]
    kept_by_another: int  # have a note of another Tagwright that writes the same tags


def draft_review(workspace: Workspace, name: str, source: Source, scheme: Scheme, prefix: str = "") -> Review:
    """A review that is not stored yet. Raises if it cannot live beside the others."""
    name, prefix = tidy(name), tidy(prefix)
    if not name or len(name) > _LONGEST_NAME:
        raise TagwrightError(f"A review's name needs 1 to {_LONGEST_NAME} characters; choose one with --name.")
    if ":" in prefix:
        raise TagwrightError("A prefix cannot hold a colon.")
    draft = Review(0, name, source, scheme, prefix, workspace.config.marks)
    draft.convention.check_lengths()
    for other in reviews.every(workspace.db):
        if fold(other.name).replace(" ", "") == fold(name).replace(" ", ""):
            raise Conflict(f"There is already a review named '{other.name}'; choose another name with --name.")
        check_no_clash(draft, other)
    return draft


def check_no_clash(review: Review, other: Review) -> None:
    ours, theirs = review.library, other.library
    same_library = ours and theirs and (ours.kind, ours.id) == (theirs.kind, theirs.id)
    if same_library and (shared := review.convention.field_names & other.convention.field_names):
        raise Conflict(
            f"The review '{other.name}' already uses the field '{min(shared)}' in this library; "
            "keep their tags apart with --prefix."
        )


def preview_review(workspace: Workspace, draft: Review) -> Preview:
    items = workspace.snapshot(draft).items.values()
    convention = draft.convention
    field = next((field for field in draft.scheme.fields if field.labels), None)
    suggestion = [convention.label_tag(field, field.labels[0].name, suggested=True)] if field else []
    return Preview(
        name=draft.name,
        papers=len(items),
        with_file=sum(any(attachment.file_version for attachment in item.attachments) for item in items),
        with_labels=sum(bool(convention.own(item.tags)) for item in items),
        unsafe=sum(bool(item.unsafe_to_write) for item in items),
        example_tags=[*suggestion, convention.status_tag("waiting")] if draft.library else [],
        kept_by_another=sum(bool(claims(draft, item)) for item in items),
    )


def decide_hold(workspace: Workspace, hold_id: int, outcome: holds.Outcome) -> Review:
    """The next exchange carries it out."""
    with workspace.db.transaction():
        for review in reviews.every(workspace.db):
            if any(hold.id == hold_id for hold in holds.standing(workspace.db, review.id)):
                workspace.db.update("holds", hold_id, outcome=outcome)
                return review
    raise NotFound(f"No change is held under the number {hold_id}; `tagwright status` lists them.")


def papers_to_adopt(workspace: Workspace, review: Review) -> list[Ledger]:
    return [
        load(workspace, review, paper.id)
        for paper in papers.of_review(workspace.db, review.id)
        if paper.present and paper.adoptable and holds.holding(workspace.db, paper.id) is None
    ]


def adopt(workspace: Workspace, review: Review) -> int:
    """Counts the tags that papers came with as a person's verdicts. Returns the number of papers."""
    with workspace.db.transaction():
        found = papers_to_adopt(workspace, review)
        for each in found:
            with editing(workspace, review, each.paper.id) as ledger:
                ledger.origin = Origin(RECOVERY if review.keeper.generation > 1 else "adoption")
                for field, value, name in ledger.adoptable():
                    decisions.accept(ledger, field, value, name)
                if ledger.state.inherited_check:
                    decisions.check(ledger, in_view=True, labels_only=True)
    return len(found)


def retry(workspace: Workspace, review: Review) -> int:
    """Tries at once whatever failed: codings, writes, and files that could not be read."""
    db, count = workspace.db, 0
    workspace.engines.language.log.forget_failures()
    with db.transaction():
        for paper_id in freshness.made_by(db, review.id, "failed"):
            count += 1
            queue.put(db, paper_id, "refresh")
        for paper in papers.of_review(db, review.id):
            job = queue.get(db, paper.id)
            unreadable = paper.coding_id is not None and codings.reading(db, paper.coding_id).error
            if paper.present and (paper.write_problem or unreadable or (job and job.error)):
                count += 1
                db.update("papers", paper.id, write_not_before=0, needs_write=paper.needs_write + 1)
                if job:
                    db.update("jobs", paper.id, not_before=0)
                elif unreadable:
                    queue.put(db, paper.id, "changed")
    return count
