"""The scheme of a screening review, and what a person's verdicts under it come to."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from tagwright.domain import decisions
from tagwright.domain.field_state import field_state
from tagwright.domain.ledger import Ledger
from tagwright.domain.opinions import CONSENSUS
from tagwright.domain.paper_state import PaperState
from tagwright.domain.statuses import MACHINES, PEOPLES
from tagwright.domain.values import require_fit
from tagwright.domain.verdicts import ADOPTION, IMPORT, RECOVERY
from tagwright_connector.tags import Value, value_of
from tagwright_core.errors import TagwrightError
from tagwright_core.names import fold, tidy
from tagwright_core.scheme import NONE_APPLIES, Condition, Field, Label, Scheme

DECISION = "screening"  # the ids of the two fields
REASON = "exclusion reason"
DUPLICATE = "duplicate"  # the reason under which a confirmed duplicate is set aside
USUAL_REASONS = ("off topic", "wrong population", "wrong intervention", "wrong outcome", "wrong study design")
LONGEST_CRITERIA = 10_000
Choice = Literal["include", "exclude", "defer"]
Outcome = Literal["unscreened", "included", "excluded", "deferred", "disputed", "bulk", "duplicate", "removed", "left"]
SEEN: tuple[Outcome, ...] = ("included", "excluded", "deferred", "disputed")  # what counts as screened
OUTCOME_WORDS: dict[Outcome, str] = {
    "unscreened": "not screened",
    "included": "included",
    "excluded": "excluded",
    "deferred": "deferred",
    "disputed": "in conflict",
    "bulk": "excluded in bulk, unread",
    "duplicate": "set aside as a duplicate",
    "removed": "set aside before screening",
    "left": "no longer in the review",
}
_OUTCOMES: dict[str, Outcome] = {"include": "included", "exclude": "excluded", "defer": "deferred"}


class Standing(NamedTuple):
    outcome: Outcome
    reason: str = ""
    in_bulk: bool = False
    made_elsewhere: bool = False  # imported or adopted, so not decided when the record came up


def screening_scheme(criteria: str, reasons: Iterable[str]) -> Scheme:
    """The criteria are its description, so that a change of them reopens no decision."""
    if not 0 < len(criteria := criteria.strip()) <= LONGEST_CRITERIA:
        raise TagwrightError(f"Say which records belong in the review, in at most {LONGEST_CRITERIA:,} characters.")
    names = {fold(name): name for name in map(tidy, reasons) if name and fold(name) != NONE_APPLIES}
    choices = (
        Label(name="include", definition="It meets the criteria, or may do so: its full text should be read."),
        Label(name="exclude", definition="Its title or abstract shows that it does not meet the criteria."),
        Label(name="defer", definition="It is put aside, to be decided later."),
    )
    decision = Field(name=DECISION, kind="single", question="Does the record meet the criteria?", labels=choices)
    reason = Field(
        name=REASON,
        kind="open",
        question="Why is it excluded?",
        labels=tuple(Label(name=name) for name in names.values()),
        applies_when=Condition(field=DECISION, labels=("exclude",)),
    )
    return Scheme(name="screening", description=criteria, fields=(decision, reason))


def field_of(scheme: Scheme, field_id: str) -> Field:
    """By its id, which stays when a person renames its tags."""
    return next(field for field in scheme.fields if field.id == field_id)


def decide(ledger: Ledger, choice: str, reason: str) -> None:
    """Replaces the record's decision and its reason."""
    if not ledger.review.screening:
        raise TagwrightError(f"'{ledger.review.name}' is not a screening review.")
    if choice not in _OUTCOMES or (tidy(reason) and choice != "exclude"):
        raise TagwrightError("A record is given 'include', 'exclude' or 'defer', and only an exclusion has a reason.")
    decision, why = ledger.fields[DECISION], ledger.fields[REASON]
    for value, name in ledger.labels(why).items():
        decisions.withdraw(ledger, why, value, name, was_settled=False)
        ledger.set_tag(value, name, "absent")
    decisions.reopen(ledger, why)
    name = decision.names_by_id[choice]
    decisions.replace(ledger, decision, Value(DECISION, choice), name)
    if tidy(reason):
        require_fit(ledger.review, why, [name := why.type.parse(why, reason)])
        decisions.accept_all(ledger, why, {value_of(why, name): name})


def standing(paper: PaperState) -> Standing:
    """Goes by the lead's decision. One that only a second coder has made stays out of sight, as in coding."""
    if paper.exclusion:
        return Standing("duplicate" if fold(paper.exclusion) == DUPLICATE else "removed", paper.exclusion)
    state = field_state(paper, paper.fields[DECISION])
    given = [each for each in paper.verdicts_on(state.field) if each.affirms and each.label_id in _OUTCOMES]
    if not given:
        return Standing("unscreened")
    outcome = "disputed" if state.disputed or not state.judgement.settled else _OUTCOMES[given[0].label_id]
    why = field_state(paper, paper.fields[REASON])
    reasons = (why.normalised(str(each.value)) for each in why.having(*PEOPLES, *MACHINES))
    return Standing(
        "bulk" if outcome == "excluded" and state.in_bulk else outcome,
        "; ".join(sorted(name for name in reasons if name != NONE_APPLIES)),
        state.in_bulk,
        given[0].route in (IMPORT, CONSENSUS, ADOPTION, RECOVERY),
    )
