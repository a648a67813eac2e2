"""Labels that a confident language model gives and a person did not. Listing them changes nothing."""

from collections.abc import Callable, Iterator

from pydantic import BaseModel, Field

from tagwright.domain.field_state import field_states
from tagwright.domain.review import Review
from tagwright.engines.language import LanguageModel
from tagwright.errors import Conflict, NotFound
from tagwright.store import codings, papers, states
from tagwright.store.database import Database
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
    llm, log = workspace.engines.language.of_review(review), workspace.engines.language.log
    checked = _checked(workspace.db, review, llm)
    found: list[Contradiction] = []
    unasked = sum(not llm or llm.engine.lacks(each.paper, review.scheme) for each in checked)
    if llm:
        calibration, dismissed = (
            llm.engine.calibration(review.scheme, learn.examples(workspace.db, review)),
            log.dismissed(),
        )
        for example in checked:
            if coding := llm.engine.recall(example.paper, review.scheme):
                found += _contradictions(review, example, calibration.apply(review.scheme, coding), dismissed)
    cost = log.cost_of_a_paper(llm.name) if llm else None
    return SecondLook(
        review=review.name,
        model=llm.name if llm else "",
        papers=len(checked),
        unasked=unasked,
        cost_to_ask=cost * unasked if cost else None,
        contradictions=sorted(found, key=lambda each: -each.confidence),
    )


def ask_about_checked(workspace: Workspace, review: Review, progress: Callable[[int, int], object]) -> None:
    """Has the model code the checked papers that it has not seen. Their tags and notes stay as they are."""
    llm = _require_model(workspace, review)
    with workspace.coding_lock:
        checked, examples = _checked(workspace.db, review, llm), learn.examples(workspace.db, review)
        unasked = [each.paper for each in checked if llm.engine.lacks(each.paper, review.scheme)]
        for done, _ in enumerate(llm.engine.code(unasked, review.scheme, None, examples), start=1):
            progress(done, len(unasked))


def dismiss(workspace: Workspace, review: Review, paper_id: int, field_name: str, label: str) -> None:
    """Takes one entry off the list, because the person stands by their labels."""
    field, text = review.scheme.field(field_name), codings.text(workspace.db, paper_id)
    if field is None or text is None or papers.get(workspace.db, paper_id).review_id != review.id:
        raise NotFound(f"The review '{review.name}' has no such paper or field.")
    workspace.engines.language.log.dismiss(text.text_version, field.id, fold(label))


def _require_model(workspace: Workspace, review: Review) -> LanguageModel:
    if (llm := workspace.engines.language.of_review(review)) is None:
        raise Conflict("No language model is connected; `tagwright llm connect` does that.")
    return llm


def _checked(db: Database, review: Review, llm: LanguageModel | None) -> list[Example]:
    """The papers with a field that the lead has settled, each with those fields. A blind one waits until it is done.

    An adapter knows the papers that it may have been trained on by heart, so only its earlier answers count there.
    """
    found = []
    for state in states.of_review(db, review, decided_only=True):
        settled = {each.field.name: each.judgement for each in field_states(state) if each.settled}
        paper = state.paper
        if settled and paper.present and not paper.withheld and (text := codings.text(db, paper.id)):
            known = llm and llm.version and not paper.held_out and llm.engine.lacks(text, review.scheme)
            found += [] if known else [Example(text, settled)]
    return found


def _contradictions(
    review: Review, example: Example, coding: Coding, dismissed: set[tuple[str, str, str]]
) -> Iterator[Contradiction]:
    """Closed fields only, since an open field's other wording is no contradiction. Without a quote there is no case."""
    for field in review.scheme.fields:
        judgement, result = example.fields.get(field.name), coding.fields.get(field.name)
        if not (field.closed and judgement and result and result.measure != "unmeasured"):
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
