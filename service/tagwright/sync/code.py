"""Working through the queue: text in, a stored coding and proposed tags out."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from tagwright.domain import suggest
from tagwright.domain.review import Review
from tagwright.engines.base import Choice
from tagwright.store import audits, codings, freshness, papers, queue, reviews
from tagwright.store.freshness import Basis
from tagwright.store.queue import Job
from tagwright.store.states import editing, refresh_status
from tagwright.sync import learn
from tagwright.sync.backlog import Backlog
from tagwright.sync.read import Text, read
from tagwright.sync.refresh import basis_of, keep_earlier_answers
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.errors import EngineError

logger = logging.getLogger(__name__)
_AWAY = "It stood in for the language model, which codes this paper when it is back, unless you have begun it by then."
_FAILED = "It stood in for the language model, which failed on this paper: {}"


@dataclass
class Batch:
    coded: int = 0
    failed: int = 0
    engine_problem: str = ""  # why the first engine is away, so that the second stands in
    first_answered: bool = False


def code_batch(
    workspace: Workspace, review: Review, jobs: Sequence[Job], advance: Callable[[], object], engine_problem: str = ""
) -> Batch:
    """Raises EngineError, leaving the jobs queued, if no engine can work. The caller holds the coding lock.

    With an `engine_problem` from the batch before, the first engine is not waited for again.
    """
    coder = _Coder(workspace, review, jobs, Batch(engine_problem=engine_problem))
    coder.read(advance)
    coder.code()
    return coder.batch


class _Coder:
    def __init__(self, workspace: Workspace, review: Review, jobs: Sequence[Job], batch: Batch) -> None:
        self.batch = batch
        self._workspace, self._review, self._db = workspace, review, workspace.db
        self._jobs = {str(job.paper_id): job for job in jobs}
        self._inputs = {job.paper_id: papers.inputs(self._db, job.paper_id).input_digest for job in jobs}
        self._texts: dict[str, Text] = {}  # read, and still to be coded

    def read(self, advance: Callable[[], object]) -> None:
        workspace, review, jobs = self._workspace, self._review, list(self._jobs.values())
        backlog = Backlog(workspace, review, jobs)
        for text in read(workspace, review, jobs, backlog):
            if isinstance(text, Failure):
                self._fail(text)
            elif _nothing_to_do(workspace, review, text):
                _finish(workspace, text, self._inputs[text.job.paper_id])
            else:
                self._texts[text.paper.id] = text
                if not backlog.on_cluster:
                    _prepare(workspace, review, text)
            advance()
        backlog.embed([text.paper for text in self._texts.values()])

    def code(self) -> None:
        if not self._texts:
            return
        if self._workspace.take_up_config():
            self.batch.engine_problem = ""
        config, examples = self._workspace.config, learn.examples(self._workspace.db, self._review)
        engines = self._workspace.engines
        keep_earlier_answers(self._db, self._review, engines.language, (each.paper for each in self._texts.values()))
        first, *stand_in = engines.choices(self._review)
        if first.maker == "quick" and not stand_in:
            self.batch.engine_problem, self.batch.first_answered = "", True
            return self._code_together(first, examples)
        failures: dict[str, Failure] = {}
        if not (stand_in and self.batch.engine_problem):
            self.batch.engine_problem, basis = "", self._basis(first, examples)
            try:
                for result in _answers(first, self._review, list(self._texts.values()), examples):
                    if isinstance(result, Failure):
                        failures[result.paper_id] = result
                    else:
                        self.batch.first_answered = True
                        self._keep(result, basis)
                    self._workspace.take_up_config()  # another process may have disconnected or lowered the cap
            except EngineError as error:
                if self._workspace.config is not config:  # the model is not away, but has new settings
                    return self.code()
                if not stand_in:
                    for failure in failures.values():
                        self._fail(failure)
                    raise
                self.batch.engine_problem = f"{error} The quick engine answers meanwhile."
        if stand_in:
            self._stand_in(stand_in[0], examples, failures)
        else:
            for failure in failures.values():
                self._fail(failure)

    def _code_together(self, choice: Choice, examples: Sequence[Example]) -> None:
        """Stores the batch in one transaction: these answers cost less to work out again than to commit one by one."""
        basis = self._basis(choice, examples)
        results = list(_answers(choice, self._review, list(self._texts.values()), examples))
        with self._db.transaction():
            for result in results:
                if isinstance(result, Failure):
                    self._fail(result)
                else:
                    self._keep(result, basis)

    def _stand_in(self, choice: Choice, examples: Sequence[Example], failures: dict[str, Failure]) -> None:
        """The second engine's answer is better than none, but no reason to replace the first one's."""
        own = self._basis(choice, examples)
        bases = {paper_id: replace(own, maker="failed" if paper_id in failures else "away") for paper_id in self._texts}
        for paper_id, text in list(self._texts.items()):
            before = freshness.of_paper(self._db, text.job.paper_id)
            if text.job.reason != "refresh" or before is None:
                continue
            if before == bases[paper_id]:
                _finish(self._workspace, self._texts.pop(paper_id), self._inputs[text.job.paper_id])
            elif not before.by_quick_engine and paper_id in failures:
                self._fail(failures[paper_id])
            elif not before.by_quick_engine:  # the review shows the problem, so the paper is in no trouble
                queue.postpone(self._db, self._texts.pop(paper_id).job, "", self._workspace.now())
        for result in _answers(choice, self._review, list(self._texts.values()), examples):
            if isinstance(result, Failure):
                self._fail(result)
            else:
                failure = failures.get(result.paper_id)
                notice = _FAILED.format(failure.message) if failure else _AWAY
                self._keep(replace(result, notice=notice), bases[result.paper_id])

    def _basis(self, choice: Choice, examples: Sequence[Example]) -> Basis:
        return basis_of(self._review, choice, examples, self._workspace.config.reviews.threshold)

    def _keep(self, coding: Coding, basis: Basis) -> None:
        text = self._texts.pop(coding.paper_id)
        digest = self._inputs[text.job.paper_id]
        self.batch.coded += _store(self._workspace, self._review, text, coding, str(basis), digest)

    def _fail(self, failure: Failure) -> None:
        with self._db.transaction():
            queue.postpone(self._db, self._jobs[failure.paper_id], failure.message, self._workspace.now())
            if (text := self._texts.pop(failure.paper_id, None)) and text.paper.parts():
                codings.keep_uncoded(self._db, text.paper)
            refresh_status(self._db, self._review, int(failure.paper_id))
        self.batch.failed += 1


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


def _nothing_to_do(workspace: Workspace, review: Review, text: Text) -> bool:
    """A paper that was to be refreshed is now begun or under audit, or a file's bytes changed and its text did not."""
    paper = papers.inputs(workspace.db, text.job.paper_id)
    if text.job.reason == "refresh":
        return bool(paper.begun) or audits.is_frozen(workspace.db, paper.id)
    if text.job.reason != "changed" or paper.coding_id is None:
        return False
    record = codings.get(workspace.db, review, paper.coding_id)
    return (record.text_version, record.reading) == (text.paper.text_version, text.reading)


