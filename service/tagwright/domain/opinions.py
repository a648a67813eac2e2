"""An opinion is one coder's whole value for a field, given apart from the tags."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tagwright.domain.verdicts import Verdict, judge, latest_verdicts, named_row
from tagwright.domain.vocabulary import Vocabulary
from tagwright_core.engines.base import Judgement, Row
from tagwright_core.names import fold
from tagwright_core.scheme import Field

CONSENSUS = "consensus"  # the route of an agreed value
LEAD = "(lead)"  # whoever decides in the tags, the add-on and the page
UNNAMED = "(unnamed)"


@dataclass(frozen=True)
class Opinion:
    """One coder's whole value for a field. With neither labels nor rows it says that none applies."""

    field_id: str
    coder: str
    route: str
    labels: dict[str, str]  # names by id
    rows: list[Row]  # by the ids of columns and labels
    in_tags: bool  # it also became the paper's verdicts and tags
    verdicts_before: int  # how many verdicts the paper had then
    scheme_version: str
    at: float

    def judgement(self, field: Field) -> Judgement | None:
        """Its value under the present names; None if it uses a label that the scheme no longer has."""
        known = field.names_by_id
        if field.closed and not self.labels.keys() <= known.keys():
            return None
        names = frozenset(known.get(label_id, name) for label_id, name in self.labels.items())
        return Judgement(yes=names, settled=True, rows=tuple(named_row(field, row) for row in self.rows))


def latest_opinions(opinions: Iterable[Opinion], field: Field) -> dict[str, Opinion]:
    """Each coder's last opinion, by their folded name."""
    return {fold(each.coder): each for each in opinions if each.field_id == field.id and each.route != CONSENSUS}


def first_consensus(opinions: Iterable[Opinion], field: Field) -> Opinion | None:
    """The field's first consensus. The lead's verdicts carry whatever came after it."""
    return next((each for each in opinions if each.field_id == field.id and each.route == CONSENSUS), None)


def other_coders(opinions: Sequence[Opinion], field: Field) -> dict[str, Judgement]:
    """By coder, the values that did not become the paper's verdicts, unless a consensus has overridden them."""
    if all(each.in_tags for each in opinions) or first_consensus(opinions, field):
        return {}
    beside = (each for each in latest_opinions(opinions, field).values() if not each.in_tags)
    return {each.coder: value for each in beside if (value := each.judgement(field))}


def disagree(vocabulary: Vocabulary, field: Field, lead: Judgement, others: Iterable[Judgement]) -> bool:
    """Whether the values differ. A lead who has not settled the field disagrees only on the labels judged."""
    values = {vocabulary.members(field, each) for each in others}
    if len(values) != 1:
        return bool(values)
    (value,), own = values, vocabulary.members(field, lead)
    if lead.settled:
        return own != value
    return not own <= value or bool((vocabulary.members(field, Judgement(yes=lead.no)) - own) & value)


def independent_values(field: Field, history: Sequence[Verdict], opinions: Sequence[Opinion]) -> dict[str, Judgement]:
    """By coder, the values from which agreement is measured.

    A value is frozen as soon as the review holds another coder's too, since from then on each can be seen beside the
    other. Nothing given after a consensus counts.
    """
    agreed = first_consensus(opinions, field)
    before = opinions[: opinions.index(agreed)] if agreed else opinions
    if not (named := [each for each in before if each.field_id == field.id and each.coder]):
        return {}
    lead, lead_since = None, 0
    if not any(each.in_tags for each in named):  # or the lead has had that coder's labels in view
        end = agreed.verdicts_before if agreed else len(history)
        for lead_since in range(min(named[0].verdicts_before, end), end + 1):
            latest = [each for each in latest_verdicts(history[:lead_since]).values() if each.field_id == field.id]
            if (value := judge(field, latest, for_learning=True)).settled:
                same_person = {fold(each.coder) for each in latest} & {fold(each.coder) for each in named}
                lead = None if same_person else value
                break
    frozen: dict[str, Opinion] = {}
    for each in named:
        could_compare = len(frozen) > 1 or (lead is not None and lead_since <= each.verdicts_before)
        if fold(each.coder) not in frozen or not could_compare:
            frozen[fold(each.coder)] = each
    values = {each.coder: judgement for each in frozen.values() if (judgement := each.judgement(field))}
    return values | ({LEAD: lead} if lead else {})
