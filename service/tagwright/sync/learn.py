"""The examples that engines learn from."""

from collections.abc import Sequence

from tagwright.domain.field_state import field_states
from tagwright.domain.review import Review
from tagwright.store import codings, states
from tagwright.store.database import Database
from tagwright.sync.watch import digest
from tagwright_core.engines.base import Example, Judgement, Marked


def examples(db: Database, review: Review, held_out: bool = False, uncoded: bool = False) -> list[Example]:
    """The papers to learn from or, with `held_out`, those to score on. `Example.paper.id` is the paper's id.

    A paper that has left the review still counts: people move finished papers to other collections.
    One that was excluded does not. One that no engine could code is only for training, which asks for `uncoded`:
    among an engine's examples, the text that it failed on would make it fail on every paper.
    """
    found = []
    for state in states.of_review(db, review, decided_only=True):
        paper = state.paper
        if paper.held_out != held_out or paper.merged_into is not None or state.exclusion:
            continue
        if paper.coding_id is None and not uncoded:
            continue
        fields = field_states(state)
        judged = {each.field.name: each.learnt for each in fields if each.learnt != Judgement()}
        marked = {each.field.name: each.marked for each in fields if paper.quotes and each.marked != Marked()}
        # Of an unreadable file without an abstract there is only the name.
        if (judged or marked) and (text := codings.text(db, paper.id)) and (text.parts() or not paper.read_error):
            found.append(Example(text, judged, marked))
    return found


def examples_digest(learnt: Sequence[Example]) -> str:
    return digest(
        [
            (example.paper.text_version, name, judgement.yes, judgement.no, judgement.settled, judgement.rows)
            for example in learnt
            for name, judgement in example.fields.items()
        ]
        + [(each.paper.text_version, name, vars(marked)) for each in learnt for name, marked in each.marked.items()]
    )
