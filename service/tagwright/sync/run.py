"""The steps of the loop, put together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tagwright.domain.review import RecordsSource, Review
from tagwright.store import queue, reviews, standings
from tagwright.sync.audits import note_void_audits
from tagwright.sync.code import code_batch
from tagwright.sync.intake import Intake, take_in
from tagwright.sync.read_highlights import changed_highlights, record_highlights
from tagwright.sync.refresh import model_is_back, queue_refresh, try_model_again
from tagwright.sync.write import PlannedWrite, preview, write_back
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_connector.items import Snapshot
from tagwright_core.errors import TagwrightError

_BATCH = 16
# The quick engine refreshes 64 papers in about a second, and the pass that writes tags looks at every paper each time.
_QUICK_BATCH, _QUICK_BATCHES_A_PASS = 64, 10
Progress = Callable[[int, int], object]
"""Called with the papers done and the papers in all."""


@dataclass
class Report:
    review: str
    papers: int = 0
    verdicts: int = 0
    held: int = 0
    coded: int = 0
    failed: int = 0
    writes: int = 0
    problem: str = ""
    planned: list[PlannedWrite] = field(default_factory=list)

    def summary(self) -> str:
        parts = (
            (self.verdicts, f"{counted(self.verdicts, 'verdict')} recorded"),
            (self.held, f"changes on {counted(self.held, 'paper')} held (see `tagwright status`)"),
            (self.coded, f"{counted(self.coded, 'paper')} coded"),
            (self.failed, f"{self.failed} failed (see `tagwright status`)"),
            (self.writes, f"{counted(self.writes, 'write')} to Zotero"),
        )
        return ", ".join(text for number, text in parts if number)


def look(workspace: Workspace, review: Review) -> tuple[Snapshot, Intake]:
    """Takes in the review's papers as they are now. The caller holds the exchange lock."""
    source = workspace.source(review)
    snapshot = source.snapshot()
    db = workspace.db
    highlights = changed_highlights(db, workspace.client(review), review, snapshot) if review.library else {}
    intake = take_in(db, workspace.config.reviews, review, source, snapshot)
    intake.verdicts += record_highlights(db, review, highlights)
    return snapshot, intake


def exchange(
    workspace: Workspace, review_id: int, report: Report, write: bool = True, quiet_seconds: float = 0
) -> None:
    """Harvests what people changed, then writes what is pending."""
    with workspace.exchange_lock, _recording(workspace, review_id, "problem"):
        review = reviews.get(workspace.db, review_id)
        if review.paused:
            return
        if isinstance(review.source, RecordsSource):  # nothing but the store can have changed them
            report.papers = standings.counts(workspace.db, review.id).total()
            return
        # The second look learns the library's version after our writes, by which a restored backup is noticed.
        for _ in range(3):
            snapshot, intake = look(workspace, review)
            report.papers = len(snapshot.items)
            report.verdicts += intake.verdicts
            report.held += intake.held
            if not write or review.library is None:
                return
            review = reviews.get(workspace.db, review_id)  # a takeover changes how notes are signed
            writes = write_back(
                workspace.db,
                workspace.client(review),
                review,
                snapshot.items,
                workspace.config.reviews.highlights,
                quiet_seconds,
            )
            report.writes += writes
            if not writes:
                return


def code_queue(
    workspace: Workspace,
    review_id: int,
    report: Report,
    after_batch: Callable[[], object] = lambda: None,
    progress: Progress = lambda done, total: None,
) -> None:
    """Codes every paper that is due, trying each once."""
    tried: set[int] = set()
    done = 0
    llm, cluster = workspace.config.llm, workspace.config.cluster
    size = max(_BATCH, 2 * llm.concurrency if llm else 0, cluster.batch if cluster.scheduler else 0)

    def advance() -> None:
        nonlocal done
        done += 1
        progress(done, total)

    engine_problem = ""
    with workspace.coding_lock:
        note_void_audits(workspace, reviews.get(workspace.db, review_id))
        try_model_again(workspace.db, review_id)
        while not (review := reviews.get(workspace.db, review_id)).paused:
            jobs = queue.of_review(workspace.db, review_id)
            due = [job for job in jobs if job.not_before <= workspace.now() and job.paper_id not in tried]
            if not due:
                return
            total = done + len(due)
            progress(done, total)
            quick = all(job.reason == "refresh" for job in due) and not workspace.engines.language.of_review(review)
            taken = due[: _QUICK_BATCH if quick else size]
            tried |= {job.paper_id for job in taken}
            with _recording(workspace, review_id, "engine_problem"):
                batch = code_batch(workspace, review, taken, advance, engine_problem)
            if engine_problem := batch.engine_problem:
                reviews.update(workspace.db, review_id, engine_problem=engine_problem)
                report.problem = engine_problem
            elif batch.first_answered:
                model_is_back(workspace.db, review_id)
            report.coded += batch.coded
            report.failed += batch.failed
            batches_left = (len(due) - 1) // len(taken)
            if not quick or batches_left % _QUICK_BATCHES_A_PASS == 0:
                after_batch()


def sync(
    workspace: Workspace,
    review: Review,
    refresh: bool = False,
    progress: Progress = lambda done, total: None,
    write: bool = True,
) -> Report:
    """One whole pass. A problem that stops it is in the report, and nothing is lost by it."""
    report = Report(review.name)
    if review.paused:
        report.problem = f"The review '{review.name}' is paused; `tagwright resume` starts it again."
        return report
    try:
        exchange(workspace, review.id, report, write)
        if refresh:
            queue_refresh(workspace, review)
        code_queue(workspace, review.id, report, lambda: exchange(workspace, review.id, report, write), progress)
    except TagwrightError as error:
        report.problem = str(error)
    return report


def dry_run(
    workspace: Workspace, review: Review, refresh: bool = False, progress: Progress = lambda done, total: None
) -> Report:
    """The same pass on a copy of the store, sending nothing."""
    with workspace.trial() as trial:
        report = sync(trial, review, refresh, progress, write=False)
        if review.library is not None and report.papers:
            snapshot, _ = look(trial, review)
            report.planned = preview(trial.db, review, snapshot.items)
    return report


@contextmanager
def _recording(workspace: Workspace, review_id: int, column: str) -> Iterator[None]:
    """Keeps what went wrong where `status` shows it, until the step next succeeds."""
    try:
        yield
    except TagwrightError as error:
        reviews.update(workspace.db, review_id, **{column: str(error)})
        raise
    reviews.update(workspace.db, review_id, **{column: ""})
