"""Working through the queue: text in, a stored coding and proposed tags out."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tagwright.domain import suggest
from tagwright.engines.choice import Choice
from tagwright.store import codings, papers, queue, reviews
from tagwright.store.queue import Job
from tagwright.store.reviews import Review
from tagwright.sync import learn
from tagwright.sync.backlog import Backlog
from tagwright.sync.editing import editing, refresh_status
from tagwright.sync.read import Text, read
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.errors import EngineError
from tagwright_training.errors import HostAwayError

logger = logging.getLogger(__name__)


@dataclass
class Batch:
    coded: int = 0
    failed: int = 0
    engine_problem: str = ""


def queue_refresh(workspace: Workspace, review: Review) -> int:
    """Queues the untouched papers whose suggestions predate what has been learnt."""
    basis = _basis(workspace, review, workspace.engines.choices(review)[0], learn.examples(workspace, review))
    with workspace.db.transaction():
        rows = workspace.db.execute(
            """SELECT papers.id FROM papers JOIN codings ON codings.id = coding_id
               WHERE review_id = ? AND present AND NOT begun AND basis != ?""",
            review.id,
            basis,
        ).fetchall()
        stale = [row["id"] for row in rows]
        for paper_id in stale:
            queue.put(workspace.db, paper_id, "refresh")
        workspace.db.update("reviews", review.id, refreshed_at=workspace.now())
    return len(stale)


def code_batch(workspace: Workspace, review: Review, jobs: Sequence[Job], advance: Callable[[], object]) -> Batch:
    """Raises EngineError, leaving the jobs queued, if no engine can work. The caller holds the coding lock."""
    batch = Batch()
    inputs = {job.paper_id: papers.get(workspace.db, job.paper_id).input_digest for job in jobs}
    by_id = {job.paper_id: job for job in jobs}
    texts: dict[str, Text] = {}

    def fail(paper_id: str, message: str) -> None:
        with workspace.db.transaction():
            queue.postpone(workspace.db, by_id[int(paper_id)], message, workspace.now())
            refresh_status(workspace, review, int(paper_id))
        batch.failed += 1
        texts.pop(paper_id, None)

    backlog = Backlog(workspace, review, jobs)
    for text in read(workspace, review, jobs, backlog):
        if isinstance(text, Failure):
            fail(text.paper_id, text.message)
        elif _nothing_new(workspace, review, text):
            _finish(workspace, text, inputs[text.job.paper_id])
        else:
            texts[text.paper.id] = text
            if not backlog.on_cluster:
                _prepare(workspace, review, text)
        advance()
    backlog.embed([text.paper for text in texts.values()])
    examples = learn.examples(workspace, review) if texts else []
    choices = workspace.engines.choices(review)
    for choice in choices:
        basis = _basis(workspace, review, choice, examples)
        try:
            for result in _answers(choice, review, list(texts.values()), examples):
                if isinstance(result, Failure):
                    fail(result.paper_id, result.message)
                else:
                    text = texts.pop(result.paper_id)
                    batch.coded += _store(workspace, review, text, result, basis, inputs[text.job.paper_id])
        except EngineError as error:
            if choice is choices[-1]:
                raise
            batch.engine_problem = f"{error} The quick engine answers meanwhile."
            # A stand-in's answer is better than none, but no reason to replace the suggestions that are there.
            for paper_id in [paper_id for paper_id, text in texts.items() if text.job.reason == "refresh"]:
                if isinstance(error, HostAwayError):  # as it is every night, so no paper is in trouble for it
                    queue.postpone(workspace.db, texts.pop(paper_id).job, "", workspace.now())
                else:
                    fail(paper_id, str(error))
    return batch


def _basis(workspace: Workspace, review: Review, choice: Choice, examples: Sequence[Example]) -> str:
    threshold = workspace.config.reviews.threshold
    learnt = learn.examples_digest(examples if choice.uses_examples else ())
    return digest(review.scheme.version, choice.identity, threshold, learnt)


def _prepare(workspace: Workspace, review: Review, text: Text) -> None:
    try:
        workspace.engines.prepare(review, text.paper)
    except EngineError:
        raise
    except Exception:
        logger.exception("Preparing paper %s failed; coding it will say why.", text.paper.id)


def _answers(
    choice: Choice, review: Review, texts: list[Text], examples: Sequence[Example]
) -> Iterator[Coding | Failure]:
    """If the engine crashes, the papers left are tried one by one, so that only the guilty one fails."""
    left = {text.paper.id: text for text in texts}
    try:
        for result in (
            choice.engine.code([text.paper for text in texts], review.scheme, None, examples) if texts else ()
        ):
            del left[result.paper_id]
            yield result
    except EngineError:
        raise
    except Exception as error:
        logger.exception("The engine failed on papers %s.", ", ".join(left))
        for paper_id, text in left.items():
            if len(texts) == 1:
                yield Failure(paper_id, f"The engine failed ({type(error).__name__}); tagwright.log has the details.")
            else:
                yield from _answers(choice, review, [text], examples)


def _nothing_new(workspace: Workspace, review: Review, text: Text) -> bool:
    """The file's bytes changed and its text did not, as when it is annotated in another program."""
    coding_id = papers.get(workspace.db, text.job.paper_id).coding_id
    if text.job.reason != "changed" or coding_id is None:
        return False
    record = codings.get(workspace.db, review, coding_id)
    return (record.text_version, record.reading) == (text.paper.text_version, text.reading)


def _store(workspace: Workspace, review: Review, text: Text, coding: Coding, basis: str, input_digest: str) -> bool:
    db, reason = workspace.db, text.job.reason
    with db.transaction():
        if reviews.get(db, review.id).scheme.version != review.scheme.version:
            return False
        _finish(workspace, text, input_digest)
        with editing(workspace, review, text.job.paper_id) as ledger:
            if reason == "refresh" and ledger.begun:
                return False
            coding_id = codings.add(db, review, coding, text.paper, text.reading, reason, basis, workspace.now())
            ledger.paper.coding_id = coding_id
            suggest.propose(ledger, coding, workspace.config.reviews.threshold)
        if review.library is None:
            db.update("papers", ledger.paper.id, title=text.paper.title)
        refresh_status(workspace, review, ledger.paper.id)
    return True


def _finish(workspace: Workspace, text: Text, input_digest: str) -> None:
    db, paper_id = workspace.db, text.job.paper_id
    with db.transaction():
        if papers.get(db, paper_id).input_digest != input_digest:
            return  # a new file arrived meanwhile, and its job must stay
        if text.awaits_file:
            queue.put(db, paper_id, "changed")
            queue.postpone(db, text.job, "Zotero lists a file that cannot be fetched yet.", workspace.now())
        else:
            queue.finish(db, paper_id)
