"""One training, from the snapshot to the promotion. Each step is recorded, so any process can take it up again."""

import json
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from filelock import Timeout

from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.retraining import card_text, dataset, scoring, teaching, versions
from tagwright.retraining.dataset import Dataset
from tagwright.store import models, reviews, trainings
from tagwright.store.trainings import Cause, Outcome, Training
from tagwright.sync import learn
from tagwright.sync.refresh import queue_refresh
from tagwright.sync.watch import digest
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_training.adapters import Version, outline
from tagwright_training.errors import HostAwayError, TrainingError, explain
from tagwright_training.lessons import require_data

logger = logging.getLogger(__name__)
_POLL_SECONDS = 0.5
_CANCEL_SECONDS = 30


class Stopping(Exception):
    """The service is ending. The training stays open for its next start."""


class _Cancelled(Exception):
    """By another process."""


def request(workspace: Workspace, review: Review) -> Training:
    """Leaves it to the running service."""
    _require_coding(review)
    if obstacle := workspace.engines.language.host.obstacle:
        raise Conflict(obstacle)
    return trainings.begin(workspace.db, review.id, "request", workspace.now())


def _require_coding(review: Review) -> None:
    if review.screening:
        raise Conflict(f"'{review.name}' is a screening review: its ranking learns from each decision, untrained.")


def train(
    workspace: Workspace,
    review: Review,
    cause: Cause,
    report: Callable[[Training], object] = lambda training: None,
    stop: threading.Event | None = None,
    patience: float = 0,
) -> Training:
    """Goes on with the review's unfinished training, or begins one. What goes wrong is in the result.

    It comes back `waiting` once the host has been away for `patience` seconds, and the host's job goes on.
    """
    _require_coding(review)
    try:
        lock = workspace.home.lock("training").acquire(timeout=0.2)  # `is_training` holds it for a moment
    except Timeout:
        raise Conflict("A training is under way; `tagwright status` shows how far it is.") from None
    with lock:
        training = trainings.begin(workspace.db, review.id, cause, workspace.now())
        run = _Run(workspace, review.id, training.id, report, stop or threading.Event(), patience)
        try:
            run.go()
        except Stopping:
            raise
        except (KeyboardInterrupt, _Cancelled):
            run.cancel()
        except HostAwayError as error:
            run.set_state("waiting", str(error))
        except Exception as error:
            if run.stop.is_set():  # a service that is ending takes its host with it
                raise Stopping from error
            if not isinstance(error, TagwrightError):
                logger.exception("%s: training failed.", review.name)
            run.finish("failed", explain(error))
        return run.training


def cancel(workspace: Workspace, review: Review) -> Training:
    """Stops the review's unfinished training, whichever process is at it."""
    if (training := trainings.unfinished(workspace.db, review.id)) is None:
        raise Conflict("No training is under way.")
    run = _Run(workspace, review.id, training.id, lambda training: None, threading.Event(), 0)
    run.cancel()
    return run.training


def is_training(workspace: Workspace) -> bool:
    try:
        with workspace.home.lock("training").acquire(timeout=0):
            return False
    except Timeout:
        return True


