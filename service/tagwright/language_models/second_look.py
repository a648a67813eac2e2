"""Labels that a confident language model gives and a person did not. Listing them changes nothing."""

from collections.abc import Callable, Iterator

from pydantic import BaseModel, Field

from tagwright.domain.review import Review
from tagwright.engines.language import LanguageModel
from tagwright.errors import Conflict, NotFound
from tagwright.store import codings, papers
from tagwright.store.llm_log import LlmLog
from tagwright.sync import learn
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Coding, Example
from tagwright_core.engines.llm.spending import dollars
from tagwright_core.names import fold

CONFIDENT = 0.9


class Contradiction(BaseModel):
    paper_id: int
    title: str
    field: str
    yours: list[str] = Field(description="The person's settled labels; empty if they found that none applies.")
    label: str = Field(description="What the model gives.")
    confidence: float
    quote: str
    page: int | None
    reasoning: str


class SecondLook(BaseModel):
    review: str
    model: str = Field(description="Empty if no language model is in use.")
    papers: int = Field(description="With a settled field.")
    unasked: int = Field(description="Of those, the ones that the model has not coded.")
    cost_to_ask: float | None = Field(description="US dollars, by what this model's replies have cost so far.")
    contradictions: list[Contradiction] = Field(description="Surest first.")

    @property
    def summary(self) -> str:
        if not self.model:
            return "A second look needs a language model, and none is connected."
        seen = f"{self.model} has coded {self.papers - self.unasked} of {counted(self.papers, 'checked paper')}"
        labels = counted(len(self.contradictions), "label")
        return f"{seen}, and is at least {CONFIDENT:.0%} sure of {labels} that you did not give."

    @property
    def offer(self) -> str:
        cost = f", for about {dollars(self.cost_to_ask)}" if self.cost_to_ask else ""
        return f"Have {self.model} code {counted(self.unasked, 'checked paper')}{cost}? Their labels stay as they are."


def second_look(workspace: Workspace, review: Review) -> SecondLook:
    """From the answers that are kept, so it costs nothing."""
    taught, checked = _checked(workspace, review)
    llm, log, found = workspace.engines.language.of_review(review), LlmLog(workspace.home.llm_log), []
    unasked = sum(not llm or llm.engine.lacks(each.paper, review.scheme) for each in checked)
    if llm:
        calibration, dismissed = llm.engine.calibration(review.scheme, taught), log.dismissed()
        for example in checked:
            if coding := llm.engine.recall(example.paper, review.scheme):
                found += _contradictions(review, example, calibration.apply(review.scheme, coding), dismissed)
    used = next((each for each in log.usage() if llm and each.model == llm.name), None)
    return SecondLook(
        review=review.name,
        model=llm.name if llm else "",
        papers=len(checked),
        unasked=unasked,
        cost_to_ask=used.cost / used.replies * unasked if used and used.cost else None,
        contradictions=sorted(found, key=lambda each: -each.confidence),
    )


def ask_about_checked(workspace: Workspace, review: Review, progress: Callable[[int, int], object]) -> None:
    """Has the model code the checked papers that it has not seen. Their tags and notes stay as they are."""
    llm = _require_model(workspace, review)
    taught, checked = _checked(workspace, review)
    unasked = [each for each in checked if llm.engine.lacks(each.paper, review.scheme)]
    if llm.version:  # an adapter knows its training papers by heart, so its answers to them would flatter it
        unasked = [each for each in unasked if not any(each is other for other in taught)]
    for done, _ in enumerate(llm.engine.code([each.paper for each in unasked], review.scheme, None, taught), start=1):
        progress(done, len(unasked))


def dismiss(workspace: Workspace, review: Review, paper_id: int, field_name: str, label: str) -> None:
    """Takes one entry off the list, because the person stands by their labels."""
    field, text = review.scheme.field(field_name), codings.text(workspace.db, paper_id)
    if field is None or text is None or papers.get(workspace.db, paper_id).review_id != review.id:
        raise NotFound(f"The review '{review.name}' has no such paper or field.")
    LlmLog(workspace.home.llm_log).dismiss(text.text_version, field.id, fold(label))


def _require_model(workspace: Workspace, review: Review) -> LanguageModel:
    if (llm := workspace.engines.language.of_review(review)) is None:
        raise Conflict("No language model is connected; `tagwright llm connect` does that.")
    return llm


def _checked(workspace: Workspace, review: Review) -> tuple[list[Example], list[Example]]:
    """The papers to learn from, and all papers of the review that have a settled field."""
    taught = learn.examples(workspace.db, review)
    checked = [
        each
        for each in (*taught, *learn.examples(workspace.db, review, held_out=True))
        if any(judgement.settled for judgement in each.fields.values())
        and papers.get(workspace.db, int(each.paper.id)).present
    ]
    return taught, checked


def _contradictions(
    review: Review, example: Example, coding: Coding, dismissed: set[tuple[str, str, str]]
) -> Iterator[Contradiction]:
    """Closed fields only, since an open field's other wording is no contradiction. Without a quote there is no case."""
    for field in review.scheme.fields:
        judgement, result = example.fields.get(field.name), coding.fields.get(field.name)
        if not (field.closed and judgement and judgement.settled and result and result.measure != "unmeasured"):
            continue
        for score in result.scores:
            differs = score.label in result.answer and score.label not in judgement.yes
            is_new = (example.paper.text_version, field.id, fold(score.label)) not in dismissed
            if differs and is_new and score.score >= CONFIDENT and score.evidence:
                yield Contradiction(
                    paper_id=int(example.paper.id),
                    title=example.paper.title,
                    field=field.name,
                    yours=sorted(judgement.yes),
                    label=score.label,
                    confidence=score.score,
                    quote=score.evidence[0].quote,
                    page=score.evidence[0].page,
                    reasoning=score.reasoning,
                )
