"""Coding one paper with a model before it is connected, and what that says of the whole review."""

import math
import statistics
import time
from collections.abc import Sequence

from pydantic import BaseModel, Field

from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.language_models.connecting import Connection
from tagwright.store import papers
from tagwright.store.queue import Job
from tagwright.sync import learn, run
from tagwright.sync.backlog import Backlog
from tagwright.sync.read import read
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, Failure
from tagwright_core.engines.llm import LlmEngine
from tagwright_core.engines.llm.memory import RememberingEngine
from tagwright_core.engines.llm.spending import Usage, dollars, price
from tagwright_core.errors import EngineError
from tagwright_core.paper import Paper, Section
from tagwright_core.scheme import Scheme

_MEASURED = 5  # papers read to find a typical one
_WITHOUT_A_REVIEW = 100  # papers that the estimate is for
_SCHEME = Scheme.model_validate(
    {
        "name": "trial",
        "fields": [
            {
                "name": "design",
                "kind": "single",
                "question": "How were the participants studied?",
                "labels": [
                    {"name": "randomised trial", "definition": "Chance decides who gets which treatment."},
                    {"name": "cohort study", "definition": "A group is followed over time, with nothing assigned."},
                    {"name": "survey", "definition": "People are questioned once."},
                ],
            }
        ],
    }
)
_METHODS = "Eighty night nurses were randomly assigned to a short nap or a quiet break, and rated their alertness. "
_PAPER = Paper("trial", "An invented study of naps on night shifts", sections=(Section("Methods", _METHODS),))
_USUAL_PAPER = Paper("usual", _PAPER.title, sections=(Section("Methods", _METHODS * 350),))  # 6,000 words


class TrialLabel(BaseModel):
    field: str
    label: str
    confidence: float
    quote: str


class Trial(BaseModel):
    model: str
    title: str = Field(description="Of the paper that was coded.")
    seconds: float
    replies: int
    input_tokens: int
    output_tokens: int
    labels: list[TrialLabel] = Field(description="Empty for a paper that is, or may yet be, in the blind sample.")
    share_read: float = Field(description="Of a typical paper.")
    papers: int = Field(description="That the estimates are for.")
    cost: float | None = Field(description="US dollars for those papers; null where no price is known.")
    hours: float | None = Field(description="For those papers, one at a time.")
    suggested_cap: float | None
    summary: list[str] = Field(description="The same in sentences.")
    warnings: list[str]


