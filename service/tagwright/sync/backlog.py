"""Handing the slow part of a large batch to the cluster, if there is one."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from tagwright.domain.review import Review
from tagwright.store.queue import Job
from tagwright.workspace import Workspace
from tagwright_core.cluster import Cluster
from tagwright_core.errors import TagwrightError
from tagwright_core.paper import Paper

logger = logging.getLogger(__name__)


class Backlog:
    """Reads and embeds a large batch on the cluster.

    After the cluster's first failure, the rest of the batch is done on this machine.
    """

    def __init__(self, workspace: Workspace, review: Review, jobs: Sequence[Job]) -> None:
        self._workspace, self._review = workspace, review
        settings = workspace.config.cluster
        self.on_cluster = (
            bool(settings.scheduler) and sum(job.reason != "refresh" for job in jobs) >= settings.min_papers
        )

    def read(self, paths: Sequence[Path]) -> None:
        training = self._workspace.config.training
        if not (training.host and training.read_on_host):
            self._attempt(lambda cluster: cluster.read(paths, self._workspace.config.reading))

    def embed(self, papers: Sequence[Paper]) -> None:
        appendices, settings = self._review.scheme.appendices, self._workspace.config.quick
        if self.on_cluster and "quick" in self._workspace.engines.routes(self._review).values():
            self._attempt(lambda cluster: cluster.embed(papers, appendices, settings))

    def _attempt(self, work: Callable[[Cluster], object]) -> None:
        if not self.on_cluster:
            return
        try:
            with closing(Cluster(self._workspace.config.cluster, self._workspace.home.cache)) as cluster:
                work(cluster)
        except TagwrightError as error:
            self.on_cluster = False
            logger.warning("%s This machine does the work meanwhile.", error)
