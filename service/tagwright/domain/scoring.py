"""Setting what a model answered beside what people decided. The learning curve and the methods text both read this."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from tagwright.domain.codings import CodingRecord, likeliest_labels
from tagwright.domain.field_state import FieldState, field_states
from tagwright.domain.paper import PaperRecord
from tagwright.domain.paper_state import PaperState
from tagwright.domain.verdicts import ADOPTION, RECOVERY, UNKNOWN, Verdict, judge_history, label_name, latest_verdicts
from tagwright_core.engines.base import FieldResult, Judgement
from tagwright_core.scheme import NONE_APPLIES, Field

Setting = Literal["blind", "earlier", "in_view"]
"""`earlier`: held-out papers whose values were imported, adopted or given before any suggestion."""


class Comparison(NamedTuple):
    """One settled field of one paper, and an answer from a model that had not learnt from it."""

    field: Field
    setting: Setting
    decided: Judgement
    answer: Judgement | None  # the model's best, however unsure; None if it gave none
    exact: bool
    shown: int  # the suggestions that the person saw
    kept: int
    decided_at: float


def given_blind(paper: PaperRecord, history: Sequence[Verdict]) -> Sequence[Verdict]:
    """The verdicts that count as blind: those on a paper of the blind sample, before its answers appeared.

    Imported coding of other papers does not, since nobody knows what its coders saw and the papers were not drawn.
    """
    return history[: paper.verdicts_while_blind or 0]


def comparisons(paper: PaperState, states: Sequence[FieldState] = ()) -> Iterator[Comparison]:
    """A caller that has the paper's field states already may pass them."""
    if paper.coding is None or paper.paper.withheld or paper.paper.merged_into is not None:
        return
    while_blind = given_blind(paper.paper, paper.history)
    for field, state in ((each.field, each) for each in states or field_states(paper) if each.applicable):
        own = [each for each in paper.history if each.field_id == field.id and not each.outdated]
        # What a person changed once the suggestions were revealed is no longer blind.
        decided = judge_history(field, while_blind) if while_blind else UNKNOWN
        setting: Setting
        if decided.settled:
            setting, record = "blind", _coding_at(paper, paper.coding, field, own[0].at)
        elif not (decided := state.learnt).settled or (own and own[0].route == RECOVERY):
            continue
        elif own and own[0].coding_id and own[0].route != ADOPTION:
            setting, record = "in_view", paper.coding_with(own[0].coding_id)
        elif paper.paper.held_out:
            setting, record = "earlier", paper.coding
        else:
            continue
        if (result := record.coding.fields.get(field.name)) is None:
            continue  # the scheme did not have the field then
        answered = bool(result.rows or result.answer or result.none_score)
        answer = Judgement(frozenset(result.answer), settled=True, rows=result.rows) if answered else None
        right = paper.vocabulary.members(field, decided)
        exact = answer is not None and paper.vocabulary.members(field, answer) == right
        shown, says_none = _shown(paper, field, result, own) if setting == "in_view" else (UNKNOWN, False)
        offered = paper.vocabulary.members(field, shown)
        kept = len(offered & right) + (says_none and not right)
        at = next((each.at for each in own if not each.unchecked), 0.0)
        yield Comparison(field, setting, decided, answer, exact, len(offered) + says_none, kept, at)


def reopened_since(paper: PaperState, field: Field) -> bool:
    """Whether a value that could have been scored is left out because the field was reopened."""
    blind = latest_verdicts(given_blind(paper.paper, paper.history)).values()
    return any(
        each.field_id == field.id and each.affirms and each.outdated for each in (*blind, *paper.latest.values())
    )


def _coding_at(paper: PaperState, record: CodingRecord, field: Field, time: float) -> CodingRecord:
    """The coding that the paper had at that time, or else its first with the field."""
    while record.created_at > time and record.replaces is not None:
        if field.name not in (earlier := paper.coding_with(record.replaces)).coding.fields:
            break
        record = earlier
    return record


def _shown(paper: PaperState, field: Field, result: FieldResult, own: list[Verdict]) -> tuple[Judgement, bool]:
    """The suggestions that were in view, and whether "none applies" was among them.

    Most have a verdict. Those that gave way to another label without one are the coding's likeliest that had a tag.
    """
    if field.type.has_rows:
        return Judgement(rows=result.rows), False
    names = {name for value, name in likeliest_labels(field, result).items() if value in paper.tags.written}
    names |= {name for each in own if each.suggested and (name := label_name(field, each))}
    return Judgement(frozenset(names)), NONE_APPLIES in names
