"""A verdict is one decision by a person on one label, row or field of one paper."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from tagwright.domain.decoding import decode
from tagwright_connector.tags import Value
from tagwright_core.engines.base import Judgement, LabelScore, Row
from tagwright_core.scheme import NONE_APPLIES, Field
from tagwright_core.trees import with_levels

Decision = Literal["yes", "no", "none", "withdrawn", "confirmed", "reopened"]
WHOLE_FIELD = ""  # the label id of `confirmed` and `reopened`
# What the verdicts that exclude a whole paper are about. Their label is the reason; no field's name has a colon.
EXCLUSION = Value(":exclusion", WHOLE_FIELD)
IMPORT = "import"
UNREAD = "unread"  # the route of an acceptance that is reopened because the file could not be read at the time
ADOPTION = "adoption"  # the route of tags that were on the paper before any suggestion
# The route of tags adopted after a takeover: they were given in view of suggestions that this store does not have.
RECOVERY = "recovery"
AUDIT = "audit"  # with the number of the audit, the route of what it accepted
UNKNOWN = Judgement()


@dataclass(frozen=True)
class Origin:
    """Who is deciding, and how."""

    route: str = "tag"
    coder: str = ""
    unchecked: bool = False
    in_view: bool = True  # whether the paper's suggestions were, as they are not in a spreadsheet


@dataclass(frozen=True)
class LabelEvidence(LabelScore):
    """A model's confidence, quotes and reasoning for one label."""

    model: str = ""  # empty if there are only a person's quotes
    own: int = 0  # how many of the quotes, from the first on, are a person's

    def to_json(self) -> str:
        return json.dumps(asdict(self))


@dataclass(frozen=True)
class Verdict:
    field_id: str
    label_id: str  # in a records field, the row's id
    label: str
    decision: Decision
    route: str  # tag, check, import, adoption, or the client of the API that sent it
    coder: str
    unchecked: bool  # made in bulk, so never learnt from or scored against
    suggested: bool  # this label had been suggested on the paper
    row: Row | None
    coding_id: int | None  # the suggestions in view; None if it was given without any
    scheme_version: str
    at: float
    outdated: bool = False  # the field was reopened since, by a change of the scheme or of the paper's text
    evidence_json: str | None = None  # parsed on demand, since most readers of verdicts do not need it

    @property
    def value(self) -> Value:
        return Value(self.field_id, self.label_id)

    @property
    def affirms(self) -> bool:
        return self.decision in ("yes", "none")

    @property
    def audited(self) -> bool:
        """Whether it is an audit's acceptance, which stays unchecked until a person accepts that very label."""
        return self.affirms and self.route.startswith(AUDIT)

    @property
    def in_force(self) -> bool:
        """False for a verdict that only takes an earlier one back."""
        return self.decision not in ("withdrawn", "reopened")

    @property
    def evidence(self) -> LabelEvidence | None:
        """The evidence that it was given with. No later coding changes it."""
        return decode(self.evidence_json, LabelEvidence) if self.evidence_json else None


def latest_verdicts(history: Iterable[Verdict]) -> dict[Value, Verdict]:
    """The verdict that counts on each label, given all of them from the oldest on."""
    return {verdict.value: verdict for verdict in history}


def judge(field: Field, latest: Iterable[Verdict], doubted: bool = False, for_learning: bool = False) -> Judgement:
    """What the latest verdicts say about the field. An empty Judgement means unknown.

    `for_learning` leaves out what was decided in bulk or is outdated.
    """
    own = [verdict for verdict in latest if verdict.field_id == field.id and verdict.in_force]
    affirmed, confirmed, outdated, exclusive = 0, False, False, field.type.one_value
    for verdict in own:
        if verdict.decision == "confirmed":
            confirmed, outdated = True, outdated or verdict.outdated
        elif verdict.affirms and label_name(field, verdict) is not None:
            affirmed, outdated = affirmed + 1, outdated or verdict.outdated
            exclusive = exclusive or verdict.decision == "none"
    if not own or (affirmed > 1 and exclusive):
        return UNKNOWN
    settled = affirmed > 0 and (exclusive or confirmed) and not (doubted or outdated)
    if for_learning:
        settled &= not any(verdict.unchecked and verdict.decision != "no" for verdict in own)
        own = [verdict for verdict in own if not (verdict.unchecked or verdict.outdated)]
    if field.type.has_rows:
        rows = tuple(named_row(field, verdict.row) for verdict in own if verdict.decision == "yes" and verdict.row)
        return Judgement(settled=settled, rows=rows)
    names: dict[str, list[str]] = {"yes": [], "no": []}
    for verdict in own:
        if verdict.decision in names and (name := label_name(field, verdict)) and name != NONE_APPLIES:
            names[verdict.decision].append(name)
    return Judgement(frozenset(names["yes"]), frozenset(names["no"]), settled)


def judge_history(field: Field, history: Iterable[Verdict]) -> Judgement:
    """What a person had really decided after these verdicts, such as those given while a paper was blind."""
    return judge(field, latest_verdicts(history).values(), for_learning=True)


def label_name(field: Field, verdict: Verdict) -> str | None:
    """The label's present name, or None if a closed field no longer has it."""
    name = field.names_by_id.get(verdict.label_id)
    return name or (verdict.label if not field.closed or verdict.label_id == NONE_APPLIES else None)


def named_row(field: Field, stored: Row) -> Row:
    """A stored row under the present names of its columns and labels."""
    row: Row = {}
    for column in field.fields:
        names = column.names_by_id if column.closed else {}
        cell = stored.get(column.id)
        row[column.name] = (
            [names.get(each, each) for each in cell] if isinstance(cell, list) else names.get(cell or "", cell)
        )
    return with_levels(field, row)
