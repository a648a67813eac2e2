"""How well the stored suggestions match what people decided, kept apart by what those people had seen."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from tagwright.domain import judgements
from tagwright.domain.ledger import Ledger
from tagwright.store import codings
from tagwright.store.reviews import Review
from tagwright.store.verdicts import RECOVERY, Verdict
from tagwright.workspace import Workspace
from tagwright_core import gate
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.engines.llm.answers import Answer
from tagwright_core.gate import Interval
from tagwright_core.metrics import answers_of, compare_answer, wilson_interval
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field

Setting = Literal["blind", "earlier", "in_view"]
"""`earlier`: held-out papers whose values were imported, adopted or given before any suggestion."""


class FieldAccuracy(BaseModel):
    field: str
    papers: int
    exact: int
    exact_match: Interval  # Wilson's, which stays honest on few papers and at 100%


class Accuracy(BaseModel):
    papers: int
    micro_f1: Interval  # over all fields, resampling the papers
    fields: list[FieldAccuracy]


class Scoring:
    """Collects each paper's decided values, beside answers from a model that had not learnt from them."""

    def __init__(self, workspace: Workspace, review: Review) -> None:
        self.workspace, self.review = workspace, review
        self.decided: dict[Setting, dict[str, dict[str, Judgement]]] = defaultdict(lambda: defaultdict(dict))
        self.answers: dict[Setting, dict[str, Answer]] = defaultdict(lambda: defaultdict(dict))

    def add_blind(self, ledger: Ledger, while_blind: Sequence[Verdict]) -> None:
        """What the person changed after the suggestions appeared does not count."""
        standing = judgements.standing(while_blind).values()
        fields = {field.id: judgements.judge(field, standing, for_learning=True) for field in ledger.fields.values()}
        self._add("blind", ledger, ledger.paper.coding_id, fields)

    def add(self, ledger: Ledger, history: Sequence[Verdict]) -> None:
        first = {verdict.field_id: verdict for verdict in reversed(history) if not verdict.outdated}
        groups: dict[tuple[Setting, int | None], dict[str, Judgement]] = defaultdict(dict)
        for field in ledger.fields.values():
            verdict = first.get(field.id)
            if verdict and verdict.route == RECOVERY:
                continue
            if verdict and verdict.coding_id and verdict.route != "adoption":
                groups["in_view", verdict.coding_id][field.id] = ledger.judgement(field, for_learning=True)
            elif ledger.paper.held_out:
                groups["earlier", ledger.paper.coding_id][field.id] = ledger.judgement(field, for_learning=True)
        for (setting, coding_id), fields in groups.items():
            self._add(setting, ledger, coding_id, fields)

    def results(self) -> dict[Setting, Accuracy]:
        return {setting: self._accuracy(setting) for setting in self.decided}

    def _add(self, setting: Setting, ledger: Ledger, coding_id: int | None, fields: dict[str, Judgement]) -> None:
        settled = {ledger.fields[field_id].name: each for field_id, each in fields.items() if each.settled}
        if coding_id is None or not settled:
            return
        coding = codings.get(self.workspace.db, self.review, coding_id, unsealed=True).coding
        answer = answers_of([coding])[coding.paper_id]
        # A field that the scheme did not have then was never put to the model.
        for name in settled.keys() & coding.fields.keys():
            self.decided[setting][coding.paper_id][name] = settled[name]
            if name in answer:
                self.answers[setting][coding.paper_id][name] = answer[name]

    def _accuracy(self, setting: Setting) -> Accuracy:
        decided, answers = self.decided[setting], self.answers[setting]
        examples = [Example(Paper(paper_id, "", "", (), "abstract"), fields) for paper_id, fields in decided.items()]
        pooled = gate.score(self.review.scheme, examples, answers).pooled
        assert pooled is not None

        def of_field(field: Field) -> FieldAccuracy | None:
            exact = [
                compare_answer(field, fields[field.name], answers.get(paper_id, {})).exact
                for paper_id, fields in decided.items()
                if field.name in fields
            ]
            hits, count = sum(exact), len(exact)
            return (
                FieldAccuracy(field=field.name, papers=count, exact=hits, exact_match=wilson(hits, count))
                if count
                else None
            )

        fields = list(filter(None, map(of_field, self.review.scheme.fields)))
        return Accuracy(papers=pooled.papers, micro_f1=pooled.metrics["micro_f1"], fields=fields)


def wilson(hits: int, count: int) -> Interval:
    """The 95% score interval of a proportion."""
    low, high = wilson_interval(hits, count)
    return Interval(value=hits / count, low=low, high=high)
