"""The running service: harvesting, coding and training go on side by side, so that nothing delays a verdict."""

import logging
import sys
import threading
from collections.abc import Callable
from functools import partial

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from tagwright.domain.review import Review
from tagwright.retraining.night import Night
from tagwright.retraining.training import is_training
from tagwright.screening.background import Background
from tagwright.store import queue, reviews
from tagwright.sync import learn
from tagwright.sync.refresh import awaiting_model, queue_refresh
from tagwright.sync.run import Report, code_queue, exchange
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError

logger = logging.getLogger(__name__)
REST_AFTER = 300  # seconds without coding or training, after which the models leave memory


class Worker:
    """Runs a step in a thread whenever woken. A wake-up during a run causes one more."""

    def __init__(self, name: str, step: Callable[[], None]) -> None:
        self._step = step
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, patience: float) -> None:
        self._stopping = True
        self._woken.set()
        self._thread.join(patience)

    def _run(self) -> None:
        while self._woken.wait() and not self._stopping:
            self._woken.clear()
            try:
                self._step()
            except Exception:
                logger.exception("The %s step failed, and will be tried again.", self._thread.name)


class Service:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._exchanger = Worker("exchange", self.exchange_all)
        self._coder = Worker("coding", self.code_all)
        self._night = Night(workspace)
        self._trainer = Worker("training", self.train_all)
        self.screening = Background(workspace)
        self._ranker = Worker("ranking", self.rank_all)
        self._embedder = Worker("embedding", self._embed)
        self._asker = Worker("model views", self.screening.ask_model)
        # Its jobs only wake the workers, so they run in the scheduler's own thread.
        self._scheduler = BackgroundScheduler(executors={"default": DebugExecutor()})
        self._refresh_asked: set[int] = set()
        self._problems: dict[tuple[str, int], str] = {}
        self._coding_failures: dict[int, tuple[int, float]] = {}
        self._model_away: dict[int, tuple[int, float]] = {}  # how often it was, and when to try it again
        self._used_at: float | None = None

    def start(self) -> None:
        # After each of its queries, a request waits this long for a worker that is computing. The default is 5 ms.
        sys.setswitchinterval(0.0005)
        self._exchanger.start()
        self._coder.start()
        self._trainer.start()
        for worker in (self._ranker, self._embedder, self._asker):
            worker.start()
        seconds = self.workspace.config.service.poll_seconds
        self._scheduler.add_job(self._exchanger.wake, "interval", seconds=seconds, misfire_grace_time=None)
        self._scheduler.start()
        self._exchanger.wake()

    def stop(self) -> None:
        """Stops the workers.

        Work that does not end in time is left; the queue and the journal pick it up at the next start.
        """
        self._scheduler.shutdown(wait=False)
        self._night.stop.set()
        self._exchanger.stop(patience=5)
        self._coder.stop(patience=1)
        self._trainer.stop(patience=2)
        for worker in (self._ranker, self._embedder, self._asker):
            worker.stop(patience=1)

    def hurry(self, review_id: int, refresh: bool = False) -> None:
        if refresh:
            self._refresh_asked.add(review_id)
        self._coding_failures.pop(review_id, None)
        self._model_away.pop(review_id, None)
        self._night.hurry(review_id)
        self._exchanger.wake()

    def records_changed(self, review: Review) -> None:
        """Has a screening review ranked again, and its tags written."""
        self._ranker.wake()
        if review.library:
            self.hurry(review.id)

    def rank_all(self) -> None:
        if self.screening.rank():
            self._exchanger.wake()
        self._embedder.wake()
        self._asker.wake()

    def _embed(self) -> None:
        if self.screening.embed():
            self._embedder.wake()

    def exchange_all(self) -> None:
        if self.workspace.take_up_config():
            self._model_away.clear()
        for review in reviews.every(self.workspace.db):
            if not review.paused:
                self._attempt("exchange", review, partial(self._exchange, review))
        self._coder.wake()
        self._trainer.wake()
        self._ranker.wake()

    def _exchange(self, review: Review, report: Report) -> None:
        asked = review.id in self._refresh_asked
        exchange(self.workspace, review.id, report, quiet_seconds=self.workspace.config.service.quiet_seconds)
        if asked:
            self._refresh_asked.discard(review.id)
            queue_refresh(self.workspace, review)
        if self._night.has_passed(review) and self._night.only_refreshes(review):
            self._night.end(review)

    def train_all(self) -> None:
        if self._night.work():
            self._used_at = self.workspace.now()
        self._coder.wake()

    def code_all(self) -> None:
        workspace = self.workspace
        for review in reviews.every(workspace.db):
            failures, retry_at = self._coding_failures.get(review.id, (0, 0.0))
            due = any(job.not_before <= workspace.now() for job in queue.of_review(workspace.db, review.id))
            times_away, try_model_at = self._model_away.get(review.id, (0, 0.0))
            due = due or (try_model_at <= workspace.now() and bool(awaiting_model(workspace.db, review.id)))
            if not due or review.paused or review.problem or retry_at > workspace.now():
                continue
            step = partial(code_queue, workspace, review.id, after_batch=self._exchanger.wake)
            if self._attempt("coding", review, step):
                self._coding_failures.pop(review.id, None)
            else:
                self._coding_failures[review.id] = failures + 1, workspace.now() + queue.back_off(min(failures, 4))
            if awaiting_model(workspace.db, review.id):
                self._model_away[review.id] = times_away + 1, workspace.now() + queue.back_off(min(times_away, 4))
            else:
                self._model_away.pop(review.id, None)
            self._used_at = workspace.now()
        idle = self._used_at is not None and workspace.now() - self._used_at > REST_AFTER
        # Resting ends a host that this process started, and `tagwright train` may be using it.
        if idle and not self._night.busy and not is_training(workspace):
            self._used_at = None
            with workspace.coding_lock:
                workspace.rest()
            learn.forget(workspace.db)

    def _attempt(self, step: str, review: Review, work: Callable[[Report], None]) -> bool:
        """Logs what was done, and a problem once when it begins rather than at every pass."""
        report, succeeded = Report(review.name), False
        try:
            work(report)
            succeeded = True
        except TagwrightError as error:
            report.problem = str(error)
        except Exception as error:
            report.problem = f"The {step} step failed ({type(error).__name__}: {error}); tagwright.log has the details."
            logger.exception("%s: the %s step failed.", review.name, step)
            column = "problem" if step == "exchange" else "engine_problem"
            reviews.update(self.workspace.db, review.id, **{column: report.problem})
        if report.problem != self._problems.get((step, review.id), ""):
            logger.warning("%s: %s", review.name, report.problem or "working again.")
        self._problems[step, review.id] = report.problem
        if summary := report.summary():
            logger.info("%s: %s.", review.name, summary)
        return succeeded
