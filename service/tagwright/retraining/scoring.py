"""Putting engines to the held-out papers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from tagwright.domain.review import Review
from tagwright.engines.language import LanguageModel
from tagwright.retraining import dataset, versions
from tagwright.retraining.dataset import Dataset
from tagwright.store import models, trainings
from tagwright.sync import learn
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_core import gate
from tagwright_core.engines.base import Engine, Example
from tagwright_core.errors import EngineError
from tagwright_core.gate import Answers, Decision, Scorecard
from tagwright_core.metrics import answers_of
from tagwright_training.adapters import Version

Progress = Callable[[int, int], object]
_DAY = 86_400


class EngineScores(BaseModel):
    model: str
    unanswered: int  # papers on which it failed, which count as wrong
    overall: Scorecard
    blind: Scorecard
    suggestion_shown: Scorecard


class Evaluation(BaseModel):
    review: str
    papers: int  # held out, with a settled field
    papers_needed: int  # beyond those, before the scores decide anything
    learnt_from: int
    scores: dict[versions.EngineName, EngineScores]
    routes: dict[str, versions.EngineName]
    problem: str = ""


@dataclass
class _Exam:
    workspace: Workspace
    review: Review
    data: Dataset
    papers: Sequence[Example]
    contenders: int
    progress: Progress
    done: int = field(default=0, init=False)

    def answers(self, engine: Engine) -> Answers:
        results, texts = [], [each.paper for each in self.papers]
        self.progress(self.done, self.contenders * len(texts))
        for result in engine.code(texts, self.review.scheme, None, self.data.examples) if texts else ():
            results.append(result)
            self.done += 1
            self.progress(self.done, self.contenders * len(texts))
        return answers_of(results)

    def route(self, llm: LanguageModel, answers: Answers, quick: Answers) -> None:
        db, scheme = self.workspace.db, self.review.scheme
        chosen = gate.route(scheme, self.papers, answers, quick, self.workspace.config.training.gate)
        quick_fields = [each.id for each in scheme.fields if chosen[each.name] == "quick"]
        models.set_routes(db, self.review.id, llm.name, len(self.papers), quick_fields)

    def scores(self, model: str, answers: Answers) -> EngineScores:
        def card(papers: Sequence[Example]) -> Scorecard:
            return gate.score(self.review.scheme, papers, answers, self.workspace.config.training.gate)

        return EngineScores(
            model=model,
            unanswered=len(self.papers) - len(answers),
            overall=card(self.papers),
            blind=card([each for each in self.papers if each.paper.id in self.data.blind]),
            suggestion_shown=card([each for each in self.papers if each.paper.id not in self.data.blind]),
        )


def judge(workspace: Workspace, review: Review, version: Version, progress: Progress) -> tuple[Decision, LanguageModel]:
    """The gate's decision, and the model that the candidate was set against. Also routes the fields of both."""
    engines, data = workspace.engines, dataset.take(workspace, review)
    candidate = engines.language.hosted(version)
    current = engines.language.of_review(review) or engines.language.hosted(None)
    exam = _Exam(workspace, review, data, data.held_out(version, current.version), 3, progress)
    quick = exam.answers(engines.quick.engine(review))
    new, old = exam.answers(candidate.engine), exam.answers(current.engine)
    if len(new) < len(exam.papers) or len(old) < len(exam.papers):
        engines.language.host.require_free()  # answers lost with the host would count against a model
    exam.route(candidate, new, quick)
    if not models.promotions(workspace.db, review.id).frozen:
        exam.route(current, old, quick)
    rule, log, key = (
        workspace.config.training.gate,
        engines.language.log,
        trainings.lasting_key(workspace.db, review.id),
    )
    question = digest(
        candidate.engine.identity, current.engine.identity, learn.examples_digest(exam.papers), rule.metric
    )
    refused = log.refusals(key, workspace.now() - gate.MONTH_DAYS * _DAY, other_than=question)
    decision = gate.decide(review.scheme, exam.papers, new, old, quick, data.blind, rule, refused)
    if decision.verdict == "refuse":
        log.add_refusal(key, question, workspace.now())
    return decision, current


def evaluate(
    workspace: Workspace, review: Review, version: Version | None = None, progress: Progress = lambda done, total: None
) -> Evaluation:
    """Scores the quick engine and the llm in use, or else `version`, and routes that model's fields by the result."""
    engines, data = workspace.engines, dataset.take(workspace, review)
    llm = engines.language.hosted(version) if version else engines.language.of_review(review)
    exam = _Exam(workspace, review, data, data.held_out(llm.version if llm else None), 2 if llm else 1, progress)
    quick = exam.answers(engines.quick.engine(review))
    scores: dict[versions.EngineName, EngineScores] = {"quick": exam.scores(workspace.config.quick.model, quick)}
    problem = ""
    if llm:
        try:
            answers = exam.answers(llm.engine)
        except EngineError as error:
            problem = str(error)
        else:
            scores["llm"] = exam.scores(llm.name, answers)
            if not models.promotions(workspace.db, review.id).frozen:
                exam.route(llm, answers, quick)
    return Evaluation(
        review=review.name,
        papers=len(exam.papers),
        papers_needed=max(0, workspace.config.training.gate.min_papers - len(exam.papers)),
        learnt_from=len(data.taught),
        scores=scores,
        routes=versions.routes(workspace, review),
        problem=problem,
    )


def reroute(workspace: Workspace, review: Review, progress: Progress) -> None:
    """Chooses each field's engine anew from the held-out papers.

    For nights without a gate. The llm is asked only once enough more held-out papers have been checked.
    """
    settings, llm = workspace.config.training, workspace.engines.language.of_review(review)
    if llm is None or models.promotions(workspace.db, review.id).frozen:
        return
    papers = len(dataset.take(workspace, review).held_out(llm.version))
    before = models.routes(workspace.db, review.id, llm.name).papers
    enough = settings.gate.min_papers
    if papers >= enough and (before < enough or papers - before >= settings.min_new_papers):
        evaluate(workspace, review, progress=progress)
