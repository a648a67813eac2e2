"""What the service does by night: training, routing, and new suggestions on untouched papers."""

import logging
import threading
from datetime import datetime

from apscheduler.triggers.cron import CronTrigger

from tagwright.domain.review import Review
from tagwright.errors import Conflict
from tagwright.retraining import scoring
from tagwright.retraining.training import Stopping, train
from tagwright.store import reviews, trainings, verdicts
from tagwright.sync.refresh import queue_refresh
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError

logger = logging.getLogger(__name__)
_RETRY_SECONDS = 60


class Night:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.stop = threading.Event()
        self.busy = False
        self._retry_at: dict[int, float] = {}
        self._logged: dict[int, tuple[int, str]] = {}

    def has_passed(self, review: Review) -> bool:
        """Whether the scheduled hour has come since the last night's work.

        Asked at every pass, so a laptop that slept through the night catches up when it wakes.
        """
        if not (schedule := self.workspace.config.service.nightly):
            return False
        trigger = CronTrigger.from_crontab(schedule)
        # A second on, or a night that ended at the very stroke of the hour would seem still to come.
        since = datetime.fromtimestamp(trainings.last_night(self.workspace.db, review.id) + 1)
        due = trigger.get_next_fire_time(None, since.astimezone(trigger.timezone))
        return due is not None and bool(due.timestamp() <= self.workspace.now())

    def only_refreshes(self, review: Review) -> bool:
        """Whether the night can only refresh suggestions: there is nothing to learn from, or no language model."""
        db, engines = self.workspace.db, self.workspace.engines
        if review.screening or not verdicts.count(db, review.id):
            return True
        return engines.language.of_review(review) is None and bool(engines.language.host.obstacle)

    def end(self, review: Review) -> None:
        queue_refresh(self.workspace, review)
        trainings.end_night(self.workspace.db, review.id)

    def hurry(self, review_id: int) -> None:
        self._retry_at.pop(review_id, None)

    def work(self) -> bool:
        """Does the nightly work that is due.

        True if anything was due. A night is done only at its end, so one that was cut short is taken up again.
        """
        worked = False
        for review in reviews.every(self.workspace.db):
            if self._retry_at.get(review.id, 0) > self.workspace.now():
                continue
            night = not review.paused and self.has_passed(review) and not self.only_refreshes(review)
            unfinished = trainings.unfinished(self.workspace.db, review.id)
            if not (night or unfinished):
                continue
            self.busy = worked = True
            try:
                self._work_on(review, night, unfinished is not None)
            except Stopping:
                break
            except Conflict:  # `tagwright train` is at it
                pass
            except Exception:
                logger.exception("%s: the night's work failed, and will be tried again.", review.name)
                self._retry_at[review.id] = self.workspace.now() + 60 * _RETRY_SECONDS
            finally:
                self.busy = False
        return worked

    def _work_on(self, review: Review, night: bool, unfinished: bool) -> None:
        workspace = self.workspace
        if unfinished or not workspace.engines.language.host.obstacle:
            training = train(workspace, review, "night", stop=self.stop)
            if self._logged.get(review.id) != (training.id, training.state):
                level = logging.WARNING if training.state in ("failed", "waiting") else logging.INFO
                logger.log(
                    level, "%s: training, %s. %s", review.name, training.state.replace("_", " "), training.message
                )
            self._logged[review.id] = training.id, training.state
            if training.finished_at is None:
                self._retry_at[review.id] = workspace.now() + _RETRY_SECONDS
                return
        review = reviews.get(workspace.db, review.id)
        if night or (not review.paused and self.has_passed(review)):
            try:
                scoring.reroute(workspace, review, lambda done, total: self._heed())
            except TagwrightError as error:
                logger.warning("%s: the engines could not be scored. %s", review.name, error)
            self.end(review)

    def _heed(self) -> None:
        if self.stop.is_set():
            raise Stopping