def try_model(workspace: Workspace, connection: Connection, review: Review | None) -> Trial:
    """Codes a paper of middle length from the review, or else an invented one. The answer is kept for the review."""
    review = None if review and review.screening else review  # screening has an estimate of its own
    records = _to_code(workspace, review) if review else []
    texts = _sample(workspace, review, records) if review else []
    scheme = review.scheme if review else _SCHEME
    log = workspace.engines.language.log
    text = sorted(texts or [_PAPER], key=lambda each: sum(len(part.text) for part in each.parts()))[len(texts) // 2]
    examples = learn.examples(workspace.db, review) if review else []
    with connection.engine(log) as engine:
        sizes = [engine.sizes(text, scheme) for text in texts or [_USUAL_PAPER]]
        began = time.monotonic()
        (coding,) = engine.code([text], scheme, None, examples)
        seconds = time.monotonic() - began
        if isinstance(coding, Failure):
            raise EngineError(f"The trial on “{text.title}” failed. {coding.message}")
        RememberingEngine(engine, connection.identity, log).keep(text, scheme, scheme.fields, coding)
        count = sum(not each.begun for each in records) or len(records) or _WITHOUT_A_REVIEW
        larger = statistics.mean(size for size, _ in sizes) / engine.sizes(text, scheme)[0]
        cost = _cost_of_a_paper(engine, larger)
        used, at_once = engine.meter.used, engine.concurrency
    trial = Trial(
        model=connection.settings.model,
        title=text.title,
        seconds=round(seconds, 1),
        replies=used.replies,
        input_tokens=used.input_tokens,
        output_tokens=used.output_tokens,
        labels=_labels(coding) if not texts or _may_be_shown(workspace, int(text.id)) else [],
        share_read=statistics.median(share for _, share in sizes),
        papers=count,
        cost=None if cost is None else cost * count,
        hours=seconds * count / 3600 if texts else None,
        suggested_cap=math.ceil(log.spent() + 2 * cost * count) if cost else None,
        summary=[],
        warnings=_warnings(coding, used),
    )
    trial.summary = _summary(trial, coding, connection, bool(texts), at_once)
    return trial


def _to_code(workspace: Workspace, review: Review) -> list[PaperRecord]:
    """Looks at the collection first, as a pass would, but writes nothing to it."""
    run.exchange(workspace, review.id, run.Report(review.name), write=False)
    return [each for each in papers.of_review(workspace.db, review.id) if each.present]


def _sample(workspace: Workspace, review: Review, records: Sequence[PaperRecord]) -> list[Paper]:
    records = [each for each in records if not each.begun] or records
    jobs = [Job(each.id, "refresh", 0, 0, "") for each in records[:: math.ceil(len(records) / _MEASURED) or 1]]
    found = read(workspace, review, jobs, Backlog(workspace, review, jobs))
    return [each.paper for each in found if not isinstance(each, Failure) and each.paper.parts()]


def _may_be_shown(workspace: Workspace, paper_id: int) -> bool:
    """A paper without suggestions can still be drawn for the blind sample."""
    paper = papers.get(workspace.db, paper_id)
    return paper.coding_id is not None and not paper.withheld


def _cost_of_a_paper(engine: LlmEngine, larger: float) -> float | None:
    """Of a paper whose prompt is so many times the trial's, with no discount for a cached prompt."""
    used = engine.meter.used
    listed = price(engine.settings, Usage(round(used.input_tokens * larger), used.output_tokens, model=used.model))
    return listed if listed is not None or used.cost is None else used.cost * larger


def _labels(coding: Coding) -> list[TrialLabel]:
    return [
        TrialLabel(
            field=name, label=each.label, confidence=each.score, quote="".join(q.quote for q in each.evidence[:1])
        )
        for name, result in coding.fields.items()
        for each in result.scores
        if each.label in result.answer
    ]


def _warnings(coding: Coding, used: Usage) -> list[str]:
    warnings = []
    if (labels := _labels(coding)) and not any(each.quote for each in labels):
        warnings.append("It gave no quote that is in the paper. A model that cannot quote is often too small to code.")
    if used.replies > 1:
        warnings.append(f"It took {used.replies} replies to get a whole answer with its confidence.")
    return warnings


def _summary(trial: Trial, coding: Coding, connection: Connection, from_review: bool, at_once: int) -> list[str]:
    answered = sum(bool(each.answer or each.rows or each.none_score) for each in coding.fields.values())
    lines = [
        f"{trial.model} coded “{trial.title}” in {_duration(trial.seconds)}, and answered {answered} of "
        f"{counted(len(coding.fields), 'field')} ({trial.input_tokens:,} tokens in, {trial.output_tokens:,} out)."
    ]
    if not trial.labels and from_review:
        lines[0] += " Its labels are not shown, so that the paper can still be coded blind."
    typical = "A typical paper of this review" if from_review else "A paper of 6,000 words"
    if trial.share_read >= 1:
        lines.append(f"{typical} fits in the model's context whole.")
    else:
        lines.append(
            f"{typical} does not fit: the model reads the most relevant {trial.share_read:.0%} of it. "
            "A larger context would let it read more."
        )
    papers_ = counted(trial.papers, "paper")
    service = connection.settings.service
    if trial.cost is not None:
        lines.append(f"Coding {papers_} will cost about {dollars(trial.cost)}. Each paper is paid for once.")
    elif connection.where == "other" or (service and service.hosted):
        lines.append("No price is known for this model: tokens are counted, but not money unless you give its prices.")
    if trial.hours is not None:
        pace = f" one at a time, and less as up to {at_once} go at once" if at_once > 1 else ""
        lines.append(f"Coding {papers_} will take about {_duration(3600 * trial.hours)}{pace}.")
    return lines


def _duration(seconds: float) -> str:
    if seconds < 90:
        return counted(max(1, round(seconds)), "second")
    return counted(round(seconds / 60), "minute") if seconds < 5400 else f"{seconds / 3600:.1f} hours"
