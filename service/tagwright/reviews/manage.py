"""Starting a review, and the decisions that concern many of its papers at once."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from pydantic import BaseModel

from tagwright.domain import decisions
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import FolderSource, Location, Review, check_no_clash
from tagwright.domain.verdicts import ADOPTION, RECOVERY, Origin
from tagwright.errors import Conflict, NotFound
from tagwright.store import codings, freshness, holds, listings, papers, queue, reviews
from tagwright.store.database import Database
from tagwright.store.states import editing, load
from tagwright.sync import ownership, run
from tagwright.sync.watch import digest
from tagwright.wording import counted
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


class AdoptablePaper(BaseModel):
    id: int
    title: str
    tags: list[str]


class Adoptable(BaseModel):
    papers: list[AdoptablePaper]
    seen: str  # changes when the list does


def draft_review(
    workspace: Workspace, name: str, source: Location, scheme: Scheme, prefix: str = "", screening: bool = False
) -> Review:
    """A review that is not stored yet. Raises if it cannot live beside the others."""
    name, prefix = tidy(name), tidy(prefix)
    if not name or len(name) > _LONGEST_NAME:
        raise TagwrightError(f"A review's name needs 1 to {_LONGEST_NAME} characters; choose one with --name.")
    if ":" in prefix:
        raise TagwrightError("A prefix cannot hold a colon.")
    draft = Review(0, name, source, scheme, prefix, workspace.config.marks, screening=screening)
    draft.convention.check_lengths()
    for other in reviews.every(workspace.db):
        if fold(other.name).replace(" ", "") == fold(name).replace(" ", ""):
            raise Conflict(f"There is already a review named '{other.name}'; choose another name with --name.")
        check_no_clash(draft, other)
    return draft


def preview_review(workspace: Workspace, draft: Review) -> Preview:
    items = workspace.source(draft).snapshot().items.values()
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
        kept_by_another=sum(bool(ownership.signed_notes(draft, item)) for item in items),
    )


def decide_hold(db: Database, hold_id: int, outcome: holds.Outcome) -> Review:
    """Records the person's word on a held change. The next exchange carries it out."""
    with db.transaction():
        for review in reviews.every(db):
            if any(hold.id == hold_id for hold in holds.of_review(db, review.id)):
                holds.update(db, hold_id, outcome=outcome)
                return review
    raise NotFound(f"No change is held under the number {hold_id}; `tagwright status` lists them.")


def papers_to_adopt(db: Database, review: Review) -> list[PaperState]:
    return [
        load(db, review, paper.id)
        for paper in papers.of_review(db, review.id)
        if paper.present and paper.adoptable and holds.holding(db, paper.id) is None
    ]


def adoptable(db: Database, review: Review) -> Adoptable:
    """What `adopt` would record."""
    found = []
    for state in papers_to_adopt(db, review):
        tags = [review.convention.label_tag(field, name) for field, _, name in state.adoptable()]
        tags += [review.convention.status_tag("checked")] * state.tags.inherited_check
        found.append(AdoptablePaper(id=state.paper.id, title=state.paper.title, tags=tags))
    return Adoptable(papers=found, seen=digest([(each.id, each.tags) for each in found]))


def adopt(db: Database, review: Review) -> int:
    """Counts the tags that papers came with as a person's verdicts. Returns the number of papers."""
    with db.transaction():
        found = papers_to_adopt(db, review)
        for each in found:
            with editing(db, review, each.paper.id) as ledger:
                ledger.origin = Origin(RECOVERY if review.owner.generation > 1 else ADOPTION)
                for field, value, name in ledger.adoptable():
                    decisions.accept(ledger, field, value, name)
                if ledger.tags.inherited_check:
                    decisions.check(ledger, in_view=True, labels_only=True)
    return len(found)


def pause(workspace: Workspace, review: Review) -> None:
    """Returns once the pass that is under way has ended, so that nothing is written afterwards."""
    with workspace.exchange_lock:
        reviews.update(workspace.db, review.id, paused=True)


def retry(workspace: Workspace, review: Review) -> int:
    """Tries at once whatever failed: codings, writes, and files that could not be read."""
    db, count = workspace.db, 0
    workspace.engines.language.log.forget_failures()
    with db.transaction():
        for paper_id in freshness.made_by(db, review.id, "failed"):
            count += 1
            queue.put(db, paper_id, "refresh")
        for paper in papers.of_review(db, review.id):
            if paper.present and (paper.write_problem or paper.read_error or paper.job_error):
                count += 1
                papers.update(db, paper.id, write_not_before=0, needs_write=paper.needs_write + 1)
                if queue.get(db, paper.id):
                    queue.retry_now(db, paper.id)
                elif paper.read_error:
                    queue.put(db, paper.id, "changed")
    return count


def require_takeover_possible(review: Review) -> None:
    if review.library is None:
        raise TagwrightError(f"'{review.name}' is a folder review, which no other Tagwright can keep.")
    if review.paused:
        raise TagwrightError(f"'{review.name}' is paused; run `tagwright resume` first.")


def take_over(workspace: Workspace, review: Review) -> run.Report:
    """Makes this the one Tagwright that writes the review's tags."""
    require_takeover_possible(review)
    ownership.take_over(workspace.db, review.id)
    run.exchange(workspace, review.id, report := run.Report(review.name))
    return report


def papers_found_in(workspace: Workspace, review: Review, folder: Path) -> int:
    """How many of a folder review's papers are in another folder."""
    if review.library is not None:
        raise TagwrightError(f"'{review.name}' is a review of a Zotero collection, which is found wherever it moves.")
    if review.screening:
        raise TagwrightError(f"'{review.name}' keeps its records itself, and has no folder.")
    if not folder.is_dir():
        raise TagwrightError(f"The folder {folder} is not there.")
    source, db = workspace.source(replace(review, source=_moved(review, folder))), workspace.db
    known = papers.known(db, review.id)
    found = source.identify(source.snapshot(), known, partial(codings.text, db)).papers.values()
    return len({paper.id for paper in known if paper.listed}.intersection(found))


def left_behind(db: Database, review: Review, found: int) -> str:
    """What to ask before moving to a folder that holds only so many of the papers; empty if those are all."""
    if found >= (total := listings.totals(db, review.id)["papers"]):
        return ""
    return (
        f"Only {found} of {counted(total, 'paper')} of '{review.name}' can be found there. "
        "The others leave the review, and their decisions are kept. Go on?"
    )


def relocate(workspace: Workspace, review: Review, folder: Path) -> None:
    """Points a folder review at the folder's new place. Its papers are recognised there by their content."""
    with workspace.exchange_lock:
        reviews.update(workspace.db, review.id, source=_moved(review, folder).model_dump_json())
        run.exchange(workspace, review.id, run.Report(review.name))


def _moved(review: Review, folder: Path) -> FolderSource:
    return FolderSource(path=folder, screened_by=review.source.screened_by)
