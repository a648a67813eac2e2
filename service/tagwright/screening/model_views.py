"""A language model's view of a record. It is only ever shown: no verdict, count or ranking takes it up."""

import statistics
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import islice
from typing import Literal

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.domain.screening import DECISION, field_of, screening_scheme
from tagwright.engines.language import LanguageModel
from tagwright.errors import Conflict
from tagwright.store import blind, records, standings
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Failure
from tagwright_core.engines.llm.spending import Usage, dollars, price
from tagwright_core.paper import Paper
from tagwright_core.scheme import Scheme
from tagwright_core.search_results.record import Record

MOST_AT_ONCE = 1000  # as many as the stored ranking holds
_REPLY_TOKENS = 300  # a label, a quote and a sentence or two of reasoning
_MEASURED = 10


class ModelView(BaseModel):
    model: str
    decision: Literal["include", "exclude"]
    confidence: float | None
    quote: str = Field(description="From the abstract; empty if the model gave none that is there.")
    reasoning: str


class Estimate(BaseModel):
    model: str
    records: int
    cost: float | None = Field(description="US dollars; null where no price is known.")
    offer: str = Field(description="The question to put to the user.")


def view_of(workspace: Workspace, review: Review, paper_id: int, record: Record) -> ModelView | None:
    """From the answers that are kept, so it costs nothing. A blind record has none until it is decided."""
    if (llm := workspace.engines.language.configured()) is None or blind.withheld(workspace.db, paper_id):
        return None
    coding = llm.engine.recall(_paper(paper_id, record), _scheme(review.scheme.description))
    if not (coding and (result := coding.fields.get(DECISION)) and result.answer):
        return None
    best = next(score for score in result.scores if score.label in result.answer)
    return ModelView(
        model=llm.name,
        decision="include" if best.label == "include" else "exclude",
        confidence=None if result.measure == "unmeasured" else best.score,
        quote=best.evidence[0].quote if best.evidence else "",
        reasoning=best.reasoning or coding.reasoning,
    )


def estimate(workspace: Workspace, review: Review, count: int) -> Estimate:
    """What its view of the next `count` records would cost."""
    llm, language = _require_model(workspace), workspace.engines.language
    if not (papers := unasked(workspace, review, count)):
        raise Conflict(f"No ranked record with an abstract is left for {llm.name} to read.")
    cost, where = None, "the GPU host"
    if engine := language.connected():
        scheme, where = _scheme(review.scheme.description), engine.settings.url or "this machine"
        tokens = statistics.mean(engine.sizes(paper, scheme)[0] for paper in papers[:_MEASURED])
        one = price(engine.settings, Usage(round(tokens), _REPLY_TOKENS))
        cost = None if one is None else one * len(papers)
    offer = f"Send the titles and abstracts of {counted(len(papers), 'record')} to {llm.name} at {where}? "
    if cost is None:
        offer += "No price is known for this model."
    else:
        offer += f"It will cost about {dollars(cost)}, or more if the model thinks at length."
    if engine and (cap := engine.settings.spending_cap) is not None:
        offer += f" It stops at your cap of {dollars(cap)}, of which {dollars(language.log.spent())} is spent."
    return Estimate(model=llm.name, records=len(papers), cost=cost, offer=offer)


def unasked(workspace: Workspace, review: Review, count: int, within: int = MOST_AT_ONCE) -> list[Paper]:
    """The likeliest records that the model has not read. One without an abstract has nothing to quote."""
    llm, db, scheme = _require_model(workspace), workspace.db, _scheme(review.scheme.description)
    papers = (_paper(each, records.get(db, each)) for each in standings.likeliest(db, review.id, within))
    return list(islice((paper for paper in papers if paper.abstract and llm.engine.lacks(paper, scheme)), count))


def ask(
    workspace: Workspace, review: Review, papers: Sequence[Paper], progress: Callable[[int, int], object]
) -> list[Failure]:
    """Raises EngineError at the spending cap, or if the model is away. What was answered until then is kept."""
    failures = []
    answers = _require_model(workspace).engine.code(papers, _scheme(review.scheme.description))
    for done, answer in enumerate(answers, start=1):
        failures += [answer] if isinstance(answer, Failure) else []
        progress(done, len(papers))
    return failures


def _require_model(workspace: Workspace) -> LanguageModel:
    if (llm := workspace.engines.language.configured()) is None:
        raise Conflict("No language model is connected; the Models page or `tagwright llm connect` does that.")
    return llm


def _paper(paper_id: int, record: Record) -> Paper:
    return Paper(str(paper_id), record.title, record.abstract, source="abstract")


@lru_cache(maxsize=8)
def _scheme(criteria: str) -> Scheme:
    """Without the reasons and the review's own names, so that changing those costs no new request."""
    decision = field_of(screening_scheme(criteria, ()), DECISION)
    question = f"Does the record meet these criteria? In doubt, include it.\n{criteria}"
    labels = tuple(label for label in decision.labels if label.id != "defer")
    return Scheme(name="screening", fields=(decision.model_copy(update={"question": question, "labels": labels}),))
