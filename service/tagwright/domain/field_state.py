"""What one field of one paper holds: its values, their status, who gave them, and their evidence.

Every view, count, export, report and training set reads this, so that they cannot disagree.
"""

from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from tagwright.domain.opinions import CONSENSUS, disagree, first_consensus, latest_opinions, other_coders
from tagwright.domain.paper_state import PaperState
from tagwright.domain.statuses import REJECTIONS, ValueStatus
from tagwright.domain.verdicts import UNKNOWN, LabelEvidence, judge, label_name, named_row
from tagwright_core.engines.base import Judgement, Marked, Row
from tagwright_core.scheme import NONE_APPLIES, Field

_AFFIRMS = attrgetter("affirms")
_STRONGEST_FIRST: tuple[ValueStatus, ...] = ("accepted", "unchecked", "outdated", "suggested", "inherited", "opinion")


class FieldValue(NamedTuple):
    value: str | Row  # a label as it was written, or a record by the names of its columns and labels
    status: ValueStatus
    scheme_version: str
    coder: str = ""
    evidence: LabelEvidence | None = None
    audited: bool = False  # unchecked, and accepted by an audit


class FieldState:
    """Each part is worked out when first asked for, so take a new one after changing a ledger."""

    def __init__(self, paper: PaperState, field: Field) -> None:
        self.field = field
        self._paper = paper
        self.applicable = paper.applies(field) is not False  # where it is not, nothing that was decided counts
        self._verdicts = paper.verdicts_on(field)

    @cached_property
    def judgement(self) -> Judgement:
        """The lead's value, with what was accepted in bulk."""
        return self._paper.judgement(self.field) if self.applicable else UNKNOWN

    @cached_property
    def others(self) -> dict[str, Judgement]:
        """Other coders' values that stand beside the lead's."""
        return other_coders(self._paper.opinions, self.field) if self.applicable else {}

    @cached_property
    def disputed(self) -> bool:
        return bool(self.others) and disagree(self._paper.vocabulary, self.field, self.judgement, self.others.values())

    @property
    def settled(self) -> bool:
        """Whether the lead fixed the whole value, and not in bulk."""
        return self._checked.settled

    @property
    def in_bulk(self) -> bool:
        """Whether the whole value was accepted without checking."""
        return self.judgement.settled and not self.settled

    @property
    def audited(self) -> bool:
        """Whether an audit accepted any of its values, and nobody has checked that since."""
        return any(verdict.audited for verdict in self._verdicts)

    @property
    def awaits_lead(self) -> bool:
        """Whether only other coders have given a value. Tags and pages leave it out, so that the lead codes unaided."""
        return bool(self.others) and self._checked == UNKNOWN

    @cached_property
    def learnt(self) -> Judgement:
        """What engines learn from and are scored on, with synonyms applied.

        Another coder's value fills in where the lead has decided nothing, and a dispute leaves nothing.
        """
        if self.disputed or (self.awaits_lead and self._ruled_out_by_others()):
            return UNKNOWN
        found = next(iter(self.others.values())) if self.awaits_lead else self._checked
        yes = frozenset(map(self.normalised, found.yes))
        return Judgement(yes, frozenset(map(self.normalised, found.no)) - yes, found.settled, found.rows)

    def _ruled_out_by_others(self) -> bool:
        """Whether the deciding field's learnt value, which may be another coder's, fails the condition."""
        if (condition := self._paper.review.scheme.condition(self.field)) is None:
            return False
        deciding = FieldState(self._paper, condition[0])
        return deciding._ruled_out_by_others() or (deciding.learnt.settled and not deciding.learnt.yes & condition[1])

    @cached_property
    def status(self) -> ValueStatus:
        """The status of the field as a whole: that of its best-founded value."""
        if not self.applicable:
            return "not applicable"
        if not self.settled:
            found = {each.status for each in self.values}
            return next((status for status in _STRONGEST_FIRST if status in found), "unknown")
        if self.disputed:
            return "disputed"
        agreed = all(verdict.route == CONSENSUS for verdict in self._verdicts if verdict.affirms)
        return "consensus" if agreed else "settled"

    @cached_property
    def values(self) -> list[FieldValue]:
        """People's values, their rejections, what nobody has decided, and then other coders' opinions."""
        if not self.applicable:
            earlier = [each._replace(status=self.status) for each in self._decided() if each.status not in REJECTIONS]
            return earlier or [FieldValue("", self.status, self._paper.review.scheme.version)]
        values = [*self._decided(), *self._undecided()] if self._verdicts else [*self._undecided()]
        return [*values, *self._opinions()] if self._paper.opinions else values

    @cached_property
    def marked(self) -> Marked:
        """What people said of passages, for engines to learn from. That on a label which they took away is left out."""
        paper = self._paper
        quotes = paper.quotes_on(self.field) if self.applicable and not self.disputed else []
        attached = [each for each in quotes if not (each.rejected or paper.decision(each.value) in ("no", "withdrawn"))]
        supporting = tuple((each.label and self.normalised(each.label), each.evidence.quote) for each in attached)
        rejected = (each.evidence.quote for each in quotes if each.rejected)
        return Marked(supporting, tuple(quote for quote in rejected if all(quote != each for _, each in supporting)))

    def having(self, *statuses: ValueStatus) -> list[FieldValue]:
        return [each for each in self.values if each.status in statuses]

    def rows(self, *statuses: ValueStatus) -> list[Row]:
        return [each.value for each in self.having(*statuses) if isinstance(each.value, dict)]

    def normalised(self, name: str, column: Field | None = None) -> str:
        """The name under which a label, or the text of a cell in that column, is counted."""
        return self._paper.vocabulary.name(self.field, column or self.field, name)

    @cached_property
    def _checked(self) -> Judgement:
        verdicts = self._verdicts if self.applicable else ()
        if not any(each.unchecked or each.outdated for each in verdicts):
            return self.judgement  # there is nothing to leave out
        return judge(self.field, verdicts, doubted=not self.judgement.settled, for_learning=True)

    def _decided(self) -> Iterator[FieldValue]:
        for verdict in sorted(self._verdicts, key=_AFFIRMS, reverse=True):
            affirms = verdict.affirms
            value = named_row(self.field, verdict.row) if verdict.row else label_name(self.field, verdict)
            status: ValueStatus
            if affirms and verdict.unchecked:
                status = "unchecked"
            elif affirms and (value is None or verdict.outdated):
                status = "outdated"
            elif affirms:
                status = self.status if self.settled else "accepted"
            elif verdict.decision == "no" and value and not verdict.outdated:
                status = "unchecked rejection" if verdict.unchecked else "rejected"
            else:
                continue
            evidence = self._paper.with_own_quotes(self.field, verdict.value, verdict.evidence)
            yield FieldValue(
                value or verdict.label, status, verdict.scheme_version, verdict.coder, evidence, verdict.audited
            )

    def _undecided(self) -> Iterator[FieldValue]:
        paper, field, version = self._paper, self.field, self._paper.review.scheme.version
        if field.type.has_rows:
            if paper.takes_suggestions(field) and not any(verdict.affirms for verdict in self._verdicts):
                yield from (FieldValue(row, "suggested", version) for row in paper.result(field).rows)
            return
        for value, name in paper.labels(field).items():
            if not paper.affirmed(value):
                yield FieldValue(name, "inherited", version)
        if suggestions := paper.suggestions(field):
            evidence = paper.model_evidence(field, among=suggestions)
            for value, name in suggestions.items():
                yield FieldValue(
                    name, "suggested", version, evidence=paper.with_own_quotes(field, value, evidence.get(value))
                )

    def _opinions(self) -> Iterator[FieldValue]:
        field, opinions = self.field, self._paper.opinions
        for opinion in latest_opinions(opinions, field).values():
            if not opinion.in_tags or first_consensus(opinions, field):
                names = field.names_by_id
                values: list[str | Row] = [names.get(label_id, name) for label_id, name in opinion.labels.items()]
                for value in [*values, *(named_row(field, row) for row in opinion.rows)] or [NONE_APPLIES]:
                    yield FieldValue(value, "opinion", opinion.scheme_version, opinion.coder)


def field_state(paper: PaperState, field: Field) -> FieldState:
    return FieldState(paper, field)


def field_states(paper: PaperState) -> list[FieldState]:
    """One for each field, in the scheme's order."""
    return [FieldState(paper, field) for field in paper.fields.values()]
