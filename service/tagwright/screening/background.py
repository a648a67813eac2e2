"""What the running service does for screening reviews between one decision and the next."""

import logging
from dataclasses import dataclass

from tagwright.domain.review import Review
from tagwright.screening import model_views
from tagwright.screening.ranking import Rankings
from tagwright.store import reviews
from tagwright.workspace import Workspace
from tagwright_core.errors import EngineError, TagwrightError

logger = logging.getLogger(__name__)
_AHEAD = 12  # records that the language model keeps ahead of the person
_RETRY_SECONDS = 600


@dataclass
class _Allowance:
    model: str  # its identity: the cost was agreed for that one
    records: int
    problem: str = ""  # that ended it


class Background:
    """Each step has a thread of its own, so that neither model delays a refit."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._rankings = Rankings(workspace)
        self._allowances: dict[int, _Allowance] = {}
        self._embed_from = 0.0

    def rank(self) -> bool:
        """True if there are new tags to write."""
        every = reviews.every(self._workspace.db)
        tagged = [self._keep_up(review) for review in every if review.screening]
        self._rankings.rest()
        return any(tagged)

    def _keep_up(self, review: Review) -> bool:
        """A failure is shown with the review. That of a language model stays there as long as its allowance does."""
        try:
            tagged, problem = self._rankings.keep_up(review), ""
        except Exception as error:
            tagged, problem = False, f"The records cannot be ranked ({error}); tagwright.log has the details."
            if problem != review.engine_problem:
                logger.exception("%s: ranking failed.", review.name)
        if (problem := problem or self._allowances.get(review.id, _Allowance("", 0)).problem) != review.engine_problem:
            reviews.update(self._workspace.db, review.id, engine_problem=problem)
        return tagged

    def embed(self) -> bool:
        """True if there may be more to do."""
        try:
            return self._workspace.now() >= self._embed_from and self._rankings.embed_more()
        except EngineError as error:
            logger.warning("Records are ranked by their words alone for now. %s", error)
            self._embed_from = self._workspace.now() + _RETRY_SECONDS
            return False

    def allow(self, review: Review, records: int) -> None:
        """Lets the language model read so many records, each shortly before it comes up. It ends with the service."""
        llm = self._workspace.engines.language.configured()
        self._allowances[review.id] = _Allowance(llm.engine.identity if llm else "", records)
        reviews.update(self._workspace.db, review.id, engine_problem="")

    def allowed(self, review: Review) -> int:
        allowance, llm = self._allowances.get(review.id), self._workspace.engines.language.configured()
        return allowance.records if allowance and llm and llm.engine.identity == allowance.model else 0

    def ask_model(self) -> None:
        for review_id, allowance in list(self._allowances.items()):
            if not self.allowed(review := reviews.get(self._workspace.db, review_id)):
                continue
            try:
                papers = model_views.unasked(self._workspace, review, allowance.records, within=_AHEAD)
                allowance.records -= len(papers)
                failures = model_views.ask(self._workspace, review, papers, lambda done, total: None)
                if passing := next((each for each in failures if not each.lasting), None):
                    raise EngineError(passing.message)  # or the same record would be paid for again and again
            except TagwrightError as error:
                allowance.records, allowance.problem = 0, f"The model gives no more views. {error}"
                reviews.update(self._workspace.db, review_id, engine_problem=allowance.problem)
