"""The examples that engines learn from."""

from collections.abc import Sequence

from tagwright.domain.ledger import Ledger
from tagwright.store import codings, opinions, papers, verdicts
from tagwright.store.reviews import Review
from tagwright.sync.watch import digest
from tagwright.workspace import Workspace
from tagwright_core.engines.base import Example, Judgement


def examples(workspace: Workspace, review: Review, held_out: bool = False) -> list[Example]:
    """The papers to learn from or, with `held_out`, those to score on. `Example.paper.id` is the paper's id.

    A paper that has left the review still counts: people move finished papers to other collections.
    """
    found = []
    histories, others = verdicts.of_review(workspace.db, review.id), opinions.of_review(workspace.db, review.id)
    for paper_id in sorted(histories.keys() | others.keys()):
        paper = papers.get(workspace.db, paper_id)
        if paper.held_out != held_out or paper.merged_into is not None:
            continue
        ledger = Ledger(review, paper, histories.get(paper_id, ()), workspace.now(), opinions=others.get(paper_id, ()))
        judged = {field.name: ledger.judgement(field, for_learning=True) for field in review.scheme.fields}
        judged = {name: judgement for name, judgement in judged.items() if judgement != Judgement()}
        if judged and (text := codings.text(workspace.db, paper_id)):
            found.append(Example(text, judged))
    return found


def examples_digest(learnt: Sequence[Example]) -> str:
    return digest(
        [
            (example.paper.text_version, name, judgement.yes, judgement.no, judgement.settled, judgement.rows)
            for example in learnt
            for name, judgement in example.fields.items()
        ]
    )