def _store(workspace: Workspace, review: Review, text: Text, coding: Coding, basis: str, input_digest: str) -> bool:
    db, reason = workspace.db, text.job.reason
    with db.transaction():
        if reviews.scheme_version(db, review.id) != review.scheme.version:
            return False
        _finish(workspace, text, input_digest)
        with editing(db, review, text.job.paper_id) as ledger:
            if reason == "refresh" and (ledger.begun or audits.is_frozen(db, ledger.paper.id)):
                return False
            coding_id = codings.add(db, review, coding, text.paper, text.reading, reason, basis, workspace.now())
            ledger.paper.coding_id = coding_id
            suggest.propose(ledger, coding, workspace.config.reviews.threshold)
        if text.paper.title != ledger.paper.title and not workspace.source(review).has_catalogue:
            papers.update(db, ledger.paper.id, title=text.paper.title)
        if text.reading.error != ledger.paper.read_error:
            refresh_status(db, review, ledger.paper.id)
    return True


def _finish(workspace: Workspace, text: Text, input_digest: str) -> None:
    db, paper_id = workspace.db, text.job.paper_id
    with db.transaction():
        if papers.inputs(db, paper_id).input_digest != input_digest:
            return  # a new file arrived meanwhile, and its job must stay
        if text.awaits_file:
            queue.put(db, paper_id, "changed")
            queue.postpone(db, text.job, "Zotero lists a file that cannot be fetched yet.", workspace.now())
        else:
            queue.finish(db, paper_id)
