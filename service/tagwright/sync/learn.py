"""The examples that engines learn from."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from tagwright.domain.field_state import field_states
from tagwright.domain.paper_state import PaperState
from tagwright.domain.review import Review
from tagwright.store import changes, codings, freshness, states, synonyms
from tagwright.store.database import Database
from tagwright.store.freshness import Decided
from tagwright.sync.watch import digest
from tagwright_core.engines.base import Example, Judgement, Marked

# Every batch asks for all the examples, and a correction changes one. Each is kept with what it was worked out from.
_KEPT: WeakKeyDictionary[Database, dict[object, tuple[object, dict[Decided, Example | None]]]] = WeakKeyDictionary()


def examples(db: Database, review: Review, held_out: bool = False, uncoded: bool = False) -> list[Example]:
    """The papers to learn from or, with `held_out`, those to score on. `Example.paper.id` is the paper's id.

    A paper that has left the review still counts: people move finished papers to other collections.
    One that was excluded does not. One that no engine could code is only for training, which asks for `uncoded`:
    among an engine's examples, the text that it failed on would make it fail on every paper.
    """
    terms = review.convention, changes.of_review(db, review.id), synonyms.vocabulary(db, review)
    kept, key = _KEPT.setdefault(db, {}), (review.id, held_out, uncoded)
    known = kept[key][1] if key in kept and kept[key][0] == terms else {}
    found = {
        paper: known[paper] if paper in known else _example(db, states.load(db, review, paper.id))
        for paper in freshness.decided(db, review.id)
        if paper.held_out == held_out and (uncoded or paper.coding_id is not None)
    }
    kept[key] = terms, found
    return list(filter(None, found.values()))


def _example(db: Database, state: PaperState) -> Example | None:
    paper, fields = state.paper, [] if state.exclusion else field_states(state)
    judged = {each.field.name: each.learnt for each in fields if each.learnt != Judgement()}
    marked = {each.field.name: each.marked for each in fields if paper.quotes and each.marked != Marked()}
    # Of an unreadable file without an abstract there is only the name.
    if (judged or marked) and (text := codings.text(db, paper.id)) and (text.parts() or not paper.read_error):
        return Example(text, judged, marked)
    return None


def forget(db: Database) -> None:
    """Frees the examples that are kept, with their texts."""
    _KEPT.pop(db, None)


def examples_digest(learnt: Sequence[Example]) -> str:
    return digest(
        [
            (example.paper.text_version, name, judgement.yes, judgement.no, judgement.settled, judgement.rows)
            for example in learnt
            for name, judgement in example.fields.items()
        ]
        + [(each.paper.text_version, name, vars(marked)) for each in learnt for name, marked in each.marked.items()]
    )