@dataclass
class _Run:
    workspace: Workspace
    review_id: int
    id: int
    report: Callable[[Training], object]
    stop: threading.Event
    patience: float
    _noted: dict[str, object] = field(default_factory=dict)

    @property
    def review(self) -> Review:
        """The review as it is now, since the scheme can change in the hours that a training takes."""
        return reviews.get(self.workspace.db, self.review_id)

    @property
    def training(self) -> Training:
        return trainings.get(self.workspace.db, self.id)

    def go(self) -> None:
        if obstacle := self.workspace.engines.language.host.obstacle:
            raise TrainingError(obstacle)
        self.set_state("running", "")
        if not self.training.version_id and not self._host_has_job():
            self._start()
        self.heed()
        if self.training.finished_at is not None:
            return
        if not self.training.version_id:
            self.note(version_id=self._follow().id)
        self._gate(versions.find(self.workspace, self.review, self.training.version_id))
        versions.prune(self.workspace, self.review)

    def note(self, **columns: object) -> None:
        if not columns.items() <= self._noted.items():
            trainings.update(self.workspace.db, self.id, **columns)
            self._noted |= columns
            self.report(self.training)

    def set_state(self, state: str, message: str, **columns: object) -> None:
        """Records the training's state.

        A finished training keeps its account: it may have been cancelled from another process.
        """
        with self.workspace.db.transaction():
            if self.training.finished_at is None:
                self.note(state=state, message=message, **columns)

    def finish(self, state: Outcome, message: str) -> None:
        self.set_state(state, message, finished_at=self.workspace.now(), stage="", done=0, total=0)

    def heed(self) -> None:
        if self.stop.is_set():
            raise Stopping
        if self.training.state == "cancelled":
            raise _Cancelled

    def cancel(self) -> None:
        self.finish("cancelled", "It was stopped, and the next training goes on from the last checkpoint.")
        if not (job_id := self.training.job_id) or self.training.version_id:
            return
        try:
            trainer, deadline = self.workspace.engines.language.host.trainer(), time.monotonic() + _CANCEL_SECONDS
            # A host of our own that closed any sooner would take the job up again at its next start.
            while not trainer.cancel(job_id).over and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        except TagwrightError as error:
            self.note(message=f"It was stopped here, but the host may still be training. {error}")

    def _host_has_job(self) -> bool:
        with suppress(TrainingError):  # its folder was deleted, or it is another host
            if job_id := self.training.job_id:
                self.workspace.engines.language.host.trainer().job(job_id)
                return True
        return False

    def _start(self) -> None:
        workspace, review, settings = self.workspace, self.review, self.workspace.config.training
        nightly = self.training.cause == "night"
        if nightly and models.promotions(workspace.db, review.id).frozen:
            return self.finish("skipped", "The model is frozen; `tagwright models unfreeze` lets it learn again.")
        data = dataset.take(workspace, review)
        taught_by = teaching.teaching(workspace.config)
        connected = taught_by.source == "connected"
        other_teacher = taught_by.model if connected else settings.teacher and settings.teacher.model
        basis = digest(outline(review.scheme), settings.resolved.plan(), other_teacher)
        learnt = {each.paper.id: digest(basis, learn.examples_digest([each])) for each in data.taught}
        last, before = trainings.last_candidate(workspace.db, review.id)
        new = sum(learnt.get(paper_id) != before.get(paper_id) for paper_id in learnt.keys() | before.keys())
        if nightly and len(learnt) < settings.min_papers:
            checked = counted(len(learnt), "checked paper")
            return self.finish("skipped", f"{checked} to learn from; training begins at {settings.min_papers}.")
        too_little = new < (settings.min_new_papers if nightly else 1)
        if too_little and (version := self._usable(last)):
            # The cap may have been raised since. If no trace is new, the host gives the same version back.
            may_teach_more = connected and version.card.teacher_warning
            judge_again = self._awaits_gate(version, data) if nightly else not may_teach_more
            if judge_again:
                return self.note(version_id=last)
        if nightly and too_little:
            changed = f"{counted(new, 'paper')} new or changed since the last training"
            return self.finish("skipped", f"{changed}; it runs again at {settings.min_new_papers}.")
        require_data(data.snapshot, settings.resolved)
        teacher = teaching.for_training(workspace, review, data.snapshot, self._progress("traces"))
        self.heed()
        job = workspace.engines.language.host.trainer().submit(data.snapshot, settings.resolved, teacher)
        return self.note(job_id=job.id, learnt=json.dumps(learnt))

    def _progress(self, stage: str) -> Callable[[int, int], None]:
        def progress(done: int, total: int) -> None:
            self.heed()
            self.note(stage=stage, done=done, total=total)

        return progress

    def _usable(self, version_id: str) -> Version | None:
        try:
            return versions.find(self.workspace, self.review, version_id)
        except TagwrightError:
            return None

    def _awaits_gate(self, version: Version, data: Dataset) -> bool:
        """Whether the candidate was never judged, or on too few papers, of which there are now enough."""
        workspace = self.workspace
        if version.id in models.promotions(workspace.db, self.review_id).ever_promoted:
            return False
        decision = trainings.last_decision(workspace.db, self.review_id, version.id)
        enough = len(data.held_out(version)) >= workspace.config.training.gate.min_papers
        return decision is None or (decision.verdict == "not_enough_evidence" and enough)

    def _follow(self) -> Version:
        job_id, heard = self.training.job_id, time.monotonic()
        while True:
            self.heed()
            try:
                trainer = self.workspace.engines.language.host.trainer()
                job = trainer.job(job_id)
                if job.state == "finished":
                    return trainer.fetch(job.version_id, self.workspace.engines.language.adapters(self.review))
                if job.over:
                    raise TrainingError(job.message or "The training was cancelled on the host.")
                self.note(**job.progress.model_dump())
                heard = time.monotonic()
            except HostAwayError:
                if time.monotonic() - heard >= self.patience:
                    raise
            self.stop.wait(_POLL_SECONDS)

    def _gate(self, version: Version) -> None:
        workspace, db, review = self.workspace, self.workspace.db, self.review
        before = models.promotions(db, review.id).current
        if version.id == before:
            return self.finish("skipped", f"Nothing has changed since version {version.id}, which is in use.")
        decision, rival = scoring.judge(workspace, review, version, self._progress("gate"))
        version.record_scores(decision)
        papers = card_text.learnt_from(version.card)
        account = f"Version {version.id} learnt from {papers} and was set against {rival.name}. {decision.reason}"
        account = " ".join([account, *card_text.warnings(version.card)])
        with db.transaction():
            self.heed()
            self.note(decision=decision.model_dump_json())
            promotions = models.promotions(db, review.id)
            if decision.verdict != "promote":
                state: Outcome = "refused" if decision.verdict == "refuse" else "not_enough_evidence"
                return self.finish(state, f"{account} The current model stays.")
            if promotions.frozen:
                return self.finish("frozen", f"{account} The current model is frozen, and stays.")
            if promotions.current != before:
                return self.finish("refused", f"{account} You chose another model meanwhile, and that stays.")
            version.require_fit(workspace.config.training.resolved.base_model, self.review.scheme)
            models.record(db, review.id, "promote", version.id, workspace.now(), by_gate=True)
            quick_fields = models.routes(db, review.id, version.id).quick_fields
            if kept := ", ".join(each.name for each in review.scheme.fields if each.id in quick_fields):
                account += f" The quick engine scores higher on {kept}, and answers there."
            self.finish("promoted", account)
        return self.note(recoded=queue_refresh(workspace, self.review))
